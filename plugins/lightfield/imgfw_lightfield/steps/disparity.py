"""Steps that estimate disparity."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from imgfw_lightfield.steps.parameters import Span
from imgfw_lightfield.weights import shipped_weights
from imgfw_sdk import Confidence, Disparity, DisparityEstimate, Estimator, LightField
from imgfw_sdk.arrays import FloatArray


def _estimate(disparity: FloatArray, confidence: FloatArray) -> DisparityEstimate:
    return DisparityEstimate(Disparity(disparity), Confidence(confidence))


class _DisparityEstimator(Estimator):
    span: Span | None = Field(None, description="The lowest and highest disparity; found from the views if not set.")


class NetworkDisparity(_DisparityEstimator):
    """Estimate disparity with a small network on the cost volume: the most accurate method."""

    passes: int = Field(2, ge=0, le=6, description="Refining passes. 0 is the fast setting.")
    weights: Path | None = Field(None, description="Your own weights, from `imgfw lightfield train`.")

    def estimate(self, light_field: LightField) -> DisparityEstimate:
        """Disparity and confidence at full size."""
        from imgfw_lightfield.estimation import network_disparity

        weights = self.weights or shipped_weights("default")
        return _estimate(*network_disparity(light_field, weights, self.passes, self.span))


class FenDisparity(_DisparityEstimator):
    """Estimate disparity with one of Ma and Lumsdaine's FEN networks; needs a 9×9 grid."""

    network: Literal["fen_a", "fen_b2", "fen_b4"] = Field("fen_b2", description="FEN_A, FEN_B×2 or FEN_B×4.")
    weights: Path | None = Field(None, description="Your own weights, of any variant, in place of `network`.")

    def estimate(self, light_field: LightField) -> DisparityEstimate:
        """Disparity and confidence at full size."""
        from imgfw_lightfield.estimation import fen_disparity

        weights = self.weights or shipped_weights(self.network)
        return _estimate(*fen_disparity(light_field, weights, self.span))


class MatchDisparity(_DisparityEstimator):
    """Estimate disparity by occlusion-aware matching, with no weights."""

    def estimate(self, light_field: LightField) -> DisparityEstimate:
        """Disparity and confidence at full size."""
        from imgfw_lightfield.estimation import matched_disparity

        return _estimate(*matched_disparity(light_field, self.span))
