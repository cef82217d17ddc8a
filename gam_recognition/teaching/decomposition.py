"""Clustering edge points into rigid parts."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from scipy.spatial import cKDTree

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import misfit, relative
from gam_recognition.model.model import MAX_PARTS
from gam_recognition.model.shape import Shape
from gam_recognition.teaching.ambiguity import Resolver
from gam_recognition.teaching.components import connected
from gam_recognition.teaching.joints import fit_joint
from gam_recognition.teaching.motions import EdgeModel, Example

ROUNDS = 5

_SEEDS = 60
_NOISE_FLOOR = 1.5
"""Pixels. Lighting and perspective move the edges of one rigid part about this much."""


def decompose(
    model: EdgeModel, examples: Sequence[Example], step: Callable[[str], None]
) -> tuple[list[Shape], Array]:
    """The parts, and their motions in each example; NaN where one was not found."""
    supports = []
    for example in examples:
        step("components")
        supports.append(model.explain(example))
    groups = _cluster(model, [found for found in supports if len(found)])
    for round_number in range(ROUNDS):
        shapes = [Shape(model.image, model.points[group]) for group in groups]
        if not shapes:
            return [], np.zeros((len(examples), 0, 3, 3))
        resolver = Resolver(shapes, model.polarity)
        located = []
        for example in examples:
            step("parts")
            located.append(resolver.locate(example))
        motions = np.array(located)
        merged = _merge(shapes, motions)
        if round_number >= 2 and merged.shape == motions.shape:
            break
        groups = _claim(model, examples, merged)
    return shapes, motions


def _cluster(model: EdgeModel, supports: list[Array]) -> list[Array]:
    """Sets of points that never follow different motions.

    One movement parts two points for good. A point that follows no motion in an example is
    covered there, and that says nothing.
    """
    if not supports:
        return []
    explained = np.array([support.any(axis=0) for support in supports])
    left = 2 * explained.sum(axis=0) >= len(supports)
    groups: list[Array] = []
    while left.sum() >= model.least and len(groups) < MAX_PARTS:
        seeds = np.flatnonzero(left)[:: 1 + int(left.sum()) // _SEEDS]
        group = max(
            (_companions(seed, left, supports, explained) for seed in seeds), key=np.count_nonzero
        )
        if group.sum() < model.least:
            break
        groups.append(group)
        left = left & ~group
    return groups


def _companions(seed: int, left: Array, supports: list[Array], explained: Array) -> Array:
    group, followed = left.copy(), np.zeros(len(left))
    # Examples that show the seed come first, and settle who is asked about in the others.
    for example in np.argsort(~explained[:, seed], kind="stable"):
        support = supports[example]
        counts = (support & group).sum(axis=1)
        if explained[example, seed]:
            counts = counts * support[:, seed]
        elif 2 * counts.max() < group.sum():
            continue
        own = support[counts.argmax()]
        group &= own | ~explained[example]
        followed += own
    return group & (2 * followed >= len(supports))


def _merge(shapes: list[Shape], motions: Array) -> Array:
    """The motions of the distinct parts. A part that never moves against a larger one joins it."""
    motions, found = motions.copy(), np.isfinite(motions[..., 0, 0])
    keep = 2 * found.sum(axis=0) >= max(found.any(axis=1).sum(), 1)
    by_size = sorted(range(len(shapes)), key=lambda index: -len(shapes[index].points))
    for pair in combinations(by_size, 2):
        large, small = pair
        both = np.flatnonzero(found[:, large] & found[:, small])
        if not (keep[large] and keep[small] and len(both)):
            continue
        between = relative(motions[both, large], motions[both, small])
        # Parallel edges slide along themselves, so either part's motion may be the one for both.
        misfits = np.array(
            [[misfit(np.eye(3), m, shapes[part].points) for part in pair] for m in between]
        )
        travel, radii = misfits.min(axis=1).max(), [shapes[part].core.radius for part in pair]
        # A slight wobble that follows no joint is blur, flexing or perspective.
        keep[small] = travel > _NOISE_FLOOR + 0.03 * min(radii) and (
            travel > 0.15 * sum(radii) or fit_joint(large, small, shapes, between) is not None
        )
        if not keep[small]:
            slid = both[misfits[:, 1] > 2 * misfits[:, 0] + _NOISE_FLOOR]
            motions[slid, large] = motions[slid, small]
    return motions[:, [index for index in by_size if keep[index]]]


def _claim(model: EdgeModel, examples: Sequence[Example], motions: Array) -> list[Array]:
    """Give each point to the part that it moves with most often."""
    found = np.isfinite(motions[..., 0, 0])
    if not found.size:
        return []
    votes = np.zeros((motions.shape[1], len(model.points)))
    for example, part in np.argwhere(found):
        votes[part] += model.solid(model.fit(examples[example], motions[example, part]).agreement)
    shares = votes / found.sum(axis=0)[:, None]
    owner, held = shares.argmax(axis=0), shares.max(axis=0) >= 0.5
    # A circle about a pivot moves with both sides of the joint. It goes with its neighbours.
    rivals = shares >= shares.max(axis=0) - 0.35
    doubtful = held & (rivals.sum(axis=0) > 1)
    distances = np.full(shares.shape, np.inf)
    for part in range(len(shares)):
        sure = model.points["position"][held & ~doubtful & (owner == part)]
        if len(sure) >= model.least // 2:
            distances[part, doubtful] = cKDTree(sure).query(model.points["position"][doubtful])[0]
    owner[doubtful] = np.where(rivals, np.minimum(distances, 1e9), np.inf).argmin(axis=0)[doubtful]
    groups = [_without_crumbs(model, held & (owner == part)) for part in range(len(shares))]
    return [group for group in groups if group.sum() >= model.least]


def _without_crumbs(model: EdgeModel, group: Array) -> Array:
    """Short stray pieces follow a part by chance."""
    labels = connected(model.points[group], 5)
    group[group] = np.bincount(labels)[labels] >= max(6, len(labels) // 200)
    return group
