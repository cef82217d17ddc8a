"""Sparse bundle adjustment."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import least_squares

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import cross_matrix, steps_about
from gam_recognition.geometry.triangulation import Sightings, in_cameras, intersect, triangulate

_SIGHTINGS_PER_VIEW = 80
_HOLD = 20


def adjust(seen: Sightings, cameras: Array, evaluations: int = 12) -> Array:
    """Move the placed cameras so that the rays of each track meet better.

    `cameras` are camera_from_object matrices, NaN where a view is not placed.
    """
    points, agree = triangulate(seen, cameras)
    if agree.sum() < 20:
        return cameras
    problem = _Problem(_sample(seen.where(agree)), cameras, np.nanmedian(points, axis=0))
    fit = least_squares(
        problem.residuals,
        problem.start,
        problem.jacobian,
        loss="soft_l1",
        f_scale=0.25,
        x_scale="jac",
        tr_options={"atol": 1e-4, "btol": 1e-4},
        max_nfev=evaluations,
        ftol=1e-3,
    )
    return problem.split(fit.x)[0]


class _Problem:
    """The unknowns are a shift and a turn of each camera but the first, and then the points."""

    def __init__(self, seen: Sightings, cameras: Array, centre: Array) -> None:
        self._seen, self._cameras = seen, cameras
        self._moving = np.unique(seen.view)[1:]
        self._slots = np.searchsorted(self._moving, seen.view)
        # Turning about the object, and not about the camera, keeps turns and shifts apart.
        self._pivots = cameras[self._moving, :3, :3] @ centre + cameras[self._moving, :3, 3]
        # Faces that share only one view can slide along its rays at no cost, so cameras are held a
        # little where they were.
        hold = _HOLD / np.median(self._pivots[:, 2])
        self._stiffness = np.tile(np.repeat([hold, 0], 3), len(self._moving))
        points, _ = intersect(seen, cameras, np.ones(len(seen.track)))
        self.start = np.concatenate([np.zeros_like(self._stiffness), points.ravel()])

    def split(self, unknowns: Array) -> tuple[Array, Array, Array]:
        """The cameras, the points, and the cameras' changes."""
        changes, points = np.split(unknowns, [len(self._stiffness)])
        steps = steps_about(self._pivots, changes.reshape(-1, 6))
        cameras = self._cameras.copy()
        cameras[self._moving] = steps @ cameras[self._moving]
        return cameras, points.reshape(-1, 3), changes

    def residuals(self, unknowns: Array) -> Array:
        seen, (cameras, points, changes) = self._seen, self.split(unknowns)
        local = in_cameras(seen, cameras, points)
        errors = (local[:, :2] / local[:, 2:] - seen.rays) / seen.tolerance[:, None]
        return np.concatenate([errors.ravel(), self._stiffness * changes])

    def jacobian(self, unknowns: Array) -> Any:
        seen, (cameras, points, changes) = self._seen, self.split(unknowns)
        local, count = in_cameras(seen, cameras, points), len(seen.track)
        slopes = -(local[:, :2] / local[:, 2:])[..., None]
        by_local = np.concatenate([np.tile(np.eye(2), (count, 1, 1)), slopes], axis=2)
        by_local /= (local[:, 2] * seen.tolerance)[:, None, None]
        lever = local - (self._pivots + changes.reshape(-1, 6)[:, :3])[self._slots]
        by_camera = np.concatenate([by_local, -by_local @ cross_matrix(lever)], axis=2)
        by_camera[seen.view < self._moving[0]] = 0
        by_point = by_local @ cameras[seen.view, :3, :3]
        rows = np.arange(count + 1)
        blocks = [
            sparse.bsr_matrix((by_camera, self._slots, rows), (2 * count, len(changes))),
            sparse.bsr_matrix((by_point, seen.track, rows), (2 * count, points.size)),
        ]
        return sparse.bmat([blocks, [sparse.diags(self._stiffness), None]], "csr")


def _sample(seen: Sightings) -> Sightings:
    """Enough tracks for every view, renumbered."""
    random = np.random.default_rng(1)
    # Long tracks are few, and tie distant views together.
    lengths = np.bincount(seen.track, minlength=seen.count)
    rank = random.random(seen.count) - np.where(lengths > np.percentile(lengths, 90), 0.3, 0)
    chosen = np.zeros(seen.count, bool)
    for view in np.unique(seen.view):
        own = seen.track[seen.view == view]
        spare = own[~chosen[own]]
        missing = max(_SIGHTINGS_PER_VIEW - int(chosen[own].sum()), 0)
        chosen[spare[np.argsort(rank[spare])[:missing]]] = True
    seen = seen.where(chosen[seen.track])
    numbers, track = np.unique(seen.track, return_inverse=True)
    return Sightings(track, seen.view, seen.rays, seen.tolerance, len(numbers))
