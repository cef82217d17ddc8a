"""The turns under which a mesh keeps its shape and its print."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.mesh import Mesh, face_normals
from gam_recognition.geometry.symmetry import MAX_ORDER, EqualPoses, Symmetry
from gam_recognition.geometry.transforms import frame_along

_TOLERANCE, _HULL_TOLERANCE = 0.035, 0.06
"""Of the radius, for all but a hundredth of the surface."""
_SAMPLE_GAP = 0.05
"""Of the radius: a point of the surface may lie this far from the nearest sample."""
_MAX_RECOLOURED = 0.06
"""The share of the surface that may look otherwise after a turn, as glints and shadows do."""
_ANY_ANGLES = np.radians((23, 67, 101, 163))
_TRIED_AXES = 12


class _Shape:
    """A mesh about its centroid, with a radius of 1."""

    def __init__(self, mesh: Mesh) -> None:
        areas = np.linalg.norm(face_normals(mesh.vertices, mesh.faces), axis=1).astype(float)
        self.centroid = areas @ mesh.vertices[mesh.faces].mean(axis=1) / areas.sum()
        self.points = (mesh.samples["position"] - self.centroid) / mesh.radius
        self._normals, self._tree = mesh.samples["normal"], cKDTree(self.points)
        self._tolerance = _HULL_TOLERANCE if mesh.is_hull else _TOLERANCE
        self._known, colours = mesh.is_coloured, mesh.samples["colour"] + 16
        colours[~self._known] = np.median(colours[self._known], axis=0) if self._known.any() else 1
        logs = np.log(colours)[self._tree.query(self.points, 6)[1]].mean(axis=1)
        brightness = logs.mean(axis=1, keepdims=True)
        # Light changes the brightness far more than the hue.
        self._tones = np.hstack([brightness / 0.6, (logs - brightness) / 0.2])

    def _turned(self, vectors: Array, count: int) -> tuple[Array, Array]:
        """For each rotation vector and point: the distance to the surface, and the sample there."""
        points = self.points[:count] @ Rotation.from_rotvec(vectors).as_matrix()
        distances, nearest = self._tree.query(points, eps=0.2)
        heights = abs(np.sum((points - self.points[nearest]) * self._normals[nearest], axis=2))
        return np.maximum(heights, distances - _SAMPLE_GAP), nearest

    def misfit(self, vectors: Array, count: int) -> Array:
        return np.sqrt(np.mean(self._turned(vectors, count)[0] ** 2, axis=1))

    def keeps(self, axis: Array, angles: Array) -> bool:
        vectors = np.outer(angles, axis)
        if self.misfit(vectors, 100).max() > self._tolerance:
            return False
        distances, nearest = self._turned(vectors, 3000)
        changed = np.linalg.norm(self._tones[nearest] - self._tones[:3000], axis=2) > 1
        recoloured = changed @ self._known[:3000].astype(float) / (self._known[:3000].sum() + 1)
        return bool(
            np.percentile(distances, 99, axis=1).max() < self._tolerance
            and recoloured.max() < _MAX_RECOLOURED
        )

    def polished(self, axis: Array, angles: Array) -> Array:
        frame = frame_along(axis, np.array([0.6, 0.64, 0.48]))

        def tilted(tilt: Array) -> Array:
            return frame @ (*tilt, 1) / np.linalg.norm((*tilt, 1))

        options = {"initial_simplex": [(0, 0), (0.04, 0), (0, 0.04)], "xatol": 5e-4, "fatol": 1}
        fit = minimize(
            lambda tilt: self.misfit(np.outer(angles, tilted(tilt)), 400).mean(),
            np.zeros(2),
            method="Nelder-Mead",
            options=options,
        )
        # A drawn mesh has its axes along those of its frame.
        axis = tilted(fit.x) * np.sign(max(tilted(fit.x), key=abs))
        return np.round(axis) + 0.0 if axis.max() > 0.9999 else axis

    def order_about(self, axis: Array) -> int:
        if self.keeps(axis, _ANY_ANGLES):
            return 0
        for order in range(MAX_ORDER, 1, -1):
            if self.keeps(axis, 2 * np.pi / order * np.arange(1, order // 2 + 1)):
                return order
        return 1


def with_symmetries(mesh: Mesh) -> Mesh:
    shape = _Shape(mesh)
    found = [
        Symmetry(tuple(axis.tolist()), tuple(shape.centroid.round(6).tolist()), order)
        for axis in _likely_axes(shape)
        if (order := shape.order_about(axis)) != 1
    ]
    kept: list[Symmetry] = []
    for symmetry in sorted(found, key=lambda own: (-(own.order or np.inf), -max(own.axis))):
        angle = 2 * np.pi / symmetry.order if symmetry.order else 1
        turn = Rotation.from_rotvec(angle * np.array(symmetry.axis)).as_matrix()
        if EqualPoses(kept).degrees_from(np.eye(4)[None], turn)[0] > 6:
            kept.append(symmetry)
    return replace(mesh, symmetries=tuple(kept))


def _likely_axes(shape: _Shape) -> list[Array]:
    """Any axis of an odd or high order is a principal one, unless the object is as a die is."""
    principal = np.linalg.eigh(np.cov(shape.points.T))[1].T
    axes = [
        shape.polished(axis, _ANY_ANGLES)
        for axis in principal
        if shape.misfit(np.outer(_ANY_ANGLES, axis), 100).min() < 0.1
    ]
    half = np.array(_core.sphere_directions(1200)[:600], float)
    around = [
        frame_along(axis, np.array([0.6, 0.64, 0.48])) @ (np.cos(angle), np.sin(angle), 0)
        for axis in principal
        for angle in np.radians(np.arange(0, 180, 3))
    ]
    for angle, tried in (
        (np.pi, np.vstack([np.eye(3), principal, around, half])),
        (2 * np.pi / 3, np.vstack([np.eye(3), principal, half])),
        (2 * np.pi / 5, np.vstack([np.eye(3), principal])),
    ):
        misfits = shape.misfit(angle * tried, 60)
        for _ in range(_TRIED_AXES):
            if misfits.min() > 0.07:
                break
            best = tried[misfits.argmin()]
            misfits[abs(tried @ best) > np.cos(0.3)] = np.inf
            axes.append(shape.polished(best, np.array([angle])))
    return axes
