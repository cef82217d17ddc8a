"""The initial decomposition: small components of the edge points."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from gam_recognition.base.pixels import Array

MIN_POINTS = 24

WIDE_GAP = 14
"""Pixels. What lies behind a thin part breaks its edges up."""
_LINK = 2.3
_MAX_WINDOWS = 12


def connected(points: Array, gap: float = _LINK) -> Array:
    """A label for each point, shared along edges."""
    return connected_places(points["position"], gap)


def connected_places(points: Array, gap: float) -> Array:
    first, second = cKDTree(points).query_pairs(gap, output_type="ndarray").T
    graph = sparse.coo_matrix((np.ones(len(first)), (first, second)), (len(points),) * 2)
    return connected_components(graph, directed=False)[1]


def components(points: Array) -> Iterator[Array]:
    """Indices of sets that may each lie on one part. They overlap, and come large and small.

    Parts that touch share their edges, so connected edges are also cut into windows at corners.
    """
    labels = connected(points, 2 * _LINK)
    for label in np.argsort(-np.bincount(labels), kind="stable"):
        members = np.flatnonzero(labels == label)
        if len(members) < MIN_POINTS:
            return
        yield members
        extent = float(np.ptp(points["position"][members], axis=0).max())
        for share in (0.3, 0.16):
            if extent * share > 14:
                yield from (members[window] for window in _windows(points[members], extent * share))


def _windows(points: Array, radius: float) -> Iterator[Array]:
    tree = cKDTree(points["position"])
    _, near = tree.query(points["position"], min(len(points), 24))
    bends = direction_spread(points["normal"][near])
    free = np.ones(len(points), bool)
    for _ in range(_MAX_WINDOWS):
        if not free.any():
            return
        centre = points["position"][np.argmax(np.where(free, bends, -1))]
        free[tree.query_ball_point(centre, 0.7 * radius)] = False
        window = np.sort(tree.query_ball_point(centre, radius))
        # Parallel edges alone would match anywhere along them.
        if (
            MIN_POINTS <= len(window) < 0.8 * len(points)
            and direction_spread(points["normal"][window]) > 0.08
        ):
            yield window


def direction_spread(normals: Array) -> Array:
    """0 for parallel edges, 0.5 for edges in all directions."""
    doubled = (normals[..., 0] + 1j * normals[..., 1]) ** 2
    return (1 - abs(doubled.mean(axis=-1))) / 2
