"""A frame's depth on a coarse pinhole grid, and what it says of one object."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import depth_noise, to_metres
from gam_recognition.geometry.mesh import Mesh
from gam_recognition.geometry.planes import facing, heights, largest_plane, refined_plane
from gam_recognition.geometry.transforms import apply
from gam_recognition.model.result import Detection

FAR = np.float32(1e3)
"""Stands for no surface, since OpenCV's filters do not order NaN."""

_GRID = 320
_RIM = 2
"""Cells by which depth and outline may differ."""
_AROUND = 0.12
"""Metres beyond an object within which its table is sought."""
_MIN_POINTS = 12
_PLUMB = 0.005
"""Metres beside a point within which another lies over it."""


def nearest_within(depth: Array, cells: float) -> Array:
    return cv2.erode(depth, np.ones((2 * min(round(cells), _GRID // 8) + 1,) * 2, np.uint8))


@dataclass(frozen=True, eq=False)
class Body:
    """One object, in the optical frame."""

    points: Array
    """All over its mesh, or else on its visible surface."""
    front: Array
    """On the grid: the depth of its near side, also a little beyond its rim; FAR elsewhere."""
    exposed: float
    """The share of it that nothing covers."""
    table: Array | None
    """The plane under it, facing the camera."""
    cover: Array = field(default_factory=lambda: np.zeros((0, 3)))
    """Some points of what covers it."""

    @cached_property
    def centre(self) -> Array:
        return self.points.mean(axis=0)

    @property
    def up(self) -> Array:
        return -self.centre / np.linalg.norm(self.centre) if self.table is None else self.table[:3]

    @property
    def loaded(self) -> float:
        """The share of it that is covered from above, and not just from the camera's side."""
        if self.table is None or not len(self.cover):
            return 0.0
        offsets = self.cover[:, None] - self.points
        above = offsets @ self.up
        is_over = (above > 0) & (np.square(offsets).sum(axis=2) - above**2 < _PLUMB**2)
        return (1 - self.exposed) * float(is_over.any(axis=1).mean())


class DepthView:
    def __init__(self, camera: Camera, depth: Array) -> None:
        zoom = min(_GRID / max(camera.size), 1)
        size = max(round(camera.size[0] * zoom), 1), max(round(camera.size[1] * zoom), 1)
        self._lens, self.camera = camera, Camera(size, camera.scaled(size).matrix)
        maps = camera.pinhole_maps(self.camera.matrix, size)
        values = depth if depth.dtype == np.uint16 else depth.astype(np.float32, copy=False)
        metres = to_metres(cv2.remap(values, *maps, cv2.INTER_NEAREST))
        metres = np.where(metres < FAR, metres, FAR)
        # The median takes out specks, and with them a wire. So what stands well out is kept.
        calm = cv2.medianBlur(metres, 3)
        self.depth = np.where(metres < calm - 4 * depth_noise(metres), metres, calm)
        self.noise = depth_noise(self.depth)
        (fx, _, cx), (_, fy, cy) = self.camera.matrix[:2]
        self._x = ((np.arange(size[0]) - cx) / fx).astype(np.float32)
        self._y = ((np.arange(size[1]) - cy) / fy).astype(np.float32)

    def cells(self, metres: float, distance: float) -> float:
        return metres * self.camera.focal / distance

    def locate(self, points: Array) -> tuple[Array, Array]:
        """For points of any shape: flat indices into the grid, and whether they are in view."""
        (fx, _, cx), (_, fy, cy) = self.camera.matrix[:2].tolist()
        (width, height), z = self.camera.size, np.maximum(points[..., 2], 1e-3)
        x, y = points[..., 0] / z * fx + (cx + 0.5), points[..., 1] / z * fy + (cy + 0.5)
        in_view = (x >= 0) & (x < width) & (y >= 0) & (y < height) & (points[..., 2] > 1e-3)
        return np.where(in_view, y.astype(np.int32) * width + x.astype(np.int32), 0), in_view

    def heights(self, plane: Array) -> Array:
        a, b, c, d = plane.tolist()
        return (a * self._x + (b * self._y + c)[:, None]) * self.depth + d

    def body(self, detection: Detection, mesh: Mesh | None) -> Body | None:
        """None if too little of it has depth."""
        if mesh is None or detection.pose is None:
            return self._visible_body(detection)
        points = apply(detection.pose.matrix, mesh.samples["position"][:600])
        front = mesh.render(detection.pose.matrix, self.camera.matrix, self.camera.size)[0]
        if not (inside := front > 0).any():
            return None
        covered = inside & (self.depth < front - 3 * depth_noise(front))
        cover, exposed = self._points(covered), 1 - float(covered.sum() / inside.sum())
        front = np.where(inside, front, FAR).astype(np.float32)
        table = self._table(points, inside)
        cover = cover[:: 1 + len(cover) // 40]
        return Body(points, nearest_within(front, _RIM), exposed, table, cover)

    def _points(self, chosen: Array, step: int = 1) -> Array:
        rows, columns = (step * own for own in np.nonzero(chosen[::step, ::step]))
        z = self.depth[rows, columns].astype(float)
        return np.column_stack([self._x[columns] * z, self._y[rows] * z, z])

    def _visible_body(self, detection: Detection) -> Body | None:
        assert detection.box
        polygons = [self._lens.lift(own, np.ones(len(own))) for own in detection.outline]
        canvas = np.zeros(self.depth.shape, np.uint8)
        fine = [np.rint(16 * self.camera.project(own)).astype(np.int32) for own in polygons]
        inside = cv2.fillPoly(canvas, fine, (1,), cv2.LINE_8, 4) > 0
        # The outline spills onto the background and onto occluders, which the box leaves out.
        distance, slack = detection.box.frame[2, 3], abs(detection.box.frame[2, :3])
        own = inside & (abs(self.depth - distance) < slack @ detection.box.size / 2 + 0.01)
        if own.sum() < _MIN_POINTS:
            return None
        points = self._points(own)
        table = self._table(points[:: 1 + len(points) // 600], inside)
        if table is not None:
            raised = own & (self.heights(table) > self.noise)
            if raised.sum() <= max(0.3 * len(points), _MIN_POINTS):
                # It lies flat, so depth cannot tell it from the table within its outline's rim.
                raised = own & (nearest_within(canvas, 1) > 0)
            if raised.sum() < _MIN_POINTS:
                return None
            own, points = raised, self._points(raised)
        return Body(points, nearest_within(np.where(own, self.depth, FAR), _RIM), 1.0, table)

    def _table(self, points: Array, inside: Array) -> Array | None:
        centre = points.mean(axis=0)
        reach = np.linalg.norm(points - centre, axis=1).max() + _AROUND
        around = self._points(~inside & (self.depth < FAR), 3)
        around = around[np.square(around - centre).sum(axis=1) < reach**2]
        around = around[:: 1 + len(around) // 1500]
        least = max(0.15 * len(around), 3 * _MIN_POINTS)
        for _ in range(3):
            if len(around) < least:
                break
            noise, step = depth_noise(around[:, 2]), 1 + len(around) // 200
            plane = largest_plane(around[::step], noise[::step])
            if not plane[:3].any():
                break
            plane = facing(refined_plane(plane, around, noise), np.zeros(3))
            on_it = abs(heights(plane, around)) < noise
            # A neighbour's top is a plane too, but the object reaches below it.
            sunk = (heights(plane, points) < -2 * depth_noise(centre[2])).mean()
            if on_it.sum() >= least and sunk < 0.05:
                return plane
            around = around[~on_it]
        return None
