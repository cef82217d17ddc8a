"""Splitting edge points into rigid parts. Each part must earn its place by one joint to another."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import misfit, pose_of, relative
from gam_recognition.model.joints import PRISMATIC, REVOLUTE, Joint
from gam_recognition.model.model import MAX_PARTS
from gam_recognition.parts.relations import THOROUGH_RUNS, along_joint
from gam_recognition.teaching.ambiguity import Consensus, best_joint
from gam_recognition.teaching.joints import (
    JointFit,
    can_slide,
    fit_joint,
    fit_plane,
    shows_motion,
    touches,
)
from gam_recognition.teaching.leftovers import free_part
from gam_recognition.teaching.motions import is_known, stacked
from gam_recognition.teaching.pieces import MIN_MEMBERS, Piece, Pieces
from gam_recognition.teaching.seeds import Seed, Seeds


@dataclass(frozen=True)
class DecompositionOptions:
    tries: tuple[int, int] = (3, 10)
    """Proposals that are developed for each part: at least, and at most."""
    min_shown: float = 0.7
    """The share of its parent's examples in which a part is found."""
    min_score: float = 0.65
    """Its mean score there."""
    min_gain: float = 0.35
    """Where it has moved: the share of its telling edges that nothing else explains."""
    min_evidence: tuple[float, float] = (6, 35)
    """For a hinge and a slide: the gain, times those examples, times the root of those edges."""
    min_travel: float = 0.12
    """Against every other part, in its own radii. Less is blur, flexing or parallax."""
    max_open: float = 0.4
    """A small part has edges all around it, whose normals cancel."""
    sure: float = 0.9
    """The score and gain from which it need not have."""


OPTIONS = DecompositionOptions()
_LATER_PARENT, _HALF_TURN_SLACK = 0.85, 0.2
_Proposal = tuple[Seed, int, Consensus]


def decompose(pieces: Pieces, step: Callable[[], None]) -> None:
    """Add one part after another, the best first."""
    seeds = Seeds(pieces)
    while len(pieces.all) < MAX_PARTS:
        found = (_best_of(pieces, _proposals(pieces, own, step), step) for own in seeds.in_turn())
        if (piece := next(filter(None, found), None) or free_part(pieces)) is None:
            return
        pieces.add(piece)


def _proposals(pieces: Pieces, seeds: Iterable[Seed], step: Callable[[], None]) -> list[_Proposal]:
    pivots = [p.joint.axis for p in pieces.all if p.joint and p.joint.type == REVOLUTE]
    found = []
    for seed in dict.fromkeys(seeds):
        step()
        hits = seed.free_hits(pieces.claims(without=seed.members))
        for number, parent in enumerate(pieces.all):
            if number not in seed.failed and (
                own := best_joint(
                    seed.shape, hits, parent.shape, parent.options, pieces.plane, pivots
                )
            ):
                rank = own.votes * seed.members.sum() ** 0.5 * (_LATER_PARENT if number else 1)
                found.append((rank, (seed, number, own)))
    return [proposal for _, proposal in sorted(found, key=lambda entry: -entry[0])]


def _best_of(pieces: Pieces, proposals: list[_Proposal], step: Callable[[], None]) -> Piece | None:
    found: list[tuple[float, Piece]] = []
    for tried, (seed, parent, consensus) in enumerate(proposals[: OPTIONS.tries[1]]):
        if tried >= OPTIONS.tries[0] and any(_is_clean(piece, pieces) for _, piece in found):
            break
        step()
        trial = _Trial(pieces, seed, parent, consensus)
        if (piece := trial.developed()) and (evidence := trial.evidence_for(piece)):
            found.append((evidence * (_LATER_PARENT if parent else 1), piece))
        else:
            seed.failed.add(parent)
    return max(found, key=lambda entry: entry[0])[1] if found else None


def _is_clean(piece: Piece, pieces: Pieces) -> bool:
    shown = is_known(piece.motions).sum() == is_known(pieces.all[0].motions).sum()
    return bool(shown and piece.joint and piece.joint.play < 1 + 0.01 * piece.shape.radius)


class _Trial:
    """A component takes in all points that follow its joint, and is searched along that again."""

    def __init__(self, pieces: Pieces, seed: Seed, parent: int, consensus: Consensus) -> None:
        self._pieces, self._examples, self._tolerance = pieces, pieces.examples, seed.tolerance
        self._number, self._parent, self._plane = parent, pieces.all[parent], pieces.plane
        self._members, self._shape = seed.members, seed.shape
        self._kind, self._between = consensus.kind, consensus.between

    def developed(self) -> Piece | None:
        fit = self._fit_joint()
        for _ in range(3):
            if fit is None or self._shares_its_parents_axis(fit.joint):
                return None
            claims = self._pieces.claims(without=self._members)
            bases, motions = self._search_along(fit.joint, claims)
            for _ in range(2):
                self._between = _relatives(bases, motions)
                self._members = self._followers(motions, claims, fit.joint)
                if self._members.sum() < MIN_MEMBERS:
                    return None
                for index in np.flatnonzero(is_known(motions)).tolist():
                    motions[index] = self._examples.refit(
                        index, self._members, motions[index]
                    ).motion
            self._shape = self._examples.shape(self._members)
            self._between = _relatives(bases, motions)
            fit = self._fit_joint()
        if fit is None:
            return None
        lost = np.flatnonzero(is_known(motions))[~fit.follows]
        motions[lost] = bases[lost] = self._between[lost] = np.nan
        joint = replace(fit.joint, parent=self._number, child=len(self._pieces.all))
        options = [[own] if is_known(own) else [] for own in motions]
        return Piece(
            self._members, self._shape, options, joint, bases, self._plane, self._tolerance
        )

    def _fit_joint(self) -> JointFit | None:
        known = self._between[is_known(self._between)]
        if not len(known):
            return None
        is_large = self._members.sum() > self._parent.members.sum() / 10
        if len(self._pieces.all) == 1 and len(known) > 2 and is_large:
            self._plane = fit_plane([(self._kind, self._shape, known)])
        return fit_joint(self._kind, self._shape, known, self._plane)

    def _shares_its_parents_axis(self, joint: Joint) -> bool:
        """The hands of a clock are hinged to its face, and not to each other."""
        other = self._parent.joint
        if not other or other.type != joint.type:
            return False
        return math.dist(other.axis, joint.axis) < (4 + other.play if joint.type == REVOLUTE else 0)

    def _search_along(self, joint: Joint, claims: list[_core.Claims]) -> tuple[Array, Array]:
        """The parent's and the child's motions in each example, at any position of the joint."""
        shape, parent = self._shape, self._parent
        reach = math.pi if joint.type == REVOLUTE else 2 * (parent.shape.radius + shape.radius)
        relation, _ = along_joint(joint, shape, self._plane, (-reach, reach)), shape.core

        def best(index: int) -> tuple[Array | None, Array | None]:
            found: list[tuple[float, Array | None, Array | None]] = [(0.35, None, None)]
            for rank, base in enumerate(parent.options[index]):
                for hit in self._examples.find(
                    index, shape, relation.placed(base), 0.35, 6, THOROUGH_RUNS
                ):
                    turn = abs(pose_of(relative(base, hit.motion), shape.reference)[2])
                    value = claims[index].unclaimed_score(hit) - 0.01 * turn - 0.02 * rank
                    found.append((value, base, hit.motion))
            return max(found, key=lambda entry: entry[0])[1:]

        bases, motions = zip(*self._examples.each(best), strict=True)
        return stacked(bases), stacked(motions)

    def _moved(self) -> Array:
        """The examples in which it has."""
        shape = self._shape
        travel = [
            misfit(np.eye(3), own, shape.few) if is_known(own) else 0 for own in self._between
        ]
        return np.array(travel) > 0.6 * self._tolerance + 0.02 * shape.radius

    def _only_flips(self) -> bool:
        """Stripes and digits look alike when turned half round, and so seem to have moved."""
        turns = [pose_of(own, self._shape.reference)[2] for own in self._between[self._moved()]]
        return bool(np.mean(np.abs(turns) > math.pi - _HALF_TURN_SLACK) > 0.7)

    def _shares(self, motions: Array, claims: list[_core.Claims]) -> tuple[Array, Array]:
        """How often each point follows these motions, and how often the best other part's."""
        moved = self._moved()
        own = self._examples.agreements(motions, claims, self._tolerance)[moved].mean(axis=0)
        return own, self._pieces.agreements(self._tolerance)[:, moved].mean(axis=1).max(axis=0)

    def _followers(self, motions: Array, claims: list[_core.Claims], joint: Joint) -> Array:
        if not self._moved().any():
            return np.zeros_like(self._members)
        own, others = map(self._examples.smoothed, self._shares(motions, claims))
        is_better = own > others + np.where(self._members, -0.15, 0.1)
        followers = self._examples.without_crumbs((own >= 0.45) & is_better)
        return self._pieces.attached(followers, self._members, joint, self._plane)

    def evidence_for(self, piece: Piece) -> float:
        """0 if it does not earn its place."""
        joint = piece.joint
        motions = piece.motions
        points = piece.shape.points
        moved = self._moved()
        assert joint
        telling = np.flatnonzero(piece.members)[shows_motion(joint, self._plane, points)]
        if not moved.any() or len(telling) < MIN_MEMBERS / 2:
            return 0
        own, others = self._shares(motions, self._pieces.claims(without=piece.members))
        gain = float((own - others)[telling].mean())
        evidence = gain * moved.sum() * math.sqrt(len(telling))
        agreements = self._examples.agreements(motions, (), self._tolerance)
        score = agreements[is_known(motions)][:, piece.members].mean()
        shown = is_known(motions).sum() / is_known(self._parent.motions).sum()
        travel = min(piece.travel_against(other) for other in self._pieces.all)
        inward = points["normal"] * np.sign(points["inside"])[:, None]
        openness = min(np.linalg.norm(own.mean(axis=0)) for own in (inward, points["normal"]))
        is_large = piece.shape.radius > self._parent.shape.radius / 2
        earns = (
            shown >= OPTIONS.min_shown
            and score >= OPTIONS.min_score
            and gain >= OPTIONS.min_gain
            and evidence > OPTIONS.min_evidence[joint.type == PRISMATIC] * min(len(moved) / 8, 1)
            and travel > OPTIONS.min_travel
            and (is_large or openness < OPTIONS.max_open or min(score, gain) > OPTIONS.sure)
            and not self._only_flips()
            and touches(joint, self._plane, self._parent.shape, piece.shape)
            and (joint.type == REVOLUTE or can_slide(piece.shape))
        )
        return earns * evidence * (shown * score) ** 2 / (1 + 10 * joint.play / piece.shape.radius)


def _relatives(bases: Array, motions: Array) -> Array:
    between, known = np.full_like(motions, np.nan), is_known(motions)
    between[known] = relative(bases[known], motions[known])
    return between
