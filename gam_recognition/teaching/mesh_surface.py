"""The views and the surface of an object whose mesh is given."""

from collections.abc import Sequence

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.mesh import Mesh
from gam_recognition.geometry.units import check_size
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.model.model import Model, Part
from gam_recognition.model.surface import Surface
from gam_recognition.model.view import View
from gam_recognition.teaching.meshes import (
    coloured_by_photos,
    map_of_mesh,
    overlap_with_mask,
    prepare_mesh,
)
from gam_recognition.teaching.registration import MIN_OVERLAP, register
from gam_recognition.teaching.rendered_views import render_views
from gam_recognition.teaching.symmetries import with_symmetries


def surface_of_mesh(
    source: SourceMesh, photos: Sequence[View], poses: Array | None, threads: int
) -> tuple[tuple[View, ...], Surface]:
    """The photos come first. One whose pose is not given, or misses the mesh, is fitted to it."""
    mesh = prepare_mesh(source)
    check_size(float(mesh.box[1].max()), "the mesh")
    if not (posed := list(render_views(source, mesh))):
        raise InputError("the mesh is too thin to be seen")
    rendered, rendered_poses = zip(*posed, strict=True)
    bare = _surface(mesh, rendered, np.array(rendered_poses))
    model = Model("mesh", (Part("part_0", tuple(rendered), surface=bare),))
    placed = _placed(model, photos, poses, threads)
    mesh = with_symmetries(coloured_by_photos(mesh, photos, placed))
    views = (*photos, *rendered)
    return views, _surface(mesh, views, np.concatenate([placed, rendered_poses]))


def surface_with_photos(
    model: Model, photos: Sequence[View], poses: Array | None, threads: int
) -> Surface:
    """For the model's views, and then these."""
    assert model.root.surface and model.root.mesh
    views = (*model.views, *photos)
    placed = np.concatenate([model.root.surface.view_poses, _placed(model, photos, poses, threads)])
    mesh = with_symmetries(coloured_by_photos(model.root.mesh, views, placed))
    return _surface(mesh, views, placed)


def _placed(model: Model, photos: Sequence[View], poses: Array | None, threads: int) -> Array:
    mesh = model.root.mesh
    assert mesh
    placed = np.full((len(photos), 4, 4), np.nan) if poses is None else poses.copy()
    for view, pose in zip(photos, placed, strict=True):
        is_given = view.camera and np.isfinite(pose).all()
        if not is_given or overlap_with_mask(mesh, view, np.linalg.inv(pose)) < MIN_OVERLAP:
            found = register(model, view, threads) if view.camera else None
            pose[:] = np.nan if found is None else found
    return placed


def _surface(mesh: Mesh, views: Sequence[View], poses: Array) -> Surface:
    maps = tuple(map_of_mesh(mesh, view, pose) for view, pose in zip(views, poses, strict=True))
    camera = next(view.camera for view in views if view.camera)
    return Surface(maps, poses, camera, *mesh.box, 0.0, "a mesh", mesh)
