from pathlib import Path

import imgfw


def test_the_light_follows_the_pointer(page):
    imgfw.run("photometric.demo", output="out", set={"scene.size": 96})
    page.goto(Path("out/report.html").absolute().as_uri())
    canvas = page.locator("canvas")
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()

    def red(x, y):
        return canvas.evaluate(f"canvas => canvas.getContext('2d').getImageData({x}, {y}, 1, 1).data[0]")

    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    # The rosette in the middle is a dome, so its side towards the light is the brighter.
    for right, down in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        page.mouse.move(box["x"] + box["width"] * (0.5 + 0.45 * right), box["y"] + box["height"] * (0.5 + 0.45 * down))
        assert red(48 + 8 * right, 48 + 8 * down) > red(48 - 8 * right, 48 - 8 * down) + 20


def test_the_report_shows_everything_offline_and_fits_a_phone(views, page):
    imgfw.run("lightfield.depth", views, "out")
    address, requests = Path("out/report.html").absolute().as_uri(), []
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
