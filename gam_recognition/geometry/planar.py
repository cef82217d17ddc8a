"""Motions of the image, as 3x3 matrices. Angles are anticlockwise as seen."""

import math
from collections.abc import Sequence

import numpy as np

from gam_recognition.base.pixels import Array

ShapePose = tuple[float, float, float, float]
"""A reference point's x and y, the angle and the scale."""


def rotation(angle: float) -> Array:
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.array([[cosine, sine], [-sine, cosine]])


def motion_of(pose: Sequence[float], reference: Array) -> Array:
    """The motion that takes a part from the model image, with this reference point, to the pose."""
    x, y, angle, scale = pose
    motion = np.eye(3)
    motion[:2, :2] = scale * rotation(angle)
    motion[:2, 2] = (x, y) - motion[:2, :2] @ reference
    return motion


def pose_of(motion: Array, reference: Array) -> ShapePose:
    x, y, linear = _near(motion, reference)
    return x, y, angle_of(linear), float(scales_of(linear))


def _near(motion: Array, point: Array) -> tuple[float, float, Array]:
    """Where a point goes, and the linear map around it. On so few numbers NumPy is slow."""
    ((a, b, c), (d, e, f), (g, h, i)), (u, v) = motion.tolist(), point.tolist()
    w = g * u + h * v + i or math.nan
    x, y = (a * u + b * v + c) / w, (d * u + e * v + f) / w
    return x, y, np.array([[a - x * g, b - x * h], [d - y * g, e - y * h]]) / w


def scales_of(linear: Array) -> Array:
    """Of 2x2 maps. NumPy's determinant takes twenty times as long on these."""
    return abs(linear[..., 0, 0] * linear[..., 1, 1] - linear[..., 0, 1] * linear[..., 1, 0]) ** 0.5


def move(motion: Array, points: Array) -> Array:
    """A stack of motions gives a stack of results."""
    moved = points @ motion[..., :2].swapaxes(-1, -2)
    moved += motion[..., None, :, 2] if motion.ndim > 2 else motion[:, 2]
    return moved[..., :2] / moved[..., 2:]


def jacobian(motion: Array, point: Array) -> Array:
    return _near(motion, point)[2]


def angle_of(linear: Array) -> float:
    return math.atan2(linear[0, 1] - linear[1, 0], linear[0, 0] + linear[1, 1])


def relative(base: Array, other: Array) -> Array:
    """How the other part has moved in the model image, if the base is put back in its place."""
    return np.linalg.solve(base, other)


def as_complex(points: Array) -> Array:
    """With y up, so that a product turns anticlockwise."""
    return points[..., 0] - 1j * points[..., 1]


def as_points(numbers: Array | complex) -> Array:
    numbers = np.asarray(numbers)
    return np.stack([numbers.real, -numbers.imag], axis=-1)


def turns_about(
    before: Array, after: Array, centre: Array | complex, moved: Array | complex
) -> Array:
    """The angles that best carry complex points about a centre to each row of points about it."""
    return np.angle((after - moved) @ (before - centre).conj())


def nearest_turn(angle: float, target: float, period: float = math.tau) -> float:
    """The same direction, as the angle nearest to `target`."""
    return target + math.remainder(angle - target, period)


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
    moved = move(between, points["position"])
    apart = moved - points["position"]
    halfway = (move(between, points["position"] + points["normal"]) - moved + points["normal"]) / 2
    # Opposite normals cancel in `halfway`; a flipped shape is then told by its displacement.
    flipped = 1 - np.sum(halfway**2, axis=1)
    across = np.sum(apart * halfway, axis=1) ** 2
    return float(np.sqrt(np.mean(across + (flipped > 0.9) * np.sum(apart**2, axis=1))))
