"""Telling sRGB from linear frames. Under a wrong curve lamps do not add up, and noise does not follow the light."""

import numpy as np

from imgfw_flicker.separation.subspace import Subspace, fitted_subspace
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.transfer import Encoding, decoded, encoded

CURVES: tuple[Encoding, ...] = ("srgb", "linear", 2.2)
USUAL_TILTS = (-1.0, 0.2)  # From a sensor with only read noise, to photon noise and a little more.
TILT_COST = 6.0  # For each unit of tilt beyond those. A curve taken the wrong way goes about 0.3 beyond.
COMPRESSED_FLOOR = 10.0  # Times the noise. Compression makes patterns of that size, and noise of any tilt.
RARE = 0.7  # A plain gamma's handicap: under one lamp every power fits alike, and linear is the likelier.
CLEARLY = (1.0, 2.0)  # By how much another curve must cost less: for clean frames, and for compressed ones.


def _cost(subspace: Subspace, is_compressed: bool) -> float:
    """The log-determinant of the patterns, and a price for noise that no camera has."""
    floor = subspace.chance_energy + is_compressed * COMPRESSED_FLOOR * subspace.noise
    beyond = 0 if is_compressed else abs(subspace.noise_tilt - np.clip(subspace.noise_tilt, *USUAL_TILTS))
    return float(np.log1p(np.maximum(subspace.energies, 0) / floor).sum() + TILT_COST * beyond)


def better_curve(blocks: FloatArray, subspace: Subspace, stated: Encoding) -> Encoding | None:
    """The curve under which `blocks`, which were decoded by `stated`, are clearly simpler than their `subspace`."""
    if subspace.energies[0] < subspace.chance_energy:
        return None
    stored, kept = encoded(blocks, stated), subspace.weights > 0
    tried = {curve: fitted_subspace(decoded(stored, curve), kept) for curve in CURVES if curve != stated}
    is_compressed = all(each.is_compressed for each in (subspace, *tried.values()))
    best = min(tried, key=lambda curve: _cost(tried[curve], is_compressed) + RARE * isinstance(curve, float))
    return best if _cost(tried[best], is_compressed) < _cost(subspace, is_compressed) - CLEARLY[is_compressed] else None
