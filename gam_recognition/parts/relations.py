"""Where each part may be relative to each other, and the cheapest order in which to search."""

import math
from dataclasses import dataclass

import cv2
import networkx as nx
import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import angle_interval, angle_of, move, rotation, scale_of
from gam_recognition.model.joints import REVOLUTE, Joint, between_parts
from gam_recognition.model.model import Model
from gam_recognition.model.shape import everywhere, load_scene

_SLACK = 3.0
_ANGLE_SLACK = math.radians(5)
_SYNTHETIC_POSES = 150


@dataclass(frozen=True, eq=False)
class Relation:
    """In the model image, with the other part in its place: at angle a, this part's reference
    point lies in the rectangle around `centre` + rotation(a) `arm`."""

    centre: Array
    half_axes: Array
    arm: Array
    angles: tuple[float, float]

    @property
    def effort(self) -> float:
        return float(abs(np.linalg.det(2 * self.half_axes))) * (self.angles[1] - self.angles[0])

    def placed(self, motion: Array) -> _core.SearchRange:
        """The range in a frame where the other part has moved by `motion`."""
        turn, scale = angle_of(motion), scale_of(motion)
        angles = (self.angles[0] + turn, self.angles[1] + turn)
        return _core.SearchRange(
            move(motion, self.centre),
            motion[:2, :2] @ self.half_axes,
            scale * self.arm,
            angles,
            (scale, scale),
        )


class Hierarchy:
    """The relations of all pairs, the roots from cheapest to dearest, and each root's tree."""

    def __init__(self, model: Model) -> None:
        count = len(model.parts)
        motions = np.concatenate([model.mechanism.motions, _within_limits(model)])
        self.relations = {
            (base, other): _observed(model, other, between_parts(motions, base, other))
            for base in range(count)
            for other in range(count)
            if base != other
        }
        for joint in model.joints:
            self.relations[joint.parent, joint.child] = _along(model, joint, joint.child)
            self.relations[joint.child, joint.parent] = _along(model, joint, joint.parent)
        self.trees = [self._arborescence(root, count) for root in range(count)]
        """For each root, the edges from parent to child, parents first."""
        self.roots = self._ranked(model) if count > 1 else [0]

    def _arborescence(self, root: int, count: int) -> list[tuple[int, int]]:
        if count == 1:
            return []
        graph = nx.DiGraph()
        # Whole numbers keep rounding errors out of Edmonds's algorithm.
        graph.add_weighted_edges_from(
            (*pair, round(r.effort)) for pair, r in self.relations.items() if pair[1] != root
        )
        tree = nx.DiGraph(sorted(nx.minimum_spanning_arborescence(graph).edges))
        return list(nx.bfs_edges(tree, root))

    def _ranked(self, model: Model) -> list[int]:
        """Each symmetric or look-alike match of a root costs one more pass through its tree."""
        scene, polarity = (
            load_scene(model.views[0].image, 1),
            getattr(_core.Polarity, model.mechanism.polarity),
        )
        seen = np.isfinite(model.mechanism.motions[..., 0, 0]).mean(axis=0)
        costs = []
        for root, shape in enumerate(model.shapes):
            repeats = max(len(scene.find(shape.core, everywhere(), 0.7, polarity, 32)), 1)
            tree = sum(
                self.relations[edge].effort * model.shapes[edge[1]].core.effort + 2e5
                for edge in self.trees[root]
            )
            costs.append(
                (model.views[0].image.size * math.tau * shape.core.effort + repeats * tree)
                / seen[root] ** 2
            )
        return np.argsort(costs, kind="stable").tolist()


def _within_limits(model: Model) -> Array:
    """Poses that the joints allow, so that parts farther apart are not held to those seen."""
    random = np.random.default_rng(1)
    motions = np.full((_SYNTHETIC_POSES, len(model.parts), 3, 3), np.nan)
    motions[:, 0] = np.eye(3)
    for pose in motions:
        for joint in model.joints:
            position = (
                np.clip(random.uniform(-0.2, 1.2), 0, 1) * np.ptp(joint.limits) + joint.limits[0]
            )
            pose[joint.child] = pose[joint.parent] @ joint.motion(position)
    return motions


def _observed(model: Model, part: int, between: Array) -> Relation:
    """The smallest rectangle and interval of angles around what was seen, with a margin."""
    reference, (shift, turn) = model.shapes[part].reference, model.parts[part].margin
    places = np.array([move(motion, reference) for motion in between], np.float32)
    centre, sides, degrees = cv2.minAreaRect(places)
    halves = np.array(sides) / 2 + 0.08 * max(sides) + 2 * _SLACK + shift
    low, high = angle_interval(np.array([angle_of(motion) for motion in between]))
    margin = 0.1 * (high - low) + 2 * _ANGLE_SLACK + turn
    return Relation(
        np.array(centre),
        rotation(-math.radians(degrees)) * halves,
        np.zeros(2),
        (low - margin, high + margin),
    )


def _along(model: Model, joint: Joint, part: int) -> Relation:
    """A joint is a far thinner range than a rectangle, and reaches beyond the taught poses."""
    low, high = joint.limits if part == joint.child else (-joint.limits[1], -joint.limits[0])
    reference, axis = model.shapes[part].reference, np.array(joint.axis)
    shift, turn = model.parts[part].margin
    slack = _SLACK + 2 * joint.play + shift
    if joint.type == REVOLUTE:
        return Relation(axis, slack * np.eye(2), reference - axis, (low - turn, high + turn))
    half_axes = np.column_stack(
        [axis * ((high - low) / 2 + slack), rotation(math.pi / 2) @ axis * slack]
    )
    return Relation(
        reference + axis * (low + high) / 2,
        half_axes,
        np.zeros(2),
        (-_ANGLE_SLACK - turn, _ANGLE_SLACK + turn),
    )
