"""The calibrated camera."""

from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, Size, rescale_points

ANY_SIZE = (0, 0)
"""The size of a calibration that does not state one."""

_MAX_OFF_CENTRE = 0.1
"""The share of a side by which an uncropped camera's principal point may miss the middle."""
_RADIAL = (4, 5, 8, 12, 14)  # Drivers give these lengths under either name.
_COEFFICIENTS = {"plumb_bob": _RADIAL, "rational_polynomial": _RADIAL, "equidistant": (4,)}
_UNTIL_EXACT = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-3)
# OpenCV 5 folded this variant into undistortPoints.
_undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)


@dataclass(frozen=True, eq=False)
class Camera:
    """Intrinsics for images of one size. Its optical frame has z forward, x right and y down."""

    size: Size
    matrix: Array
    distortion: Array = field(default_factory=lambda: np.zeros(5))
    model: str = "plumb_bob"

    def __post_init__(self) -> None:
        matrix, distortion = np.array(self.matrix, float), np.array(self.distortion, float).ravel()
        if matrix.size != 9 or not np.isfinite([*matrix.flat, *distortion]).all():
            raise InputError("a camera needs a 3x3 matrix and finite numbers")
        matrix = matrix.reshape(3, 3)
        if min(matrix[0, 0], matrix[1, 1]) <= 0:
            raise InputError("the camera is not calibrated: its focal length is 0")
        if self.model != "equidistant" and not distortion.any():
            object.__setattr__(self, "model", "plumb_bob")
            distortion = np.zeros(5)
        if len(distortion) not in _COEFFICIENTS.get(self.model, ()):
            raise InputError(
                f"the distortion model {self.model!r} with {len(distortion)} coefficients is not "
                f"supported; use {', '.join(_COEFFICIENTS)}"
            )
        object.__setattr__(self, "size", (int(self.size[0]), int(self.size[1])))
        object.__setattr__(self, "matrix", matrix)
        object.__setattr__(self, "distortion", distortion)

    @staticmethod
    def from_info(info: Any, *, rectified: bool = False) -> "Camera":
        """From a CameraInfo message of ROS 1 or 2, for the raw or the rectified image."""
        k, d, p = intrinsics_of(info)
        matrix = p if rectified else k
        binning = np.array([info.binning_x or 1, info.binning_y or 1])
        check_principal_point(matrix, (info.width, info.height), "the CameraInfo")
        matrix[:2, 2] -= info.roi.x_offset, info.roi.y_offset
        matrix[:2] /= binning[:, None]
        matrix[:2, 2] += 0.5 / binning - 0.5  # Pixel centres are at integers.
        width, height = (info.roi.width or info.width, info.roi.height or info.height) // binning
        if rectified:
            return Camera((width, height), matrix)
        return Camera((width, height), matrix, np.array(d), info.distortion_model)

    @property
    def focal(self) -> float:
        return float(self.matrix[0, 0] + self.matrix[1, 1]) / 2

    @property
    def is_pinhole(self) -> bool:
        return self.model != "equidistant" and not self.distortion.any()

    @staticmethod
    def usual(size: Size) -> "Camera":
        """A guess, for work that hardly depends on the focal length."""
        (width, height), focal = size, max(size)
        return Camera(size, np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]]))

    def pinhole_maps(self, matrix: Array, size: Size) -> tuple[Array, Array]:
        """For cv2.remap: from this camera's image to that of a pinhole camera."""
        lens = cv2.fisheye if self.model == "equidistant" else cv2
        return lens.initUndistortRectifyMap(
            self.matrix, self.distortion, np.eye(3), matrix, size, cv2.CV_32FC1
        )

    def square_pixels(self, size: Size) -> Size:
        """That size of a part of the image, stretched until its pixels are square."""
        aspect = float(np.clip(self.matrix[1, 1] / self.matrix[0, 0], 1 / 3, 3))
        if abs(aspect - 1) < 0.02:
            return size
        return round(size[0] * max(aspect, 1)), round(size[1] / min(aspect, 1))

    def scaled(self, size: Size) -> "Camera":
        """For the same image, resized."""
        matrix = self.matrix * (*np.divide(size, self.size)[:, None], (1,))
        matrix[:2, 2] = rescale_points(self.matrix[:2, 2], self.size, size)
        return replace(self, size=size, matrix=matrix)

    def mismatch(self, size: Size) -> str:
        """Why this calibration does not hold for an image of that size; empty if it does."""
        if size == self.size:
            return ""
        if self.size == ANY_SIZE:
            if self.off_centre(size) <= _MAX_OFF_CENTRE:
                return ""
            return (
                "the calibration states no size, and its principal point {:.0f},{:.0f} is not "
                "near the middle of a {}x{} image".format(*self.matrix[:2, 2], *size)
            )
        return "the calibration is for {}x{} images, not {}x{}".format(*self.size, *size)

    def off_centre(self, size: Size) -> float:
        """How far the principal point lies from the middle of such an image, in sides."""
        return float(abs(self.matrix[:2, 2] / size - 0.5).max())

    def rays(self, pixels: Array) -> Array:
        """The x/z and y/z of each pixel's line of sight."""
        points = np.asarray(pixels, float).reshape(-1, 1, 2)
        if not len(points) or self.is_pinhole:
            return (points[:, 0] - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]
        if self.model == "equidistant":
            return cv2.fisheye.undistortPoints(points, self.matrix, self.distortion)[:, 0]
        rays = _undistort(
            points, self.matrix, self.distortion, R=None, P=None, criteria=_UNTIL_EXACT
        )
        return rays.reshape(-1, 2)

    def lift(self, pixels: Array, depths: Array) -> Array:
        """The points that lie at these depths behind the pixels."""
        return np.column_stack([self.rays(pixels), np.ones(len(depths))]) * depths[:, None]

    def project(self, points: Array) -> Array:
        """The pixels of points in the optical frame."""
        rows = np.ascontiguousarray(points, float).reshape(-1, 1, 3)
        if self.is_pinhole:
            depths = np.where(rows[:, 0, 2:] == 0, 1, rows[:, 0, 2:])
            return rows[:, 0, :2] / depths * self.matrix.diagonal()[:2] + self.matrix[:2, 2]
        if self.model != "equidistant" and len(self.distortion) <= 5:
            return self._distorted(rows[:, 0]) * self.matrix.diagonal()[:2] + self.matrix[:2, 2]
        project = cv2.fisheye.projectPoints if self.model == "equidistant" else cv2.projectPoints
        return project(rows, np.zeros(3), np.zeros(3), self.matrix, self.distortion)[0].reshape(
            -1, 2
        )

    def _distorted(self, points: Array) -> Array:
        """OpenCV's own also gives the Jacobian, and so is much slower."""
        k1, k2, p1, p2, k3 = np.append(self.distortion, 0)[:5]
        x, y = points[:, :2].T / np.where(points[:, 2] == 0, 1, points[:, 2])
        r2, xy = x * x + y * y, 2 * x * y
        radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
        return np.column_stack(
            [
                x * radial + p1 * xy + p2 * (r2 + 2 * x * x),
                y * radial + p2 * xy + p1 * (r2 + 2 * y * y),
            ]
        )


def intrinsics_of(info: Any) -> tuple[Array, Array, Array]:
    """A CameraInfo's K, D, and the left three columns of P."""
    k, d, p = (info.k, info.d, info.p) if hasattr(info, "k") else (info.K, info.D, info.P)
    return (
        np.array(k, float).reshape(3, 3),
        np.array(d, float),
        np.array(p, float).reshape(3, 4)[:, :3],
    )


def check_principal_point(matrix: Array, sensor: Size, source: str) -> None:
    """Refuse a matrix that is for a scaled image. Its poses would fit well, and be wrong."""
    if min(sensor) <= 0 or not matrix[0, 0] > 0:
        return
    ratios = 2 * matrix[:2, 2] / sensor
    if (ratios < 0.72).all() or (ratios > 1.4).all():
        raise InputError(
            "{} is for {}x{} pixels, but has its principal point at {:.0f},{:.0f}; its matrix "
            "seems to be binned or scaled already".format(source, *sensor, *matrix[:2, 2])
        )
