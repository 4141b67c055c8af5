"""A device profile from pairs of flat, textured targets at known distances."""

from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from imgfw_autofocus.field import USUAL_GAIN, evaluated, field_of
from imgfw_autofocus.mapping.estimation import network_cells
from imgfw_autofocus.reading.pairs import Sensor, read_pair
from imgfw_autofocus.types.profile import DeviceProfile
from imgfw_autofocus.views import working_views
from imgfw_autofocus.weights import shipped_weights
from imgfw_sdk import InputError, note, progress
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.files.tables import read_table

COLUMNS = {
    "pair": "pair|folder|file|name|path",
    "lens": "lens|position|code|dac|motor|vcm|step",
    "distance": "dist|depth",
}
FARTHEST_M = 100  # For the nearest target.
SURE = 0.5
LEAST_SURE_SHARE = 0.05
WORST_MISFIT = 0.15  # The median error of the fit, and of each pair, over the range of the disparities.
PULL = 0.02  # Towards the usual lens, in pixels, which settles the parts of the field that no target covered.


def _targets(listing: Path) -> tuple[list[Path], FloatArray, FloatArray]:
    """Each pair's path, the dioptres of its target, and its lens position; all zero if the lens stayed still."""
    table = read_table(listing, COLUMNS)
    table = table if table.columns else table.headed(pair="pair", distance="distance", lens="lens")
    metres, has_unit = table.lengths("distance")
    if not has_unit:
        raise InputError(f'{listing}: the distances have no unit. Head their column "distance_m" or "distance_mm".')
    if not (metres > 0).all():
        raise InputError(f"{listing}: each distance must be above zero.")
    if metres.min() > FARTHEST_M:
        raise InputError(f"{listing}: the nearest target is {metres.min():g} m away. Check the distances' unit.")
    if blank := next((row for row, name in zip(table.rows, table.texts("pair"), strict=True) if not name), None):
        raise InputError(f"{listing}:{blank.line}: names no pair.")
    others = [each for index, each in enumerate(table.headings) if each and index not in table.columns.values()]
    if others and "lens" not in table.columns:
        note(f'{listing}: passed over {", ".join(others)}. With no column "lens", the lens is taken not to have moved.')
    lens = table.numbers("lens") if "lens" in table.columns and any(table.texts("lens")) else np.zeros(len(metres))
    if np.linalg.matrix_rank(np.column_stack([1 / metres, lens, np.ones(len(lens))])) < 2 + bool(np.ptp(lens)):
        raise InputError(f"{listing}: needs two distances at one lens position, and a third pair if the lens moves.")
    return [listing.parent / each.replace("\\", "/") for each in table.texts("pair")], 1 / metres, lens


def _fitted(samples: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The gain's four terms, curvature in x and y, and the focus's offset and slope; and each sample's error.

    `samples` has the rows x, y, disparity, dioptres and the lens's position, scaled from 0 to 1.
    """
    x, y, disparity, dioptres, lens = samples

    def errors(guess: FloatArray) -> FloatArray:
        focus = guess[6] + guess[7] * lens + guess[4] * x**2 + guess[5] * y**2
        misfit = evaluated(guess[:4], x, y) * (focus - dioptres) - disparity
        unusual = np.concatenate([guess[1:4] / guess[0] - USUAL_GAIN[1:], guess[4:6]])
        return np.concatenate([misfit, PULL * np.sqrt(len(x)) * 0.3 * unusual])

    (gain, offset, slope), *_ = np.linalg.lstsq(np.column_stack([-dioptres, np.ones(len(x)), lens]), disparity)
    first = [*np.multiply(USUAL_GAIN, gain), 0, 0, offset / gain, slope / gain]
    fit = least_squares(errors, first, loss="soft_l1", f_scale=0.03 * np.ptp(disparity))
    return fit.x, fit.fun[: len(x)]


def calibrated(
    listing: Path, sensor: Sensor, white_sheet: Path | None = None, travel: tuple[float, float] | None = None
) -> tuple[DeviceProfile, float]:
    """The profile that the pairs in `listing` give, and its median error on them in dioptres.

    Focus is taken to be linear in the lens's position over its `travel`, by default the range that was used.
    """
    paths, dioptres, lens = _targets(listing)
    if travel and not np.ptp(lens):
        raise InputError(f"--travel needs pairs at two lens positions, but {listing} has one.")
    samples, sizes, places = [], set(), (lens - lens.min()) / (np.ptp(lens) or 1)
    for index, path in enumerate(progress(paths, "Measuring pairs")):
        pair, sensor = read_pair(path, sensor, None, None if index else white_sheet)
        views, factor = working_views(pair)
        cells = network_cells(views, shipped_weights("map"))
        sizes.add(pair.frames.shape[1::-1])
        if len(sizes) > 1:
            raise InputError(f"{path}: is not the size of the pairs before it.")
        if (sure := cells.confidence > SURE).mean() < LEAST_SURE_SHARE:
            raise InputError(f"{path}: has too little texture across the split. Use a printed, well-lit target.")
        rows = np.broadcast_arrays(*field_of(sure.shape), factor * cells.disparity, dioptres[index], places[index])
        samples.append(np.array(rows)[:, sure][:, :: sure.sum() // 2000 + 1])
    found, errors = _fitted(measured := np.concatenate(samples, 1))
    misfit, gain = float(np.median(np.abs(errors))), evaluated(found[:4], *field_of((16, 32))) / found[0]
    worst = max(abs(np.median(each)) for each in np.split(errors, np.cumsum([each.shape[1] for each in samples[:-1]])))
    if not max(misfit, worst) < WORST_MISFIT * np.ptp(np.percentile(measured[2], (5, 95))) or gain.min() <= 0:
        raise InputError(f"{listing}: no lens fits these distances. Check them, and that each target fills the frame.")
    if found[0] < 0:
        note("Far things have negative disparity: this device's views are the other way round, or the distances are.")
    ends = np.array(travel or (lens.min(), lens.max()))
    table = np.column_stack([ends, found[6] + found[7] * (ends - lens.min()) / (np.ptp(lens) or 1)])
    profile = DeviceProfile(
        size=sizes.pop(),
        split=sensor.split,
        gain=found[:4].tolist(),
        curvature=(0, found[4], 0, found[5]),
        lens=table.tolist() if np.ptp(lens) else None,
        focus=None if np.ptp(lens) else found[6],
        black_level=sensor.black_level,
        white_level=sensor.white_level,
        shading=None if sensor.shading is None else sensor.shading.astype(float).round(4).tolist(),
    )
    return profile, misfit / abs(found[0])
