"""Where the camera stood for each view, from tracks: by structure from motion, or with depth."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import cKDTree

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.bundle import adjust
from gam_recognition.geometry.pnp import ransac_pose
from gam_recognition.geometry.transforms import apply, rigid
from gam_recognition.geometry.triangulation import Sightings, triangulate

_MIN_POINTS = 15
_STARTING_PAIRS = 6
_TRIAL_VIEWS = 5
_APART, _EXPECTED_SHARE = (15, 45), (0.35, 0.08)
"""The least share of a view's tracks that fits, by the degrees to the nearest placed view."""


def from_motion(seen: Sightings, views: int) -> Array:
    """Matrices from the object to each camera, up to scale; NaN for views that do not fit."""
    # Two views of one flat face allow a wrong solution, which only further views expose.
    trials = [grow(seen, start, _TRIAL_VIEWS) for start in _starts(seen, views)]
    if not trials:
        return np.full((views, 4, 4), np.nan)
    best = max(trials, key=lambda cameras: _support(seen, cameras))
    return _closed(seen, grow(seen, best, views))


def on_plane(seen: Sightings, views: int) -> Array:
    """The same, if most tracks lie on one plane, as on a table. Two views of each are enough."""
    table, shared = _shared(seen)
    a, b = divmod(int(np.triu(shared, 1).argmax()), len(shared))
    best = np.full((views, 4, 4), np.nan)
    if shared[a, b] < _MIN_POINTS:
        return best
    rays, tolerance = _common_rays(table, a, b), float(np.median(seen.tolerance))
    homography, _ = cv2.findHomography(*rays, cv2.RANSAC, tolerance)
    normals = () if homography is None else cv2.decomposeHomographyMat(homography, np.eye(3))[3]
    trials = [
        _grow_on_plane(seen, views, a, normal.ravel())
        for normal in normals
        if np.median(rays[0] @ normal[:2] + normal[2]) > 0
    ]
    return _closed(seen, max(trials, key=lambda cameras: _support(seen, cameras), default=best))


def _closed(seen: Sightings, cameras: Array) -> Array:
    """Where the views come full circle, all errors meet, and a wide tolerance closes the gap."""
    loose = replace(seen, tolerance=3 * seen.tolerance)
    return adjust(seen, adjust(loose, cameras, 20), 30)


def _grow_on_plane(seen: Sightings, views: int, first: int, normal: Array) -> Array:
    """The plane lies one unit from the first camera, along that normal."""
    cameras, points = np.full((views, 4, 4), np.nan), np.full((seen.count, 3), np.nan)
    cameras[first], is_done = np.eye(4), np.zeros(views, bool)
    while True:
        for view in np.flatnonzero(np.isfinite(cameras[:, 0, 0]) & ~is_done):
            own, pose = seen.where(seen.view == view), np.linalg.inv(cameras[view])
            sights = np.column_stack([own.rays, np.ones(len(own.rays))]) @ pose[:3, :3].T
            lengths = (1 - normal @ pose[:3, 3]) / (sights @ normal)
            lengths[(lengths < 0) | (lengths > 5)] = np.nan
            points[own.track], is_done[view] = pose[:3, 3] + lengths[:, None] * sights, True
        if not _place_next(seen, cameras, points):
            return cameras


def _support(seen: Sightings, cameras: Array) -> float:
    """Sightings beyond the two that any track gets for free, less those that disagree."""
    placed = seen.where(np.isfinite(cameras[seen.view, 0, 0]))
    agree = placed.sum_by_track(triangulate(placed, cameras)[1].astype(float))
    total = placed.sum_by_track(np.ones(len(placed.track)))
    return float(np.sum(np.maximum(agree - 1.5, 0) - (total - agree) * (total > 1)))


def _shared(seen: Sightings) -> tuple[Array, Array]:
    """Each view's ray of each track, or NaN, and the number of tracks that two views share."""
    table = np.full((seen.view.max(initial=0) + 1, seen.count, 2), np.nan)
    table[seen.view, seen.track] = seen.rays
    known = np.isfinite(table[..., 0]).astype(float)
    return table, known @ known.T


def _common_rays(table: Array, a: int, b: int) -> Array:
    return table[[a, b]][:, np.isfinite(table[[a, b], :, 0]).all(axis=0)]


def _two_views(seen: Sightings, table: Array, a: int, b: int) -> Iterator[tuple[Array, Array]]:
    """Motions from view a to view b, one unit apart, each with its points in a's frame."""
    (first, second), tolerance = _common_rays(table, a, b), float(np.median(seen.tolerance))
    plane, _ = cv2.findHomography(first, second, cv2.RANSAC, tolerance)
    motions = (
        []
        if plane is None
        else list(zip(*cv2.decomposeHomographyMat(plane, np.eye(3))[1:3], strict=True))
    )
    essential, _ = cv2.findEssentialMat(first, second, np.eye(3), cv2.RANSAC, 0.9999, tolerance / 3)
    if essential is not None:
        motions.append(cv2.recoverPose(essential[:3], first, second, np.eye(3))[1:3])
    for turn, shift in motions:
        cameras = np.full((len(table), 4, 4), np.nan)
        cameras[a], cameras[b] = np.eye(4), rigid(turn, shift / (np.linalg.norm(shift) + 1e-12))
        points, agree = triangulate(seen, cameras)
        if agree.sum() > max(len(first), 2 * _MIN_POINTS):
            yield cameras[b], points


def _starts(seen: Sightings, views: int) -> Iterator[Array]:
    """Two-view solutions for the pairs that share the most tracks off any one plane."""
    table, shared = _shared(seen)
    pairs = []
    for index in np.argsort(-np.triu(shared, 1), axis=None, kind="stable")[: 4 * views]:
        a, b = divmod(int(index), len(shared))
        if a < b and shared[a, b] >= _MIN_POINTS:
            _, on_plane = cv2.findHomography(
                *_common_rays(table, a, b), cv2.RANSAC, float(np.median(seen.tolerance))
            )
            pairs.append((shared[a, b] - 0.9 * np.count_nonzero(on_plane), a, b))
    for _, a, b in sorted(pairs, reverse=True)[:_STARTING_PAIRS]:
        for motion, points in _two_views(seen, table, a, b):
            cameras = np.full((views, 4, 4), np.nan)
            cameras[a], cameras[b] = np.eye(4), motion
            cameras[:, :3, 3] /= np.nanmedian(points[:, 2])
            yield adjust(seen, cameras, 6)


def grow(seen: Sightings, cameras: Array, most: int) -> Array:
    """Add the view that sees the most known points, again and again."""
    adjusted = count = int(np.isfinite(cameras[:, 0, 0]).sum())
    while count < most:
        points, _ = triangulate(seen, cameras)
        # Two views alone may be a wrong solution, and nothing is built on that.
        if not _place_next(seen, cameras, points) and not (
            count > 2 and _place_by_continuity(seen, cameras, points)
        ):
            break
        count += 1
        # Among many views, one more adds few points.
        for _ in range(min(count // 8, most - count)):
            count += _place_next(seen, cameras, points)
        if count >= 1.25 * adjusted:
            cameras, adjusted = adjust(seen, cameras, 6), count
    return cameras


def _place_by_continuity(seen: Sightings, cameras: Array, points: Array) -> bool:
    """Place a view of a face that only one placed view shows, as happens around a box.

    The two views fix all but the distance of that face, and it must meet the known surface.
    """
    table, shared = _shared(seen)
    placed, centre = np.isfinite(cameras[: len(table), 0, 0]), np.nanmedian(points, axis=0)
    shares = (
        shared
        / np.maximum(shared.diagonal(), 1)
        * (placed[:, None] & ~placed)
        * (shared >= 4 * _MIN_POINTS)
    )
    for index in np.argsort(-shares, axis=None, kind="stable")[: min(int((shares > 0.4).sum()), 6)]:
        a, b = divmod(int(index), len(table))
        known = np.isfinite(points[:, 0] + table[a, :, 0])
        options = []
        for motion, local in _two_views(seen, table, a, b):
            fresh = np.isfinite(local[:, 0]) & ~known
            if min(fresh.sum(), known.sum()) < 2 * _MIN_POINTS:
                continue
            gaps, nearest = cKDTree(table[a, known]).query(table[a, fresh])
            edge = np.argsort(gaps)[: max(8, len(gaps) // 10)]
            ratios = apply(cameras[a], points[known][nearest[edge]])[:, 2] / local[fresh][edge, 2]
            pose = rigid(motion[:3, :3], np.median(ratios) * motion[:3, 3]) @ cameras[a]
            spread = np.median(abs(ratios / np.median(ratios) - 1))
            if spread < 0.015 and _degrees_to_nearest(pose, cameras, centre) > 25:
                options.append((spread - np.isfinite(local[:, 0]).mean(), pose))
        if options:
            cameras[b] = min(options, key=lambda option: option[0])[1]
            return True
    return False


def _place_next(seen: Sightings, cameras: Array, points: Array) -> bool:
    """Place the view that the known points explain best, if any."""
    usable = np.isfinite(points[seen.track, 0]) & np.isnan(cameras[seen.view, 0, 0])
    counts = np.bincount(seen.view[usable], minlength=len(cameras))
    totals = np.bincount(seen.view, minlength=len(cameras)) + 1
    if not usable.any():
        return False
    centre = np.nanmedian(points, axis=0)
    best: tuple[float, int, Array] | None = None
    for view in np.argsort(-counts / totals, kind="stable"):
        if counts[view] < _MIN_POINTS or (best and counts[view] / totals[view] < 1.3 * best[0]):
            continue
        own = seen.where(usable & (seen.view == view))
        own = own.where(np.s_[:: 1 + counts[view] // 400])
        pose, inliers = ransac_pose(points[own.track], own.rays, float(own.tolerance[0]))
        if pose is None or inliers < max(_MIN_POINTS, len(own.track) / 4):
            continue
        # A logo printed on two sides puts a view beside one with which it shares little else.
        share = inliers / len(own.track) * counts[view] / totals[view]
        apart = _degrees_to_nearest(pose, cameras, centre)
        least = np.interp(apart, _APART, _EXPECTED_SHARE) if seen.is_dense else 0
        if share > least and (best is None or share > best[0]):
            best = share, view, pose
    if best:
        cameras[best[1]] = best[2]
    return best is not None


def _degrees_to_nearest(pose: Array, cameras: Array, centre: Array) -> float:
    """Between a camera's line of sight to the object and that of the nearest placed one."""
    all_poses = np.concatenate([pose[None], cameras[np.isfinite(cameras[:, 0, 0])]])
    sights = centre + np.einsum("nji,nj->ni", all_poses[:, :3, :3], all_poses[:, :3, 3])
    sights /= np.linalg.norm(sights, axis=1, keepdims=True)
    return float(np.degrees(np.arccos(min((sights[1:] @ sights[0]).max(), 1))))


def from_depth(seen: Sightings, depths: Array, views: int, known: Array | None = None) -> Array:
    """The same in metres, from each sighting's depth. Any `known` cameras lead."""
    cameras = np.full((views, 4, 4), np.nan) if known is None else known.copy()
    local, measured = seen.lifted(depths), np.isfinite(depths)
    if known is None:
        cameras[np.bincount(seen.view[measured], minlength=views).argmax()] = np.eye(4)

    def consensus() -> Array:
        usable = measured & np.isfinite(cameras[seen.view, 0, 0])
        own, back = seen.where(usable), np.linalg.inv(np.nan_to_num(cameras) + 1e-12 * np.eye(4))
        world = (
            np.einsum("nij,nj->ni", back[own.view, :3, :3], local[usable]) + back[own.view, :3, 3]
        )
        with np.errstate(invalid="ignore"):
            return own.sum_by_track(world) / own.sum_by_track(np.ones(len(world)))[:, None]

    while _place_next(seen, cameras, consensus()):
        pass
    return cameras
