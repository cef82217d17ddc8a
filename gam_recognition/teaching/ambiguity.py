"""Choosing among the matches of symmetric and look-alike parts in an example."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.spatial import cKDTree

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import angle_of, motion_of, move, relative
from gam_recognition.model.shape import Shape, everywhere
from gam_recognition.teaching.motions import Example

_MIN_SCORE = 0.5
_HITS = 24
_BEAM = 40
_NOT_FOUND = 1.6


@dataclass(frozen=True, eq=False)
class _Choice:
    cost: float
    motions: dict[int, Array]
    hits: tuple[tuple[int, int], ...]
    """Part and hit."""


class Resolver:
    """Prefers the matches that keep neighbouring parts together and turn them the least."""

    def __init__(self, shapes: Sequence[Shape], polarity: _core.Polarity) -> None:
        self._shapes, self._polarity = shapes, polarity
        count = len(shapes)
        self._gaps, self._contacts = np.zeros((count, count)), np.zeros((count, count, 2))
        for i, first in enumerate(shapes):
            tree = cKDTree(first.points["position"])
            for j, second in enumerate(shapes[:i]):
                distances, _ = tree.query(second.points["position"])
                touching = second.points["position"][distances < distances.min() + 3]
                self._gaps[i, j] = self._gaps[j, i] = distances.min() + 1
                self._contacts[i, j] = self._contacts[j, i] = touching.mean(axis=0)
        largest = max(range(count), key=lambda index: len(shapes[index].points))
        self._order = breadth_first_order(
            minimum_spanning_tree(self._gaps), largest, directed=False
        )[0].tolist()

    def locate(self, example: Example) -> Array:
        """Each part's motion, or NaN. No edge of the example goes to two parts."""
        hits = [
            example.scene.find(s.core, everywhere(), _MIN_SCORE, self._polarity, _HITS)
            for s in self._shapes
        ]
        claims: dict[tuple[int, int], _core.Claims] = {}

        def free_share(part: int, hit: _core.ShapeFit, taken: tuple[int, int]) -> float:
            if taken not in claims:
                claims[taken] = _core.Claims(*example.size)
                claims[taken].add(self._shapes[taken[0]].sample, hits[taken[0]][taken[1]])
            return float(claims[taken].unclaimed(self._shapes[part].sample, hit).mean()) / hit.score

        beam = [_Choice(0, {}, ())]
        for part in self._order:
            grown = [
                _Choice(choice.cost + _NOT_FOUND, choice.motions, choice.hits) for choice in beam
            ]
            earlier = {taken for choice in beam for taken in choice.hits}
            for number, hit in enumerate(hits[part]):
                shared = {taken: 1 - free_share(part, hit, taken) for taken in earlier}
                motion = motion_of(hit.pose, self._shapes[part].reference)
                for choice in beam:
                    score = hit.score * (1 - sum(shared[taken] for taken in choice.hits))
                    if score >= 0.8 * _MIN_SCORE:
                        cost = (
                            choice.cost
                            + 1.5 * (1 - score)
                            + self._strain(part, motion, choice.motions)
                        )
                        grown.append(
                            _Choice(
                                cost,
                                choice.motions | {part: motion},
                                (*choice.hits, (part, number)),
                            )
                        )
            beam = sorted(grown, key=lambda choice: choice.cost)[:_BEAM]
        missing = np.full((3, 3), np.nan)
        return np.array([beam[0].motions.get(part, missing) for part in range(len(hits))])

    def _strain(self, part: int, motion: Array, placed: dict[int, Array]) -> float:
        if not placed:
            return 0.02 * abs(angle_of(motion))
        other = min(placed, key=lambda index: self._gaps[part, index])
        between, contact = relative(placed[other], motion), self._contacts[part, other]
        reach = self._shapes[part].core.radius + self._gaps[part, other]
        apart = float(np.linalg.norm(move(between, contact) - contact)) / reach
        return 0.6 * np.log1p(apart) + 0.08 * abs(angle_of(between))
