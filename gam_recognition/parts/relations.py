"""Where each part may be relative to each other, and the cheapest order in which to search."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.deferred import networkx
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import angle_interval, move, rotation, turns_about
from gam_recognition.model.joints import REVOLUTE, Joint, between_parts, in_plane
from gam_recognition.model.model import Model
from gam_recognition.model.shape import Shape, everywhere, load_scene

THOROUGH_RUNS = 12_000
"""Of the kernel, for a second look: on coarse levels a thin part is lost in what lies behind it."""
_SLACK = 3.0
_ANGLE_SLACK = math.radians(5)
_SYNTHETIC_POSES = 150


@dataclass(frozen=True, eq=False)
class Relation:
    """In the mechanism's plane, with the other part in its place: at angle a, this part's
    reference point lies in the rectangle around `centre` + rotation(a) `arm`."""

    centre: Array
    half_axes: Array
    arm: Array
    angles: tuple[float, float]
    plane_from_shape: Array
    image_from_plane: Array

    @property
    def effort(self) -> float:
        return float(abs(np.linalg.det(2 * self.half_axes))) * (self.angles[1] - self.angles[0])

    def placed(self, motion: Array) -> _core.SearchRange:
        """The range in a frame where the other part has moved by `motion`."""
        return _core.SearchRange(
            self.centre,
            self.half_axes,
            self.arm,
            self.angles,
            (1, 1),
            self.plane_from_shape,
            motion @ self.image_from_plane,
        )


def along_joint(
    joint: Joint,
    shape: Shape,
    plane: Array,
    limits: tuple[float, float],
    margin: tuple[float, float] = (0, 0),
) -> Relation:
    """A joint is a far thinner range than a rectangle, and reaches beyond the taught poses."""
    (low, high), (shift, turn), axis = limits, margin, np.array(joint.axis)
    (reference, linear), slack = shape.in_plane(plane), _SLACK + 2 * joint.play + shift
    maps = linear, np.linalg.inv(plane)
    if joint.type == REVOLUTE:
        return Relation(axis, slack * np.eye(2), reference - axis, (low - turn, high + turn), *maps)
    half_axes = np.column_stack(
        [axis * ((high - low) / 2 + slack), rotation(math.pi / 2) @ axis * slack]
    )
    angles = (-_ANGLE_SLACK - turn, _ANGLE_SLACK + turn)
    return Relation(reference + axis * (low + high) / 2, half_axes, np.zeros(2), angles, *maps)


def tree_from(root: int, costs: dict[tuple[int, int], float]) -> list[tuple[int, int]]:
    """The minimum arborescence: its edges from parent to child, parents first."""
    if not costs:
        return []
    graph = networkx.DiGraph()
    # Whole numbers keep rounding errors out of Edmonds's algorithm.
    graph.add_weighted_edges_from(
        (*pair, round(cost)) for pair, cost in costs.items() if pair[1] != root
    )
    tree = networkx.DiGraph(sorted(networkx.minimum_spanning_arborescence(graph).edges))
    return list(networkx.bfs_edges(tree, root))


class Hierarchy:
    """The relations of all pairs, the roots from cheapest to dearest, and each root's tree."""

    def __init__(self, model: Model) -> None:
        count, plane = len(model.parts), model.mechanism.plane
        motions = np.concatenate([model.mechanism.motions, _within_limits(model)])
        self.relations = {
            (base, other): _observed(model, other, between_parts(motions, base, other))
            for base in range(count)
            for other in range(count)
            if base != other
        }
        for joint in model.joints:
            low, high = joint.limits
            for base, part, limits in (
                (joint.parent, joint.child, (low, high)),
                (joint.child, joint.parent, (-high, -low)),
            ):
                self.relations[base, part] = along_joint(
                    joint, model.shapes[part], plane, limits, model.parts[part].margin
                )
        # A small part's error grows with the distance, so it is a poor guide to a large one.
        costs = {
            (base, other): own.effort
            * max(model.shapes[other].radius / model.shapes[base].radius, 1)
            for (base, other), own in self.relations.items()
        }
        self.trees = [tree_from(root, costs) for root in range(count)]
        self.roots = self._ranked(model) if count > 1 else [0]

    def _ranked(self, model: Model) -> list[int]:
        """Each symmetric or look-alike match of a root costs one more pass through its tree."""
        image, polarity = model.views[0].image, getattr(_core.Polarity, model.mechanism.polarity)
        scene, seen = load_scene(image, 1), np.isfinite(model.mechanism.motions[..., 0, 0])
        sizes, costs = np.array([len(part.edges) for part in model.parts]), []
        for root, shape in enumerate(model.shapes):
            repeats = max(len(scene.find(shape.core, everywhere(), 0.7, polarity, 32)), 1)
            tree = sum(
                self.relations[edge].effort * model.shapes[edge[1]].core.effort + 2e5
                for edge in self.trees[root]
            )
            cost = image.shape[0] * image.shape[1] * math.tau * shape.core.effort + repeats * tree
            costs.append(cost / (seen[:, root].mean() ** 2 * sizes[root]))
        return np.argsort(costs, kind="stable").tolist()


def _within_limits(model: Model) -> Array:
    """Poses that the joints allow, so that parts farther apart are not held to those seen."""
    random, plane = np.random.default_rng(1), model.mechanism.plane
    motions = np.full((_SYNTHETIC_POSES, len(model.parts), 3, 3), np.nan)
    motions[:, 0] = np.eye(3)
    for pose in motions:
        for joint in model.joints:
            share = min(max(random.uniform(-0.2, 1.2), 0), 1)
            position = joint.limits[0] + share * (joint.limits[1] - joint.limits[0])
            pose[joint.child] = pose[joint.parent] @ joint.motion(position)
    return np.linalg.inv(plane) @ motions @ plane


def _observed(model: Model, part: int, between: Array) -> Relation:
    """The smallest rectangle and interval of angles around what was seen, with a margin."""
    shape = model.shapes[part]
    plane = model.mechanism.plane
    (shift, turn) = model.parts[part].margin
    places = move(plane @ between, shape.reference[None])[:, 0].astype(np.float32)
    centre, sides, degrees = cv2.minAreaRect(places)
    halves = np.array(sides) / 2 + 0.08 * max(sides) + 2 * _SLACK + shift
    before, after = in_plane(plane, between, shape.few["position"])
    angles = turns_about(before, after, before.mean(), after.mean(axis=1, keepdims=True))
    low, high = angle_interval(angles)
    margin = 0.1 * (high - low) + 2 * _ANGLE_SLACK + turn
    return Relation(
        np.array(centre),
        rotation(-math.radians(degrees)) * halves,
        np.zeros(2),
        (low - margin, high + margin),
        shape.in_plane(plane)[1],
        np.linalg.inv(plane),
    )
