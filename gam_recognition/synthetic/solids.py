"""Plain machine parts, as unions of convex pieces. Units are metres."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.mesh import face_normals
from gam_recognition.model.mesh_file import SourceMesh

Solid = tuple[Array, ...]
"""The corners of each piece."""


def _block(low: Sequence[float], high: Sequence[float]) -> Array:
    return np.array(np.meshgrid(*zip(low, high, strict=True))).reshape(3, -1).T / 1000


def _prism(sides: int, radius: float, start: Sequence[float], axis: int, length: float) -> Array:
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    ring = np.column_stack([np.zeros(sides), radius * np.cos(angles), radius * np.sin(angles)])
    return (np.roll(np.vstack([ring, ring + (length, 0, 0)]), axis, axis=1) + start) / 1000


SOLIDS: dict[str, Solid] = {
    "bracket": (
        _block((0, 0, 0), (80, 45, 10)),
        _block((0, 0, 10), (10, 45, 50)),
        np.array([(x, y, z) for y in (0, 9) for x, z in ((10, 10), (50, 10), (10, 42))]) / 1000,
    ),
    "flange": (_prism(48, 36, (0, 0, 0), 2, 10), _prism(48, 16, (0, 0, 10), 2, 30)),
    "tee": (_prism(40, 15, (-42, 0, 0), 0, 84), _prism(40, 15, (0, 0, 0), 2, 46)),
    "lever": (
        _block((0, -10, 0), (80, 10, 12)),
        _prism(40, 20, (0, 0, 0), 2, 24),
        _prism(32, 8, (70, 10, 6), 1, 24),
    ),
    "bolt": (_prism(6, 24, (0, 0, 0), 2, 18), _prism(40, 12, (0, 0, 18), 2, 62)),
}


def lemon() -> SourceMesh:
    body = np.array(_core.sphere_directions(400), float) * (0.034, 0.026, 0.026)
    tips = [(-0.04, 0, 0), (0.042, 0, 0)]
    return painted(mesh_of((np.vstack([body, tips]),)), np.array([(40, 215, 245)]))


def random_solid(random: np.random.Generator) -> Solid:
    """A body and a few limbs, each a block, a rod or an egg."""
    shapes = (
        _block((-1, -1, -1), (1, 1, 1)) * 800,
        _prism(32, 1, (0, 0, -1), 2, 2) * 1000,
        np.array(_core.sphere_directions(300), float),
    )
    pieces: list[Array] = []
    for scale in (0.04, *random.uniform(0.02, 0.04, random.integers(2, 6))):
        piece = shapes[random.integers(3)] * scale * random.uniform((0.25, 0.3, 0.8), (0.7, 1, 1.4))
        place = random.choice(pieces[0]) if pieces else 0
        pieces.append(Rotation.random(None, random).apply(piece) + place)
    return tuple(pieces)


def painted(mesh: SourceMesh, colours: Array, spot: float = 0.03) -> SourceMesh:
    """In the first of the BGR colours, with spots of about that size in each other one."""
    waves = np.random.default_rng(1).normal(0, 2 / spot, (len(colours), 3, 4))

    def paint(faces: Array, weights: Array) -> Array:
        points = np.einsum("nk,nkc->nc", weights, mesh.vertices[mesh.faces[faces]])
        heights = np.sin(points @ waves + np.arange(4)).sum(axis=2)
        heights[0] = 1.2
        return np.asarray(colours, float)[heights.argmax(axis=0)]

    return replace(mesh, paint=paint)


def mesh_of(solid: Solid) -> SourceMesh:
    faces, starts = [], np.cumsum([0, *map(len, solid)])
    for corners, start in zip(solid, starts, strict=False):
        hull = ConvexHull(corners)
        outward = np.sum(face_normals(corners, hull.simplices) * hull.equations[:, :3], axis=1) > 0
        faces.append(np.where(outward[:, None], hull.simplices, hull.simplices[:, ::-1]) + start)
    return SourceMesh(np.concatenate(solid), np.concatenate(faces))
