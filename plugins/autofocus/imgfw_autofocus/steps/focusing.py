"""Steps that say where the lens should go, or drive it there."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import Field

from imgfw_autofocus.simulator.devices import PHONE_FRAME, Device
from imgfw_autofocus.simulator.rig import SimulatedRig
from imgfw_autofocus.steps.parameters import ComparesMethods, PositionOption, RegionOption, focus_of
from imgfw_autofocus.types.focus import Focus, OneLook
from imgfw_autofocus.types.profile import DeviceProfile
from imgfw_autofocus.types.rigs import Rig
from imgfw_sdk import Chart, DualPixelPair, Estimator, Figures, note


@dataclass(frozen=True)
class Decision:
    """The advice, and its main numbers."""

    focus: Focus
    figures: Figures


@dataclass(frozen=True)
class Comparison:
    """A line for each method, and each one's figures."""

    chart: Chart
    figures: Figures


class DecideFocus(Estimator):
    """Where to move the lens to focus on one region, from one pair."""

    method: OneLook = Field("network", description="The default network, ZNCC, or one of the paper's networks.")
    region: RegionOption = None
    position: PositionOption = None
    weights: Path | None = Field(None, description="Your own weights for that method.")

    def estimate(self, pair: DualPixelPair, profile: DeviceProfile | None = None) -> Decision:
        """With no profile, the lens is taken to be the reference phone's."""
        from imgfw_autofocus.focusing.advice import advised
        from imgfw_autofocus.focusing.aim import Aim
        from imgfw_autofocus.focusing.methods import method_named
        from imgfw_autofocus.simulator.profiles import profile_of

        height, width, _ = pair.frames.shape
        if profile is None:
            note("With no device profile, the direction and defocus_px hold, but the move's length is a usual phone's.")
            phone = Device(blur=Device().blur * max(height, width) / max(PHONE_FRAME))
            profile = profile_of(phone, (width, height)).model_copy(update={"split": pair.axis})
        profile = profile.for_size((width, height))
        focus = focus_of(profile, self.position, None if self.method in ("network", "zncc") else f'"{self.method}"')
        found = advised(
            pair, Aim(profile, self.region), profile, focus, self.method, method_named(self.method, self.weights)
        )
        if found.advice.direction == "unknown":
            note("Cannot focus there from one look: the region is blank, or has only lines along the split.")
        numbers = found.advice.model_dump(
            include={"defocus_px", "move_positions", "position", "confidence"}, exclude_none=True
        )
        return Decision(found, numbers)


class RunLoop(ComparesMethods, Estimator):
    """Drive a camera's lens to focus with each method in turn, and plot their paths."""

    region: RegionOption = None
    start: float | None = Field(None, description="The lens's position at first. Default: its far end.")

    def estimate(self, rig: Rig) -> Comparison:
        """Each method's moves, whether it focused, and where the truth is known its error in positions."""
        from imgfw_autofocus.focusing.loop import Loop
        from imgfw_autofocus.focusing.studies import error_of

        paths, figures, truth = {}, Figures(), None
        for name, method in self.chosen().items():
            camera = rig.open()
            start = camera.profile.position_for(camera.profile.travel[0]) if self.start is None else self.start
            loop = Loop(camera, start, self.region, method)
            *moves, end = loop.until_settled()
            paths[name] = [start, *(each.position for each in moves)]
            figures |= {f"{name}_moves": float(len(moves)), f"{name}_focused": float(end.state == "focused")}
            if end.state == "failed":
                note(f"{name} cannot focus there: the region is blank, or its subject out of reach.")
            if (sharp := rig.truth(camera, loop.aim.region)) is not None:
                figures[f"{name}_error"], truth = error_of(end, sharp), truth or camera.profile.position_for(sharp)
        rows = np.array(list(itertools.zip_longest(*paths.values(), [np.nan] * 2, fillvalue=np.nan)))
        lines = dict(zip(paths, rows.T, strict=False)) | ({} if truth is None else {"truth": np.full(len(rows), truth)})
        caption = "The lens's position on its way to focus" + "; simulated" * isinstance(rig, SimulatedRig) + "."
        return Comparison(Chart(np.arange(len(rows), dtype=float), lines, "moves", caption), figures)
