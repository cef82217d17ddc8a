"""What the whole photos tell: whether the camera moved, where it stood, and where the table is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gam_recognition.base.pixels import Array, to_grey
from gam_recognition.base.threads import each
from gam_recognition.geometry.depth import depth_at
from gam_recognition.geometry.planes import facing, heights, largest_plane
from gam_recognition.geometry.transforms import fixation, inverses
from gam_recognition.geometry.triangulation import Sightings, triangulate
from gam_recognition.teaching import placement
from gam_recognition.teaching.pairs import descriptor_likeness, pairs_by_likeness
from gam_recognition.teaching.shots import Shot

_FEATURES, _RATIO, _MIN_MATCHES = 1500, 0.8, 20
_MOST_PLANES = 7
_TOLERANCE = 2.0
"""Pixels of a shot."""
_CHANGE, _STILL_SHARE = 0.8, 0.9
"""A change of the colours' roots that is no noise, and the share of a still border without one."""


def changes(shots: Sequence[Shot]) -> Array | None:
    """Where the photos differ, if the camera stood still."""
    if len(shots) < 3 or len({shot.size for shot in shots}) > 1:
        return None
    outer = shots[0].centrality[::4, ::4] < 0.3
    small = np.array(
        [
            cv2.resize(shot.image, outer.shape[::-1], interpolation=cv2.INTER_AREA)
            for shot in shots[:: 1 + len(shots) // 40]
        ]
    )
    roots = np.sqrt(small, dtype=np.float32) + 1
    usual = np.median(roots, axis=0)
    # The camera may set its exposure anew for each photo.
    roots /= np.median((roots / usual)[:, outer], axis=1)[:, None, None]
    low, high = cv2.erode(usual, np.ones((2, 2))), cv2.dilate(usual, np.ones((2, 2)))
    differs = np.maximum(low - roots, roots - high).max(axis=3) > _CHANGE
    edges = (
        cv2.morphologyEx(roots[0], cv2.MORPH_GRADIENT, np.ones((3, 3))).max(axis=2) > 2 * _CHANGE
    )
    # Plain areas look the same from anywhere, so the edges must keep their places too.
    telling = [outer, *([outer & edges] if (outer & edges).mean() > 0.02 else [])]
    if min(1 - np.mean(differs[:, own]) for own in telling) < _STILL_SHARE:
        return None
    often = (differs.mean(axis=0) >= min(0.1, 1.5 / len(small))).astype(np.uint8)
    return cv2.resize(often, shots[0].size, interpolation=cv2.INTER_NEAREST) > 0


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Features that are followed through calibrated photos."""

    seen: Sightings
    depths: Array
    views: int

    @staticmethod
    def of(shots: Sequence[Shot], threads: int) -> "Landmarks":
        pixels, descriptors = zip(*each(_features, shots, threads), strict=True)
        pairs = pairs_by_likeness(descriptor_likeness(list(descriptors)))
        starts = np.cumsum([0, *map(len, pixels)])

        def links(pair: Array) -> Array:
            a, b = pair
            return _match(pixels[a], pixels[b], descriptors[a], descriptors[b]) + starts[pair]

        found = each(links, np.argwhere(np.triu(pairs | pairs.T)), threads)
        first, second = np.concatenate([np.zeros((0, 2), int), *found]).T
        graph = sparse.coo_matrix((np.ones(len(first)), (first, second)), (starts[-1],) * 2)
        track = connected_components(graph, directed=False)[1].astype(int)
        view = np.repeat(np.arange(len(shots)), np.diff(starts))
        # A track that comes back to a photo has followed a pattern that repeats.
        _, places, repeats = np.unique(
            track * len(shots) + view, return_inverse=True, return_counts=True
        )
        kept = (np.bincount(track)[track] > 1) & ~np.isin(track, track[repeats[places] > 1])
        rays, depths, focals = [], [], []
        for shot, own in zip(shots, pixels, strict=True):
            assert shot.camera
            rays.append(shot.camera.rays(own))
            depths.append(
                np.full(len(own), np.nan) if shot.depth is None else depth_at(shot.depth, own)
            )
            focals.append(shot.camera.focal)
        numbers, track = np.unique(track[kept], return_inverse=True)
        tolerance = _TOLERANCE / np.array(focals)[view[kept]]
        seen = Sightings(
            track, view[kept], np.concatenate(rays)[kept], tolerance, len(numbers), is_dense=False
        )
        return Landmarks(seen, np.concatenate(depths)[kept], len(shots))

    @property
    def has_depth(self) -> bool:
        return bool(np.isfinite(self.depths).any())

    def poses(self) -> Array:
        """Of the cameras, NaN where unknown; in metres if there is depth."""
        if self.seen.count < _MIN_MATCHES:
            return np.full((self.views, 4, 4), np.nan)
        if self.has_depth:
            return inverses(placement.from_depth(self.seen, self.depths, self.views))
        cameras = placement.from_motion(self.seen, self.views)
        if np.isnan(cameras).mean() > 0.1:
            flat = placement.on_plane(self.seen, self.views)
            cameras = min(cameras, flat, key=lambda own: np.isnan(own).sum())
        return inverses(cameras)

    def table(self, poses: Array) -> Array | None:
        """The plane on which most of them lie near the place that the cameras look at."""
        if self.seen.count < _MIN_MATCHES or (centre := fixation(poses)) is None:
            return None
        loose = replace(self.seen, tolerance=2 * self.seen.tolerance)
        points, _ = triangulate(loose, inverses(poses))
        places = poses[np.isfinite(poses[:, 0, 0]), :3, 3]
        distance = np.median(np.linalg.norm(places - centre, axis=1))
        points = points[np.linalg.norm(points - centre, axis=1) < distance]
        tolerance, left = 0.006 * distance, points
        for _ in range(_MOST_PLANES):
            if len(left) < _MIN_MATCHES:
                break
            plane = facing(largest_plane(left, np.full(len(left), tolerance)), places.mean(axis=0))
            on_it = abs(heights(plane, left)) < tolerance
            # A face of the object has cameras, or the rest of the scene, behind it.
            behind = (heights(plane, points) < -3 * tolerance).sum()
            if on_it.sum() > max(_MIN_MATCHES, 2 * behind) and heights(plane, places).min() > 0:
                return plane
            left = left[~on_it]
        return None


def _features(shot: Shot) -> tuple[Array, Array]:
    sift = cv2.SIFT_create(_FEATURES, contrastThreshold=0.015)
    keypoints, descriptors = sift.detectAndCompute(to_grey(shot.image), None)
    if not keypoints:
        return np.zeros((0, 2)), np.zeros((0, 128), np.float32)
    roots = np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1e-9))
    return np.array([keypoint.pt for keypoint in keypoints]), roots


def _match(pixels: Array, others: Array, ours: Array, theirs: Array) -> Array:
    """Pairs of numbers of features that are each other's nearest, and fit one motion."""
    none = np.zeros((0, 2), int)
    if min(len(ours), len(theirs)) < _MIN_MATCHES:
        return none
    cosines, rows = ours @ theirs.T, np.arange(len(ours))
    nearest = cosines.argmax(axis=1)
    best = cosines[rows, nearest]
    mutual = best >= cosines.max(axis=0)[nearest]
    cosines[rows, nearest] = 0
    kept = mutual & (1 - best < _RATIO**2 * (1 - cosines.max(axis=1)))
    pairs = np.column_stack([rows, nearest])[kept]
    if len(pairs) < _MIN_MATCHES:
        return none
    _, fits = cv2.findFundamentalMat(
        pixels[pairs[:, 0]], others[pairs[:, 1]], cv2.USAC_DEFAULT, _TOLERANCE, 0.999, 500
    )
    return none if fits is None or fits.sum() < _MIN_MATCHES else pairs[fits.ravel() > 0]
