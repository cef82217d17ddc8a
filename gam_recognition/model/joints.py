"""Revolute and prismatic joints."""

import cmath
import math
from dataclasses import dataclass, replace

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import (
    angle_of,
    motion_of,
    move,
    relative,
)

REVOLUTE, PRISMATIC = "revolute", "prismatic"


@dataclass(frozen=True)
class Axis:
    """A line in space, in metres."""

    point: tuple[float, float, float]
    direction: tuple[float, float, float]


@dataclass(frozen=True)
class Joint:
    name: str
    type: str
    parent: int
    child: int
    axis: tuple[float, float]
    """In the model image: the pivot of a revolute joint, or a prismatic one's direction."""
    observed: tuple[float, float]
    """The range that the examples showed, in radians or pixels."""
    limits: tuple[float, float]
    """The range that is searched."""
    play: float
    """Pixels by which the examples strayed from the joint."""

    @property
    def usual_margin(self) -> float:
        """By how much the limits exceed the observed range, unless the user widens them."""
        span = self.observed[1] - self.observed[0]
        if self.type == REVOLUTE:
            return min(max(math.radians(20), span / 4), (math.tau - span) / 2)
        return max(10, span / 4)

    def widened(self, pixels: float, angle: float) -> "Joint":
        low, high = self.limits
        if self.type == REVOLUTE and pixels:
            raise InputError(f"{self.name} is revolute; widen it in degrees")
        if self.type != REVOLUTE and angle:
            raise InputError(f"{self.name} is prismatic; widen it in pixels")
        more = pixels or min(angle, max(math.tau - high + low, 0) / 2)
        return replace(self, limits=(max(low - more, -8192), min(high + more, 8192)))

    def motion(self, position: float) -> Array:
        """The child's motion in the model image."""
        if self.type == REVOLUTE:
            return motion_of((*self.axis, position, 1), np.array(self.axis))
        return motion_of((position * self.axis[0], position * self.axis[1], 0, 1), np.zeros(2))

    def position(self, between: Array, reference: Array, variance: float = 0) -> float:
        """From the child's relative motion, its reference point, and the variance of its angle."""
        if self.type != REVOLUTE:
            return float((move(between, reference) - reference) @ self.axis)
        # A small part shows its angle better by how far it has swung about the pivot.
        before, after = (
            complex(*(point - self.axis)) for point in (reference, move(between, reference))
        )
        swing = cmath.phase(before * after.conjugate())
        trust = variance * abs(before) ** 2 / (variance * abs(before) ** 2 + self.play**2 + 0.05**2)
        return angle_of(between) + trust * math.remainder(swing - angle_of(between), math.tau)


def between_parts(motions: Array, base: int, other: int) -> Array:
    """The relative motions in the images that show both parts."""
    both = motions[np.isfinite(motions[:, [base, other], 0, 0]).all(axis=1)]
    return relative(both[:, base], both[:, other])
