"""Revolute and prismatic joints, in a plane or in space."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import as_complex, motion_of, move, relative, turns_about
from gam_recognition.geometry.transforms import rigid

REVOLUTE, PRISMATIC = "revolute", "prismatic"


@dataclass(frozen=True)
class Axis:
    """A line in space, in metres."""

    point: tuple[float, float, float]
    direction: tuple[float, float, float]

    @staticmethod
    def of(point: Array, direction: Array) -> "Axis":
        return Axis(tuple(point.tolist()), tuple((direction / np.linalg.norm(direction)).tolist()))

    def moved(self, pose: Array) -> "Axis":
        return Axis.of(pose[:3, :3] @ self.point + pose[:3, 3], pose[:3, :3] @ self.direction)


@dataclass(frozen=True)
class Reading:
    """What a gauge shows at two positions of its joint."""

    positions: tuple[float, float]
    values: tuple[float, float]
    unit: str = ""

    def __post_init__(self) -> None:
        numbers = np.array([self.positions, self.values], float)
        if (
            numbers.shape != (2, 2)
            or not np.isfinite(numbers).all()
            or not np.ptp(numbers[0]) > 1e-9
        ):
            raise InputError("a reading needs two different positions, and a number for each")
        if not isinstance(self.unit, str) or len(self.unit) > 20 or not self.unit.isprintable():
            raise InputError("a reading's unit is a word of up to 20 characters")

    def at(self, position: float) -> float:
        (first, second), (low, high) = self.positions, self.values
        return low + (position - first) * (high - low) / (second - first)


@dataclass(frozen=True)
class Joint:
    name: str
    type: str
    parent: int
    child: int
    axis: tuple[float, float]
    """In the mechanism's plane: the pivot of a revolute joint, or a prismatic one's direction."""
    observed: tuple[float, float]
    """The range that the examples showed, in radians; or in pixels, or with a `line` in metres."""
    limits: tuple[float, float]
    """The range that is searched."""
    play: float
    """Pixels by which the examples strayed from the joint."""
    line: Axis | None = None
    """Of a joint in space: its axis in the object's frame, with all joints at 0."""
    reading: Reading | None = None

    @property
    def usual_margin(self) -> float:
        """By how much the limits exceed the observed range, unless the user widens them."""
        span = self.observed[1] - self.observed[0]
        if self.type == REVOLUTE:
            return min(max(math.radians(20), span / 4), (math.tau - span) / 2)
        return max(0.02 if self.line else 10, span / 4)

    @property
    def rest(self) -> float:
        """The position about which turns are counted, until the joint is tracked."""
        return sum(self.reading.positions if self.reading else self.observed) / 2

    def seen_over(self, low: float, high: float) -> "Joint":
        joint = replace(self, observed=(low, high))
        return replace(joint, limits=(low - joint.usual_margin, high + joint.usual_margin))

    def widened(self, length: float, angle: float) -> "Joint":
        low, high = self.limits
        if self.type == REVOLUTE and length:
            raise InputError(f"{self.name} is revolute; widen it in degrees")
        if self.type != REVOLUTE and angle:
            unit = "millimetres" if self.line else "pixels"
            raise InputError(f"{self.name} is prismatic; widen it in {unit}")
        more = length or min(angle, max(math.tau - high + low, 0) / 2)
        return replace(self, limits=(max(low - more, -8192), min(high + more, 8192)))

    def motion(self, position: float) -> Array:
        """The child's motion: 3x3 in the plane, or 4x4 in the object's frame."""
        if self.line and self.type == REVOLUTE:
            turn = cv2.Rodrigues(position * np.array(self.line.direction))[0]
            return rigid(turn, self.line.point - turn @ self.line.point)
        if self.line:
            return rigid(np.eye(3), position * np.array(self.line.direction))
        if self.type == REVOLUTE:
            return motion_of((*self.axis, position, 1), np.array(self.axis))
        return motion_of((position * self.axis[0], position * self.axis[1], 0, 1), np.zeros(2))

    def position(self, before: Array, after: Array, variance: float = 0) -> float:
        """From complex points of the child in the plane, and the variance of its own angle."""
        axis, start, end = complex(as_complex(np.array(self.axis))), before.mean(), after.mean()
        if self.type != REVOLUTE:
            return float(((end - start) / axis).real)
        turn = float(turns_about(before, after, start, end))
        # A small part shows its angle better by how far it has swung about the pivot.
        swing = float(np.angle((end - axis) * (start - axis).conjugate()))
        blur = variance * abs(start - axis) ** 2
        trust = blur / (blur + self.play**2 + 0.05**2)
        return turn + trust * math.remainder(swing - turn, math.tau)


def in_plane(plane: Array, between: Array, points: Array) -> tuple[Array, Array]:
    """Points of the model image, before and after relative motions, as complex numbers there."""
    return as_complex(move(plane, points)), as_complex(move(plane @ between, points))


def between_parts(motions: Array, base: int, other: int) -> Array:
    """The relative motions in the images that show both parts."""
    both = motions[np.isfinite(motions[:, [base, other], 0, 0]).all(axis=1)]
    return relative(both[:, base], both[:, other])
