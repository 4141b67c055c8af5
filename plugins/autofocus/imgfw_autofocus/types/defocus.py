"""How far each pixel is from focus."""

from dataclasses import dataclass

from imgfw_sdk import Map
from imgfw_sdk.pictures import Palette, usual_range


@dataclass(frozen=True, eq=False)
class Defocus(Map):
    """Pixels of x_right − x_left along the split, evened out: what the frame shows on average for that defocus.

    It is zero where the picture is sharp, and on most devices positive beyond that.
    """

    def scale(self) -> tuple[tuple[float, float], Palette, str]:
        """Near is red, as for disparity."""
        return usual_range(self.values), "turbo reversed", "px; 0 is in focus, larger is farther"
