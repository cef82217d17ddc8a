"""A model's mesh for other programs: closed, and with a colour at each vertex."""

import numpy as np
from scipy.spatial import cKDTree

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.base.records import joined, records
from gam_recognition.geometry.mesh import UNKNOWN_COLOUR, Mesh, face_normals
from gam_recognition.geometry.transforms import apply
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.model.model import Model, Part
from gam_recognition.teaching.depth_maps import DepthMap
from gam_recognition.teaching.meshes import coloured_by_photos
from gam_recognition.teaching.volume import Placed, fuse

_GREY = 160


def solid_of(model: Model) -> tuple[Array, Array, Array]:
    """Vertices in metres in the object's frame, faces, and the vertices' BGR colours."""
    meshes = [part.mesh for part in model.parts if part.mesh and not part.mesh.is_hull]
    meshes = meshes or [_fused(model)]
    mesh = SourceMesh.joined([SourceMesh(own.vertices, own.faces) for own in meshes])
    samples = joined([own.samples[own.is_coloured] for own in meshes])
    colours = np.full(mesh.vertices.shape, _GREY)
    if len(samples):
        colours = samples["colour"][cKDTree(samples["position"]).query(mesh.vertices)[1]]
    return mesh.vertices, mesh.faces, colours.clip(0, 255).astype(np.uint8)


def _fused(model: Model) -> Mesh:
    """Anew, since the one that is searched for is simplified, and not every model has one."""
    part, surface = model.root, model.root.surface
    if surface is None:
        raise InputError(
            f"{model.name} has no size, and so no mesh; teach it on a board, or with depth, camera "
            "poses or a size"
        )
    volume = fuse(
        [_placed(part, index) for index in np.flatnonzero(surface.placed).tolist()], surface.table
    )
    if volume is None:
        raise InputError(f"{model.name}: its views enclose no volume; teach it again")
    vertices, faces = volume.mesh.vertices.astype(np.float32), volume.mesh.faces.astype(np.int32)
    normals = np.zeros(vertices.shape)
    np.add.at(normals, faces, face_normals(vertices, faces)[:, None])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-20
    samples = records(_core.SAMPLE, position=vertices, normal=normals, colour=UNKNOWN_COLOUR)
    return coloured_by_photos(Mesh(vertices, faces, samples), part.views, surface.view_poses)


def _placed(part: Part, index: int) -> Placed:
    assert part.surface
    grid, pose = part.surface.maps[index], part.surface.view_poses[index]
    depths = apply(np.linalg.inv(pose), grid[..., :3])[..., 2].astype(np.float32)
    return Placed(part.views[index], pose, DepthMap(depths, grid[..., 3] > 0.5))
