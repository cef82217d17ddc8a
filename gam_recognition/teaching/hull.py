"""The visual hull: all that lies inside the masks of placed views."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy import ndimage

from gam_recognition.base.pixels import Array, size_of
from gam_recognition.geometry.mesh import Mesh
from gam_recognition.geometry.transforms import apply
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.model.view import View
from gam_recognition.teaching.meshes import overlap_with_mask, prepare_mesh

_MIN_VIEWS = 8
_MIN_SPREAD = 0.15
"""The mean squared sine between the lines of sight and the direction nearest to them all."""
_MIN_OVERLAP = 0.75
_COARSE_CELLS, _FINE_CELLS = 32**3, 56**3


def carve(views: Sequence[View], view_poses: Array) -> Mesh | None:
    """None if the views are too few or too alike, or do not agree with their poses."""
    placed = [
        (view, np.linalg.inv(pose))
        for view, pose in zip(views, view_poses, strict=True)
        if np.isfinite(pose).all() and view.camera and not view.mask.all()
    ]
    if len(placed) < _MIN_VIEWS or (ball := _ball_around(placed)) is None:
        return None
    centre, radius = ball
    distances, corner, cell = _distances(placed, centre - radius, centre + radius, _COARSE_CELLS)
    if not len(near := np.argwhere(distances < cell / 2)):
        return None
    low, high = corner + cell * (near.min(axis=0) - 1), corner + cell * (near.max(axis=0) + 1)
    distances, corner, cell = _distances(placed, low, high, _FINE_CELLS)
    distances = ndimage.gaussian_filter(distances.clip(-3 * cell, 3 * cell), 0.7)
    if distances.min() >= 0:
        return None
    from skimage.measure import marching_cubes

    vertices, faces, _, _ = marching_cubes(np.pad(distances, 1, constant_values=cell), 0)
    mesh = replace(prepare_mesh(SourceMesh(corner + cell * (vertices - 1), faces)), is_hull=True)
    overlaps = [overlap_with_mask(mesh, view, pose) for view, pose in placed]
    return mesh if np.median(overlaps) > _MIN_OVERLAP else None


def _ball_around(placed: Sequence[tuple[View, Array]]) -> tuple[Array, float] | None:
    """About the point nearest to the lines of sight through the masks."""
    normal, right, angles = np.zeros((3, 3)), np.zeros(3), []
    for view, camera_from_object in placed:
        middle, reach = cv2.minEnclosingCircle(cv2.findNonZero(view.mask))
        pose = np.linalg.inv(camera_from_object)
        sight = pose[:3, :3] @ np.linalg.solve(view.matrix, (*middle, 1))
        across = np.eye(3) - np.outer(sight, sight) / (sight @ sight)
        normal, right = normal + across, right + across @ pose[:3, 3]
        angles.append(reach / view.matrix[0, 0])
    if np.linalg.eigvalsh(normal)[0] < _MIN_SPREAD * len(placed):
        return None
    centre = np.linalg.solve(normal, right)
    depths = np.array([apply(pose, centre)[2] for _, pose in placed])
    return (centre, 1.4 * np.percentile(depths * angles, 80)) if depths.min() > 0 else None


def _distances(
    placed: Sequence[tuple[View, Array]], low: Array, high: Array, cells: int
) -> tuple[Array, Array, float]:
    """A grid of signed distances to the hull, its first point and its spacing."""
    cell = float(np.cbrt(np.prod(high - low) / cells))
    points = low + cell * np.moveaxis(
        np.indices(np.ceil((high - low) / cell).astype(int) + 1), 0, 3
    )
    tightest, second = np.full((2, *points.shape[:3]), -1e3, np.float32)
    for view, camera_from_object in placed:
        own = _beyond_mask(view, apply(camera_from_object, points))
        tightest, second = np.maximum(tightest, own), np.maximum(second, np.minimum(tightest, own))
    # One mask may be wrong. Where it differs little from the next, it is the better one.
    return np.minimum(tightest, second + cell), low, cell


def _beyond_mask(view: View, points: Array) -> Array:
    """How far points in the optical frame lie outside the cone of the mask."""
    assert view.camera
    signed = cv2.distanceTransform(255 - view.mask, cv2.DIST_L2, 5)
    signed -= cv2.distanceTransform(view.mask, cv2.DIST_L2, 5)
    signed -= np.sign(signed) / 2
    photo = view.camera.project(points).reshape(*points.shape[:-1], 2)
    pixels = view.from_photo(photo)
    inside = pixels.clip(0, np.subtract(size_of(signed), 1))
    beyond = ndimage.map_coordinates(signed, [inside[..., 1], inside[..., 0]], order=1)
    # Where the photo cuts the object off, it may go on.
    beyond += np.linalg.norm(pixels - inside, axis=-1) * (beyond > 0)
    return beyond * abs(points[..., 2]) / view.matrix[0, 0]
