"""Which end of a stack is the near one, where no setting says."""

from imgfw_sdk import note

CLEAR_ODDS = 2  # Noise alone gives up to this.
CLEAR_BREATHING = 0.004


def is_near_last(log_odds: float, growth: float, on_a_rail: bool) -> bool:
    """From the image's `growth` from the first frame to the last, or else from what the outlines show. It notes why."""
    if abs(growth) > CLEAR_BREATHING:
        # A lens magnifies as it focuses nearer; a camera on a rail magnifies as its focus moves deeper.
        near_last, reason = (growth > 0) != on_a_rail, "judging by how the image grows"
    else:
        near_last, is_clear = log_odds > 0, abs(log_odds) > CLEAR_ODDS
        reason = "judging by the outlines of things" if is_clear else "though the images hardly show it"
    order, other = ("far to near", "near_first") if near_last else ("near to far", "far_first")
    note(f"The frames were taken to go from {order}, {reason}. If not, add --set scene.order={other}.")
    return near_last
