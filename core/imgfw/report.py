"""report.html: one page, with its pictures inside, that shows a run to someone who was not there."""

import base64
import functools
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imgfw.data import Data, Panel
from imgfw.execution import Outcome
from imgfw.fingerprints import REPORT
from imgfw.pipeline.plan import Plan, paths_in
from imgfw.steps import Capture

if TYPE_CHECKING:
    import jinja2

MOST_OF_A_LIST = 12
THUMBNAILS = ("thumbnail.png", "thumbnail.jpg")


def figure_text(value: float | None) -> str:
    """A figure to four significant digits, or in full if it is large."""
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4g}"


def _panels(name: str, outcome: Outcome) -> list[tuple[str, str, Panel]]:
    """Each picture of a step's outputs, with its title and its port."""
    panels = []
    for port, value in outcome.outputs.items():
        title = port.replace("_", " ").capitalize()
        items = {title: value}
        if isinstance(value, list):
            items = {f"{title}, {n} of {len(value)}": each for n, each in enumerate(value[:MOST_OF_A_LIST], 1)}
        for label, item in items.items():
            if isinstance(item, Data):
                panels += [(label, f"{name}.{port}", panel) for panel in item.view()]
    return panels


def _parameters(plan: Plan, name: str) -> dict[str, object]:
    """A step's parameters. Paths are cut to their last part, since reports get sent on."""
    return {
        key: ", ".join(path.name for path in paths_in(value)) or value
        for key, value in plan.nodes[name].step
        if value is not None
    }


@functools.cache
def _templates() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("imgfw"), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"base64": lambda data: base64.b64encode(data).decode(), "figure": figure_text}
    return environment


def write_page(path: Path, **values: object) -> None:
    """Fill the template that is named like `path`. All text among `values` stays text."""
    path.write_text(_templates().get_template(path.name).render(values), "utf-8", "replace")


def write_report(
    folder: Path, plan: Plan, outcomes: dict[str, Outcome], record: dict[str, Any], thumbnail: bool
) -> None:
    """Write the page of a run, and if asked, the picture of its first saved result. `record` is its run.json."""
    sections: dict[str, dict[Panel, tuple[str, str, Panel]]] = {"Results": {}, "Inputs": {}}
    for name, outcome in outcomes.items():
        section = sections["Inputs" if isinstance(plan.nodes[name].step, Capture) else "Results"]
        for entry in _panels(name, outcome):
            section.setdefault(replace(entry[2], caption=""), entry)  # The same picture is shown once.
    write_page(
        folder / REPORT,
        title=Path(plan.name).name,
        subject=", ".join(path.name for path in plan.paths),
        sections=sections,
        about={name: (type(node.step).__doc__ or "").strip() for name, node in plan.nodes.items()},
        steps=[(name, plan.nodes[name].use, _parameters(plan, name), each) for name, each in outcomes.items()],
        seconds=sum(each.seconds for each in outcomes.values()),
        record=record,
    )
    if thumbnail and (shown := [entry for section in sections.values() for entry in section.values()]):
        panel = next((each for target in plan.targets for _, port, each in shown if port == str(target.source)), None)
        panel = panel or shown[0][2]
        file = folder / THUMBNAILS[panel.media_type != "image/png"]
        if not file.exists():
            file.write_bytes(panel.picture)
