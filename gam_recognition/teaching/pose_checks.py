"""What the cameras' poses tell by themselves: one was given wrongly, or the ring is folded."""

import numpy as np
from scipy.spatial.transform import Rotation

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import inverses

_LEAST_SHIFT, _OUTLIER = 0.012, 3
"""Metres, and the multiple of the usual shift, beyond which a given pose was wrong."""
_STEP_DEGREES = 20
"""By which the steps between the photos of a ring may differ."""


def far_from_given(given: Array, poses: Array, centre: Array) -> list[int]:
    """Views that their depth has moved far. What depth cannot tell of their pose is still wrong."""
    shifts = np.linalg.norm((poses @ inverses(given) @ (*centre, 1))[:, :3] - centre, axis=1)
    if np.isnan(shifts).all():
        return []
    return np.flatnonzero(shifts > max(_LEAST_SHIFT, _OUTLIER * np.nanmedian(shifts))).tolist()


def is_folded(poses: Array) -> bool:
    """Whether the photos go round in even steps, but for jumps of half a turn."""
    turns = poses[1:, :3, :3] @ poses[:-1, :3, :3].transpose(0, 2, 1)
    turns = turns[np.isfinite(turns[:, 0, 0])]
    if len(turns) < 4:
        return False
    vectors = Rotation.from_matrix(turns).as_rotvec(degrees=True)
    steps = vectors @ np.linalg.svd(vectors, full_matrices=False)[2][0]
    usual = np.sort(steps)[len(steps) // 2]
    off = abs((steps - usual + 180) % 360 - 180)
    is_step, is_jump = off < _STEP_DEGREES, off > 180 - _STEP_DEGREES
    # A stray photo makes a jump too, but the ring does not go on from there.
    goes_on = is_step[:-2] & is_jump[1:-1] & is_step[2:]
    return bool(goes_on.any() and np.mean(is_step | is_jump) > 0.75)
