"""The two-view filter: correct matches out of a flood of mismatches, by way of GAMs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.base.records import records

MAX_MATCHES = 50_000
DEFAULT_THRESHOLD = 3.0

_GAM_THRESHOLDS_ACROSS = 45
"""The paper's 1/15 of the image would chain thousands of dense mismatches into GAMs."""


@dataclass(frozen=True, eq=False)
class TwoViewResult:
    inliers: Array
    """A boolean for each match."""
    labels: Array
    """Each match's GAM, numbered from the largest."""
    fundamental: Array | None
    """With x2' F x1 = 0; None if no geometry was found. For a plane, one of the many that fit."""
    homography: Array | None
    """From the first image to the second, if the scene is a plane."""

    @property
    def gams(self) -> list[Array]:
        """The positions of each GAM's matches, largest GAM first."""
        order = np.argsort(self.labels, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.labels))[:-1]) if len(order) else []


def filter_matches(
    keypoints1: Sequence[Any],
    keypoints2: Sequence[Any],
    matches: Sequence[Any],
    *,
    threshold: float = DEFAULT_THRESHOLD,
) -> TwoViewResult:
    """Filter OpenCV matches between keypoints with a size and an angle, as SIFT's and ORB's.

    `threshold` is the largest distance from the epipolar line, in pixels.
    """
    try:
        first = [keypoints1[match.queryIdx] for match in matches]
        second = [keypoints2[match.trainIdx] for match in matches]
    except (AttributeError, IndexError):
        raise InputError("matches must be a flat list of DMatch between these keypoints") from None
    if not matches:
        return filter_affine_matches(np.zeros((0, 2)), np.zeros((0, 2)), np.zeros((0, 2, 2)))
    # As complex numbers, a turn and a scale are one division.
    frames = [
        np.array([k.size for k in side]) * np.exp(1j * np.radians([k.angle for k in side]))
        for side in (first, second)
    ]
    if not (abs(np.array(frames)) > 0).all():
        raise InputError("keypoints must have a size")
    ratio = frames[1] / frames[0]
    linears = np.column_stack([ratio.real, -ratio.imag, ratio.imag, ratio.real])
    points = [cv2.KeyPoint_convert(side) for side in (first, second)]
    return filter_affine_matches(
        points[0], points[1], linears.reshape(-1, 2, 2), threshold=threshold
    )


def filter_affine_matches(
    points1: Array, points2: Array, linears: Array, *, threshold: float = DEFAULT_THRESHOLD
) -> TwoViewResult:
    """Filter matches that each have a local 2x2 map from the first image to the second."""
    count = len(points1)
    if (np.shape(points1), np.shape(points2), np.shape(linears)) != (
        (count, 2),
        (count, 2),
        (count, 2, 2),
    ):
        raise InputError("expected two arrays of n points and one of n 2x2 matrices")
    if count > MAX_MATCHES:
        raise InputError(f"{count} matches are more than the limit of {MAX_MATCHES}")
    rows = records(_core.MATCH, view_point=points1, frame_point=points2, linear=linears, radius=4)
    spans = [
        np.ptp(rows[side].T.copy(), axis=1).max() for side in ("view_point", "frame_point") if count
    ]
    extent = float(max([1, *spans]))
    try:
        inliers, labels, fundamental, homography = _core.filter_two_views(
            rows, extent / _GAM_THRESHOLDS_ACROSS, threshold
        )
    except ValueError as error:
        raise InputError(str(error)) from None
    return TwoViewResult(
        inliers > 0,
        labels,
        fundamental if fundamental.any() else None,
        homography if homography.any() else None,
    )
