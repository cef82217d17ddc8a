"""From a mesh file to a model's mesh, with the colours of the file or of photos."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, pixels_at, rescale_points, size_of, to_bgr
from gam_recognition.base.records import records
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.mesh import (
    MAX_FACES,
    UNKNOWN_COLOUR,
    Mesh,
    face_normals,
    sample_faces,
    simplified,
)
from gam_recognition.geometry.transforms import apply
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.model.surface import GRID, map_shape
from gam_recognition.model.view import View


def prepare_mesh(source: SourceMesh) -> Mesh:
    vertices, faces = source.vertices, source.faces
    normals = face_normals(vertices, faces)
    if not np.linalg.norm(normals, axis=1).sum() > 0:
        raise InputError("the mesh has no surface")
    chosen, weights = sample_faces(vertices, faces)
    samples = records(
        _core.SAMPLE,
        position=np.einsum("nk,nkc->nc", weights, vertices[faces[chosen]]),
        normal=normals[chosen] / np.linalg.norm(normals[chosen], axis=1, keepdims=True),
        colour=source.paint(chosen, weights) if source.paint else UNKNOWN_COLOUR,
    )
    cell = float(np.ptp(vertices[np.unique(faces)], axis=0).max()) / 1000
    vertices, faces = simplified(vertices, faces, cell)
    while len(faces) > MAX_FACES:
        cell *= max((len(faces) / MAX_FACES) ** 0.5, 1.15)
        vertices, faces = simplified(vertices, faces, cell)
    if not len(faces):
        raise InputError("the mesh has no surface")
    return Mesh(vertices, faces, samples)


def coloured_by_photos(mesh: Mesh, views: Sequence[View], view_poses: Array) -> Mesh:
    """What no photo shows keeps the file's colours, in the photos' light."""
    sums, weights = np.zeros((len(mesh.samples), 3)), np.zeros(len(mesh.samples))
    for view, object_from_camera in zip(views, view_poses, strict=True):
        if view.rendered or view.camera is None or not np.isfinite(object_from_camera).all():
            continue
        camera_from_object = np.linalg.inv(object_from_camera)
        depth = depth_in(mesh, view, camera_from_object)
        points = apply(camera_from_object, mesh.samples["position"])
        pixels = view.from_photo(view.camera.project(points))
        inside = cv2.erode(view.mask, np.ones((3, 3), np.uint8))
        seen = (pixels_at(inside, pixels) > 0) & (
            abs(pixels_at(depth, pixels) - points[:, 2]) < 0.05 * mesh.radius
        )
        normals = mesh.samples["normal"] @ camera_from_object[:3, :3].T
        facing = seen * np.sum(normals * points, axis=1) ** 2 / np.sum(points**2, axis=1)
        sums += facing[:, None] * pixels_at(to_bgr(view.image), pixels)
        weights += facing
    shown, colours = weights > 0.1, mesh.samples["colour"].copy()
    photographed = sums[shown] / weights[shown, None]
    if (both := mesh.is_coloured[shown]).sum() > 100:
        gain = photographed[both].mean(axis=0) / (colours[shown][both].mean(axis=0) + 1)
        colours[mesh.is_coloured] = np.minimum(colours[mesh.is_coloured] * gain, 255)
    colours[shown] = photographed
    return mesh.with_colours(colours)


def overlap_with_mask(mesh: Mesh, view: View, camera_from_object: Array) -> float:
    """The intersection over the union of the mesh's silhouette and the view's mask."""
    silhouette = depth_in(mesh, view, camera_from_object) > 0
    return float((silhouette & (view.mask > 0)).sum() / (silhouette | (view.mask > 0)).sum())


def depth_in(mesh: Mesh, view: View, camera_from_object: Array) -> Array:
    """Of the mesh, behind each pixel of the view; 0 beside it."""
    size = size_of(view.mask)
    if view.lens.is_pinhole:
        return mesh.render(camera_from_object, view.matrix, size)[0]
    # Undistortion is slow and smooth, so a few rays stand for all.
    coarse = (size[0] // 8 + 2, size[1] // 8 + 2)
    pixels = rescale_points(np.indices(coarse).T.reshape(-1, 2), coarse, size)
    rays = view.lens.rays(view.to_photo(pixels))
    pinhole = Camera(size, view.matrix)
    bend = cv2.resize((rays - pinhole.rays(pixels)).reshape(*coarse[::-1], 2), size)
    rays = pinhole.rays(np.indices(size).T.reshape(-1, 2)) + bend.reshape(-1, 2)
    low, focal = rays.min(axis=0), max(size) / np.ptp(rays, axis=0).max()
    matrix = np.array([[focal, 0, -focal * low[0]], [0, focal, -focal * low[1]], [0, 0, 1]])
    depth, _ = mesh.render(camera_from_object, matrix, (max(size) + 1, max(size) + 1))
    return pixels_at(depth, focal * (rays - low)).reshape(view.mask.shape)


def map_of_mesh(mesh: Mesh, view: View, object_from_camera: Array) -> Array:
    """The view's surface map."""
    grid = np.full(map_shape(view.mask), np.nan, np.float32)
    if view.camera is None or not np.isfinite(object_from_camera).all():
        return grid
    depth = depth_in(mesh, view, np.linalg.inv(object_from_camera))
    gaps, nearest = ndimage.distance_transform_edt(depth == 0, return_indices=True)
    pixels = GRID * np.indices(grid.shape[1::-1]).T.reshape(-1, 2)
    points = view.camera.lift(view.to_photo(pixels), pixels_at(depth[tuple(nearest)], pixels))
    gaps = pixels_at(gaps, pixels)
    values = np.column_stack([apply(object_from_camera, points), gaps == 0])
    grid.reshape(-1, 4)[gaps <= 2 * GRID] = values[gaps <= 2 * GRID]
    return grid
