"""Choosing among a component's matches in the examples: those that one joint explains."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import as_complex, move, relative, turns_about
from gam_recognition.model.joints import PRISMATIC, REVOLUTE, in_plane
from gam_recognition.model.shape import Shape
from gam_recognition.teaching.joints import across, can_slide
from gam_recognition.teaching.motions import stacked


@dataclass(frozen=True, eq=False)
class Consensus:
    kind: str
    votes: float
    """The sum of the scores in those examples in which the component has moved."""
    between: Array
    """Its motion against the parent in each example; NaN where no match agrees."""


def best_joint(
    seed: Shape,
    hits: Sequence[Sequence[tuple[float, _core.ShapeFit]]],
    parent: Shape,
    parent_motions: Sequence[Sequence[Array]],
    plane: Array,
    known_pivots: Sequence[tuple[float, float]],
) -> Consensus | None:
    """Each scored match proposes a pivot or a direction, and those of the other examples vote."""
    rows = [
        (index, score, relative(base, hit.motion))
        for index, (own, bases) in enumerate(zip(hits, parent_motions, strict=True))
        for score, hit in own
        for base in bases
    ]
    if not rows:
        return None
    owners, scores, between = map(np.array, zip(*rows, strict=True))
    before, after = in_plane(plane, between, seed.few["position"])
    start, ends = before.mean(), after.mean(axis=1)
    turns = np.exp(1j * turns_about(before, after, start, ends[:, None]))
    travel = np.sqrt(np.mean(abs(after - before) ** 2, axis=1))
    has_moved = travel > 3 + 0.05 * seed.radius
    tolerance = 1.5 + 0.04 * np.minimum(travel, 1.5 * seed.radius)

    pivots = ((ends - turns * start) / (1 - turns + 1e-9))[has_moved]
    pivots = np.concatenate([as_complex(np.reshape(known_pivots, (-1, 2))), pivots])
    edges = as_complex(move(plane, parent.points["position"][::5]))
    pivots = pivots[abs(pivots[:, None] - edges).min(axis=1) < 6 + 0.6 * parent.radius]
    pivots = pivots[abs(pivots[:, None] - before).min(axis=1) < 6 + 2 * seed.radius]
    swung = np.einsum(
        "phn,pn->ph", after - pivots[:, None, None], (before - pivots[:, None]).conj()
    )
    swung /= abs(swung) + 1e-9
    ideal = pivots[:, None, None] + swung[..., None] * (before - pivots[:, None])[:, None]
    directions = (ends - start)[has_moved & (abs(np.angle(turns)) < 0.1) & can_slide(seed)]
    directions = directions[:, None] / (abs(directions[:, None]) + 1e-9)
    slid = before + (directions * ((ends - start) * directions.conj()).real)[..., None]

    errors = across(
        np.concatenate([slid, ideal]) - after, turns[:, None] * as_complex(seed.few["normal"])
    )
    errors = np.sqrt(np.mean(abs(errors) ** 2, axis=2)) / tolerance
    if not len(errors):
        return None
    values = scores * np.clip(2 - errors, 0, 1) * (1 - 0.1 * errors.clip(max=1))
    choices = np.array(
        [np.where(owners == own, values, -1).argmax(axis=1) for own in np.unique(owners)]
    ).T
    votes = (np.take_along_axis(values, choices, axis=1) * has_moved[choices]).sum(axis=1)
    best = int(votes.argmax())
    chosen = {owners[row]: between[row] for row in choices[best] if values[best, row] > 0.25}
    motions = stacked([chosen.get(index) for index in range(len(hits))])
    return Consensus(PRISMATIC if best < len(slid) else REVOLUTE, float(votes[best]), motions)
