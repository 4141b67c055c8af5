"""Steps that make a map of defocus, and turn it into depth or disparity."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import Field

from imgfw_autofocus.field import USUAL_GAIN, evaluated, field_of, mean_of
from imgfw_autofocus.steps.parameters import PositionOption, focus_of
from imgfw_autofocus.types.defocus import Defocus
from imgfw_autofocus.types.profile import DeviceProfile
from imgfw_autofocus.weights import shipped_weights
from imgfw_sdk import Confidence, Depth, Disparity, DualPixelPair, Estimator, note


@dataclass(frozen=True)
class Estimate:
    """The confidence is the chance that the disparity is right to 0.08 px near focus, or to 15% far from it."""

    defocus: Defocus
    confidence: Confidence


class DefocusByNetwork(Estimator):
    """Signed defocus at every pixel, by a network that was trained on many simulated devices."""

    weights: Path | None = Field(None, description="Your own weights, from `imgfw autofocus train`.")

    def estimate(self, pair: DualPixelPair, profile: DeviceProfile | None = None) -> Estimate:
        """The map, evened out by the profile's gain, or else by a usual lens's."""
        from imgfw_autofocus.mapping.estimation import defocus_map, network_cells

        method = functools.partial(network_cells, weights=self.weights or shipped_weights("map"))
        defocus, confidence = defocus_map(pair, method, profile.gain if profile else USUAL_GAIN)
        return Estimate(Defocus(defocus), Confidence(confidence))


class DefocusByMatching(Estimator):
    """Signed defocus at every pixel, by ZNCC over ±12 px. It is the baseline."""

    window: int = Field(72, ge=8, le=512, description="The side of the square that is matched, in pixels.")

    def estimate(self, pair: DualPixelPair, profile: DeviceProfile | None = None) -> Estimate:
        """The map, evened out as the network's is."""
        from imgfw_autofocus.mapping.estimation import defocus_map, matched_cells

        method = functools.partial(matched_cells, window=self.window)
        defocus, confidence = defocus_map(pair, method, profile.gain if profile else USUAL_GAIN)
        return Estimate(Defocus(defocus), Confidence(confidence))


class DepthFromDefocus(Estimator):
    """Turn defocus into depth in metres, by a device profile."""

    position: PositionOption = None

    def estimate(self, defocus: Defocus, profile: DeviceProfile) -> Depth | None:
        """Depth, with no value past infinity; or none at all if the lens's position is not known."""
        from imgfw_autofocus.views import turned

        height, width = defocus.values.shape
        profile = profile.for_size((width, height))
        if (focus := focus_of(profile, self.position)) is None:
            note('Metric depth needs to know where the lens was. Give this step the parameter "position".')
            return None
        values = turned(defocus.values, profile.split)
        dioptres = focus + evaluated(profile.curvature, *field_of(values.shape)) - values / mean_of(profile.gain)
        return Depth(turned(1 / np.where(dioptres > 0, dioptres, np.nan), profile.split))


class DisparityFromDefocus(Estimator):
    """Turn defocus into the disparity that other plugins take: in pixels, zero in focus, and larger nearer."""

    def estimate(self, defocus: Defocus, profile: DeviceProfile | None = None) -> Disparity:
        """A profile says if the device's views are the other way round."""
        return Disparity(defocus.values * (1 if profile and mean_of(profile.gain) < 0 else -1))
