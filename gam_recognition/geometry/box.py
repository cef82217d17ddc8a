"""Tight boxes around points."""

from itertools import permutations

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import frame_along


def extent(points: Array) -> tuple[Array, Array]:
    """The centre and size of the box along the axes, without a few stray points."""
    low, high = np.percentile(points, [0.2, 99.8], axis=0)
    return (low + high) / 2, high - low


def tightest_axes(points: Array, preferred: Array) -> Array:
    """The axes of the smallest box, as columns, in the order nearest to the `preferred` ones."""
    points = points[:: max(1, len(points) // 2000)]
    points = (points - points.mean(axis=0)) / points.std(axis=0).max()

    def cost(turn: Rotation) -> float:
        # Two faces of a cube fit an oblique box as well, but then do not lie on its sides.
        local = points @ turn.as_matrix()
        centre, size = extent(local)
        gaps = abs(size / 2 - abs(local - centre)).min(axis=1)
        return float(np.prod(size + 0.05)) * (1 + 3 * float(gaps.mean()))

    principal = np.linalg.eigh(np.cov(points.T))[1]
    base = Rotation.from_matrix(principal * np.sign(np.linalg.det(principal)))
    starts = [
        base * Rotation.from_euler(axis, angle, degrees=True)
        for axis in "xyz"
        for angle in range(0, 90, 10)
    ]
    starts += list(Rotation.random(200, 1))
    simplex = np.vstack([np.zeros(3), 0.1 * np.eye(3)])

    def polished(start: Rotation) -> Rotation:
        options = {"initial_simplex": simplex, "xatol": 1e-3}
        fit = minimize(
            lambda v: cost(start * Rotation.from_rotvec(v)),
            simplex[0],
            method="Nelder-Mead",
            options=options,
        )
        return start * Rotation.from_rotvec(fit.x)

    axes = min(map(polished, sorted(starts, key=cost)[:4]), key=cost).as_matrix()
    return _nearest_order(axes, preferred)


def standing_axes(points: Array, up: Array, preferred: Array) -> Array:
    """The same, for a box that has one axis along `up`."""
    points, level = points[:: max(1, len(points) // 4000)], frame_along(up, np.array([1.0, 0, 0]))

    def cost(axes: Array) -> float:
        # A cup fits about as tightly at many angles. It looks right with its handle along a side.
        local = points @ axes[:, :2]
        return float(np.prod(extent(local)[1]) * (1 + abs(np.corrcoef(local.T)[0, 1]) / 2))

    turns = Rotation.from_rotvec(np.outer(np.radians(np.arange(0, 90, 0.5)), (0, 0, 1)))
    return _nearest_order(min(level @ turns.as_matrix(), key=cost), preferred)


def _nearest_order(axes: Array, preferred: Array) -> Array:
    axes = max(
        (axes[:, order] for order in permutations(range(3))),
        key=lambda m: abs(m.T @ preferred).trace(),
    )
    axes = axes * np.where((axes * preferred).sum(axis=0) < 0, -1, 1)
    return np.column_stack([axes[:, 0], axes[:, 1], np.cross(axes[:, 0], axes[:, 1])])
