"""What is known of one object that is recognised by its shape."""

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.names import check_name
from gam_recognition.base.pixels import Array
from gam_recognition.model.joints import REVOLUTE, Joint
from gam_recognition.model.shape import Shape

MAX_EXAMPLES = 40
SCALE_LIMITS = (0.4, 2.5)


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    points: Array
    """Rows of x and y in the model image, the unit normal and the contrast."""
    margin: tuple[float, float] = (0.0, 0.0)
    """Pixels and radians that the user added to the part's search ranges."""


@dataclass(frozen=True, eq=False)
class PartsModel:
    """Rigid parts, how they moved in the examples, and their joints."""

    name: str
    images: tuple[Array, ...]
    """In grey: the model image, then the examples."""
    mask: Array
    parts: tuple[Part, ...]
    motions: Array
    """For each image and part, the 3x3 motion from the model image; NaN if it was not found."""
    joints: tuple[Joint, ...]
    polarity: str
    scales: tuple[float, float]
    warnings: tuple[str, ...]

    @cached_property
    def version(self) -> str:
        parts = [(part.name, *map(float, part.margin)) for part in self.parts]
        joints = [(j.name, j.type, *map(float, (*j.axis, *j.limits))) for j in self.joints]
        digest = hashlib.sha256(repr((parts, joints, self.polarity, self.scales)).encode())
        for array in (self.motions, *(part.points for part in self.parts)):
            digest.update(array.tobytes())
        return digest.hexdigest()[:16]

    @cached_property
    def shapes(self) -> tuple[Shape, ...]:
        return tuple(Shape(self.images[0], part.points) for part in self.parts)

    def renamed(self, old: str, new: str) -> "PartsModel":
        """With a part or joint under another name."""
        self._check_known(old)
        if new != old and new in self._names():
            raise InputError(f"{self.name} has a part or joint named {new} already")
        check_name(new, "a part or joint")
        parts = tuple(replace(part, name=new) if part.name == old else part for part in self.parts)
        joints = tuple(
            replace(joint, name=new) if joint.name == old else joint for joint in self.joints
        )
        return replace(self, parts=parts, joints=joints)

    def widened(self, name: str, *, pixels: float = 0, degrees: float = 0) -> "PartsModel":
        """With the search range of a joint, or of a part, wider on each side."""
        self._check_known(name)
        if not (0 <= pixels <= 8192 and 0 <= degrees <= 360):
            raise InputError("a range widens by 0 to 8192 pixels and 0 to 360 degrees")
        angle = math.radians(degrees)

        def wider(joint: Joint) -> Joint:
            low, high = joint.limits
            if joint.type == REVOLUTE and pixels:
                raise InputError(f"{name} is revolute; widen it in degrees")
            if joint.type != REVOLUTE and degrees:
                raise InputError(f"{name} is prismatic; widen it in pixels")
            more = pixels or min(angle, max(math.tau - high + low, 0) / 2)
            return replace(joint, limits=(max(low - more, -8192), min(high + more, 8192)))

        def looser(part: Part) -> Part:
            shift, turn = np.minimum(np.add(part.margin, (pixels, angle)), (8192, math.pi)).tolist()
            return replace(part, margin=(shift, turn))

        parts = tuple(looser(part) if part.name == name else part for part in self.parts)
        return replace(
            self, parts=parts, joints=tuple(wider(j) if j.name == name else j for j in self.joints)
        )

    def _names(self) -> list[str]:
        return [*(part.name for part in self.parts), *(joint.name for joint in self.joints)]

    def _check_known(self, name: str) -> None:
        if name not in self._names():
            raise InputError(
                f"{self.name} has no part or joint {name}; it has {', '.join(self._names())}"
            )
