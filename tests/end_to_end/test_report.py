import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import imgfw


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the path")
def test_the_report_shows_everything_offline_and_fits_a_phone(views):
    imgfw.run("lightfield.depth", views, "out")
    address, requests = Path("out/report.html").absolute().as_uri(), []
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert [each for each in requests if not each.startswith("data:")] == [address]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        titles = page.locator("figcaption strong").all_inner_texts()
        assert {"Light field", "Disparity", "Confidence", "Depth", "Point cloud", "Truth", "Error"} <= set(titles)
        assert all(text in page.inner_text("body") for text in ("badpix_0.07", "m; larger is farther", "Seconds"))

        picture = page.get_by_alt_text("Disparity")
        small = picture.bounding_box()["width"]
        picture.click()
        assert picture.bounding_box()["width"] > 2 * small

        page.set_viewport_size({"width": 375, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
