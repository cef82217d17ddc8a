"""A grasp point that is picked on the mesh, and not in a photo."""

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, size_of
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.transforms import apply, frame_along, rigid
from gam_recognition.grasping.points import mark_point
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.model.model import Model

_MAX_GAP = 0.05
"""The share of the object's size by which a view's surface may miss the point."""


def mark_on_mesh(model: Model, name: str, mesh: SourceMesh, origin: Array, ray: Array) -> Model:
    """Where the ray meets the mesh. The point is kept in the view that shows that place best."""
    surface = model.root.surface
    assert surface
    point, normal = _hit(mesh, origin, ray)
    places = []
    for index in np.flatnonzero(surface.placed).tolist():
        view, pose = model.root.views[index], surface.view_poses[index]
        in_photo = view.lens.project(apply(np.linalg.inv(pose), point[None]))[0]
        pixel = view.from_photo(in_photo)
        if not ((pixel >= 0) & (pixel <= np.subtract(size_of(view.mask), 1))).all():
            continue
        gap = np.linalg.norm(surface.at(index, pixel[None])[0, :3] - point) / surface.size.max()
        if gap < _MAX_GAP and view.mask[round(pixel[1]), round(pixel[0])]:
            sight = pose[:3, 3] - point
            facing = normal @ sight / np.linalg.norm(sight)
            places.append((facing - gap / _MAX_GAP, index, *in_photo))
    if not places:
        raise InputError(f"no view of {model.name} shows that place; add a photo of that side")
    return mark_point(model, name, *max(places)[1:])


def _hit(mesh: SourceMesh, origin: Array, ray: Array) -> tuple[Array, Array]:
    """The point and its normal, from a rendering of one pixel."""
    turn = frame_along(ray / np.linalg.norm(ray), np.eye(3)[abs(ray).argmin()])
    camera = Camera((1, 1), np.diag([1000, 1000, 1]))
    seen = mesh.render(camera, np.linalg.inv(rigid(turn, origin)))
    if not seen.depth[0, 0]:
        raise InputError("that is beside the mesh; click on the object")
    return origin + seen.depth[0, 0] * turn[:, 2], turn @ seen.normals[0]
