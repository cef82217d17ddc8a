"""From placed views to a metric surface."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import cv2
import numpy as np
from scipy.spatial import cKDTree

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, size_of
from gam_recognition.base.threads import each
from gam_recognition.geometry.box import extent, standing_axes, tightest_axes
from gam_recognition.geometry.mesh import Mesh
from gam_recognition.geometry.planes import heights
from gam_recognition.geometry.transforms import apply, inverses, rigid
from gam_recognition.geometry.triangulation import Sightings, in_cameras, ray_errors, triangulate
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.model.surface import GRID, REPEATED, Atlas, Surface, map_shape
from gam_recognition.model.view import Tracks, View
from gam_recognition.teaching.depth_maps import NEIGHBOURS, DepthMap, pixels_of
from gam_recognition.teaching.meshes import coloured_by_photos, map_of_mesh, prepare_mesh
from gam_recognition.teaching.placing import Layout, moved_layout
from gam_recognition.teaching.sightings import sightings_of
from gam_recognition.teaching.symmetries import with_symmetries
from gam_recognition.teaching.volume import Placed, Volume, fuse

_RIGHT_UP_BACK = np.diag([1.0, -1.0, -1.0])
_MIN_VIEWS, _MIN_DEPTH_VIEWS = 8, 6
"""For a mesh that is true enough to be searched for."""
_COPY_REACH = 0.07
"""Of the object's length."""
_MAX_OUTSIDE = 0.015
"""The share of a mask that may lie outside the box."""
_CORNERS = np.array(list(product((-1, 1), repeat=3)))


class UnplacedError(InputError):
    """The views give no surface."""


@dataclass(frozen=True, eq=False)
class Body:
    """The views' depths and the volume that they give, in the frame and unit of the layout."""

    views: Sequence[View]
    layout: Layout
    placed: dict[int, Placed]
    volume: Volume | None
    error: float
    """Of the tracks, in photo pixels."""
    tracks: Tracks
    seen: Sightings
    points: Array
    """Of the tracks between placed views."""

    @staticmethod
    def of(
        views: Sequence[View], tracks: Tracks, layout: Layout, leeway: float, threads: int
    ) -> "Body":
        tracks = tracks.where(layout.placed[tracks.owners["view"]])
        seen, cameras = sightings_of(views, tracks, leeway), inverses(layout.poses)
        points, agree = triangulate(seen, cameras)
        depths = in_cameras(seen, cameras, points)[:, 2]

        def place(index: int) -> Placed:
            view, own = views[index], agree & (seen.view == index)
            depth = DepthMap.of_sensor(view) if view.depth is not None else None
            if len(views) == 1 and view.depth is None:
                depth = DepthMap.flat(view)
            depth = depth or DepthMap.of_tracks(view, tracks.regions["centre"][own], depths[own])
            return Placed(view, layout.poses[index], depth)

        numbers = np.flatnonzero(layout.placed).tolist()
        placed = each(place, numbers, threads)
        errors = ray_errors(seen, cameras, points)[agree] * views[0].lens.focal
        return Body(
            views,
            layout,
            dict(zip(numbers, placed, strict=True)),
            fuse(placed, layout.table) if placed else None,
            float(np.sqrt(np.mean(errors**2))) if len(errors) else 0.0,
            tracks,
            seen,
            points,
        )

    @cached_property
    def mesh(self) -> Mesh | None:
        return replace(prepare_mesh(self.volume.mesh), is_hull=True) if self.volume else None

    @property
    def is_surrounded(self) -> bool:
        with_depth = sum(own.view.depth is not None for own in self.placed.values())
        enough = len(self.placed) >= _MIN_VIEWS or with_depth >= _MIN_DEPTH_VIEWS
        return bool(enough and self.volume and self.volume.is_enclosed)


def surface_of(body: Body, source: str, size: float | None, frame: str, repeated: Array) -> Surface:
    """`frame` is "centred"; "kept"; "given", which is kept unless its origin lies far outside
    the object; or "board", which is centred with z up.
    `repeated` are points of print that repeats."""
    views, layout = body.views, body.layout
    measured = [_measured_map(body, index) for index in range(len(views))]
    maps = [_completed_map(body, index, grid) for index, grid in enumerate(measured)]
    is_mapped = np.array([np.isfinite(grid).any() for grid in maps])
    layout = replace(layout, poses=np.where(is_mapped[:, None, None], layout.poses, np.nan))
    box = None
    # A hull is too large wherever no outline touches it, so it is used only if it must be.
    for own in (measured, maps) if body.is_surrounded else (maps,):
        if len(cloud := _solid_points(own, body)) >= NEIGHBOURS:
            box = _box_of(cloud, layout, frame)
            if _covers(views, box.object_from_layout @ layout.poses, box.centre, box.sides):
                break
    if box is None:
        raise UnplacedError("too little of the object could be measured")

    motion, scale = box.object_from_layout, size / box.sides.max() if size else 1.0
    layout = moved_layout(layout, motion, scale)
    copies = cKDTree(repeated) if len(repeated) else None
    for grid in maps:
        if copies:
            cells = np.argwhere(grid[..., 3] > 0.5)
            gaps, _ = copies.query(
                grid[tuple(cells.T)][:, :3], 3, distance_upper_bound=_COPY_REACH * box.sides.max()
            )
            grid[(*cells[np.isfinite(gaps[:, -1])].T, 3)] = REPEATED
        grid[..., :3] = scale * apply(motion, grid[..., :3])
    mesh = None
    if body.is_surrounded and body.volume:
        shape = body.volume.mesh
        mesh = prepare_mesh(SourceMesh(scale * apply(motion, shape.vertices), shape.faces))
        mesh = with_symmetries(coloured_by_photos(replace(mesh, is_hull=True), views, layout.poses))
    is_anchored = frame != "centred" and not size and not np.array_equal(motion, np.eye(4))
    return Surface(
        tuple(maps),
        layout.poses,
        views[0].lens,
        scale * box.centre,
        scale * box.sides,
        body.error,
        source,
        mesh,
        layout.table,
        np.linalg.inv(motion) if is_anchored else None,
    )


def covers_masks(views: Sequence[View], surface: Surface) -> bool:
    """Whether the placed views show nothing of the object outside its box."""
    return _covers(views, surface.view_poses, surface.centre, surface.size)


def _covers(views: Sequence[View], poses: Array, centre: Array, sides: Array) -> bool:
    corners, outside = centre + (sides / 2 + 0.02 * sides.max()) * _CORNERS, []
    for view, pose in zip(views, poses, strict=True):
        if np.isfinite(pose).all():
            pixels = view.from_photo(view.lens.project(apply(np.linalg.inv(pose), corners)))
            left, hull = view.mask.copy(), cv2.convexHull(pixels.clip(-1e4, 1e4).astype(np.int32))
            cv2.fillConvexPoly(left, hull, (0,))
            outside.append(cv2.countNonZero(left) / cv2.countNonZero(view.mask))
    return bool(np.percentile(outside, 75) < _MAX_OUTSIDE)


@dataclass(frozen=True, eq=False)
class _Box:
    object_from_layout: Array
    centre: Array
    sides: Array


def _box_of(cloud: Array, layout: Layout, frame: str) -> _Box:
    if layout.table is not None:
        cloud = _down_to(layout.table, cloud)
    centre, sides = extent(cloud)
    if frame == "kept" or (frame == "given" and (abs(centre) - sides / 2).max() < sides.max() / 2):
        return _Box(np.eye(4), centre, sides)
    first = layout.poses[layout.placed.argmax(), :3, :3]
    preferred = {"given": np.eye(3), "board": _RIGHT_UP_BACK}.get(frame, first @ _RIGHT_UP_BACK)
    if layout.table is None:
        axes = tightest_axes(cloud, preferred)
    else:
        axes = standing_axes(cloud, layout.table[:3], preferred)
    centre, sides = extent(cloud @ axes)
    return _Box(rigid(axes.T, -centre), np.zeros(3), sides)


def _measured_map(body: Body, index: int) -> Array:
    view, own = body.views[index], body.placed.get(index)
    grid = np.full(map_shape(view.mask), np.nan, np.float32)
    if own and own.depth:
        known = np.isfinite(own.depth.depths)
        pixels = view.to_photo(GRID * np.argwhere(known)[:, ::-1])
        grid[known, :3] = apply(own.pose, view.lens.lift(pixels, own.depth.depths[known]))
        grid[known, 3] = own.depth.is_measured[known]
    return grid


def _completed_map(body: Body, index: int, measured: Array) -> Array:
    """With the mesh's depth where the view has none of its own, or that lies outside the volume."""
    own, grid = body.placed.get(index), measured.copy()
    if not (own and body.is_surrounded and body.mesh and body.volume):
        return grid
    of_mesh = map_of_mesh(body.mesh, own.view, own.pose)
    if not own.depth:
        return of_mesh
    stray = np.isfinite(grid[..., 0] + of_mesh[..., 0])
    stray[stray] = body.volume.beyond(grid[stray, :3]) > 2.5 * body.volume.grid.cell
    grid[stray] = of_mesh[stray] * (1, 1, 1, 0)
    return grid


def _solid_points(maps: Sequence[Array], body: Body) -> Array:
    """The surface points that lie inside the masks of nearly all placed views."""
    parts, views = [np.zeros((0, 3))], body.views
    for grid, view in zip(maps, views, strict=True):
        pixels = pixels_of(view.mask, 2 * GRID if len(views) > 4 else GRID).astype(int)
        if len(views) == 1:  # The grid alone would miss the rim by up to a step.
            rims, _ = cv2.findContours(view.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
            pixels = np.vstack([pixels, *(rim.reshape(-1, 2) for rim in rims)])
        parts.append(Atlas([grid]).at(0, pixels)[:, :3])
    points = np.concatenate(parts)
    points = points[np.isfinite(points[:, 0])]
    points = points[:: 1 + len(points) // 60_000]
    if body.volume and body.volume.is_enclosed:
        return points[body.volume.beyond(points) < 0.7 * body.volume.grid.cell]
    outside = np.zeros(len(points))
    for own in body.placed.values() if len(points) else ():
        view = own.view
        photo = view.lens.project(apply(np.linalg.inv(own.pose), points))
        x, y = np.rint(view.from_photo(photo)).clip(-1, size_of(view.mask)).astype(int).T
        mask = np.pad(cv2.dilate(view.mask, np.ones((5, 5), np.uint8)), (0, 1))
        outside += (mask[y, x] == 0) & ((photo >= 0) & (photo < view.photo_size)).all(axis=1)
    return points[outside <= len(body.placed) // 8]


def _down_to(table: Array, points: Array) -> Array:
    """With the lowest points on the table, where depth cannot tell the object from it."""
    levels = heights(table, points)
    if np.percentile(levels, 1) > 0.25 * levels.max():
        return points
    return points - np.outer(
        np.where(levels < np.percentile(levels, 1), levels, levels.clip(max=0)), table[:3]
    )
