"""Rigid transforms as 4x4 matrices."""

import numpy as np

from gam_recognition.base.deferred import spatial
from gam_recognition.base.pixels import Array

_CROSS = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)


def rigid(rotation: Array, position: Array) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, np.ravel(position)
    return matrix


def from_quaternion(position: Array, orientation: Array) -> Array:
    """The orientation is x, y, z, w."""
    return rigid(spatial.transform.Rotation.from_quat(orientation).as_matrix(), position)


def quaternion_of(matrix: Array) -> Array:
    """Of unit length, as x, y, z, w with w not negative."""
    # Bar-Itzhack's method. Every printed pose needs it, and SciPy takes long to import.
    turn, form = matrix[:3, :3], np.empty((4, 4))
    form[:3, :3], form[3, 3] = turn + turn.T - turn.trace() * np.eye(3), turn.trace()
    form[3, :3] = form[:3, 3] = _CROSS @ turn.ravel()
    quaternion = np.linalg.eigh(form)[1][:, -1]
    return quaternion if quaternion[3] >= 0 else -quaternion


def apply(matrix: Array, points: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def cross_matrix(vectors: Array) -> Array:
    """For each vector v, the matrix that multiplies as v x."""
    return (vectors @ _CROSS).reshape(*vectors.shape[:-1], 3, 3)


def difference(first: Array, second: Array) -> tuple[float, float]:
    """The distance and the angle, in degrees, between two poses."""
    cosine = (np.trace(first[:3, :3].T @ second[:3, :3]) - 1) / 2
    distance = float(np.linalg.norm(first[:3, 3] - second[:3, 3]))
    return distance, float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def align(source: Array, target: Array) -> Array:
    """The rigid transform that best carries one set of points onto another."""
    source_mean, target_mean = source.mean(axis=0), target.mean(axis=0)
    best = spatial.transform.Rotation.align_vectors(target - target_mean, source - source_mean)[0]
    turn = best.as_matrix()
    return rigid(turn, target_mean - turn @ source_mean)


def frame_along(normal: Array, hint: Array) -> Array:
    """A rotation whose z is `normal`, and whose x is as near to `hint` as it can be."""
    z = normal / np.linalg.norm(normal)
    y = np.cross(
        z, hint if abs(z @ hint) < 0.99 * np.linalg.norm(hint) else np.roll(hint, 1) * [1, -1, 1]
    )
    y /= np.linalg.norm(y)
    return np.column_stack([np.cross(y, z), y, z])


def inverses(poses: Array) -> Array:
    """Of a stack of poses, in which those that are unknown are NaN."""
    inverted, known = np.full_like(poses, np.nan), np.isfinite(poses).all(axis=(1, 2))
    inverted[known] = np.linalg.inv(poses[known])
    return inverted


def sights_from(poses: Array, point: Array) -> Array:
    """Unit vectors from a point to each of the cameras."""
    sights = poses[:, :3, 3] - point
    return sights / (np.linalg.norm(sights, axis=1, keepdims=True) + 1e-12)


def fixation(poses: Array, rays: Array | None = None, least_spread: float = 0.02) -> Array | None:
    """The point nearest to the cameras' axes, or to a ray of each; None if they hardly cross.

    The spread is the mean squared sine between them and the direction nearest to them all.
    """
    known = np.isfinite(poses[:, 0, 0])
    local = np.column_stack([np.zeros((len(poses), 2)) if rays is None else rays, known])
    sights = np.einsum("nij,nj->ni", poses[known, :3, :3], local[known])
    sights /= np.linalg.norm(sights, axis=1, keepdims=True)
    across, places = np.eye(3) - sights[:, :, None] * sights[:, None], poses[known, :3, 3]
    if known.sum() < 2 or np.linalg.eigvalsh(across.mean(axis=0))[0] < least_spread:
        return None
    point = np.linalg.solve(across.sum(axis=0), np.einsum("nij,nj->i", across, places))
    return point if np.median(np.sum((point - places) * sights, axis=1)) > 0 else None


def steps_about(centres: Array, changes: Array) -> Array:
    """A motion for each row of a shift and a rotation vector, which turns about its centre."""
    steps = np.tile(np.eye(4), (len(changes), 1, 1))
    steps[:, :3, :3] = spatial.transform.Rotation.from_rotvec(changes[:, 3:]).as_matrix()
    steps[:, :3, 3] = changes[:, :3] + centres - (steps[:, :3, :3] @ centres[..., None])[..., 0]
    return steps
