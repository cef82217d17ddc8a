"""A view's depth as points with normals and colours, and how well two views' points agree."""

from dataclasses import dataclass

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, rescale_points, size_of, to_bgr
from gam_recognition.base.records import shuffled
from gam_recognition.geometry.depth import depth_noise, to_metres
from gam_recognition.geometry.transforms import frame_along
from gam_recognition.model.view import View

_PIXELS, _SAMPLES, _MIN_SAMPLES = 8000, 240, 40
_OTHER_COLOUR = 0.3
"""A difference of the colours' logarithms, once the usual one is taken away."""


@dataclass(frozen=True, eq=False)
class Cloud:
    """In the optical frame. The maps are of the view at a small size."""

    view: View
    points: Array
    normals: Array
    """NaN at edges and where there is no depth."""
    colours: Array
    outside: Array
    """Metres from the mask."""
    chosen: tuple[Array, ...]
    """The rows and columns of some even samples."""
    table: Array | None
    centre: Array
    radius: float
    noise: float

    @staticmethod
    def of(view: View, table: Array | None) -> "Cloud | None":
        if view.depth is None:
            return None
        scale = min((_PIXELS / cv2.countNonZero(view.mask)) ** 0.5, 1)
        size = (
            max(round(scale * view.mask.shape[1]), 4),
            max(round(scale * view.mask.shape[0]), 4),
        )
        mask, depth = (
            cv2.resize(own, size, interpolation=cv2.INTER_NEAREST_EXACT)
            for own in (view.mask, to_metres(view.depth))
        )
        known = (cv2.erode(mask, np.ones((3, 3))) > 0) & np.isfinite(depth)
        if known.sum() < _MIN_SAMPLES:
            return None
        distance = float(np.median(depth[known]))
        pitch, noise = distance / view.matrix[0, 0] / scale, float(depth_noise(distance))
        pixels = rescale_points(np.indices(size).T.reshape(-1, 2), size, size_of(view.mask))
        points = view.lens.lift(view.to_photo(pixels), depth.ravel()).reshape(*depth.shape, 3)
        points[~known] = np.nan
        weighted = np.dstack([np.nan_to_num(points), known])
        weighted = cv2.GaussianBlur(weighted, (0, 0), float(np.clip(noise / pitch, 1, 2.5)))
        smooth = weighted[..., :3] / (weighted[..., 3:] + 1e-9)
        normals = np.cross(*np.gradient(smooth, axis=(0, 1)))
        normals /= np.linalg.norm(normals, axis=2, keepdims=True) + 1e-20
        facing = -np.sum(normals * smooth, axis=2) / distance
        normals[~(abs(smooth[..., 2] - depth) < 2 * noise + pitch) | ~known | (facing < 0.2)] = (
            np.nan
        )
        usable = np.argwhere(np.isfinite(normals[..., 0]))
        if len(usable) < _MIN_SAMPLES:
            return None
        chosen = tuple(shuffled(usable)[:_SAMPLES].T)
        image = cv2.resize(to_bgr(view.image), size, interpolation=cv2.INTER_AREA)
        colours = np.log(cv2.GaussianBlur(image.astype(np.float32), (0, 0), 2) + 30)
        outside = cv2.distanceTransform(255 - mask, cv2.DIST_L2, 3).clip(max=1e3) * pitch
        centre = np.median(points[chosen], axis=0)
        radius = float(np.percentile(np.linalg.norm(points[chosen] - centre, axis=1), 95))
        return Cloud(view, points, normals, colours, outside, chosen, table, centre, radius, noise)

    def cells(self, points: Array) -> tuple[tuple[Array, ...], Array]:
        """The rows and columns at which points appear, and whether the photo shows them."""
        view, size = self.view, size_of(self.outside)
        photo = view.lens.project(points).reshape(*points.shape[:-1], 2)
        pixels = np.rint(rescale_points(photo - view.crop[:2], view.crop[2:], size))
        x, y = np.moveaxis(pixels.clip(0, np.subtract(size, 1)).astype(int), -1, 0)
        return (y, x), np.all((photo >= 0) & (photo < view.photo_size), axis=photo.ndim - 1)

    @property
    def feet(self) -> Array:
        """Four points of the table around the object."""
        assert self.table is not None
        across = frame_along(self.table[:3], np.array([1.0, 0, 0]))[:, :2].T
        foot = self.centre - (self.table @ (*self.centre, 1)) * self.table[:3]
        return foot + self.radius * np.vstack([across, -across])


def moved(poses: Array, points: Array) -> Array:
    """By each of a stack of poses."""
    return points @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]


def agreement(first: Cloud, second: Cloud, second_from_first: Array) -> Array:
    """For each of a stack of motions: the share of points that both views show alike, less a
    multiple of those that contradict the other view."""
    there = _one_way(first, second, second_from_first)
    return (there + _one_way(second, first, np.linalg.inv(second_from_first))) / 2


def _one_way(source: Cloud, target: Cloud, motions: Array) -> Array:
    points = moved(motions, source.points[source.chosen])
    normals = source.normals[source.chosen] @ motions[:, :3, :3].transpose(0, 2, 1)
    cells, in_view = target.cells(points)
    gaps = np.sum((points - target.points[cells]) * target.normals[cells], axis=2)
    tolerance = target.noise + 0.01 * target.radius
    alike = (abs(gaps) < tolerance) & (np.sum(normals * target.normals[cells], axis=2) > 0.7)
    changes = source.colours[source.chosen] - target.colours[cells]
    usual = (changes * alike[..., None]).sum(axis=1) / (alike.sum(axis=1)[:, None] + 1)
    changes -= usual.mean(axis=1).clip(-0.4, 0.4)[:, None, None]
    recoloured = alike & (abs(changes).max(axis=2) > _OTHER_COLOUR)
    in_the_air = in_view & ((gaps > 3 * tolerance) | (target.outside[cells] > 2 * tolerance))
    return alike.mean(axis=1) - 2.5 * recoloured.mean(axis=1) - 3 * in_the_air.mean(axis=1)
