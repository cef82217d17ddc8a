"""A rigid set of edge points, ready to be searched."""

import math
from functools import cached_property

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.deferred import ndimage, spatial
from gam_recognition.base.pixels import Array, size_of, to_grey, values_at
from gam_recognition.geometry.planar import jacobian, motion_of, move

POLARITIES = ("use", "ignore_global", "ignore_local")
MAX_SIDE, MIN_CROSSWISE = 8192, 6
OPPONENTS = np.array([[0.114, 0.587, 0.299], [0, -1, 1], [1, -0.5, -0.5]], np.float32).T
"""From BGR to grey, red less green, and blue less yellow. The core halves the last two."""
_OWN_PIXELS = 3
"""Grey values this near to an edge belong to it."""
_MAX_ORDER, _SYMMETRIC = 24, 0.96
_RUN_ON = np.arange(3, 14, 2.0)
"""Pixels beyond the end of a straight edge."""


def load_scene(image: Array, threads: int) -> _core.Scene:
    scene = _core.Scene(threads)
    scene.load(image)
    return scene


def in_colour_if_any(image: Array) -> Array:
    """Many grey images come with three channels."""
    if image.ndim == 2 or np.ptp(image[::7, ::7], axis=2).max() > 6:
        return image
    return to_grey(image)


def around(
    centre: Array,
    reach: float,
    angles: tuple[float, float] = (-math.pi, math.pi),
    scales: tuple[float, float] = (1, 1),
    slant: Array | None = None,
) -> _core.SearchRange:
    """A square of the frame. The shape turns in the plane to which the 2x2 `slant` leads."""
    slant, back = np.eye(2) if slant is None else slant, np.eye(3)
    back[:2, :2], back[:2, 2] = np.linalg.inv(slant), centre
    return _core.SearchRange(
        np.zeros(2), reach * np.eye(2), np.zeros(2), angles, scales, slant, back
    )


def everywhere(
    scales: tuple[float, float] = (1, 1), slant: Array | None = None
) -> _core.SearchRange:
    return around(np.zeros(2), 2e4, scales=scales, slant=slant)


def crosswise(points: Array) -> Array:
    """The edges that run across the commonest direction."""
    doubled = (points["normal"] @ (1, 1j)) ** 2
    return points[(doubled * doubled.mean().conjugate()).real < 0]


class Shape:
    """`points` are EDGE records, on edges of the `image`."""

    def __init__(self, image: Array, points: Array) -> None:
        self.image, self.points = image, points
        self.reference = points["position"].mean(axis=0, dtype=float)
        self.radius = float(np.linalg.norm(points["position"] - self.reference, axis=1).max())
        self.few = points[:: 1 + len(points) // 32]
        """Enough of them to compare motions by."""

    @cached_property
    def _crop(self) -> tuple[Array, Array, Array]:
        """The image around the points, the points in it, and its origin."""
        places = self.points["position"]
        extent = int(np.ptp(places, axis=0).max())
        margin = min(max(16, extent // 4), (MAX_SIDE - extent) // 2 - 1)
        low = places.min(axis=0).astype(int) - margin
        high = places.max(axis=0).astype(int) + margin + 1
        # The border is repeated, or a tight template would lose its outer edges on coarse levels.
        first, last = np.maximum(low, 0), np.minimum(high, size_of(self.image))
        (left, top), (right, bottom) = (first - low).tolist(), (high - last).tolist()
        crop = self.image[first[1] : last[1], first[0] : last[0]]
        crop = crop if self.points["channel"].any() else to_grey(crop)
        local = self.points.copy()
        local["position"] -= low
        return cv2.copyMakeBorder(crop, top, bottom, left, right, cv2.BORDER_REPLICATE), local, low

    @cached_property
    def core(self) -> _core.Shape:
        crop, local, low = self._crop
        return _core.Shape(local, _isolate(crop, local), crop, low)

    def for_scene(self, scene: _core.Scene) -> "Shape":
        return self._in_grey if scene.channels == 1 else self

    @cached_property
    def _in_grey(self) -> "Shape":
        """For a camera without colour."""
        if not self.points["channel"].any():
            return self
        points, grey = self.points.copy(), to_grey(self.image)
        dark, light = (values_at(grey, points["position"] + s * points["normal"]) for s in (-2, 2))
        step, is_hue = light - dark, points["channel"] > 0
        points["contrast"][is_hue], points["channel"] = abs(step[is_hue]) / 2, 0
        points["normal"][is_hue & (step < 0)] *= -1
        points["inside"][is_hue & (step < 0)] *= -1
        shown = ~is_hue | (abs(step) > 10)
        return Shape(grey, points[shown] if shown.sum() >= 12 else points)

    @cached_property
    def mirrored(self) -> tuple[_core.Points, list[tuple[float, Array]]]:
        """Points of its mirror image; and the scores and motions back of the shape's hits there."""
        crop, points, _ = self._crop
        points = points[:: 1 + len(points) // 200].copy()
        points["position"][:, 0] = crop.shape[1] - 1 - points["position"][:, 0]
        points["normal"][:, 0] *= -1
        hits = load_scene(cv2.flip(crop, 1), 1).find(
            self.core, everywhere(), 0.5, _core.Polarity.use, 4
        )
        return _core.Points(points), [(hit.score, np.linalg.inv(hit.motion)) for hit in hits]

    @cached_property
    def symmetry(self) -> tuple[int, Array]:
        """The equal positions in a full turn, or 0 if all are; and the point that they keep."""
        crop, local, low = self._crop
        scene, middle = load_scene(crop, 1), self.reference - low
        points = _core.Points(local[:: 1 + len(local) // 1500])

        def turned(angle: float) -> _core.ShapeFit:
            start = motion_of((*middle, angle, 1), middle)
            return scene.fit(points, start, _core.Polarity.use, 3)

        def keeps(*angles: float) -> bool:
            fits = ((turned(angle), angle) for angle in angles)
            return all(
                fit.score > least and abs(math.remainder(fit.pose[2] - angle, math.tau)) < 0.05
                for fit, angle in fits
            )

        least = _SYMMETRIC * turned(0).score
        order = 0
        if not keeps(0.4, 1.2, 2.9):
            turns = (
                n for n in range(_MAX_ORDER, 1, -1) if keeps(math.tau / n, n // 2 * math.tau / n)
            )
            order = next(turns, 1)
        if order == 1:
            return 1, self.reference
        motion = turned(math.pi if order == 0 else order // 2 * math.tau / order).motion
        return order, np.linalg.solve(np.eye(2) - motion[:2, :2], motion[:2, 2]) + low

    @cached_property
    def across(self) -> _core.Points | None:
        """Of a long shape, the few edges that keep it from sliding along any line."""
        own = crosswise(self.points)
        return _core.Points(own) if MIN_CROSSWISE <= len(own) < 0.25 * len(self.points) else None

    @cached_property
    def ends(self) -> list[tuple[_core.Points, _core.Points]]:
        """For each corner at which a straight edge ends: where that would run on, and the edge
        that the shape has there instead."""
        points, ends = self.points, []
        places, normals = points["position"], points["normal"]
        tree, facing = spatial.cKDTree(places), spatial.cKDTree(np.hstack([places, 6 * normals]))
        for along in (normals[:, ::-1] * (1, -1), normals[:, ::-1] * (-1, 1)):
            steps = np.array([-14, -9, -4, *_RUN_ON[1:]])
            probes = places[:, None] + steps[:, None] * along[:, None]
            rows = np.dstack([probes, np.broadcast_to(6 * normals[:, None], probes.shape)])
            gaps = facing.query(rows, distance_upper_bound=4)[0]
            is_end = (gaps[:, :3] < 1.5).all(axis=1) & np.isinf(gaps[:, 4:]).all(axis=1)
            while is_end.any():
                near = is_end & (np.linalg.norm(places - places[is_end.argmax()], axis=1) < 8)
                near &= normals @ normals[is_end.argmax()] > 0.8
                is_end &= ~near
                last = np.flatnonzero(near)[np.argmax(places[near] @ along[near][0])]
                onward = np.repeat(points[[last]], len(_RUN_ON))
                behind = np.array(tree.query_ball_point(places[last] - 12 * along[last], 10))
                behind = behind[normals[behind] @ normals[last] > 0.9]
                normal = normals[behind].sum(axis=0) / np.linalg.norm(normals[behind].sum(axis=0))
                way = normal[::-1] * (1, -1) * np.sign(normal[::-1] * (1, -1) @ along[last])
                middle = places[behind].mean(axis=0)
                onward["position"] = middle + np.outer(_RUN_ON + (places[last] - middle) @ way, way)
                onward["normal"] = normal
                onward["inside"] = 0
                other = points[tree.query_ball_point(places[last], 16)]
                other = other[other["normal"] @ normals[last] < 0.7]
                if len(other) >= 8:
                    ends.append((_core.Points(onward), _core.Points(other)))
        return ends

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

    def in_plane(self, plane: Array) -> tuple[Array, Array]:
        """Its reference point there, and the linear map around that."""
        return move(plane, self.reference), jacobian(plane, self.reference)


def _isolate(crop: Array, points: Array) -> Array:
    """Extend the values beside the points outward, over all other edges."""
    others = np.ones(crop.shape[:2], np.uint8)
    x, y = np.rint(points["position"]).astype(int).clip(0, np.subtract(size_of(crop), 1)).T
    others[y, x] = 0
    others = cv2.erode(
        others, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _OWN_PIXELS + 1,) * 2)
    )
    _, nearest = cv2.distanceTransformWithLabels(
        others, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return crop[others == 0].take(nearest - 1, axis=0)
