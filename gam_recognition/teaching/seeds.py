"""The components that may become the next part, and their matches in the examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import pose_of
from gam_recognition.model.shape import Shape, around
from gam_recognition.teaching.components import MIN_POINTS, WIDE_GAP, components, connected
from gam_recognition.teaching.motions import LOOSE, STRICT
from gam_recognition.teaching.pieces import Pieces

_SEEDS, _HITS, _MIN_SCORE = 18, 12, 0.45
_OFTEN = 0.4
_SMALL = 24
"""The radius, in pixels, of a part that the loose tolerance takes for unmoved."""


@dataclass(eq=False)
class Seed:
    members: Array
    shape: Shape
    hits: list[list[_core.ShapeFit]]
    tolerance: float
    failed: set[int] = field(default_factory=set)
    """The parents to which it has no joint."""

    def free_hits(self, claims: Sequence[_core.Claims]) -> list[list[tuple[float, _core.ShapeFit]]]:
        """With their scores on the edges that no part holds."""
        found = []
        for hits, taken in zip(self.hits, claims, strict=True):
            scored = [(taken.unclaimed_score(hit), hit) for hit in hits]
            scored = [own for own in scored if own[0] > 0.8 * _MIN_SCORE]
            found.append(sorted(scored, key=lambda own: -own[0])[:_HITS])
        return found


class Seeds:
    def __init__(self, pieces: Pieces) -> None:
        self._pieces, self._examples = pieces, pieces.examples
        self._points, self._known = pieces.examples.points, list[Seed]()
        self._reach = float(np.linalg.norm(np.ptp(self._points["position"], axis=0)))

    def in_turn(self) -> Iterator[Iterator[Seed]]:
        """Of what is often unexplained; of what single examples leave; and small outlines."""
        unexplained = self._pieces.unexplained()
        often = unexplained.mean(axis=0) >= _OFTEN
        left = np.flatnonzero(often)
        sets = _groups(self._points, left, WIDE_GAP) + [
            left[c] for c in components(self._points[left])
        ]
        outlines = _groups(self._points, np.arange(len(often)), 4)
        sets += [own for own in outlines if often[own].mean() > 0.5]
        yield self._seeds([own for own in sets if self._radius(own) >= _SMALL / 2], LOOSE, _SEEDS)
        singles = (_groups(self._points, np.flatnonzero(own & ~often), 8) for own in unexplained)
        largest = [max(own, key=len) for own in singles if own]
        yield self._seeds([own for own in largest if len(own) > 2 * MIN_POINTS], LOOSE, 3)
        yield self._seeds(self._small_outlines(), STRICT, _SEEDS)

    def _radius(self, indices: Array) -> float:
        return float(np.ptp(self._points["position"][indices], axis=0).max()) / 2

    def _small_outlines(self) -> list[Array]:
        shares = self._pieces.unexplained(STRICT).mean(axis=0)
        free = np.ones(len(self._points), bool)
        for piece in self._pieces.all[1:]:
            free &= ~piece.members
        outlines = [
            own
            for channel in range(3)
            for own in _groups(
                self._points, np.flatnonzero(free & (self._points["channel"] == channel)), 5
            )
        ]
        return [own for own in outlines if self._radius(own) < _SMALL and shares[own].mean() > 0.08]

    def _seeds(self, sets: list[Array], tolerance: float, most: int) -> Iterator[Seed]:
        # A single line would match a piece of any other.
        sets = [
            own for own in sets if np.linalg.norm(self._points["normal"][own].mean(axis=0)) < 0.9
        ]
        for indices in sorted(sets, key=len, reverse=True)[:most]:
            members = np.zeros(len(self._points), bool)
            members[indices] = True
            same = (
                seed
                for seed in self._known
                if (seed.members & members).sum() > 0.9 * (seed.members | members).sum()
                and seed.tolerance == tolerance
            )
            yield next(same, None) or self._searched(members, tolerance)

    def _searched(self, members: Array, tolerance: float) -> Seed:
        shape, base = self._examples.ready(members), self._pieces.all[0]
        # A hinge lies at its part, so one on the base stays near its place there.
        reach = min(20 + 6 * shape.radius, self._reach) if tolerance == LOOSE else 2 * shape.radius

        def hits(index: int) -> list[_core.ShapeFit]:
            found: list[_core.ShapeFit] = []
            places: list[Array] = []
            for piece in self._pieces.all if tolerance == LOOSE else [base]:
                for motion in piece.options[index]:
                    x, y, _, scale = pose_of(motion, shape.reference)
                    if all(abs(own - (x, y)).max() > reach / 2 for own in places) and self._is_at(
                        piece.shape, shape
                    ):
                        places.append(np.array([x, y]))
                        where = around(places[-1], scale * reach, scales=(scale, scale))
                        found += self._examples.find(index, shape, where, _MIN_SCORE, 2 * _HITS)
            return found

        self._known.append(Seed(members, shape, self._examples.each(hits), tolerance))
        return self._known[-1]

    def _is_at(self, parent: Shape, shape: Shape) -> bool:
        apart = np.linalg.norm(parent.reference - shape.reference)
        return parent is self._pieces.all[0].shape or bool(apart < parent.radius + 3 * shape.radius)


def _groups(points: Array, indices: Array, gap: float) -> list[Array]:
    labels = connected(points[indices], gap)
    return [indices[labels == own] for own in np.flatnonzero(np.bincount(labels) >= MIN_POINTS)]
