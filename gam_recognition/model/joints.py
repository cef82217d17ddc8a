"""Revolute and prismatic joints, fitted to how the parts moved."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, permutations

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import (
    angle_interval,
    angle_of,
    misfit,
    motion_of,
    move,
    relative,
)
from gam_recognition.model.shape import Shape

REVOLUTE, PRISMATIC = "revolute", "prismatic"

_MAX_SPARED = 2
_MAX_SPARING_EXAMPLES = 12
"""With more, trying every pair of examples would take too long."""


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


def _near(first: Shape, second: Shape) -> bool:
    apart = np.linalg.norm(first.reference - second.reference)
    return bool(apart < 2 * (first.core.radius + second.core.radius))


def fit_joints(shapes: Sequence[Shape], motions: Array) -> list[Joint]:
    """A forest of the best-fitting joints, each tree grown from its largest part."""
    fits = {
        (parent, child): fit
        for parent, child in permutations(range(len(shapes)), 2)
        if _near(shapes[parent], shapes[child])
        and (fit := fit_joint(parent, child, shapes, between_parts(motions, parent, child)))
    }
    joints, reached = [], set[int]()
    for base in sorted(range(len(shapes)), key=lambda index: -len(shapes[index].points)):
        reached.add(base)
        while ways := [
            fit
            for (parent, child), fit in fits.items()
            if parent in reached and child not in reached
        ]:
            _, joint = min(ways, key=lambda fit: fit[0])
            joints.append(joint)
            reached.add(joint.child)
    return joints


def fit_joint(
    parent: int, child: int, shapes: Sequence[Shape], between: Array
) -> tuple[float, Joint] | None:
    """The joint and its cost, or None if the pair moves freely.

    Look-alike parts can be swapped in an example, so one in four may be left out, at a cost.
    """
    for spared in range(min((len(between) - 1) // 4, _MAX_SPARED) + 1):
        fits = [
            fit
            for left_out in combinations(range(1, len(between)), spared)
            if (fit := _fit_all(parent, child, shapes, np.delete(between, left_out, axis=0)))
        ]
        if fits:
            cost, joint = min(fits, key=lambda fit: fit[0])
            return cost + spared, joint
        if len(between) > _MAX_SPARING_EXAMPLES and spared:
            break
    return None


def _fit_all(
    parent: int, child: int, shapes: Sequence[Shape], between: Array
) -> tuple[float, Joint] | None:
    shape = shapes[child]
    shifts = np.array([move(motion, shape.reference) - shape.reference for motion in between])
    direction = np.linalg.svd(shifts)[2][0]
    direction *= np.sign(direction[np.argmax(abs(direction))])
    # The pivot is the point that the motions leave in place.
    pivot = np.linalg.lstsq(
        (np.eye(2) - between[:, :2, :2]).reshape(-1, 2), between[:, :2, 2].ravel(), rcond=None
    )[0]
    gaps = [
        float(np.linalg.norm(shapes[part].points[:, :2] - pivot, axis=1).min())
        for part in (parent, child)
    ]
    reach = shapes[parent].core.radius + shape.core.radius
    tolerance = 1.5 + 0.04 * shape.core.radius

    for kind, axis in ((PRISMATIC, direction), (REVOLUTE, pivot)):
        joint = Joint("", kind, parent, child, (float(axis[0]), float(axis[1])), (0, 0), (0, 0), 0)
        positions = np.array([joint.position(motion, shape.reference) for motion in between])
        sample = shape.points[:: 1 + len(shape.points) // 60]
        strays = [
            misfit(joint.motion(p), motion, sample)
            for p, motion in zip(positions, between, strict=True)
        ]
        travel = max(misfit(np.eye(3), motion, sample) for motion in between)
        play = float(np.sqrt(np.mean(np.square(strays))))
        if (
            travel < 2
            or play > min(tolerance, 0.15 * travel)
            or (kind == REVOLUTE and min(gaps) > reach)
        ):
            continue
        if kind == REVOLUTE:
            low, high = angle_interval(positions)
            margin = min(max(math.radians(20), (high - low) / 4), (math.tau - high + low) / 2)
            apart = sum(gaps)
        else:
            low, high = float(positions.min()), float(positions.max())
            margin = max(10, (high - low) / 4)
            apart = float(np.linalg.norm(shapes[parent].reference - shape.reference))
        fitted = replace(
            joint, observed=(low, high), limits=(low - margin, high + margin), play=max(strays)
        )
        return play / tolerance + apart / reach, fitted
    return None
