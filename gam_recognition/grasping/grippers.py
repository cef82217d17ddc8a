"""Grippers, in metres. Their origin is at the tip; z is the approach, y the closing direction."""

from dataclasses import dataclass, fields
from typing import ClassVar

from gam_recognition.base.errors import InputError

_LENGTHS = (0.001, 0.5)


@dataclass(frozen=True, kw_only=True)
class _Tool:
    approach: float = 0.1
    """From the pre-grasp pose to the grasp."""
    accuracy: float = 0.002
    """The standard deviation of where the robot puts it, hand-eye calibration included."""

    def __post_init__(self) -> None:
        low, high = _LENGTHS
        for own in fields(self):
            value = getattr(self, own.name)
            least = 0 if own.name in ("accuracy", "palm_width") else low
            if isinstance(value, bool) or not isinstance(value, int | float):
                raise InputError(f"the gripper's {own.name} must be a number, not {value!r}")
            if not least <= value <= high:
                hint = "; that looks like millimetres" if high < value <= 1000 * high else ""
                raise InputError(
                    f"the gripper's {own.name} must be {least:g} to {high:g} metres, not "
                    f"{value:g}{hint}"
                )


@dataclass(frozen=True)
class ParallelGripper(_Tool):
    kind: ClassVar[str] = "parallel"

    opening: float
    """The widest gap between the fingers."""
    finger_length: float = 0.05
    finger_width: float = 0.02
    finger_thickness: float = 0.01
    palm_width: float = 0.0
    """Along the closing direction. It is at least as wide as the open fingers."""
    palm_thickness: float = 0.06
    play: float = 0.012
    """The gap that each finger leaves to the object on the way in, if the opening allows."""
    least_play: float = 0.006
    """The same, where neighbours leave no more."""

    @property
    def reach(self) -> float:
        """From the tip to the palm."""
        return self.finger_length

    @property
    def palm(self) -> tuple[float, float]:
        """Its sides along x and y."""
        return self.palm_thickness, max(self.palm_width, self.opening + 2 * self.finger_thickness)


@dataclass(frozen=True)
class SuctionCup(_Tool):
    kind: ClassVar[str] = "suction"

    diameter: float
    stem_length: float = 0.08
    palm_width: float = 0.06
    """Of what carries the stem."""
    give: float = 0.002
    """How far the lip follows an uneven surface."""

    @property
    def reach(self) -> float:
        return self.stem_length

    @property
    def palm(self) -> tuple[float, float]:
        side = max(self.palm_width, self.diameter)
        return side, side


Gripper = ParallelGripper | SuctionCup
