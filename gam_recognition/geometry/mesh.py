"""Triangle meshes, in metres."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array, Size
from gam_recognition.geometry.symmetry import Symmetry

SAMPLES = 8000
MAX_FACES = 16_000
UNKNOWN_COLOUR = -1.0


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array
    """float32."""
    faces: Array
    """int32. Their winding means nothing."""
    samples: Array
    """SAMPLE records all over it, in random order. They hold its colours, however coarse it is."""
    symmetries: tuple[Symmetry, ...] = ()
    is_hull: bool = False
    """Carved from photos, and so only a guess on the sides that none shows."""

    @cached_property
    def box(self) -> tuple[Array, Array]:
        """The centre and the size."""
        low, high = self.vertices.min(axis=0).astype(float), self.vertices.max(axis=0).astype(float)
        return (low + high) / 2, high - low

    @cached_property
    def radius(self) -> float:
        return float(np.linalg.norm(self.vertices - self.box[0], axis=1).max())

    @property
    def is_coloured(self) -> Array:
        """For each sample."""
        return self.samples["colour"][:, 0] >= 0

    def render(self, camera_from_object: Array, matrix: Array, size: Size) -> tuple[Array, Array]:
        """For each pixel of a pinhole camera: the depth or 0, and the face or -1."""
        return _core.render(self.vertices, self.faces, camera_from_object, matrix, *size)

    def with_colours(self, colours: Array) -> "Mesh":
        samples = self.samples.copy()
        samples["colour"] = colours
        return replace(self, samples=samples)


def face_normals(vertices: Array, faces: Array) -> Array:
    """As long as twice the faces' areas."""
    first, second, third = vertices[faces].transpose(1, 0, 2)
    return np.cross(second - first, third - first)


def sample_faces(vertices: Array, faces: Array) -> tuple[Array, Array]:
    """The face and the barycentric weights of points that are spread evenly by area."""
    random = np.random.default_rng(1)
    areas = np.cumsum(np.linalg.norm(face_normals(vertices, faces), axis=1), dtype=float)
    chosen = np.searchsorted(areas, (random.permutation(SAMPLES) + 0.5) / SAMPLES * areas[-1])
    return chosen, random.dirichlet(np.ones(3), SAMPLES)


def simplified(vertices: Array, faces: Array, cell: float) -> tuple[Array, Array]:
    """With the vertices in each cell of a grid merged, and without what that makes needless."""
    cells = np.floor((vertices - vertices.min(axis=0)) / cell).astype(np.int64)
    _, merged = np.unique(cells @ [1, 1 << 20, 1 << 40], return_inverse=True)
    sums = np.column_stack([np.bincount(merged, axis) for axis in vertices.T])
    means = sums / np.bincount(merged)[:, None]
    faces = merged[faces]
    corners = np.sort(faces, axis=1)
    _, first = np.unique(corners @ [1, 1 << 21, 1 << 42], return_index=True)
    faces = faces[first[(np.diff(corners[first], axis=1) > 0).all(axis=1)]]
    used, faces = np.unique(faces, return_inverse=True)
    return means[used].astype(np.float32), faces.reshape(-1, 3).astype(np.int32)
