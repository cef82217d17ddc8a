"""Revolute and prismatic joints, and the plane in which they move, fitted to relative motions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.optimize import least_squares

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import (
    angle_interval,
    as_complex,
    as_points,
    misfit,
    move,
    turns_about,
)
from gam_recognition.model.joints import PRISMATIC, REVOLUTE, Joint, in_plane
from gam_recognition.model.shape import Shape
from gam_recognition.teaching.components import direction_spread

_ALONG_EDGE = 0.25
_SLANT_PRIOR = (0.6, 0.6, 3.0, 3.0)
"""Pixels of error that weigh as much as a stretch by e, or as a horizon one radius away."""
_MIN_SLANT = 0.04
_SLANT_GAIN = 0.7
"""A slant must leave no more than this share of the error."""


@dataclass(frozen=True, eq=False)
class JointFit:
    joint: Joint
    strays: Array
    """Pixels by which each motion misses it."""
    follows: Array
    """Whether that is little."""


def across(errors: Array, normals: Array) -> Array:
    """Complex errors along and across complex normals. A match may slide along its edges."""
    errors = errors * normals.conj()
    return errors.real + 1j * _ALONG_EDGE * errors.imag


def _solve(kind: str, shape: Shape, before: Array, after: Array) -> tuple[complex, Array]:
    """The axis, and each complex point's error."""
    start, ends, normals = before.mean(), after.mean(axis=1), as_complex(shape.few["normal"])
    if kind == PRISMATIC:
        direction = np.exp(0.5j * np.angle(np.sum((ends - start) ** 2)))
        direction *= np.sign(max(as_points(direction), key=abs))
        slid = before + direction * ((ends - start) / direction).real[:, None]
        return direction, across(slid - after, normals)
    turns = np.exp(1j * turns_about(before, after, start, ends[:, None]))[:, None]
    # The pivot is the point that the motions leave in place. The turns are mended along with it.
    for _ in range(2):
        normal = turns * normals
        by_turn = across(1j * turns * (before - start), normal)
        by_turn /= np.linalg.norm(by_turn, axis=1, keepdims=True) + 1e-9
        columns = np.array(
            [across(own, normal) for own in (1 - turns, 1j * (1 - turns), after - turns * before)]
        )
        columns -= by_turn * np.sum(columns * by_turn.conj(), axis=2, keepdims=True).real
        sums = np.einsum("aen,ben->ab", columns, columns.conj()).real
        pivot = complex(*np.linalg.solve(sums[:2, :2] + 1e-6 * np.eye(2), sums[:2, 2]))
        turns = np.exp(1j * turns_about(before, after, pivot, pivot))[:, None]
    return pivot, across(pivot + turns * (before - pivot) - after, turns * normals)


def fit_joint(kind: str, shape: Shape, between: Array, plane: Array) -> JointFit | None:
    """For a child's relative motions. The worst of them are left out until the rest fit."""
    before, after = in_plane(plane, between, shape.few["position"])
    travel = np.array([misfit(np.eye(3), motion, shape.few) for motion in between])
    tolerance = 1.5 + 0.02 * shape.radius + 0.04 * np.minimum(travel, shape.radius)
    follows, back = np.ones(len(between), bool), np.linalg.inv(plane)
    while follows.any() and travel[follows].max() > 2:
        axis = _solve(kind, shape, before, after[follows])[0]
        x, y = as_points(axis).tolist()
        joint = Joint("", kind, 0, 0, (x, y), (0, 0), (0, 0), 0)
        positions = (
            turns_about(before, after, axis, axis)
            if kind == REVOLUTE
            else ((after.mean(axis=1) - before.mean()) / axis).real
        )
        ideal = (back @ joint.motion(position) @ plane for position in positions)
        strays = np.array([misfit(*pair, shape.few) for pair in zip(ideal, between, strict=True)])
        if (excess := np.where(follows, strays / tolerance, 0)).max() <= 1:
            seen = np.append(positions[follows], 0)
            low, high = angle_interval(seen) if kind == REVOLUTE else (seen.min(), seen.max())
            joint = replace(joint, play=float(strays[follows].max()))
            return JointFit(joint.seen_over(float(low), float(high)), strays, follows)
        follows[excess.argmax()] = False
    return None


def fit_plane(links: Sequence[tuple[str, Shape, Array]]) -> Array:
    """The homography under which these kinds of joints, children and motions fit best."""
    places = np.concatenate([shape.few["position"] for _, shape, _ in links])
    centre, radius = places.mean(axis=0), float(np.ptp(places, axis=0).max())
    shift = np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, 1]])

    def plane_of(slant: Array) -> Array:
        stretch, (x, y) = math.hypot(*slant[:2]) + 1e-12, slant[2:] / radius
        (a, b), c = math.sinh(stretch) / stretch * slant[:2], math.cosh(stretch)
        return np.linalg.solve(shift, np.array([[c + a, b, 0], [b, c - a, 0], [x, y, 1]]) @ shift)

    def errors(slant: Array) -> Array:
        plane, found = plane_of(slant), []
        for kind, shape, between in links:
            before, after = in_plane(plane, between, shape.few["position"])
            # In pixels of the image, or a plane would gain by squeezing the part.
            zoom = as_complex(shape.few["position"]).std() / before.std()
            found.append(zoom * as_points(_solve(kind, shape, before, after)[1]).ravel())
        return np.concatenate(found)

    flat = errors(np.zeros(4))
    prior = np.multiply(_SLANT_PRIOR, 2 * math.sqrt(len(flat)))
    limits = np.array([0.4, 0.4, 0.25, 0.25])
    fit = least_squares(
        lambda slant: np.append(errors(slant), prior * slant),
        np.zeros(4),
        bounds=(-limits, limits),
        loss="soft_l1",
        f_scale=2,
        diff_step=1e-4,
        max_nfev=12,
    )
    is_better = abs(errors(fit.x)).mean() + 0.05 < _SLANT_GAIN * abs(flat).mean()
    # Less is within what a hand does to a part that it holds.
    is_better &= bool(np.linalg.norm(fit.x) > _MIN_SLANT)
    return plane_of(fit.x) if is_better else np.eye(3)


def can_slide(shape: Shape) -> bool:
    """Parallel edges seem to slide wherever there are more of them."""
    return bool(direction_spread(shape.points["normal"]) > 0.15)


def shows_motion(joint: Joint, plane: Array, points: Array) -> Array:
    """For each edge point. A circle about a pivot does not, nor a line along a slide."""
    places = move(plane, points["position"])
    normals = move(plane, points["position"] + points["normal"]) - places
    ways = np.broadcast_to(joint.axis, places.shape)
    if joint.type == REVOLUTE:
        ways = (places - joint.axis)[:, ::-1] * (1, -1)
    lengths = np.linalg.norm(ways, axis=1) * np.linalg.norm(normals, axis=1)
    return abs(np.sum(ways * normals, axis=1)) > 0.3 * lengths


def touches(joint: Joint, plane: Array, parent: Shape, child: Shape) -> bool:
    """Whether the pivot lies at both parts, or a slider's parts at each other."""
    ours, theirs = (as_complex(move(plane, own.points["position"])) for own in (child, parent))
    if joint.type == PRISMATIC:
        return bool(
            abs(ours[::4, None] - theirs[::4]).min() < max(child.radius, 0.5 * parent.radius)
        )
    pivot = as_complex(np.array(joint.axis))
    hull = cv2.convexHull(as_points(theirs).astype(np.float32))
    outside = -cv2.pointPolygonTest(hull, joint.axis, True)
    return bool(
        abs(ours - pivot).min() < 6 + 1.2 * child.radius and outside < 6 + 0.6 * parent.radius
    )
