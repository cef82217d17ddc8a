"""Planes as a, b, c, d: ax + by + cz + d is the height over the plane."""

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.depth import fit_plane

_TRIALS, _VOTERS = 300, 1500


def heights(plane: Array, points: Array) -> Array:
    return points @ plane[:3] + plane[3]


def moved_plane(target_from_source: Array, plane: Array) -> Array:
    return plane @ np.linalg.inv(target_from_source)


def facing(plane: Array, point: Array) -> Array:
    """With that point above it."""
    return plane if heights(plane, point) >= 0 else -plane


def refined_plane(plane: Array, points: Array, tolerances: Array) -> Array:
    for _ in range(3):
        near = abs(heights(plane, points)) < tolerances
        if near.sum() < 3:
            break
        centre, normal, _ = fit_plane(points[near])
        plane = np.append(normal, -normal @ centre) * np.copysign(1, normal @ plane[:3])
    return plane


def largest_plane(points: Array, tolerances: Array) -> Array:
    """By RANSAC."""
    random = np.random.default_rng(1)
    first, second, third = points[random.integers(len(points), size=(3, _TRIALS))]
    normals = np.cross(second - first, third - first)
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    normals /= lengths + 1e-20
    planes = np.column_stack([normals, -np.sum(normals * first, axis=1)])
    voters = random.permutation(len(points))[:_VOTERS]
    errors = (points[voters] @ normals.T + planes[:, 3]) / tolerances[voters, None]
    support = (1 - errors**2).clip(0).sum(axis=0) * (lengths[:, 0] > 1e-12)
    return refined_plane(planes[support.argmax()], points, tolerances)
