"""Masks from depth: what is left when the table and the walls are taken away."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from gam_recognition.base.pixels import Array
from gam_recognition.base.threads import each
from gam_recognition.geometry.depth import depth_noise
from gam_recognition.geometry.planes import facing, heights, largest_plane, refined_plane
from gam_recognition.geometry.transforms import apply
from gam_recognition.teaching.masks.choice import Piece, choose
from gam_recognition.teaching.masks.cut import (
    RIM,
    colour_bins,
    cut_near,
    grown,
    palette,
    shared,
    width_of,
)
from gam_recognition.teaching.shots import Shot

_STEP = 2
_MOST_PLANES, _PLANE_SHARE = 4, 0.03
"""A plane of the background covers this share of the photo, away from its middle."""
_CELL = 0.015
"""Of their distance: things that are farther apart than about two of these are separate."""
_MIN_SHARE, _MIN_CENTRALITY = 0.001, 0.35


@dataclass(frozen=True, eq=False)
class _Parting:
    """One photo, at every `_STEP`-th pixel."""

    pieces: list[Piece]
    labels: Array
    points: Array
    unknown: Array


def masks_by_depth(
    shots: Sequence[Shot], poses: Sequence[Array | None], threads: int
) -> list[Array | None]:
    """None where the depth shows no such object, as for a sheet that lies flat."""
    numbers = range(len(shots))
    partings = each(lambda index: _part(shots[index], poses[index]), numbers, threads)
    chosen = choose([own.pieces for own in partings], [bool(shot.box) for shot in shots])
    found = [index for index, piece in enumerate(chosen) if piece]
    if not found:
        return [None] * len(shots)
    palettes = dict(zip(found, shared([piece.palette for piece in chosen if piece]), strict=True))
    breadth = np.percentile(
        [
            _breadth(p.points[p.labels == c.label])
            for p, c in zip(partings, chosen, strict=True)
            if c
        ],
        75,
    )

    def settle(index: int) -> Array | None:
        if not (piece := chosen[index]):
            return None
        shot, parting = shots[index], partings[index]
        rough, unknown = (
            cv2.resize(own.astype(np.uint8), shot.size, interpolation=cv2.INTER_NEAREST) > 0
            for own in (_whole(parting, piece.label, breadth), parting.unknown)
        )
        rough = grown(grown(rough, 1.5 * RIM), -1.5 * RIM)
        return cut_near(shot, rough, palettes[index], unknown)

    return each(settle, numbers, threads)


def table_under(shot: Shot, mask: Array) -> Array | None:
    """The plane on which the masked object stands, in the optical frame."""
    if shot.depth is None:
        return None
    points, inside = _points(shot), grown(mask, -RIM)[::_STEP, ::_STEP]
    known = np.isfinite(points[..., 2])
    if (inside & known).sum() < 20:
        return None
    own = points[inside & known]
    centre = np.median(own, axis=0)
    radius = np.percentile(np.linalg.norm(own - centre, axis=1), 95)
    around = points[known & ~grown(mask, 3 * RIM)[::_STEP, ::_STEP]]
    around = around[np.linalg.norm(around - centre, axis=1) < 2 * radius + 0.05 * centre[2]]
    best, least = None, max(0.15 * radius, 4 * float(depth_noise(centre[2])))
    for _ in range(2):
        if len(around) < max(100, 0.1 * len(own)):
            break
        tolerances = depth_noise(around[:, 2])
        plane = facing(largest_plane(around, tolerances), np.zeros(3))
        on_it = abs(heights(plane, around)) < 1.5 * tolerances
        gap = abs(np.percentile(heights(plane, own), 1))
        if on_it.sum() > max(100, 0.1 * len(own)) and gap < least:
            best, least = refined_plane(plane, around, 1.5 * tolerances), gap
        around = around[~on_it]
    return best


def _points(shot: Shot) -> Array:
    assert shot.camera and shot.depth is not None
    depth = shot.depth[::_STEP, ::_STEP]
    pixels = _STEP * np.indices(depth.shape[::-1]).T.reshape(-1, 2)
    return shot.camera.lift(pixels, depth.ravel()).reshape(*depth.shape, 3).astype(np.float32)


def _part(shot: Shot, pose: Array | None) -> _Parting:
    if shot.depth is None:
        return _Parting([], *np.zeros((3, 0)))
    points, every = _points(shot), np.s_[::_STEP, ::_STEP]
    centrality, depth = shot.centrality[every].astype(np.float32), points[..., 2]
    # Sensors put points in the air between an edge and what lies behind it.
    steps = cv2.morphologyEx(np.nan_to_num(depth), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    solid = steps < 2 * _CELL * depth
    left = solid & ~_on_planes(points, centrality, has_box=bool(shot.box)) & shot.in_box[every]
    labels = _clusters(depth, left, shot)
    # The edge of what the sensor covers.
    x, y, width, height = cv2.boundingRect(np.isfinite(depth).astype(np.uint8))
    border = np.ones(depth.shape, bool)
    border[y + 4 : y + height - 4, x + 4 : x + width - 4] = False
    bins, pieces = colour_bins(np.ascontiguousarray(shot.image[every])), []
    weights = np.bincount(labels[left], centrality[left] ** 2, 1)
    for label in np.argsort(-weights)[:8]:
        own = labels == label
        if not label or own.sum() < max(_MIN_SHARE * shot.in_box[every].sum(), 12):
            continue
        if centrality[own].mean() < _MIN_CENTRALITY:
            continue
        cut_off = (own & border).sum() / (4 * width_of(own))
        centre = np.median(points[own], axis=0)
        pieces.append(
            Piece(
                int(label),
                float(weights[label] ** 0.5 / (1 + 2 * cut_off) ** 2),
                palette(bins, own),
                2 * float(np.percentile(np.linalg.norm(points[own] - centre, axis=1), 90)) + 1e-4,
                None if pose is None else apply(pose, centre),
            )
        )
    return _Parting(pieces, labels.astype(np.uint16), points.astype(np.float16), ~solid)


def _on_planes(points: Array, centrality: Array, *, has_box: bool) -> Array:
    """Where the pixels lie on large planes that reach the outer part of the photo."""
    tolerances, found = 1.5 * depth_noise(points[..., 2]), np.zeros(centrality.shape, bool)
    outer = np.isfinite(points[..., 2]) & (centrality < (1e-3 if has_box else 0.4))
    for _ in range(_MOST_PLANES):
        left = (outer & ~found)[::2, ::2]
        if left.mean() < _PLANE_SHARE:
            break
        plane = largest_plane(points[::2, ::2][left], tolerances[::2, ::2][left])
        levels = heights(facing(plane, np.zeros(3)), points) / tolerances
        # A neighbour's face may lie in one plane with the object's.
        if has_box and found.any() and (abs(levels[centrality > 0.7]) < 1).mean() > 0.6:
            break
        on_it = (levels < 1) & (levels > -3)
        # A plane through small things takes only thin strips of them.
        wide = cv2.morphologyEx(on_it.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
        if ((wide > 0) & outer & ~found).mean() < _PLANE_SHARE:
            break
        found |= on_it
    return found


def _clusters(depth: Array, chosen: Array, shot: Shot) -> Array:
    """A label from 1 for each chosen pixel. Cells grow with the distance, as the noise does."""
    assert shot.camera
    labels = np.zeros(depth.shape, np.int32)
    if chosen.any():
        rows, columns = (
            own // max(round(_CELL * shot.camera.focal / _STEP), 1) for own in np.nonzero(chosen)
        )
        layers = (np.log(depth[chosen] / depth[chosen].min()) / _CELL).astype(int).clip(max=250)
        grid = np.zeros((rows.max() + 1, columns.max() + 1, layers.max() + 1), bool)
        grid[rows, columns, layers] = True
        labels[chosen] = ndimage.label(grid, np.ones((3, 3, 3)))[0][rows, columns, layers]
    return labels


def _whole(parting: _Parting, label: int, breadth: float) -> Array:
    """A piece with those of its parts that an edge hides the way to, as the inside of a cup."""
    whole = parting.labels == label
    for _ in range(2):
        near = cKDTree(_some(parting.points[whole]))
        beside = np.unique(parting.labels[grown(whole, 2 * RIM) & ~whole])
        for other in beside[beside > 0]:
            own = parting.labels == other
            if np.percentile(near.query(_some(parting.points[own]))[0], 90) < 0.8 * breadth:
                whole |= own
    return whole


def _some(points: Array) -> Array:
    return points[:: 1 + len(points) // 300].astype(float)


def _breadth(points: Array) -> float:
    """Across its longest side."""
    points = _some(points)
    return float(np.ptp(points @ np.linalg.eigh(np.cov(points.T))[1][:, 1]))
