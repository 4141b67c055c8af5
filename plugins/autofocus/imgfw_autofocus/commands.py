"""`imgfw autofocus ...`."""

import importlib.util
from pathlib import Path
from typing import Literal

import click

from imgfw_autofocus.training.settings import Settings
from imgfw_autofocus.weights import shipped_weights
from imgfw_sdk import InputError
from imgfw_sdk.commands import training_command

NETWORKS = "region", "map", "mobilenet", "mcunet"
_PATH = click.Path(path_type=Path)


@click.group()
def autofocus() -> None:
    """Calibrate a dual-pixel device, and train or export the networks."""


def _require_free(*files: Path) -> None:
    for file in files:
        if file.exists():
            raise InputError(f"{file}: exists, and would be replaced. Move it, or choose another name.")
        file.parent.mkdir(parents=True, exist_ok=True)


@autofocus.command()
@click.argument("listing", type=_PATH)
@click.option("-o", "--output", type=_PATH, default="device.json", show_default=True, help="The profile to write.")
@click.option("--white-sheet", type=_PATH, help="A pair of an evenly lit white sheet, for the lens's shading.")
@click.option(
    "--travel", type=(float, float), help="The lens's first and last position, if the pairs do not span them."
)
@click.option("--black-level", type=click.FloatRange(0), help="Default: from the pictures.")
@click.option("--white-level", type=click.FloatRange(0), help="Default: from the pictures.")
@click.option("--split", type=click.Choice(["x", "y"]), help="Default: from the pictures.")
def calibrate(
    listing: Path,
    output: Path,
    white_sheet: Path | None,
    travel: tuple[float, float] | None,
    black_level: float | None,
    white_level: float | None,
    split: Literal["x", "y"] | None,
) -> None:
    """Make a device profile from pairs of a flat, textured target.

    LISTING is a CSV file with the columns pair, distance_m and, if the lens was moved, lens.
    """
    from imgfw_autofocus.calibration import calibrated
    from imgfw_autofocus.reading.pairs import Sensor

    if output.suffix.lower() != ".json":
        raise InputError(f"{output}: a device profile is a .json file.")
    if travel and travel[0] == travel[1]:
        raise InputError("--travel: give two different positions.")
    _require_free(output)
    profile, error = calibrated(listing, Sensor(black_level, white_level, split), white_sheet, travel)
    profile.save(output)
    click.echo(f"A dioptre gives {profile.gain[0]:.3g} px at the centre; the fit is good to {error:.2g} dioptres.")
    click.echo(f"Wrote {output}")


@autofocus.command("export")
@click.option("-o", "--output", type=_PATH, default="onnx", show_default=True, help="The folder to write into.")
@click.option("--network", "networks", type=click.Choice(NETWORKS), multiple=True, help="Default: all four.")
@click.option("--weights", type=_PATH, help="Your own weights, for one --network.")
@click.option("--size", type=(int, int), default=(768, 512), show_default=True, help="The map's width and height.")
def export_networks(output: Path, networks: tuple[str, ...], weights: Path | None, size: tuple[int, int]) -> None:
    """Write the networks as ONNX, check them against torch, and list their costs."""
    if not all(map(importlib.util.find_spec, ("onnx", "onnxscript", "onnxruntime"))):
        raise InputError("Export needs the extra imgfw-plugin-autofocus[onnx]: pip install onnx onnxscript onnxruntime")
    if weights and len(networks) != 1:
        raise InputError("--weights: say with one --network which network they are for.")
    if any(each % 32 or not 128 <= each <= 4096 for each in size):
        raise InputError("--size: each side must be a multiple of 32, from 128 to 4096.")
    files = {name: output / f"{name}.onnx" for name in networks or NETWORKS}
    _require_free(*files.values())
    from imgfw_autofocus.export import export

    click.echo(f"{'File':16}{'Parameters':>12}{'MAdds':>10}{'Peak memory':>14}{'Difference':>12}")
    for name, file in files.items():
        parameters, madds, peak, difference = export(name, weights or shipped_weights(name), file, size)
        click.echo(f"{file.name:16}{parameters:12,}{madds / 1e6:9.1f}M{peak / 1e3:11,.0f} kB{difference:12.1e}")
    click.echo(f"Wrote them in {output}")


def _train(settings: Settings, output: Path, resume: bool) -> None:
    from imgfw_autofocus.training.run import train_network

    train_network(settings, output, resume)


autofocus.add_command(training_command(Settings, _train))
