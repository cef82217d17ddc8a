"""The largest set of edge points that is rigid in all examples."""

from functools import partial

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.model.shape import Shape, everywhere
from gam_recognition.teaching.components import MIN_POINTS, components
from gam_recognition.teaching.motions import Examples, is_known, stacked

_SEEDS = 10
_FOLLOWS = 0.6
"""The share of the examples in which a point of a part is seen."""
_MIN_SCORE, _SURE_SCORE, _RIVAL_GAP = 0.45, 0.65, 0.2
_OTHER_DISTANCES = (0.6, 1.6)


def find_base(examples: Examples) -> tuple[Array, list[list[Array]]] | None:
    """Its members, and for each example the motions that it may have, best first."""
    everything = np.arange(len(examples.points))
    best = _grown(examples, everything, 0.3)
    if best[0] < 0.55 * len(everything) * len(examples):
        seeds = sorted(components(examples.points), key=len, reverse=True)
        seeds = [seed for seed in seeds if len(seed) < 0.9 * len(everything)][:_SEEDS]
        best = max([best, *(_grown(examples, seed, 0.5) for seed in seeds)], key=lambda own: own[0])
    if not best[0]:
        return None
    members = best[1]
    for _ in range(2):
        hits = examples.each(partial(_rivals, examples, examples.ready(members)))
        if not any(hits):
            return None
        motions = stacked([own[0].motion if own else None for own in hits])
        if (followers := _followers(examples, motions)[1]).sum() >= MIN_POINTS:
            members = followers
    return members, [[hit.motion for hit in own] for own in hits]


def _rivals(examples: Examples, shape: Shape, index: int) -> list[_core.ShapeFit]:
    hits = examples.find(index, shape, everywhere(), _MIN_SCORE, 4)
    if (best := hits[0].score if hits else 0) < _SURE_SCORE:
        least = max(best + 0.05, _SURE_SCORE)
        hits = examples.find(index, shape, everywhere(_OTHER_DISTANCES), least, 4) or hits
    return [hit for hit in hits if hit.score > hits[0].score - _RIVAL_GAP]


def _followers(examples: Examples, motions: Array) -> tuple[float, Array]:
    """The sum of their agreements, and their flags."""
    agreements = examples.agreements(motions)[is_known(motions)]
    members = examples.smoothed(agreements.mean(axis=0)) >= _FOLLOWS
    members = examples.without_crumbs(members)
    return float(agreements[:, members].sum()), members


def _grown(examples: Examples, seed: Array, score: float) -> tuple[float, Array]:
    """A small component fixes the motion only nearby, so it is refitted to all that follows it."""
    shape = examples.ready(seed)

    def support(index: int, hit: _core.ShapeFit) -> float:
        return examples.measure(index, hit.motion).score

    def best_hit(index: int) -> Array | None:
        hits = examples.find(index, shape, everywhere(), score, 4)
        return max(hits, key=lambda hit: support(index, hit)).motion if hits else None

    motions, found = stacked(examples.each(best_hit)), (0.0, seed)
    for _ in range(3 * bool(is_known(motions).any())):
        found = _followers(examples, motions)
        if found[1].sum() < MIN_POINTS:
            return 0.0, seed
        for index in np.flatnonzero(is_known(motions)).tolist():
            motions[index] = examples.refit(index, found[1], motions[index]).motion
    return found
