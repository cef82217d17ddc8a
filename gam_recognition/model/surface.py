"""The metric part of a model: where each view's pixels lie on the object."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.mesh import Mesh
from gam_recognition.geometry.transforms import frame_along

GRID = 4
"""View pixels between the points of a surface map."""
REPEATED = 2
"""In a surface map: measured, with print that the object has elsewhere too."""

_CLOUD_POINTS, _CORNERS = 4000, 400


def map_shape(mask: Array) -> tuple[int, int, int]:
    return (mask.shape[0] - 1) // GRID + 2, (mask.shape[1] - 1) // GRID + 2, 4


class Atlas:
    """Surface maps in one array, so that one call samples many views."""

    def __init__(self, maps: Sequence[Array]) -> None:
        self._samples = np.concatenate([grid.reshape(-1, 4) for grid in maps])
        self._sizes = np.array([grid.shape[1::-1] for grid in maps])
        self._starts = np.cumsum([0, *self._sizes.prod(axis=1)])

    def at(self, views: Array | int, pixels: Array) -> Array:
        """Bilinear samples at view pixels."""
        sizes = self._sizes[views]
        fractions, cells = np.modf(np.minimum(np.maximum(pixels / GRID, 0), sizes - 1.001))
        (x, y), (fx, fy), width = cells.astype(int).T, fractions.T[..., None], sizes[..., 0]
        first = self._starts[views] + y * width + x
        left, right = self._samples[
            np.array([[first, first + width], [first + 1, first + width + 1]])
        ]
        top, bottom = left + fx * (right - left)
        return top + fy * (bottom - top)


@dataclass(frozen=True, eq=False)
class Surface:
    """All in metres, in the object's frame."""

    maps: tuple[Array, ...]
    """Per view, a grid of x, y, z and whether that was measured (1 or REPEATED) or extended (0).
    NaN off the object, and throughout a view that could not be placed."""
    view_poses: Array
    """Per view, the camera's optical frame as a 4x4 matrix; NaN if it could not be placed."""
    camera: Camera
    centre: Array
    size: Array
    """Of the tight box along the object's axes."""
    error: float
    """Root mean square reprojection error of the tracks, in photo pixels."""
    source: str
    mesh: Mesh | None = None
    table: Array | None = None
    """The plane on which it stood."""
    anchor: Array | None = None
    """The object's frame in that of the given poses or the board, if it is another."""

    @property
    def placed(self) -> Array:
        return np.isfinite(self.view_poses[:, 0, 0])

    @property
    def upright(self) -> Array:
        """Right, away and up as columns: by the first placed view, and the table if it is known."""
        first = self.view_poses[self.placed.argmax()]
        return frame_along(-first[:3, 1] if self.table is None else self.table[:3], first[:3, 0])

    @cached_property
    def roughness(self) -> float:
        """The reprojection error as a share of the object's size."""
        distance = np.linalg.norm(self.view_poses[self.placed, :3, 3] - self.centre, axis=1).mean()
        share = float(self.error * distance / (self.camera.focal * self.size.max()))
        # One depth image has no tracks to show its errors.
        return max(share, 0.003) if self.source in ("depth", "a mesh") else share

    @cached_property
    def _atlas(self) -> Atlas:
        return Atlas(self.maps)

    def at(self, views: Array | int, pixels: Array) -> Array:
        return self._atlas.at(views, pixels)

    def normal_at(self, view: int, pixel: Array) -> Array:
        """Outward, of unit length; NaN where the view has too little surface around the pixel."""
        points = self.at(view, pixel + np.mgrid[-2:3, -2:3].reshape(2, -1).T * GRID)[:, :3]
        points = points[np.isfinite(points[:, 0])]
        if len(points) < 6:
            return np.full(3, np.nan)
        normal = np.linalg.eigh(np.cov(points.T))[1][:, 0]
        return normal * np.sign(normal @ (self.view_poses[view, :3, 3] - points[0]))

    def _mapped_points(self) -> Array:
        points = np.concatenate([grid.reshape(-1, 4)[:, :3] for grid in self.maps])
        return points[(abs(points - self.centre) <= self.size / 2 + 1e-4).all(axis=1)]

    @cached_property
    def corners(self) -> Array:
        """Of its convex hull, about the centre: the outermost point in each of many directions."""
        is_given = self.mesh and not self.mesh.is_hull
        points = self.mesh.vertices if self.mesh and is_given else self._mapped_points()
        points = points[:: 1 + len(points) // 40_000] - self.centre
        directions = np.array(_core.sphere_directions(_CORNERS)) / np.maximum(self.size, 1e-3)
        return points[np.unique((points @ directions.T).argmax(axis=0))] if len(points) else points

    @cached_property
    def cloud(self) -> Array:
        """A few thousand evenly spaced points of the surface."""
        if self.mesh and not self.mesh.is_hull:
            return self.mesh.samples["position"][:_CLOUD_POINTS]
        points = self._mapped_points()
        area = 2 * float(self.size @ np.roll(self.size, 1))
        cells = np.floor(points / np.sqrt(area / _CLOUD_POINTS)).astype(np.int64)
        return points[np.unique(cells @ [1, 1 << 20, 1 << 40], return_index=True)[1]].astype(
            np.float32
        )
