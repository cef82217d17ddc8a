"""Rigid motions of the image, as 3x3 matrices. Angles are anticlockwise as seen."""

import math

import numpy as np

from gam_recognition.base.pixels import Array

ShapePose = tuple[float, float, float, float]
"""A reference point's x and y, the angle and the scale."""


def rotation(angle: float) -> Array:
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.array([[cosine, sine], [-sine, cosine]])


def motion_of(pose: ShapePose, reference: Array) -> Array:
    """The motion that takes a part from the model image, with this reference point, to the pose."""
    x, y, angle, scale = pose
    motion = np.eye(3)
    motion[:2, :2] = scale * rotation(angle)
    motion[:2, 2] = (x, y) - motion[:2, :2] @ reference
    return motion


def pose_of(motion: Array, reference: Array) -> ShapePose:
    x, y = move(motion, reference).tolist()
    return x, y, angle_of(motion), scale_of(motion)


def move(motion: Array, points: Array) -> Array:
    return points @ motion[:2, :2].T + motion[:2, 2]


def angle_of(motion: Array) -> float:
    return math.atan2(motion[0, 1], motion[0, 0])


def scale_of(motion: Array) -> float:
    return math.hypot(motion[0, 0], motion[0, 1])


def relative(base: Array, other: Array) -> Array:
    """How the other part has moved in the model image, if the base is put back in its place."""
    return np.linalg.solve(base, other)


def nearest_turn(angle: float, target: float) -> float:
    """The same direction, as the angle nearest to `target`."""
    return target + math.remainder(angle - target, math.tau)


def angle_interval(angles: Array) -> tuple[float, float]:
    """The smallest interval that holds the angles and 0."""
    around = np.sort(np.append(angles, 0) % math.tau)
    gap = int(np.argmax(np.diff(around, append=around[0] + math.tau)))
    if gap == len(around) - 1:
        return 0.0, float(around[gap])
    return float(around[gap + 1] - math.tau), float(around[gap])


def misfit(first: Array, second: Array, points: Array) -> float:
    """How far two motions put the edge points apart, across the edges, in pixels.

    This is their Mahalanobis distance under the shape's covariance, scaled to one point: what a
    line or a circle leaves open does not count.
    """
    between = relative(first, second)
    apart = move(between, points["position"]) - points["position"]
    halfway = points["normal"] @ (np.eye(2) + between[:2, :2].T) / 2
    # Opposite normals cancel in `halfway`; a flipped shape is then told by its displacement.
    flipped = 1 - np.sum(halfway**2, axis=1)
    across = np.sum(apart * halfway, axis=1) ** 2
    return float(np.sqrt(np.mean(across + (flipped > 0.9) * np.sum(apart**2, axis=1))))
