"""Track regions as rays, and the points where they meet."""

from dataclasses import dataclass

import numpy as np

from gam_recognition.base.pixels import Array

_MIN_PARALLAX = np.radians(6)


@dataclass(frozen=True, eq=False)
class Sightings:
    """One row for each track region."""

    track: Array
    """Numbered from 0 to `count` - 1."""
    view: Array
    rays: Array
    tolerance: Array
    """The largest error of a ray that is still believed."""
    count: int
    is_dense: bool = True
    """Region tracks cover all that two views share. Features give only a part of it."""

    def where(self, chosen: Array | slice) -> "Sightings":
        return Sightings(
            self.track[chosen],
            self.view[chosen],
            self.rays[chosen],
            self.tolerance[chosen],
            self.count,
            self.is_dense,
        )

    @property
    def leading(self) -> Array:
        """For each row, the first row of its track. No track may be without rows."""
        return np.unique(self.track, return_index=True)[1][self.track]

    def lifted(self, depths: Array) -> Array:
        """Each row's point in its camera."""
        return np.column_stack([self.rays * depths[:, None], depths])

    def links_with(self, depths: Array) -> Array:
        """Pairs of a track's first row and one in another view, where both have a depth."""
        first = self.leading
        rows = np.flatnonzero(np.isfinite(depths + depths[first]) & (self.view != self.view[first]))
        return np.column_stack([first[rows], rows])

    def sum_by_track(self, values: Array) -> Array:
        columns = values.reshape(len(values), int(np.prod(values.shape[1:]))).T
        sums = [np.bincount(self.track, column, self.count) for column in columns]
        return np.stack(sums, axis=-1).reshape(self.count, *values.shape[1:])


def in_cameras(seen: Sightings, cameras: Array, points: Array) -> Array:
    """Each sighting's point in its camera. `cameras` are 4x4 matrices from the object's frame."""
    own = cameras[seen.view]
    return np.einsum("nij,nj->ni", own[:, :3, :3], points[seen.track]) + own[:, :3, 3]


def ray_errors(seen: Sightings, cameras: Array, points: Array) -> Array:
    """Infinite where the point or camera is unknown, or the point lies behind the camera."""
    local = in_cameras(seen, cameras, points)
    errors = np.linalg.norm(local[:, :2] / np.maximum(local[:, 2:], 1e-9) - seen.rays, axis=1)
    return np.where(local[:, 2] > 0, errors, np.inf)


def intersect(seen: Sightings, cameras: Array, weights: Array) -> tuple[Array, Array]:
    """The point nearest to each track's rays, and about the angle that those span."""
    own = cameras[seen.view]
    directions = np.einsum(
        "nji,nj->ni", own[:, :3, :3], np.column_stack([seen.rays, np.ones(len(own))])
    )
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    origins = -np.einsum("nji,nj->ni", own[:, :3, :3], own[:, :3, 3])
    across = weights[:, None, None] * (np.eye(3) - directions[:, :, None] * directions[:, None])
    normal = seen.sum_by_track(across) + 1e-12 * np.eye(3)
    points = np.linalg.solve(normal, seen.sum_by_track(across @ origins[..., None]))[..., 0]
    mean = seen.sum_by_track(weights[:, None] * directions) / (
        seen.sum_by_track(weights)[:, None] + 1e-12
    )
    return points, 2 * np.arccos(np.minimum(np.linalg.norm(mean, axis=1), 1))


def triangulate(seen: Sightings, cameras: Array) -> tuple[Array, Array]:
    """Each track's point, NaN if it has none, and which sightings agree with it."""
    usable = np.isfinite(cameras[seen.view, 0, 0])
    placed = seen.where(usable)
    weights = np.ones(len(placed.track))
    for _ in range(5):
        points, _ = intersect(placed, cameras, weights)
        errors = ray_errors(placed, cameras, points) / placed.tolerance
        weights = 1 / (1 + 4 * np.minimum(errors, 1e3) ** 2)
    agree = errors < 1
    points, parallax = intersect(placed, cameras, agree.astype(float))
    votes, voters = (
        placed.sum_by_track(agree.astype(float)),
        placed.sum_by_track(np.ones(len(agree))),
    )
    points[(votes < 2) | (3 * votes < voters) | (parallax < _MIN_PARALLAX)] = np.nan
    return points, ray_errors(seen, cameras, points) < seen.tolerance
