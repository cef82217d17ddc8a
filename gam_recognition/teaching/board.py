"""A printed grid of markers under the object: it gives the calibration, the poses and the table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, Size, rescale_points, shrink, size_of, to_grey
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.pnp import direct_pose
from gam_recognition.geometry.transforms import apply

TABLE = np.array([0.0, 0, -1, 0])
"""In a board's frame, which has x to the right, y down and z into the table."""

_SIDE = 1600
_MIN_MARKERS, _MIN_PHOTOS = 4, 3
_MAX_ERROR = 0.06
"""Of a marker's side, in the median over a photo's corners."""
_MAX_FOCAL_DOUBT = 0.02
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


@dataclass(frozen=True, eq=False)
class Corners:
    """Of the markers in one photo."""

    points: Array
    pixels: Array
    size: Size


@dataclass(frozen=True)
class Board:
    """Markers are numbered by rows, from the top left. Lengths are in metres."""

    columns: int
    rows: int
    marker: float
    gap: float
    dictionary: str
    first_id: int = 0

    @staticmethod
    def parse(text: str) -> "Board":
        length = r"(\d*\.?\d+)"
        form = re.fullmatch(
            rf"grid:(\d+)x(\d+):{length}:{length}:(?:DICT_)?(\w+)(?::(\d+))?", text.strip(), re.I
        )
        if not form:
            raise InputError(
                "a board is grid:COLUMNSxROWS:MARKER:GAP:DICTIONARY, such as "
                f"grid:5x7:0.035:0.005:6X6_250, not {text!r}"
            )
        columns, rows, marker, gap, name, first = form.groups()
        board = Board(
            int(columns), int(rows), float(marker), float(gap), name.upper(), int(first or 0)
        )
        if not (0.004 <= board.marker <= 0.5 and board.gap <= 0.5):
            raise InputError(f"{text}: a board's marker and gap are in metres, such as 0.035")
        if board.columns * board.rows < _MIN_MARKERS:
            raise InputError(f"{text}: a board needs {_MIN_MARKERS} markers or more")
        board.codes()
        return board

    def codes(self) -> Any:
        if not hasattr(cv2, "aruco"):
            raise InputError("a board needs an OpenCV with its aruco module")
        if not hasattr(cv2.aruco, f"DICT_{self.dictionary}"):
            raise InputError(f"{self.dictionary} is no ArUco dictionary, as 6X6_250 is")
        return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{self.dictionary}"))

    def corners(self, ids: Array) -> Array:
        """Clockwise from the top left of each marker."""
        rows, columns = np.divmod(ids - self.first_id, self.columns)
        starts = np.column_stack([columns, rows]) * (self.marker + self.gap)
        return np.pad(starts[:, None] + self.marker * _CORNERS, ((0, 0), (0, 0), (0, 1)))

    def find(self, photo: Array) -> Corners | None:
        grey = to_grey(shrink(photo, _SIDE / max(photo.shape[:2])))
        found, ids = _detect(grey, self.codes())
        ids = np.ravel([] if ids is None else ids).astype(int)
        own = (ids >= self.first_id) & (ids < self.first_id + self.columns * self.rows)
        if own.sum() < _MIN_MARKERS:
            return None
        pixels = np.reshape(found, (-1, 4, 2))[own].reshape(-1, 2)
        return Corners(
            self.corners(ids[own]).reshape(-1, 3),
            rescale_points(pixels, size_of(grey), size_of(photo)),
            size_of(photo),
        )


OWN_BOARD = Board(6, 8, 0.026, 0.005, "5X5_1000", 900)
"""It fits A4 and Letter. Other boards seldom use such high numbers."""


def _detect(grey: Array, codes: Any) -> tuple[Any, Any]:
    # OpenCV 4.7 turned the functions into a class.
    is_class = hasattr(cv2.aruco, "ArucoDetector")
    options = cv2.aruco.DetectorParameters() if is_class else cv2.aruco.DetectorParameters_create()
    options.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    if is_class:
        return cv2.aruco.ArucoDetector(codes, options).detectMarkers(grey)[:2]
    return cv2.aruco.detectMarkers(grey, codes, parameters=options)[:2]


def calibrate(photos: Sequence[Corners]) -> dict[Size, Camera]:
    """For the most common size of photo, and for the same turned on its side."""
    sizes = [own.size for own in photos]
    width, _ = size = max(sizes, key=lambda own: sum(sorted(own) == sorted(s) for s in sizes))
    usable = [own for own in photos if sorted(own.size) == sorted(size)]
    if len(usable) < _MIN_PHOTOS:
        raise InputError(f"the board gives a calibration only from {_MIN_PHOTOS} photos or more")
    pixels = [
        own.pixels if own.size == size else own.pixels[:, ::-1] * (-1, 1) + (width - 1, 0)
        for own in usable
    ]
    flags = cv2.CALIB_FIX_ASPECT_RATIO | cv2.CALIB_ZERO_TANGENT_DIST | cv2.CALIB_FIX_K3
    if len(usable) < 8 or len({own.size for own in usable}) > 1:
        flags |= cv2.CALIB_FIX_PRINCIPAL_POINT | cv2.CALIB_FIX_K2
    step = -(-len(usable) // 30)
    _, matrix, distortion, _, _, doubts, _, _ = cv2.calibrateCameraExtended(
        [own.points.astype(np.float32) for own in usable[::step]],
        [own.astype(np.float32) for own in pixels[::step]],
        size,
        np.eye(3),
        None,
        flags=flags,
    )
    if not doubts[:2].max() < _MAX_FOCAL_DOUBT * matrix[0, 0]:
        raise InputError(
            "the board gives no calibration; check that it lies flat and is named rightly, and "
            "photograph it at a slant from all around"
        )
    camera = Camera(size, matrix, distortion)
    return {
        size[::-1]: replace(camera, size=size[::-1], matrix=matrix[[1, 0, 2]][:, [1, 0, 2]]),
        size: camera,
    }


def pose_on_board(seen: Corners, camera: Camera) -> Array | None:
    """The camera in the board's frame; None if the markers fit no flat board."""
    rays, kept = camera.rays(seen.pixels), np.ones(len(seen.pixels), bool)
    for _ in range(2):
        if (pose := direct_pose(seen.points[kept], rays[kept])) is None:
            return None
        errors = np.linalg.norm(camera.project(apply(pose, seen.points)) - seen.pixels, axis=1)
        kept, found = errors <= 3 * np.median(errors), np.linalg.inv(pose)
    side = np.median(np.linalg.norm(np.diff(seen.pixels.reshape(-1, 4, 2), axis=1), axis=2))
    return found if np.median(errors) < _MAX_ERROR * side else None
