"""Grasp points: marked in one view, carried through the tracks and the matches to the frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.names import check_name
from gam_recognition.base.pixels import Array, size_of
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import depth_at, depth_noise, surface_at
from gam_recognition.geometry.planar import move, scales_of
from gam_recognition.geometry.transforms import frame_along, rigid
from gam_recognition.geometry.units import MAX_DISTANCE
from gam_recognition.model.frame import Frame
from gam_recognition.model.matches import LinkagePlacement, Placement
from gam_recognition.model.model import Mark, Model, Part
from gam_recognition.model.result import Detection, GraspPoint
from gam_recognition.parts.frames import Plane, part_frame
from gam_recognition.scoring.candidates import Candidate
from gam_recognition.scoring.hypothesis import Hypothesis

MAX_MARKS = 32
_NEIGHBOURS = 30

_Moved = tuple[Array, Array, float]
"""A point's pixel in the frame, its direction there, and the radius of the surface around it."""


def mark_point(
    model: Model, name: str, view: int | str, x: float, y: float, angle: float = 0
) -> Model:
    """Return the model with a grasp point at a pixel of a taught photo, given by name or number."""
    check_name(name, "a grasp point")
    if name in model.names:
        raise InputError(f"{model.name} has a part or joint named {name} already")
    names = [own.name for own in model.views]
    if isinstance(view, str) and names.count(view) > 1:
        raise InputError(f"several views of {model.name} are named {view}; give the number")
    if isinstance(view, str) and view in names:
        index = names.index(str(view))
    elif str(view).isdecimal() and int(view) < len(names):
        index = int(view)
    else:
        raise InputError(f"{model.name} has no view {view}; it has {', '.join(names)}")
    mask = model.views[index].mask
    pixel = model.views[index].from_photo(np.array([x, y]))
    inside = ((pixel >= 0) & (pixel <= np.subtract(size_of(mask), 1))).all()
    if not inside or not mask[round(pixel[1]), round(pixel[0])]:
        raise InputError(f"{x:g},{y:g} is not on {model.name} in {names[index]}")
    others = [mark for mark in model.marks if mark.name != name]
    if len(others) >= MAX_MARKS:
        raise InputError(f"{model.name} has the limit of {MAX_MARKS} grasp points already")
    return replace(model, marks=(*others, Mark(name, index, float(x), float(y), float(angle))))


def _carry(
    point: Array, sources: Array, targets: Array, linears: Array, weights: Array
) -> tuple[Array, Array]:
    """Where the nearby affine maps send a point, and the linear map there.

    A quadratic is fitted to their positions and slopes, which follows a bend across a plain gap.
    """
    offsets = sources - point
    squares = np.sum(offsets**2, axis=1)
    near = np.argsort(squares / weights, kind="stable")[:_NEIGHBOURS]
    unit = float(np.sqrt(np.median(squares[near]))) + 1
    (x, y), zero, one = offsets[near].T / unit, np.zeros(len(near)), np.ones(len(near))
    rows = [
        (one, x, y, x * x, x * y, y * y),
        (zero, one, zero, 2 * x, y, zero),
        (zero, zero, one, zero, x, 2 * y),
    ]
    values = np.concatenate([targets[near], unit * linears[near, :, 0], unit * linears[near, :, 1]])
    trust = np.outer((1, 0.05, 0.05), weights[near] / (x * x + y * y + 0.3) ** 2).ravel()
    basis = np.concatenate([np.column_stack(row) for row in rows])
    normal = basis.T @ (basis * trust[:, None]) + np.diag([0, 0, 0, 1, 1, 1]) * 1e-4 * trust.sum()
    fit = np.linalg.solve(normal, basis.T @ (values * trust[:, None]))
    return fit[0], fit[1:3].T / unit


@dataclass(frozen=True, eq=False)
class Anchor:
    """A grasp point, with its place and its x direction in every view that shows it."""

    name: str
    places: dict[int, tuple[Array, Array]]
    frame: Array | None
    """On the metric model."""
    part: int


def anchors_of(model: Model) -> tuple[Anchor, ...]:
    anchors = []
    for mark in model.marks:
        pixel = model.views[mark.view].from_photo(np.array([mark.x, mark.y]))
        places = {mark.view: (pixel, mark.direction)}
        places |= _in_other_views(model.root, mark.view, pixel, mark.direction)
        frame, part = None, _part_under(model, mark.view, pixel)
        if surface := model.parts[part].surface:
            point, beside = surface.at(mark.view, np.array([pixel, pixel + mark.direction]))[:, :3]
            normal = surface.normal_at(mark.view, pixel)
            if np.isfinite([point, beside, normal]).all():
                frame = rigid(frame_along(normal, beside - point), point)
        anchors.append(Anchor(mark.name, places, frame, part))
    return tuple(anchors)


def _part_under(model: Model, view: int, pixel: Array) -> int:
    """The smallest part around the pixel, as a needle on its dial; or else the nearest."""
    if model.is_spatial:
        surfaces = [part.surface for part in model.parts if part.surface]
        points = np.array([surface.at(view, pixel[None])[0] for surface in surfaces])
        distances = np.linalg.norm(points[:, :3] - surfaces[0].view_poses[view, :3, 3], axis=1)
        return int(np.nan_to_num(distances + 1 - points[:, 3], nan=1e3).argmin())

    def rank(index: int) -> tuple[float, float]:
        region = model.shapes[index].region.astype(np.float32)
        outside = -cv2.pointPolygonTest(region, pixel.tolist(), True)
        return max(outside, 0), cv2.contourArea(region)

    return min(range(len(model.shapes)), key=rank, default=0)


def _in_other_views(
    part: Part, view: int, pixel: Array, direction: Array
) -> Iterator[tuple[int, tuple[Array, Array]]]:
    track = part.tracks.owners["track"]
    owner = part.tracks.owners["view"]
    regions = part.tracks.regions
    radii = np.linalg.norm(regions["axes"][..., 0], axis=1)
    near = np.flatnonzero(
        (owner == view) & (np.linalg.norm(regions["centre"] - pixel, axis=1) < 6 * radii)
    )
    for other in range(len(part.views)):
        rows = np.flatnonzero(owner == other)
        _, here, there = np.intersect1d(track[near], track[rows], return_indices=True)
        if other == view or len(here) < 3:
            continue
        source, target = regions[near[here]], regions[rows[there]]
        if (np.linalg.norm(source["centre"] - pixel, axis=1) > 2.5 * radii[near[here]]).all():
            continue
        linears = target["axes"] @ np.linalg.inv(source["axes"])
        place, linear = _carry(
            pixel, source["centre"], target["centre"], linears, np.ones(len(here))
        )
        yield other, (place, linear @ direction)


def follow_part(
    anchor: Anchor, placement: Placement, camera: Camera | None, planes: Sequence[Plane | None]
) -> GraspPoint:
    """Move the point with the part on which it lies."""
    (place, direction), motion = anchor.places[0], placement.motions[anchor.part]
    x, y = move(motion, place).tolist()
    found, plane = anchor.part in placement.fits, planes[anchor.part]
    frame = (
        part_frame(place, motion, camera, plane, direction) if found and camera and plane else None
    )
    return GraspPoint(anchor.name, (x, y), found, frame)


def follow_body(
    anchor: Anchor, own: LinkagePlacement, camera: Camera, depth: Array | None
) -> GraspPoint:
    """The same for a part in space."""
    if anchor.frame is None or not own.found[anchor.part]:
        return GraspPoint(anchor.name, None, False, None)
    frame = own.poses[anchor.part] @ anchor.frame
    pixels = camera.project(frame[:3, 3])
    is_covered = depth is not None and depth_at(depth, pixels)[0] < frame[2, 3] - 3 * depth_noise(
        frame[2, 3]
    )
    visible = bool(frame[:3, 2] @ frame[:3, 3] < 0 and not is_covered)
    return GraspPoint(anchor.name, (float(pixels[0, 0]), float(pixels[0, 1])), visible, frame)


def follow(anchor: Anchor, hypothesis: Hypothesis, found: Detection, seen: Frame) -> GraspPoint:
    """By the matches around the point, so that bending does not matter; or else by the outline."""
    pose, silhouette = found.pose, hypothesis.silhouette
    rigid_frame = pose.matrix @ anchor.frame if pose and anchor.frame is not None else None
    if hypothesis.matches is not None and (moved := _by_matches(anchor, hypothesis.matches)):
        return _visible_point(anchor.name, *moved, rigid_frame, seen)
    if (
        silhouette
        and not silhouette.outlines.mesh
        and (moved := _by_photo(anchor, silhouette, seen))
    ):
        return _visible_point(anchor.name, *moved, rigid_frame, seen)
    if rigid_frame is None or seen.camera is None or rigid_frame[2, 3] <= 0:
        return GraspPoint(anchor.name, None, False, None)
    x, y = seen.camera.project(rigid_frame[:3, 3])[0].tolist()
    around = sum(cv2.pointPolygonTest(polygon, (x, y), False) > 0 for polygon in found.outline)
    faces_us = rigid_frame[:3, 2] @ rigid_frame[:3, 3] < 0
    return GraspPoint(
        anchor.name, (x, y), bool(silhouette and faces_us and around % 2), rigid_frame
    )


def _by_photo(anchor: Anchor, silhouette: Candidate, seen: Frame) -> _Moved | None:
    if (own := anchor.places.get(int(silhouette.fit["viewpoint"]))) is None:
        return None
    rays = silhouette.outlines.rays_of(silhouette.fit, np.array([own[0], own[0] + own[1]]))
    camera = seen.camera or Camera.usual(seen.size)
    pixel, ahead = camera.project(np.column_stack([rays, np.ones(2)]))
    return pixel, ahead - pixel, 0.1 * silhouette.reach * camera.focal


def _by_matches(anchor: Anchor, matches: Array) -> _Moved | None:
    best: tuple[float, Array, int] | None = None
    for view, (place, _) in anchor.places.items():
        own = matches[matches["view"] == view]
        if len(own):
            gaps = abs(own["view_point"] - place).max(axis=1) / own["radius"]
            support = float((abs(own["weight"]) + 0.02) @ (1 / (1 + gaps**4)))
            if gaps.min() < 1.3 and (best is None or support > best[0]):
                best = support, own, view
    if best is None:
        return None
    _, own, view = best
    place, direction = anchor.places[view]
    linears = own["linear"]
    pixel, linear = _carry(
        place, own["view_point"], own["frame_point"], linears, own["weight"] ** 2 + 1e-4
    )
    return pixel, linear @ direction, float(own["radius"][0] * scales_of(linear))


def _visible_point(
    name: str, pixel: Array, direction: Array, radius: float, frame: Array | None, seen: Frame
) -> GraspPoint:
    """Without a `frame` from the pose, depth gives one."""
    if frame is None and seen.camera is not None and seen.depth is not None:
        found = surface_at(seen.depth, seen.camera, pixel, max(radius, 5))
        if found and found[0][2] < MAX_DISTANCE:
            point, normal = found
            ray = seen.camera.lift(pixel + direction, np.ones(1))[0]
            frame = rigid(
                frame_along(normal, ray * (point @ normal) / (ray @ normal) - point), point
            )
    return GraspPoint(name, (float(pixel[0]), float(pixel[1])), True, frame)
