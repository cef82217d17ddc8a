"""The initial decomposition: edge points, and small components of them."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from gam_recognition.base.pixels import Array
from gam_recognition.model.shape import load_scene

MIN_POINTS = 24
MAX_POINTS = 12_000

_SMOOTHING = 1.5
_LINK = 2.3
_MAX_WINDOWS = 12


def connected(points: Array, gap: float = _LINK) -> Array:
    """A label for each point, shared along edges."""
    first, second = cKDTree(points["position"]).query_pairs(gap, output_type="ndarray").T
    graph = sparse.coo_matrix((np.ones(len(first)), (first, second)), (len(points),) * 2)
    return connected_components(graph, directed=False)[1]


def model_edges(grey: Array, mask: Array) -> Array:
    """The clear edges under the mask. The thresholds follow from the contrast found there."""
    # Edges are chosen in a smoothed image, where grain has none, and placed in the sharp one.
    smooth = load_scene(cv2.GaussianBlur(grey, (0, 0), _SMOOTHING), 1).edges()
    x, y = np.rint(smooth["position"]).astype(int).T
    smooth, sharp = smooth[mask[y, x] > 0], load_scene(grey, 1).edges()
    if min(len(smooth), len(sharp)) < MIN_POINTS:
        return sharp[:0]
    strong = 0.3 * float(np.percentile(smooth["contrast"], 98))
    smooth = smooth[smooth["contrast"] > 0.6 * strong]
    labels = connected(smooth)
    keep = (np.bincount(labels, smooth["contrast"] > strong) >= 4) & (np.bincount(labels) >= 10)
    smooth = smooth[keep[labels]]
    if len(smooth) > MAX_POINTS:
        smooth = smooth[smooth["contrast"] >= np.sort(smooth["contrast"])[-MAX_POINTS]]

    # With the normals as coordinates, only an edge that faces the same way is near.
    sharp_rows, smooth_rows = (np.hstack([e["position"], 2 * e["normal"]]) for e in (sharp, smooth))
    distances, nearest = cKDTree(sharp_rows).query(smooth_rows)
    chosen, first = np.unique(nearest[distances < 1.8], return_index=True)
    points, steady = sharp[chosen], smooth["normal"][distances < 1.8][first]
    noisy = np.sum(points["normal"] * steady, axis=1) < 0.95
    points["normal"][noisy] = steady[noisy]
    return points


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
    bends = _direction_spread(points["normal"][near])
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
            and _direction_spread(points["normal"][window]) > 0.08
        ):
            yield window


def _direction_spread(normals: Array) -> Array:
    """0 for parallel edges, 0.5 for edges in all directions."""
    doubled = (normals[..., 0] + 1j * normals[..., 1]) ** 2
    return (1 - abs(doubled.mean(axis=-1))) / 2
