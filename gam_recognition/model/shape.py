"""A rigid set of edge points, ready to be searched."""

import math
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from gam_recognition import _core
from gam_recognition.base.pixels import Array, size_of

POLARITIES = ("use", "ignore_global", "ignore_local")
MAX_SIDE = 8192

_OWN_PIXELS = 3
"""Grey values this near to an edge belong to it."""


def load_scene(grey: Array, threads: int) -> _core.Scene:
    scene = _core.Scene(threads)
    scene.load(grey)
    return scene


def everywhere(scales: tuple[float, float] = (1, 1)) -> _core.SearchRange:
    return _core.SearchRange(np.zeros(2), 1e4 * np.eye(2), np.zeros(2), (-math.pi, math.pi), scales)


def centred(points: Array, reference: Array) -> _core.Points:
    rows = points.copy()
    rows["position"] -= reference
    return _core.Points(rows)


class Shape:
    """`points` are EDGE records, on edges of the grey `image`."""

    def __init__(self, image: Array, points: Array) -> None:
        self.points = points
        self.reference = points["position"].mean(axis=0, dtype=float)
        extent = int(np.ptp(points["position"], axis=0).max())
        margin = min(max(16, extent // 4), (MAX_SIDE - extent) // 2 - 1)
        low = points["position"].min(axis=0).astype(int) - margin
        high = points["position"].max(axis=0).astype(int) + margin + 1
        # The border is repeated, or a tight template would lose its outer edges on coarse levels.
        columns, rows = (np.arange(low[k], high[k]).clip(0, size_of(image)[k] - 1) for k in (0, 1))
        crop = image[np.ix_(rows, columns)]
        local = points.copy()
        local["position"] -= low
        self.core = _core.Shape(local, _isolate(crop, local), crop)
        self.sample = self.core.points
        """The points that a search's fits refer to."""

    @cached_property
    def region(self) -> Array:
        """A polygon around the part: its outer edges if they close, or else their hull."""
        low = self.points["position"].min(axis=0).astype(int) - 8
        pixels = np.rint(self.points["position"] - low).astype(np.int32)
        canvas = np.zeros(pixels.max(axis=0)[::-1] + 9, np.uint8)
        canvas[pixels[:, 1], pixels[:, 0]] = 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
        filled = cv2.erode(
            ndimage.binary_fill_holes(cv2.dilate(canvas, disc)).astype(np.uint8), disc
        )
        rims, _ = cv2.findContours(filled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        rim, hull = max(rims, key=cv2.contourArea), cv2.convexHull(pixels)
        closed = cv2.contourArea(cv2.convexHull(rim)) > 0.9 * cv2.contourArea(
            hull
        ) and cv2.contourArea(rim) > 0.25 * cv2.contourArea(hull)
        return cv2.approxPolyDP(rim if closed else hull, 0.7, True).reshape(-1, 2) + low


def _isolate(crop: Array, points: Array) -> Array:
    """Extend the grey values beside the points outward, over all other edges."""
    others = np.ones(crop.shape, np.uint8)
    x, y = np.rint(points["position"]).astype(int).clip(0, np.subtract(size_of(crop), 1)).T
    others[y, x] = 0
    others = cv2.erode(
        others, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _OWN_PIXELS + 1,) * 2)
    )
    _, nearest = cv2.distanceTransformWithLabels(
        others, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return crop[others == 0][nearest - 1]
