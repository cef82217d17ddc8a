"""Errors of a pose that no fit shows by its own noise.

Covariances are of the centre of the object's box: a shift, and a turn about the camera's axes.
"""

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import apply, cross_matrix

_SHEAR, _USUAL_SHEAR = 0.08, 0.004
"""Standard deviations of a rolling shutter's shear: where matches show one, and in any frame."""
_FOCAL_SHARE, _AIM = 0.005, np.radians(0.25)
"""Of an ordinary calibration: its focal length, and the direction of its optical axis."""
_DEPTH_SHARE = 0.004


def of_rolling_shutter(points: Array, rays: Array, weights: Array, pose: Array) -> Array:
    """A moving camera shears its image by rows, which a rigid fit takes for a tilt.

    The `weights` are the inverse variances of the rays on which the points were seen.
    """
    local = apply(pose, points)
    projected, count = local[:, :2] / local[:, 2:], len(local)
    along = np.concatenate([np.broadcast_to(np.eye(2), (count, 2, 2)), -projected[..., None]], 2)
    along /= local[:, 2, None, None]
    rows = (projected[:, 1] - pose[1, 3] / pose[2, 3])[:, None, None] * np.eye(2)
    errors = (rays - projected)[..., None]
    columns = np.concatenate([along, -along @ cross_matrix(local - pose[:3, 3]), rows, errors], 2)
    columns = (columns * np.sqrt(weights)[:, None, None]).reshape(-1, 9)
    sums = columns.T @ columns + np.diag([1e-9] * 6 + [_SHEAR**-2] * 2 + [0])
    shear = np.linalg.solve(sums[:8, :8], sums[:8, 8])[6:]
    effect = np.linalg.solve(sums[:6, :6], sums[:6, 6:8])
    return effect @ (np.outer(shear, shear) + _USUAL_SHEAR**2 * np.eye(2)) @ effect.T


def of_calibration(position: Array, *, with_depth: bool) -> Array:
    """It is the same in every frame, so it says nothing of whether a pose is right."""
    aim = _AIM * np.vstack([-cross_matrix(position), np.eye(3)])[:, :2]
    # A focal length that is too long puts the object farther away, or with depth nearer the axis.
    focal = _FOCAL_SHARE * position * ((1, 1, 0) if with_depth else (0, 0, 1))
    scales = np.column_stack([focal, _DEPTH_SHARE * with_depth * position])
    effects = np.hstack([aim, np.pad(scales, ((0, 3), (0, 0)))])
    return effects @ effects.T
