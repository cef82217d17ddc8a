"""Finding sets of the model's edge points in the examples, and the points that follow them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.spatial import cKDTree

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.base.threads import each
from gam_recognition.model.shape import Shape, load_scene
from gam_recognition.teaching.components import connected

FLEX = 0.04
"""How far a real part is allowed to deform, as in Mechanism."""
LOOSE, STRICT = 2.4, 1.3
"""Pixels beyond which an edge is another: for most parts, and for the smallest."""
_Done = TypeVar("_Done")


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    image: Array

    @cached_property
    def scene(self) -> _core.Scene:
        return load_scene(self.image, 1)


class Examples:
    """All edge points of the model image, before it is known which move together."""

    def __init__(
        self,
        image: Array,
        points: Array,
        examples: Sequence[Example],
        polarity: _core.Polarity,
        threads: int,
    ) -> None:
        self.image, self.points, self.all = image, points, examples
        self.polarity, self.flex, self._threads = polarity, FLEX, threads
        self._whole = _core.Points(points)
        places = np.hstack([points["position"], 3 * points["normal"]])
        self._near = cKDTree(places).query(places, 9)[1]

    def __len__(self) -> int:
        return len(self.all)

    def each(self, work: Callable[[int], _Done]) -> list[_Done]:
        return each(work, range(len(self)), self._threads)

    def shape(self, members: Array) -> Shape:
        return Shape(self.image, self.points[members])

    def ready(self, members: Array) -> Shape:
        """Built before the threads that share it start."""
        shape = self.shape(members)
        _ = shape.core
        return shape

    def find(
        self,
        index: int,
        shape: Shape,
        where: _core.SearchRange,
        score: float,
        most: int,
        runs: float = 400,
    ) -> list[_core.ShapeFit]:
        return self.all[index].scene.find(
            shape.core, where, score, self.polarity, most, self.flex, 1, runs
        )

    def refit(self, index: int, members: Array, motion: Array) -> _core.ShapeFit:
        points = self.points[members]
        sample = _core.Points(points[:: 1 + len(points) // 800])
        return self.all[index].scene.fit(sample, motion, self.polarity, 3, self.flex)

    def measure(
        self, index: int, motion: Array, members: Array | None = None, tolerance: float = LOOSE
    ) -> _core.ShapeFit:
        points = self._whole if members is None else _core.Points(self.points[members])
        return self.all[index].scene.fit(points, motion, self.polarity, 0, 0, tolerance)

    def agreements(
        self, motions: Array, claims: Sequence[_core.Claims] = (), tolerance: float = LOOSE
    ) -> Array:
        """For each example and point; 0 where the motion is not known, or the edge is claimed."""
        found = np.zeros((len(self), len(self.points)), np.float32)
        for index in np.flatnonzero(is_known(motions)).tolist():
            fit = self.measure(index, motions[index], None, tolerance)
            found[index] = claims[index].unclaimed(fit) if claims else fit.agreement
        return found

    def smoothed(self, values: Array) -> Array:
        """Along the edges, since a single point agrees or fails by chance."""
        return values[..., self._near].mean(axis=-1)

    def without_crumbs(self, members: Array) -> Array:
        """Short stray pieces follow a part by chance."""
        kept, labels = members.copy(), connected(self.points[members], 5)
        kept[members] = np.bincount(labels)[labels] >= 8
        return kept


def is_known(motions: Array) -> Array:
    return np.isfinite(motions[..., 0, 0])


def stacked(motions: Sequence[Array | None]) -> Array:
    return np.array([np.full((3, 3), np.nan) if own is None else own for own in motions])
