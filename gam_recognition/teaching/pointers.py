"""Learning a small coloured pointer: its pivot is where one turn explains each example best."""

import numpy as np
from scipy.optimize import minimize

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import angle_interval, move
from gam_recognition.model.joints import REVOLUTE, Joint
from gam_recognition.parts.pointers import Pointer, Turn, correlations, hue_channel
from gam_recognition.teaching.components import MIN_POINTS, connected
from gam_recognition.teaching.motions import STRICT, is_known
from gam_recognition.teaching.pieces import Piece, Pieces

_MIN_SCORE, _MIN_TURN = 0.8, np.radians(25)
_MAX_LEFT = 0.6
"""Of the differences from the model image that there are without the turns."""


def add_pointers(pieces: Pieces) -> None:
    points = pieces.examples.points
    for channel in (1, 2):
        own = np.flatnonzero(points["channel"] == channel)
        labels = connected(points[own], 5)
        for label in np.flatnonzero(np.bincount(labels) >= MIN_POINTS):
            members = np.isin(np.arange(len(points)), own[labels == label])
            if piece := _pointer(pieces, members):
                pieces.add(piece)


def _pointer(pieces: Pieces, members: Array) -> Piece | None:
    examples, plane, bases = pieces.examples, pieces.plane, pieces.all[0].motions
    shape, shown = examples.shape(members), np.flatnonzero(is_known(bases)).tolist()
    if not hue_channel(shape) or np.linalg.norm(shape.points["normal"].mean(axis=0)) > 0.4:
        return None

    def scores_about(pivot: Array) -> Array:
        pointer = Pointer(shape, pivot, plane)
        rings = [pointer.rings(examples.all[index].image, bases[index]) for index in shown]
        return correlations(pointer.template, np.array(rings))

    middle = move(plane, shape.reference)
    grid = middle + np.mgrid[-3:4, -3:4].reshape(2, -1).T * shape.radius / 6

    def cost(pivot: Array) -> float:
        # About a far pivot, no turn at all fits a round hub best.
        scores, beyond = scores_about(pivot), np.linalg.norm(pivot - middle) > 0.6 * shape.radius
        return float(np.mean(1 - scores.max(axis=1)) / (np.mean(1 - scores[:, 0]) + 1e-6) + beyond)

    start = min(grid, key=cost)
    simplex = {"initial_simplex": start + np.eye(3, 2, -1), "xatol": 0.05, "fatol": 1}
    pivot = minimize(cost, start, method="Nelder-Mead", options=simplex).x
    scores = scores_about(pivot)
    turns = [Turn.best_of(own) for own in scores]
    angles, best = np.array([turn.angle for turn in turns]), scores.max(axis=1)
    moved = abs(angles) > _MIN_TURN
    if (
        np.median(best) < _MIN_SCORE
        or moved.sum() < min(2, len(moved))
        or np.sum(1 - best[moved]) > _MAX_LEFT * np.sum(1 - scores[moved, 0])
    ):
        return None
    x, y = pivot.tolist()
    joint = Joint("", REVOLUTE, 0, len(pieces.all), (x, y), (0, 0), (0, 0), 0.5)
    options: list[list[Array]] = [[] for _ in examples.all]
    for index, angle in zip(shown, angles, strict=True):
        options[index] = [bases[index] @ np.linalg.solve(plane, joint.motion(angle) @ plane)]
    joint = joint.seen_over(*angle_interval(angles))
    return Piece(members, shape, options, joint, bases, plane, STRICT, is_pointer=True)
