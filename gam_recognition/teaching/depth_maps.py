"""The depth behind a view, on the grid of its surface map: from a sensor, from tracks, or flat."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import cKDTree

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.depth import depth_at
from gam_recognition.geometry.flat import plane_normal
from gam_recognition.model.surface import GRID, map_shape
from gam_recognition.model.view import View

NEIGHBOURS = 12


@dataclass(frozen=True, eq=False)
class DepthMap:
    depths: Array
    """NaN off the object."""
    is_measured: Array
    """And not extended from nearby."""

    @cached_property
    def measured(self) -> Array:
        return np.where(self.is_measured, self.depths, np.float32("nan"))

    def points(self, view: View) -> Array:
        """Those that are measured and on the mask, in the optical frame."""
        pixels = pixels_of(view.mask, GRID)
        depths = self.measured[tuple((pixels[:, ::-1] // GRID).astype(int).T)]
        return view.lens.lift(view.to_photo(pixels), depths)[np.isfinite(depths)]

    @staticmethod
    def of_sensor(view: View) -> "DepthMap | None":
        """Without the rim, where sensors mix in the background."""
        assert view.depth is not None
        pixels = pixels_of(cv2.erode(view.mask, np.ones((7, 7), np.uint8)) & (view.depth > 0), 2)
        depths = depth_at(view.depth, pixels)
        middle = float(np.median(depths)) if len(depths) else 0
        near = abs(depths - middle) < 1.2 * middle * max(view.crop[2:]) / view.lens.focal
        return _fitted(view, pixels[near], depths[near], 6)

    @staticmethod
    def of_tracks(view: View, pixels: Array, depths: Array) -> "DepthMap | None":
        return _fitted(view, pixels, depths, 0.08 * cv2.countNonZero(view.mask) ** 0.5)

    @staticmethod
    def flat(view: View) -> "DepthMap | None":
        """At a distance of about 1."""
        rims, _ = cv2.findContours(view.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        normal = plane_normal(view.to_photo(np.concatenate(rims).reshape(-1, 2)), view.lens)
        pixels = pixels_of(view.mask, GRID)
        rays = view.lens.lift(view.to_photo(pixels), np.ones(len(pixels)))
        return _fitted(view, pixels, 1 / (rays @ normal), np.inf)


def pixels_of(mask: Array, step: int) -> Array:
    return np.argwhere(mask[::step, ::step])[:, ::-1] * float(step)


def _fitted(view: View, known: Array, depths: Array, reach: float) -> DepthMap | None:
    """A small plane through the known pixels nearest to each point of the grid."""
    if len(depths) < NEIGHBOURS:
        return None
    pixels = pixels_of(cv2.dilate(view.mask, np.ones((2 * GRID + 1,) * 2, np.uint8)), GRID)
    distances, nearest = cKDTree(known).query(pixels, NEIGHBOURS)
    values = 1 / depths[nearest]  # Linear in the pixels, on a plane.
    offsets = (known[nearest] - pixels[:, None]) / distances[:, -1:, None]
    basis = np.concatenate([np.ones((*nearest.shape, 1)), offsets], axis=2)
    weights = closeness = 1.1 - distances / distances[:, -1:]
    for _ in range(3):
        weighted = (basis * weights[..., None]).transpose(0, 2, 1)
        # The slopes are damped, so that distant samples are not extended steeply.
        normal = weighted @ basis + np.diag([0, 2e-3, 2e-3]) * weights.sum(axis=1)[:, None, None]
        planes = np.linalg.solve(normal, weighted @ values[..., None])
        misfit = abs((basis @ planes)[..., 0] - values)
        usual = np.sort(misfit, axis=1)[:, NEIGHBOURS // 2 - 1 : NEIGHBOURS // 2 + 1].mean(axis=1)
        weights = closeness / (1 + (misfit / (2 * usual[:, None] + 1e-12)) ** 2)
    shape, cells = map_shape(view.mask)[:2], tuple((pixels[:, ::-1] // GRID).astype(int).T)
    found = DepthMap(np.full(shape, np.nan, np.float32), np.zeros(shape, bool))
    found.depths[cells] = 1 / np.maximum(planes[:, 0, 0], values.min() / 2)
    found.is_measured[cells] = distances[:, 0] <= reach
    return found
