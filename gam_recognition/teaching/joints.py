"""Revolute and prismatic joints, fitted to how the parts moved."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import angle_interval, misfit, move
from gam_recognition.model.joints import PRISMATIC, REVOLUTE, Joint, between_parts
from gam_recognition.model.shape import Shape

_MAX_SPARED = 2
_MAX_SPARING_EXAMPLES = 12
"""With more, trying every pair of examples would take too long."""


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
        float(np.linalg.norm(shapes[part].points["position"] - pivot, axis=1).min())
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
            apart = sum(gaps)
        else:
            low, high = float(positions.min()), float(positions.max())
            apart = float(np.linalg.norm(shapes[parent].reference - shape.reference))
        joint = replace(joint, observed=(low, high), play=max(strays))
        limits = (low - joint.usual_margin, high + joint.usual_margin)
        return play / tolerance + apart / reach, replace(joint, limits=limits)
    return None
