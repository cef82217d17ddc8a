"""Bundle adjustment. The points are eliminated, so the solver sees only the cameras."""

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import cross_matrix
from gam_recognition.geometry.triangulation import Sightings, in_cameras, intersect, triangulate

_SIGHTINGS_PER_VIEW = 80
_HOLD = 20


def adjust(seen: Sightings, cameras: Array, evaluations: int = 12) -> Array:
    """Move the placed cameras so that the rays of each track meet better."""
    points, agree = triangulate(seen, cameras)
    if agree.sum() < 20:
        return cameras
    seen = _sample(seen.where(agree))
    moving = np.unique(seen.view)[1:]
    slot = np.full(len(cameras), -1)
    slot[moving] = np.arange(len(moving))
    # Turning about the object, and not about the camera, keeps turns and shifts apart.
    pivots = cameras[moving, :3, :3] @ np.nanmedian(points, axis=0) + cameras[moving, :3, 3]
    ones = np.ones(len(seen.track))
    # Faces that share only one view can slide along its rays at no cost, so cameras are held a
    # little where they were.
    stiff = np.tile(np.repeat([_HOLD / np.median(pivots[:, 2]), 0], 3), len(moving))

    def moved(change: Array) -> Array:
        shifts, turns = change.reshape(-1, 2, 3).transpose(1, 0, 2)
        step = np.tile(np.eye(4), (len(moving), 1, 1))
        step[:, :3, :3] = Rotation.from_rotvec(turns).as_matrix()
        step[:, :3, 3] = shifts + pivots - np.einsum("nij,nj->ni", step[:, :3, :3], pivots)
        result = cameras.copy()
        result[moving] = step @ cameras[moving]
        return result

    def residuals(change: Array) -> Array:
        current = moved(change)
        local = in_cameras(seen, current, intersect(seen, current, ones)[0])
        errors = (local[:, :2] / local[:, 2:] - seen.rays) / seen.tolerance[:, None]
        return np.concatenate([errors.ravel(), stiff * change])

    def jacobian(change: Array) -> Array:
        current, rows = moved(change), np.arange(len(ones))
        local = in_cameras(seen, current, intersect(seen, current, ones)[0])
        by_local = np.concatenate(
            [np.tile(np.eye(2), (len(ones), 1, 1)), -(local[:, :2] / local[:, 2:])[..., None]],
            axis=2,
        )
        by_local /= (local[:, 2] * seen.tolerance)[:, None, None]
        by_point = by_local @ current[seen.view, :3, :3]
        lever = local - (pivots + change.reshape(-1, 6)[:, :3])[slot[seen.view]]
        by_camera = np.concatenate([by_local, -by_local @ cross_matrix(lever)], axis=2)
        by_camera[slot[seen.view] < 0] = 0
        # Each point follows its cameras, which takes its share out of their derivatives.
        coupling = np.zeros((seen.count, len(moving), 3, 6))
        np.add.at(coupling, (seen.track, slot[seen.view]), by_point.transpose(0, 2, 1) @ by_camera)
        stiffness = seen.sum_by_track(by_point.transpose(0, 2, 1) @ by_point) + 1e-9 * np.eye(3)
        follows = np.linalg.solve(
            stiffness, coupling.transpose(0, 2, 1, 3).reshape(seen.count, 3, -1)
        )
        full = -(by_point @ follows[seen.track]).reshape(len(ones), 2, -1, 6)
        full[rows, :, slot[seen.view]] += by_camera
        return np.vstack([full.reshape(2 * len(ones), -1), np.diag(stiff)])

    start = np.zeros(6 * len(moving))
    fit = least_squares(
        residuals,
        start,
        jacobian,
        loss="soft_l1",
        f_scale=0.25,
        x_scale=0.1,
        max_nfev=evaluations,
        ftol=1e-3,
    )
    return moved(fit.x)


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
