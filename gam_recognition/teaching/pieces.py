"""The parts that are known so far, and which edge points and edges of the examples they hold."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.spatial import cKDTree

from gam_recognition import _core
from gam_recognition.base.pixels import Array, size_of, values_at
from gam_recognition.geometry.planar import misfit, motion_of, move, pose_of, relative
from gam_recognition.model.joints import PRISMATIC, Joint
from gam_recognition.model.shape import Shape
from gam_recognition.teaching.components import MIN_POINTS, WIDE_GAP, connected
from gam_recognition.teaching.joints import shows_motion
from gam_recognition.teaching.motions import LOOSE, STRICT, Examples, is_known, stacked

MIN_MEMBERS = 16


@dataclass(eq=False)
class Piece:
    members: Array
    """A flag for each edge point."""
    shape: Shape
    options: list[list[Array]]
    """For each example, the motions that it may have, best first."""
    joint: Joint | None = None
    parent_motions: Array | None = None
    """Those of its parent's options that go with it."""
    plane: Array = field(default_factory=lambda: np.eye(3))
    tolerance: float = LOOSE
    is_pointer: bool = False
    """Its motions come from its colours, and its edges would spoil them."""

    @property
    def motions(self) -> Array:
        return stacked([next(iter(own), None) for own in self.options])

    def travel_against(self, other: "Piece") -> float:
        """At most, in its own radii."""
        both = is_known(self.motions) & is_known(other.motions)
        pairs = zip(self.motions[both], other.motions[both], strict=True)
        farthest = max((misfit(*pair, self.shape.few) for pair in pairs), default=math.inf)
        play = sum(own.joint.play for own in (self, other) if own.joint)
        return (farthest - max(0.7 * self.tolerance, 2 * play)) / self.shape.radius


class Pieces:
    def __init__(self, examples: Examples, members: Array, options: list[list[Array]]) -> None:
        self.examples, self.plane = examples, np.eye(3)
        self.all = [Piece(members, examples.shape(members), options)]
        self._agreements: dict[float, Array] = {}

    def add(self, piece: Piece) -> None:
        if piece.joint and piece.parent_motions is not None:
            for index in np.flatnonzero(is_known(piece.parent_motions)):
                self.all[piece.joint.parent].options[index] = [piece.parent_motions[index]]
            self.plane = piece.plane
        for other in self.all:
            if (left := other.members & ~piece.members).sum() >= MIN_MEMBERS:
                other.members = left
        self.all.append(piece)
        self.settle()

    def agreements(self, tolerance: float = LOOSE) -> Array:
        """For each piece, example and point."""
        if tolerance not in self._agreements:
            own = [self.examples.agreements(piece.motions, (), tolerance) for piece in self.all]
            self._agreements[tolerance] = np.array(own)
        return self._agreements[tolerance]

    def claims(self, without: Array) -> list[_core.Claims]:
        """On each example's edges, by all points but those that are flagged."""
        found = [_core.Claims(*size_of(example.image)) for example in self.examples.all]
        for piece in self.all:
            points = _core.Points(self.examples.points[piece.members & ~without])
            for claims, example, options in zip(
                found, self.examples.all, piece.options, strict=True
            ):
                if options:
                    claims.add(example.scene.fit(points, options[0], self.examples.polarity, 0))
        return found

    def unexplained(self, tolerance: float = LOOSE) -> Array:
        """For each example that shows the object: the points that are neither seen nor covered."""
        agreements, places = self.agreements(tolerance), self.examples.points["position"]
        best = agreements.mean(axis=1).argmax(axis=0)
        explained = np.take_along_axis(agreements, best[None, None], axis=0)[0]
        unexplained = self.examples.smoothed(explained) < 0.5
        for other in self.all if len(self.all) > 1 else ():
            covers = _covering(other.shape)
            for number, piece in enumerate(self.all):
                own = (best == number) & ~covers(places) & (piece is not other)
                for index in np.flatnonzero(is_known(piece.motions) & is_known(other.motions)):
                    between = relative(other.motions[index], piece.motions[index])
                    unexplained[index, own] &= ~covers(move(between, places[own]))
        return unexplained[is_known(self.all[0].motions)]

    def attached(self, followers: Array, before: Array, joint: Joint, plane: Array) -> Array:
        """Without groups far from the members `before`, unless they are large and move along."""
        if joint.type == PRISMATIC and followers.any():
            # The rail follows its carriage as well.
            along = move(plane, self.examples.points["position"]) @ joint.axis
            ends = along[followers & shows_motion(joint, plane, self.examples.points)]
            followers = (
                followers
                & (along > ends.min(initial=1e9) - 2)
                & (along < ends.max(initial=-1e9) + 2)
            )
        points, kept = self.examples.points[followers], followers.copy()
        labels = connected(points, WIDE_GAP)
        shows = np.bincount(labels, shows_motion(joint, plane, points))
        is_near = (np.bincount(labels, before[followers]) > 0) & (shows > 4)
        kept[followers] = (is_near | (shows > max(0.1 * shows.sum(), 2 * MIN_POINTS)))[labels]
        return kept

    def settle(self) -> None:
        """Give each point to the part that it moves with most often, and refit the motions."""
        examples, self._agreements = self.examples, {}
        counts = np.array([is_known(piece.motions).sum() for piece in self.all])
        shares = examples.smoothed(self.agreements().sum(axis=1) / counts[:, None])
        owner, held = shares.argmax(axis=0), shares.max(axis=0) >= 0.5
        # A circle about a pivot moves with both sides of the joint. It goes with its neighbours.
        rivals = shares >= shares.max(axis=0) - 0.1
        doubtful, places = held & (rivals.sum(axis=0) > 1), examples.points["position"]
        distances = np.full((len(shares), doubtful.sum()), 1e9)
        for number, row in enumerate(distances):
            if len(sure := places[held & ~doubtful & (owner == number)]):
                row[:] = cKDTree(sure).query(places[doubtful])[0]
        owner[doubtful] = np.where(rivals[:, doubtful], distances, np.inf).argmin(axis=0)
        small = [piece for piece in self.all if piece.tolerance < LOOSE]
        for piece in small:
            held &= ~piece.members
        for number, piece in enumerate(self.all):
            members = examples.without_crumbs(held & (owner == number))
            if piece.joint:
                members = self.attached(members, piece.members, piece.joint, self.plane)
            if piece not in small and members.sum() >= MIN_MEMBERS:
                piece.members, piece.shape = members, examples.shape(members)
            if piece.is_pointer:
                continue
            piece.options = [
                [examples.refit(index, piece.members, motion).motion for motion in own]
                for index, own in enumerate(piece.options)
            ]
        self._agreements = {}

    def become_rigid(self) -> bool:
        """If rigid motions fit as well, they take the place of the others: they are more exact."""
        examples, rigid, losses = self.examples, list[list[list[Array]]](), []
        for piece in self.all:
            points, reference = _core.Points(piece.shape.points), piece.shape.reference
            rigid.append([[] for _ in examples.all])
            for index in np.flatnonzero(is_known(piece.motions)).tolist():
                loose, scene = piece.motions[index], examples.all[index].scene
                start = motion_of((*pose_of(loose, reference)[:3], 1), reference)
                rounds = 0 if piece.is_pointer else 4
                rigid[-1][index] = [scene.fit(points, start, examples.polarity, rounds).motion]
                scores = [
                    scene.fit(points, own, examples.polarity, 0, 0, STRICT).score
                    for own in (loose, rigid[-1][index][0])
                ]
                losses.append(scores[0] - scores[1])
        if np.percentile(losses, 80) > 0.04 or np.linalg.cond(self.plane[:2, :2]) > 1.05:
            return False
        for piece, options in zip(self.all, rigid, strict=True):
            piece.options = options
        return True


def _covering(shape: Shape) -> Callable[[Array], Array]:
    """Tells which points of the model image lie under the part."""
    canvas = np.zeros(shape.image.shape[:2], np.uint8)
    cv2.fillPoly(canvas, [shape.region.astype(np.int32)], (1,))
    return lambda points: values_at(canvas, points) > 0
