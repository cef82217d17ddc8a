"""A tracked pose: steady while the object is, and without lag when it moves.

Each filter below fits a constant or a steady motion to the last few poses. The calmest one that
agrees with the livelier ones, within the frame's noise, gives the pose (Lepski's rule). So the lag
can never exceed that noise.
"""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from gam_recognition.base.pixels import Array

_MEMORY = 16
_GATE = 17.0
"""Chi-square of six degrees of freedom, at 99%."""


class _Filter(NamedTuple):
    frames: int
    weights: Array
    """Of the poses, newest first."""
    variance: float


def _filter(frames: int, degree: int) -> _Filter:
    weights = np.linalg.pinv(np.vander(np.arange(frames), degree + 1))[-1]
    return _Filter(frames, np.pad(weights, (0, _MEMORY - frames)), float(weights @ weights))


_FILTERS = [_filter(1, 0), _filter(2, 0), *(_filter(n, d) for n in (4, 8, _MEMORY) for d in (0, 1))]
_FILTERS.sort(key=lambda entry: -entry.variance)
_WEIGHTS = np.array([entry.weights for entry in _FILTERS])
_VARIANCES = np.sum((_WEIGHTS[:, None] - _WEIGHTS) ** 2, axis=2)
"""Of the difference between any two filters."""


class PoseHistory:
    """The poses of consecutive frames."""

    def __init__(self) -> None:
        self.poses: deque[Array] = deque(maxlen=_MEMORY)

    def smoothed(self, pose: Array, information: Array) -> Array:
        self.poses.appendleft(pose)
        if (count := len(self.poses)) == 1:
            return pose
        poses = np.array(self.poses)
        turns = poses[:, :3, :3] @ pose[:3, :3].T
        # Twice the sine of half the angle, so that a half turn is far from none.
        sines = (turns - turns.transpose(0, 2, 1))[:, [2, 0, 1], [1, 2, 0]]
        vectors = sines / np.sqrt(np.maximum(1 + np.trace(turns, axis1=1, axis2=2), 1e-9))[:, None]
        estimates = _WEIGHTS[:, :count] @ np.hstack([poses[:, :3, 3] - pose[:3, 3], vectors])
        apart = estimates[:, None] - estimates
        agree = (np.sum(apart @ information * apart, axis=2) <= _GATE * _VARIANCES).tolist()
        accepted = [0]
        for index, entry in enumerate(_FILTERS):
            if entry.frames <= count and all(agree[index][other] for other in accepted):
                accepted.append(index)
        change, result = estimates[accepted[-1]], pose.copy()
        result[:3, 3] += change[:3]
        result[:3, :3] = cv2.Rodrigues(change[3:])[0] @ pose[:3, :3]
        return result
