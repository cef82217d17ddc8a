"""From views and tracks to a metric surface, with whatever the user has."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import cKDTree

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, size_of
from gam_recognition.geometry.box import extent, tightest_axes
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import depth_at
from gam_recognition.geometry.flat import plane_normal
from gam_recognition.geometry.transforms import apply, rigid
from gam_recognition.geometry.triangulation import Sightings, in_cameras, ray_errors, triangulate
from gam_recognition.geometry.units import check_distance, check_size
from gam_recognition.model.surface import GRID, Atlas, Surface, map_shape
from gam_recognition.model.view import Tracks, View
from gam_recognition.teaching import placement
from gam_recognition.teaching.hull import carve
from gam_recognition.teaching.meshes import coloured_by_photos, map_of_mesh
from gam_recognition.teaching.symmetries import with_symmetries

_NEIGHBOURS = 12
_RIGHT_UP_BACK = np.diag([1.0, -1.0, -1.0])


class UnplacedError(InputError):
    """The views give no surface."""


@dataclass(frozen=True, eq=False)
class _Samples:
    """Known depths in one view."""

    pixels: Array
    depths: Array
    reach: float
    """How far from a sample, in view pixels, the surface counts as measured."""


def reconstruct(
    views: Sequence[View],
    tracks: Tracks,
    poses: Array | None,
    size: float | None,
) -> Surface:
    """`poses` are the cameras in the object's frame, NaN where unknown. Depth is in the views."""
    with_depth = any(view.depth is not None for view in views)
    seen = _sightings(views, tracks, loose=poses is not None)
    if poses is not None:
        cameras = _inverses(poses)
    elif with_depth:
        cameras = placement.from_depth(seen, _track_depths(views, tracks), len(views))
    else:
        cameras = np.eye(4)[None] if len(views) == 1 else placement.from_motion(seen, len(views))

    points, agree = triangulate(seen, cameras)
    depths = in_cameras(seen, cameras, points)[:, 2]
    if poses is not None:
        _check_units(depths[agree], _track_depths(views, tracks)[agree])
    hull = carve(views, _inverses(cameras)) if poses is not None else None
    maps = []
    for index, view in enumerate(views):
        if view.depth is not None:
            samples = _measured(view, view.depth)
        elif len(views) == 1:
            samples = _flat(view)
        else:
            own = agree & (seen.view == index)
            samples = _Samples(
                tracks.regions["centre"][own],
                depths[own],
                0.08 * cv2.countNonZero(view.mask) ** 0.5,
            )
        if len(samples.depths) < _NEIGHBOURS and hull:
            maps.append(map_of_mesh(hull, view, _inverses(cameras)[index]))
            continue
        if len(samples.depths) < _NEIGHBOURS:
            cameras[index] = np.nan
        maps.append(_surface_map(view, samples, cameras[index]))
    placed = np.flatnonzero(np.isfinite(cameras[:, 0, 0]))
    cloud = _solid_points(maps, views, cameras)
    if len(cloud) < _NEIGHBOURS:
        raise UnplacedError(_advice(with_depth, poses is not None))

    frame, scale = np.eye(4), 1.0
    if poses is None:
        axes = tightest_axes(cloud, cameras[placed[0], :3, :3].T @ _RIGHT_UP_BACK)
        centre, sides = extent(cloud @ axes)
        frame = rigid(axes.T, -centre)
        scale = size / sides.max() if size and not with_depth else 1.0
    view_poses = frame @ _inverses(cameras)
    view_poses[:, :3, 3] *= scale
    for grid in maps:
        grid[..., :3] = scale * apply(frame, grid[..., :3])
    errors = ray_errors(seen, cameras, points)
    errors = errors[errors < seen.tolerance]
    camera = _camera_of(views[0])
    error = camera.focal * float(np.sqrt(np.mean(errors**2))) if len(errors) else 0.0
    source = (
        "depth"
        if with_depth
        else "camera poses"
        if poses is not None
        else "motion"
        if len(views) > 1
        else "one flat view"
    )
    centre, sides = extent(scale * apply(frame, cloud))
    if size is None:
        check_size(float(sides.max()), "depth" if with_depth else "the list of poses")
    if poses is None:
        hull = carve(views, view_poses)
    mesh = hull and with_symmetries(coloured_by_photos(hull, views, view_poses))
    return Surface(tuple(maps), view_poses, camera, centre, sides, error, source, mesh)


def _inverses(poses: Array) -> Array:
    inverses, known = np.full_like(poses, np.nan), np.isfinite(poses).all(axis=(1, 2))
    inverses[known] = np.linalg.inv(poses[known])
    return inverses


def _camera_of(view: View) -> Camera:
    """For one photo that is taken square on, the focal length makes no difference."""
    return view.camera or Camera.usual(view.photo_size)


def _check_units(triangulated: Array, measured: Array) -> None:
    """The depths of the tracks, by the given poses and by the depth images."""
    if len(triangulated) < _NEIGHBOURS:
        return
    check_distance(float(np.median(triangulated)), "the list of poses")
    ratios = (measured / triangulated)[np.isfinite(measured)]
    if len(ratios) >= _NEIGHBOURS and not 0.67 < (ratio := np.median(ratios)) < 1.5:
        raise InputError(
            f"depth is {ratio:.3g} times what the camera poses give; the poses must be in metres, "
            "and depth in millimetres or at the given depth scale"
        )


def _advice(with_depth: bool, with_poses: bool) -> str:
    if with_depth:
        return "the depth images hold too few measurements on the object"
    if with_poses:
        return (
            "the views do not agree with their poses, which must be the camera's optical frame "
            "in the object's frame; or the camera moved too little around the object"
        )
    return (
        "the views could not be placed in 3D; take photos from all around, about 30 degrees apart"
    )


def _sightings(views: Sequence[View], tracks: Tracks, *, loose: bool) -> Sightings:
    """Given poses are never exact, so they get a wider tolerance."""
    owner = tracks.owners["view"]
    rays, tolerance = np.zeros((len(owner), 2)), np.zeros(len(owner))
    for index, view in enumerate(views):
        camera = _camera_of(view)
        rays[owner == index] = camera.rays(view.to_photo(tracks.regions["centre"][owner == index]))
        pixels = max(1.5, 0.006 * max(view.mask.shape)) * (2.5 if loose else 1)
        tolerance[owner == index] = pixels * view.crop[2] / view.mask.shape[1] / camera.focal
    numbers, track = np.unique(tracks.owners["track"], return_inverse=True)
    return Sightings(track, owner, rays, tolerance, len(numbers))


def _track_depths(views: Sequence[View], tracks: Tracks) -> Array:
    depths = np.full(len(tracks.owners), np.nan)
    for index, view in enumerate(views):
        own = tracks.owners["view"] == index
        if view.depth is not None:
            depths[own] = depth_at(view.depth, tracks.regions["centre"][own])
    return depths


def _pixels_of(mask: Array, step: int) -> Array:
    return np.argwhere(mask[::step, ::step])[:, ::-1] * float(step)


def _measured(view: View, depth: Array) -> _Samples:
    """Depth on the object, without its rim, where sensors mix in the background."""
    pixels = _pixels_of(cv2.erode(view.mask, np.ones((7, 7), np.uint8)) & (depth > 0), 2)
    depths = depth_at(depth, pixels)
    middle = float(np.median(depths)) if len(depths) else 0
    near = abs(depths - middle) < 1.2 * middle * max(view.crop[2:]) / _camera_of(view).focal
    return _Samples(pixels[near], depths[near], 6)


def _flat(view: View) -> _Samples:
    camera = _camera_of(view)
    rims, _ = cv2.findContours(view.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    normal = plane_normal(view.to_photo(np.concatenate(rims).reshape(-1, 2)), camera)
    pixels = _pixels_of(view.mask, GRID)
    return _Samples(
        pixels, 1 / (camera.lift(view.to_photo(pixels), np.ones(len(pixels))) @ normal), np.inf
    )


def _surface_map(view: View, samples: _Samples, to_camera: Array) -> Array:
    """Fit a small plane to the samples nearest to each grid point."""
    grid = np.full(map_shape(view.mask), np.nan, np.float32)
    if np.isnan(to_camera).any():
        return grid
    pixels = _pixels_of(cv2.dilate(view.mask, np.ones((2 * GRID + 1,) * 2, np.uint8)), GRID)
    distances, nearest = cKDTree(samples.pixels).query(pixels, _NEIGHBOURS)
    values = 1 / samples.depths[nearest]  # Linear in the pixels, on a plane.
    offsets = (samples.pixels[nearest] - pixels[:, None]) / distances[:, -1:, None]
    basis = np.concatenate([np.ones((*nearest.shape, 1)), offsets], axis=2)
    weights = closeness = 1.1 - distances / distances[:, -1:]
    for _ in range(3):
        weighted = (basis * weights[..., None]).transpose(0, 2, 1)
        # The slopes are damped, so that distant samples are not extended steeply.
        normal = weighted @ basis + np.diag([0, 2e-3, 2e-3]) * weights.sum(axis=1)[:, None, None]
        planes = np.linalg.solve(normal, weighted @ values[..., None])
        misfit = abs((basis @ planes)[..., 0] - values)
        weights = closeness / (
            1 + (misfit / (2 * np.median(misfit, axis=1, keepdims=True) + 1e-12)) ** 2
        )
    depths = 1 / np.maximum(planes[:, 0, 0], values.min() / 2)
    x, y = (pixels // GRID).astype(int).T
    grid[y, x, :3] = apply(
        np.linalg.inv(to_camera), _camera_of(view).lift(view.to_photo(pixels), depths)
    )
    grid[y, x, 3] = distances[:, 0] <= samples.reach
    return grid


def _solid_points(maps: Sequence[Array], views: Sequence[View], cameras: Array) -> Array:
    """The surface points that lie inside the masks of nearly all placed views."""
    parts = [np.zeros((0, 3))]
    for grid, view in zip(maps, views, strict=True):
        pixels = _pixels_of(view.mask, 2 * GRID if len(views) > 4 else GRID).astype(int)
        if len(views) == 1:  # The grid alone would miss the rim by up to a step.
            rims, _ = cv2.findContours(view.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
            pixels = np.vstack([pixels, *(rim.reshape(-1, 2) for rim in rims)])
        parts.append(Atlas([grid]).at(0, pixels)[:, :3])
    points = np.concatenate(parts)
    points = points[np.isfinite(points[:, 0])]
    outside = np.zeros(len(points))
    for view, to_camera in zip(views, cameras, strict=True):
        if len(points) and np.isfinite(to_camera).all():
            camera = _camera_of(view)
            photo = camera.project(apply(to_camera, points))
            x, y = np.rint(view.from_photo(photo)).clip(-1, size_of(view.mask)).astype(int).T
            mask = np.pad(cv2.dilate(view.mask, np.ones((5, 5), np.uint8)), (0, 1))
            outside += (mask[y, x] == 0) & ((photo >= 0) & (photo < camera.size)).all(axis=1)
    return points[outside <= np.isfinite(cameras[:, 0, 0]).sum() // 8]
