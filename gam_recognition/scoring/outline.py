"""The polygons of an instance's visible area."""

from collections.abc import Sequence

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.masks import trace
from gam_recognition.base.pixels import Array, Size, rescale_points
from gam_recognition.geometry.mesh import Mesh
from gam_recognition.geometry.planar import move, scales_of
from gam_recognition.geometry.transforms import apply, rigid
from gam_recognition.matching.outline_models import Outlines
from gam_recognition.matching.outline_scene import OutlineScene
from gam_recognition.matching.pinhole import PinholeFrame
from gam_recognition.model.matches import Placement
from gam_recognition.model.model import Model
from gam_recognition.model.result import bounds_of

_PAINTED_SPACING = 5
"""Regions are painted about this many pixels apart. Finer costs time and adds no detail."""
_SNAPPED_SIDE, _SNAP_GAP = 200, 9
"""Pixels of the canvas on which an outline is snapped, and of the gaps that it closes there."""


def outline_of_matches(
    graph: _core.ViewGraph, matches: Array, working_size: Size, image_size: Size
) -> tuple[Array, ...]:
    """Around the matched regions, cut to the model's masks."""
    spacing = 2 * float(np.median(matches["radius"] * scales_of(matches["linear"])))
    step = max(1, round(spacing / _PAINTED_SPACING))
    low = np.maximum(matches["frame_point"].min(axis=0) - 3 * spacing, 0).astype(int)
    high = np.minimum(matches["frame_point"].max(axis=0) + 3 * spacing, working_size)
    local = matches.copy()
    local["frame_point"] = (local["frame_point"] - low) / step
    local["linear"] /= step
    width, height = np.maximum(np.ceil((high - low) / step), 1).astype(int)
    mask = _core.paint(graph, local, width, height)
    gap = np.ones((2 * round(spacing / step / 3) + 1,) * 2, np.uint8)
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, gap)
    # A small hole is a glint or a missed region; a large one is an occluder.
    polygons = trace(mask, min_hole=4 * (spacing / step) ** 2)
    return _within(
        [rescale_points(p * step + low, working_size, image_size) for p in polygons], image_size
    )


def snapped_to(rim: Array, outline: tuple[Array, ...], size: Size) -> tuple[Array, ...]:
    """Cut to the convex hull of the `rim` points, and drawn out to it where little is missing."""
    rim = cv2.convexHull(rim.clip(-4e3, 4e3 + max(size)).astype(np.float32))[:, 0]
    step = max(float(np.ptp(rim, axis=0).max()) / _SNAPPED_SIDE, 1)
    low = rim.min(axis=0) - _SNAP_GAP * step
    width, height = (np.ptp(rim, axis=0) / step + 2 * _SNAP_GAP).astype(int) + 1
    inside, matched = np.zeros((2, height, width), np.uint8)
    for canvas, polygons in ((inside, [rim]), (matched, outline)):
        sixteenths = [np.rint(16 * (own - low) / step).astype(np.int32) for own in polygons]
        cv2.fillPoly(canvas, sixteenths, (1,), shift=4)
    gap = np.ones((_SNAP_GAP, _SNAP_GAP), np.uint8)
    mask = cv2.morphologyEx(matched | (1 - inside), cv2.MORPH_CLOSE, gap) & inside
    mask &= cv2.dilate(matched, gap, iterations=2)
    polygons = trace(mask, min_hole=4 * _SNAP_GAP**2)
    return _within([own * step + low for own in polygons], size) or outline


def outline_of_fit(outlines: Outlines, fit: Array, scene: OutlineScene) -> tuple[Array, ...]:
    """The silhouette, without what depth shows to be hidden."""
    if outlines.mesh:
        pose = rigid(fit["pose"][:, :3], fit["pose"][:, 3]) @ rigid(np.eye(3), -outlines.centre)
        return outline_of_meshes([(outlines.mesh, pose)], scene.small)
    rays = [outlines.rays_of(fit, rim) for rim in outlines.rims[int(fit["viewpoint"])]]
    return _within([scene.pixels_of(polygon) for polygon in rays], scene.frame.size)


def outline_of_meshes(
    placed: Sequence[tuple[Mesh, Array]], frame: PinholeFrame
) -> tuple[Array, ...]:
    """Each has its pose in the optical frame."""
    camera = frame.pinhole
    points = [apply(pose, mesh.samples["position"][:500]) for mesh, pose in placed]
    pixels = camera.project(np.concatenate(points))
    margin = 0.1 * np.ptp(pixels, axis=0).max() + 2
    left, top = np.maximum(pixels.min(axis=0) - margin, 0).astype(int)
    right, bottom = np.minimum(pixels.max(axis=0) + margin, camera.size).astype(int)
    if right <= left or bottom <= top:
        return ()
    matrix = camera.matrix - [[0, 0, left], [0, 0, top], [0, 0, 0]]
    mask = np.zeros((bottom - top, right - left), np.uint8)
    for mesh, pose in placed:
        depth, _ = mesh.render(pose, matrix, (right - left, bottom - top))
        own = (depth > 0).astype(np.uint8)
        if frame.depth is not None:
            seen = frame.depth[top:bottom, left:right]
            hidden = (seen > 0) & (seen < depth - _core.clearance(mesh.radius, pose[2, 3]))
            own &= 1 - cv2.morphologyEx(hidden.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5)))
            own = cv2.morphologyEx(own, cv2.MORPH_OPEN, np.ones((3, 3)))
        mask |= own
    polygons = trace(mask, min_hole=0.005 * cv2.countNonZero(mask))
    rays = [camera.rays(polygon + (left, top)) for polygon in polygons]
    return _within([frame.pixels_of(polygon) for polygon in rays], frame.camera.size)


def outline_of_parts(model: Model, placement: Placement, size: Size) -> tuple[Array, ...]:
    """Around the parts that were found."""
    polygons: list[Array] = [
        np.rint(move(placement.motions[part], model.shapes[part].region)).astype(np.int32)
        for part in placement.fits
    ]
    if len(polygons) > 1:
        x, y, width, height = bounds_of(tuple(polygons))
        canvas = np.zeros((height, width), np.uint8)
        for polygon in polygons:
            cv2.fillPoly(canvas, [polygon], (1,), offset=(-x, -y))
        polygons = [p + (x, y) for p in trace(canvas, min_hole=np.inf)] or polygons
    return _within(polygons, size)


def pixels_within(outline: tuple[Array, ...], about: int) -> Array:
    """About so many pixels, on a grid."""
    x, y, width, height = bounds_of(outline)
    step = max(1, int(np.sqrt(width * height / about)))
    canvas = np.zeros((height // step + 1, width // step + 1), np.uint8)
    cv2.fillPoly(canvas, [(polygon - (x, y)) // step for polygon in outline], (1,))
    return np.argwhere(canvas)[:, ::-1] * step + (x, y)


def _within(polygons: list[Array], size: Size) -> tuple[Array, ...]:
    last = size[0] - 1, size[1] - 1
    return tuple(np.minimum(np.maximum(np.rint(p), 0), last).astype(np.int32) for p in polygons)
