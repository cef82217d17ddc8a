"""Region tracks as rays and depths, for placing views and measuring the surface."""

from collections.abc import Sequence

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.depth import depth_at
from gam_recognition.geometry.transforms import inverses
from gam_recognition.geometry.triangulation import Sightings, ray_errors, triangulate
from gam_recognition.model.view import Tracks, View
from gam_recognition.teaching.pairs import degrees_apart

ROUGH = 2.5
"""The leeway for poses that were not fitted to the tracks alone."""
_FEW = 10
_NEAR_DEGREES = 50
"""Views that are no farther apart show one face, and so do not match print that repeats."""


def sightings_of(views: Sequence[View], tracks: Tracks, leeway: float = 1) -> Sightings:
    """`leeway` widens the tolerance."""
    owner = tracks.owners["view"]
    rays, tolerance = np.zeros((len(owner), 2)), np.zeros(len(owner))
    for index, view in enumerate(views):
        own = owner == index
        rays[own] = view.lens.rays(view.to_photo(tracks.regions["centre"][own]))
        pixels = max(1.5, 0.006 * max(view.mask.shape)) * leeway
        tolerance[own] = pixels * view.crop[2] / view.mask.shape[1] / view.lens.focal
    numbers, track = np.unique(tracks.owners["track"], return_inverse=True)
    return Sightings(track, owner, rays, tolerance, len(numbers))


def depths_of(views: Sequence[View], tracks: Tracks) -> Array:
    depths = np.full(len(tracks.owners), np.nan)
    for index, view in enumerate(views):
        own = tracks.owners["view"] == index
        if view.depth is not None:
            depths[own] = depth_at(view.depth, tracks.regions["centre"][own])
    return depths


def without_repeats(
    views: Sequence[View], tracks: Tracks, poses: Array, centre: Array
) -> tuple[Tracks, Array]:
    """Without the links between distant views that nearer ones contradict; and the points whose
    print is so found elsewhere on the object."""
    apart, placed = degrees_apart(poses, centre), np.isfinite(poses[:, 0, 0])
    nearest = np.sort(apart, axis=1)[:, 1 if len(views) > 1 else 0]
    is_far = apart > np.maximum(_NEAR_DEGREES, 1.2 * np.minimum(nearest, 75))[:, None]
    is_far &= placed & placed[:, None]
    pairs = tracks.leaders, tracks.owners["view"]
    if not is_far[pairs].any():
        return tracks, np.zeros((0, 3))
    seen, cameras = sightings_of(views, tracks, ROUGH), inverses(poses)
    points, _ = triangulate(seen.where(~is_far[pairs]), cameras)
    is_known = np.isfinite(points[seen.track, 0])
    errors = ray_errors(seen, cameras, points) / seen.tolerance
    is_wrong = is_known & ~(errors < 2)
    known, wrong = np.zeros((2, *apart.shape))
    np.add.at(known, pairs, is_known)
    np.add.at(wrong, pairs, is_wrong)
    is_suspect = is_far & (wrong + wrong.T > 0.2 * (known + known.T) + _FEW)
    # A view that matches a point from behind shows a second copy of its print.
    sights = poses[pairs[1], :3, 3] - centre, poses[pairs[0], :3, 3] - centre
    is_copy = is_suspect[pairs] & is_wrong & (np.sum(sights[0] * sights[1], axis=1) < 0)
    repeated = points[np.unique(seen.track[is_copy])]
    return tracks.where(~(is_suspect[pairs] & (is_wrong | ~is_known))), repeated
