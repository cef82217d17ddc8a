"""Frontier points: where a plane through two cameras touches the object, both outlines show it.

They tie together views that share no print, such as those of a box's front and back.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.bundle import adjust
from gam_recognition.geometry.triangulation import Sightings
from gam_recognition.model.view import View

_MOST_VIEWS, _SIGHTINGS_A_VIEW = 12, 60
_LEEWAY = 3
"""Masks are less exact than tracks."""


def with_outlines(views: Sequence[View], seen: Sightings, cameras: Array, centre: Array) -> Array:
    """The cameras, adjusted to the tracks and the frontier points together."""
    placed = np.flatnonzero(np.isfinite(cameras[:, 0, 0])).tolist()
    placed = [n for n in placed[:: 1 + len(placed) // (_MOST_VIEWS + 1)] if _is_whole(views[n])]
    hulls = {index: _hull(views[index]) for index in placed}
    step = 1 + len(seen.track) // (_SIGHTINGS_A_VIEW * len(views))
    seen = seen.where(seen.track % step == 0)
    for _ in range(2):
        found = [
            (pair, rays)
            for pair in combinations(placed, 2)
            for rays in _frontiers([hulls[n] for n in pair], cameras[list(pair)], centre)
        ]
        if not found:
            break
        view, rays = (np.concatenate(own) for own in zip(*found, strict=True))
        both = replace(
            seen,
            track=np.append(seen.track, seen.count + np.arange(len(view)) // 2),
            view=np.append(seen.view, view),
            rays=np.vstack([seen.rays, rays]),
            tolerance=np.append(seen.tolerance, [_LEEWAY * np.median(seen.tolerance)] * len(view)),
            count=seen.count + len(found),
        )
        cameras = adjust(both, cameras, 20)
    return cameras


def _is_whole(view: View) -> bool:
    return not (view.mask[[0, -1]].any() or view.mask[:, [0, -1]].any())


def _hull(view: View) -> Array:
    """The rays of its mask's convex hull."""
    return view.lens.rays(view.to_photo(cv2.convexHull(cv2.findNonZero(view.mask)).reshape(-1, 2)))


def _frontiers(hulls: Sequence[Array], cameras: Array, centre: Array) -> list[Array]:
    """For the two outer planes, the ray of each view. None if the baseline meets the object."""
    poses = np.linalg.inv(cameras)
    first, second = poses[:, :3, 3]
    along = (second - first) / np.linalg.norm(second - first)
    across = np.cross(along, centre - first)
    ends = []
    for hull, pose in zip(hulls, poses, strict=True):
        sights = np.column_stack([hull, np.ones(len(hull))]) @ pose[:3, :3].T
        ahead = sights @ np.cross(across, along)
        if ahead.min() <= 0:
            return []
        slopes = sights @ across / ahead
        ends.append(hull[[slopes.argmin(), slopes.argmax()]])
    return list(np.stack(ends, axis=1))
