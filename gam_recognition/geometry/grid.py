"""A regular grid of points in space."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gam_recognition.base.pixels import Array


@dataclass(frozen=True, eq=False)
class Grid:
    corner: Array
    cell: float
    shape: tuple[int, ...]

    @staticmethod
    def between(low: Array, high: Array, cells: int) -> "Grid":
        """With about so many cells."""
        cell = float(np.cbrt(np.prod(high - low) / cells))
        return Grid(low, cell, tuple(np.ceil((high - low) / cell).astype(int) + 1))

    @cached_property
    def points(self) -> Array:
        """A row for each."""
        return (self.corner + self.cell * np.indices(self.shape).reshape(3, -1).T).astype("f4")

    def around(self, chosen: Array, margin: float, cells: int) -> "Grid":
        """Another, for the box of the chosen points and a margin of so many cells."""
        points = self.points[chosen.ravel()].astype(float)
        reach = margin * self.cell
        return Grid.between(points.min(axis=0) - reach, points.max(axis=0) + reach, cells)
