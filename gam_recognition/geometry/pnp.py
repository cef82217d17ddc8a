"""First poses from points and their rays, with OpenCV's solvers."""

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import rigid


def direct_pose(points: Array, rays: Array) -> Array | None:
    """The best pose if there are no outliers."""
    # The solver wants coordinates of about unit size.
    scale = float(np.std(points, axis=0).max()) or 1.0
    try:
        found, turn, shift = cv2.solvePnP(
            points / scale, np.ascontiguousarray(rays), np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP
        )
    except cv2.error:  # It asserts that the rays are not all alike.
        return None
    return rigid(cv2.Rodrigues(turn)[0], shift * scale) if found else None


def ransac_pose(
    points: Array, rays: Array, tolerance: float, tries: int = 200
) -> tuple[Array | None, int]:
    """The pose that most rays agree with, and their number."""
    # OpenCV keeps these in single precision, which suits pixels better than rays.
    found, turn, shift, inliers = cv2.solvePnPRansac(
        np.ascontiguousarray(points),
        1000 * rays,
        np.diag([1000.0, 1000, 1]),
        None,
        iterationsCount=tries,
        reprojectionError=1000 * tolerance,
        confidence=0.995,
        flags=cv2.SOLVEPNP_AP3P,
    )
    if not found or inliers is None or len(inliers) < 6:
        return None, 0
    pose = direct_pose(points[inliers.ravel()], rays[inliers.ravel()])
    return rigid(cv2.Rodrigues(turn)[0], shift) if pose is None else pose, len(inliers)
