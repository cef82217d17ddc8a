"""The surface and the mesh of a part in space, from its surfels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from gam_recognition.base.pixels import Array
from gam_recognition.base.records import joined, shuffled
from gam_recognition.geometry.grid import Grid
from gam_recognition.geometry.mesh import SAMPLES, Mesh, simplified
from gam_recognition.model.model import Part
from gam_recognition.model.surface import Surface
from gam_recognition.model.view import View
from gam_recognition.teaching.meshes import map_of_mesh
from gam_recognition.teaching.volume import Volume

_CELLS_ACROSS, _MOST_FACES = 44, 3000


def mesh_around(surfels: Array) -> Mesh:
    """Closed. Where only one side was seen, it is a thin plate behind that."""
    places = surfels["position"].astype(float)
    cell = float(np.ptp(places, axis=0).max()) / _CELLS_ACROSS
    low = places.min(axis=0) - 4 * cell
    grid = Grid(low, cell, tuple(np.ceil((places.max(axis=0) - low) / cell).astype(int) + 5))
    solid = np.zeros(grid.shape, bool)
    for depth in (0.5, 1.2):
        cells = np.rint((places - depth * cell * surfels["normal"] - low) / cell).astype(int)
        solid[tuple(cells.T)] = True
    solid = ndimage.binary_fill_holes(ndimage.binary_closing(solid, np.ones((3, 3, 3))))
    signed = np.where(solid, -0.5, 0.5) * cell
    shell = Volume(grid, (signed + ndimage.gaussian_filter(signed, 0.8)) / 2, True).mesh
    vertices, faces = shell.vertices.astype(np.float32), shell.faces.astype(np.int32)
    while len(faces) > _MOST_FACES:
        cell *= 1.25
        vertices, faces = simplified(shell.vertices, shell.faces, cell)
    return Mesh(vertices, faces, np.resize(shuffled(surfels), SAMPLES))


def part_of(
    name: str,
    mesh: Mesh,
    contours: Array,
    views: Sequence[View],
    poses: Array,
    frame: Array | None,
    source: str,
) -> Part:
    """The `poses` are those of the views' cameras."""
    maps = tuple(map_of_mesh(mesh, view, pose) for view, pose in zip(views, poses, strict=True))
    surface = Surface(maps, poses, views[0].lens, *mesh.box, 0.0, source, mesh, anchor=frame)
    return Part(name, tuple(views), surface=surface, contours=shuffled(contours))


def merged_body(first: Part, second: Part) -> Part:
    assert first.mesh and second.mesh and first.surface and second.surface
    surfels = joined([np.unique(first.mesh.samples), np.unique(second.mesh.samples)])
    contours = joined([own.contours for own in (first, second) if own.contours is not None])
    surface = first.surface
    frames = [own.anchor for own in (surface, second.surface)]
    frame = None if any(own is None for own in frames) else surface.anchor
    part = part_of(
        first.name,
        mesh_around(surfels),
        contours,
        first.views,
        surface.view_poses,
        frame,
        surface.source,
    )
    return replace(part, margin=first.margin)
