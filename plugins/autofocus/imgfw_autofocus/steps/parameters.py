"""Parameters that several steps have."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator, Field

from imgfw_autofocus.types.focus import OneLook
from imgfw_autofocus.types.profile import DeviceProfile
from imgfw_sdk import InputError, Step
from imgfw_sdk.trial import Crop, as_list

if TYPE_CHECKING:
    from imgfw_autofocus.focusing.methods import Method

Methods = Annotated[tuple[OneLook | Literal["contrast"], ...], BeforeValidator(as_list), Field(min_length=1)]
RegionOption = Annotated[
    Crop | None, Field(description="What to focus on: left, top, width and height in pixels. Default: the middle.")
]
PositionOption = Annotated[
    float | None, Field(description="Where the lens was: from 0, far, to 48, near, or in the device profile's units.")
]


class ComparesMethods(Step):
    """A step that tries several methods on one rig."""

    methods: Methods = Field(("network", "zncc", "mobilenet", "contrast"), description="The methods to compare.")
    weights: Path | None = Field(None, description="Your own weights, for the first of them.")

    def chosen(self) -> "dict[str, Method | str]":
        """The methods by name. Contrast search judges no single look, and stays a name."""
        from imgfw_autofocus.focusing.methods import method_named

        weights = {self.methods[0]: self.weights}
        return {name: name if name == "contrast" else method_named(name, weights.get(name)) for name in self.methods}


def focus_of(profile: DeviceProfile, position: float | None, needed_by: str | None = None) -> float | None:
    """The dioptres at which a pair was focused, if known. It must be known if it is `needed_by` something."""
    focus = profile.focus if position is None else profile.dioptres_at(position)
    if focus is None and needed_by:
        raise InputError(f'{needed_by} needs to know where the lens was. Give the parameter "position".')
    return focus
