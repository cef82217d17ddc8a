"""The frame, warped onto a small copy of the view that has matched best."""

from weakref import WeakKeyDictionary

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, Size, rescale_points, shrink, size_of, to_bgr
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.planar import scales_of
from gam_recognition.geometry.transforms import apply
from gam_recognition.model.model import Part
from gam_recognition.model.surface import GRID
from gam_recognition.model.view import View

_SIDE = 72
"""Pixels of the copy's side if the object were square. More would need a truer warp."""
_KNOT_SPACING, _SOFTNESS, _MAX_POINTS = 8, 7, 200
_MIN_PIXELS = 20
_LOGS = np.log(np.arange(256, dtype=np.float32) + 20)
_TO_TONES = np.array([[1, 1, 1], [0, -3, 3], [3, -1.5, -1.5]], np.float32) / 3


def tones_of(image: Array) -> Array:
    """Log brightness and two hues. A change of light only shifts them."""
    return cv2.transform(cv2.LUT(to_bgr(image), _LOGS), _TO_TONES)


def best_view(matches: Array) -> int:
    return int(np.bincount(matches["view"].astype(int), abs(matches["weight"])).argmax())


class ViewWarp:
    """It bends to take points of the view to those of the frame, each with a weight."""

    def __init__(self, view: View, image: Array, own: Array, seen: Array, weights: Array) -> None:
        self.image = image
        rows = np.column_stack([own, np.ones(len(own))]) * weights[:, None] ** 0.5
        linear = np.linalg.lstsq(rows, seen * weights[:, None] ** 0.5, rcond=None)[0][:2].T
        zoom = max(float(scales_of(linear)), 1e-3)
        area, view_size = cv2.countNonZero(view.mask), size_of(view.mask)
        scale = min(_SIDE / area**0.5, 6 * _SIDE / max(view_size), zoom, 1)
        self.taught, self.mask, self.inner = _small_copy(view, scale)
        self.size = size_of(self.taught)

        some = np.s_[:: 1 + len(own) // _MAX_POINTS]
        own = rescale_points(own[some], view_size, self.size)
        self.anchors = np.rint(own).astype(int).clip(0, np.subtract(self.size, 1))
        self.depths = np.full(len(own), np.nan)
        """At those pixels of the copy, in metres, if a pose tells them."""
        linear = linear * np.divide(view_size, self.size)
        self.pixels = _bends(own, seen[some] - own @ linear.T, weights[some], self.size)
        """Of the frame, for each pixel of the copy."""
        self.pixels += np.indices(self.size).T @ linear.T
        last = np.subtract(size_of(image), 1)
        x, y = cv2.split(self.pixels)
        self.in_frame = self.inner & (x >= 0) & (y >= 0) & (x <= last[0]) & (y <= last[1])

        self._low = np.clip([x.min(), y.min()], 0, last).astype(int)
        high = np.clip([x.max(), y.max()], 0, last).astype(int) + 1
        crop = image[self._low[1] : high[1], self._low[0] : high[0]]
        small = shrink(crop, scale / zoom)
        self._sizes = size_of(crop), size_of(small)
        self._places = rescale_points(self.pixels - self._low, *self._sizes).astype(np.float32)
        self.seen = tones_of(
            cv2.remap(small, self._places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        )

    @staticmethod
    def of_matches(part: Part, matches: Array, image: Array) -> "ViewWarp":
        view = best_view(matches)
        matches = matches[matches["view"] == view]
        # Each region stands for its corners, since the middles alone may lie on a line.
        corners = matches["radius"][:, None, None] * np.array([(1, 0), (-0.5, 0.87), (-0.5, -0.87)])
        own = matches["view_point"][:, None] + corners
        seen = matches["frame_point"][:, None] + corners @ matches["linear"].transpose(0, 2, 1)
        weights = np.repeat(abs(matches["weight"]) + 0.02, 3)
        return ViewWarp(part.views[view], image, own.reshape(-1, 2), seen.reshape(-1, 2), weights)

    @staticmethod
    def of_pose(
        part: Part, view: int, pose: Array, camera: Camera, image: Array
    ) -> "ViewWarp | None":
        """`pose` is that of the box's centre. None if too little of the view is on the surface."""
        assert part.surface
        grid = part.surface.maps[view]
        cells = np.argwhere(grid[..., 3] > 0.5)
        if len(cells) < _MIN_PIXELS:
            return None
        rows, columns = cells[np.linspace(0, len(cells) - 1, _MAX_POINTS - 1).astype(int)].T
        points = apply(pose, grid[rows, columns, :3] - part.surface.centre)
        own = GRID * np.column_stack([columns, rows])
        warp = ViewWarp(part.views[view], image, own, camera.project(points), np.ones(len(own)))
        warp.depths = points[:, 2]
        return warp

    def within(self, outline: tuple[Array, ...]) -> Array:
        """The pixels of the copy that fall into polygons of the frame."""
        canvas = np.zeros(self._sizes[1][::-1], np.uint8)
        polygons = (rescale_points(polygon - self._low, *self._sizes) for polygon in outline)
        cv2.fillPoly(canvas, [np.rint(own).astype(np.int32) for own in polygons], (1,))
        return (cv2.remap(canvas, self._places, None, cv2.INTER_NEAREST) > 0) & self.in_frame


_copies: "WeakKeyDictionary[View, tuple[float, tuple[Array, Array, Array]]]" = WeakKeyDictionary()


def _small_copy(view: View, scale: float) -> tuple[Array, Array, Array]:
    """Its tones, its mask, and that without its rim. Most instances of a view share one scale."""
    last = _copies.get(view)
    if last is None or last[0] != scale:
        mask = (shrink(view.mask, scale) > 127).astype(np.uint8)
        inner = cv2.erode(mask, np.ones((5, 5)), borderValue=0) > 0
        last = _copies[view] = scale, (tones_of(shrink(view.image, scale)), mask, inner)
    return last[1]


def _bends(points: Array, shifts: Array, weights: Array, size: Size) -> Array:
    """A shift for each pixel, by an affine fit to those around each knot of a grid."""
    counts = np.maximum(np.array(size) // _KNOT_SPACING, 2)
    knots = ((np.indices(counts).T + 0.5) / counts * size - 0.5).reshape(-1, 2)
    across = np.subtract.outer(knots[: counts[0], 0], points[:, 0]) ** 2
    down = np.subtract.outer(knots[:: counts[0], 1], points[:, 1]) ** 2 + _SOFTNESS**2
    squares = (down[:, None] + across).reshape(len(knots), -1)
    near = weights / (squares * squares * squares)
    rows = np.column_stack([points, np.ones(len(points)), shifts])
    sums = (near @ (rows[:, :3, None] * rows[:, None]).reshape(-1, 15)).reshape(-1, 3, 5)
    sums /= sums[:, 2:, 2:3].copy()
    maps = np.linalg.solve(sums[..., :3] + np.diag([4, 4, 0]), sums[..., 3:])
    at_knots = np.einsum("ni,nij->nj", knots, maps[:, :2]) + maps[:, 2]
    return cv2.resize(at_knots.reshape(*counts[::-1], 2), size)
