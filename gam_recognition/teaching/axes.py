"""Hinges and slides in space: a first guess from free poses, and all axes refined together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import cross_matrix, steps_about
from gam_recognition.model.joints import PRISMATIC, REVOLUTE, Axis, Joint
from gam_recognition.model.matches import State
from gam_recognition.parts.linkages import linkage_of
from gam_recognition.teaching.recording import Patch, Recording

_MIN_TURN, _MIN_SLIDE = np.radians(8), 0.015
_LOST = 0.05
_STEP = np.repeat([0.02, 0.1], 3)
"""The standard deviations of one step of an axis, in metres and radians."""


def guess_joints(
    parent: int, child: int, between: Array, held: Array, centre: Array, contact: Array
) -> list[tuple[Joint, Array]]:
    """Of either kind, with their positions; NaN where the child's relative motion is not `held`.

    The `centre` is the child's, and `contact` is where it comes nearest to its parent.
    """
    joints = []
    vectors = Rotation.from_matrix(between[:, :3, :3]).as_rotvec()
    angles = np.linalg.norm(vectors, axis=1)
    if (turned := held & (angles > _MIN_TURN)).any():
        direction = _main_direction(vectors[turned])
        fitting = turned & (abs(vectors @ direction) > 0.96 * angles)
        rows, weights = np.eye(3) - between[fitting, :3, :3], np.ones(fitting.sum())
        shifts = between[fitting, :3, 3] - rows @ centre
        point = np.zeros(3)
        for _ in range(4 * bool(fitting.any())):
            normal = (
                np.einsum("n,nki,nkj->ij", weights, rows, rows)
                + np.outer(direction, direction) * weights.sum()
            )
            point = np.linalg.solve(
                normal + 1e-9 * np.eye(3), np.einsum("n,nki,nk->i", weights, rows, shifts)
            )
            weights = 1 / (0.004**2 + np.sum((rows @ point - shifts) ** 2, axis=1))
        joints.append((REVOLUTE, Axis.of(centre + point, direction), vectors @ direction))
        # A long plain part slides along itself as it is followed, which misplaces its axis.
        if np.linalg.norm(np.cross(centre + point - contact, direction)) > _MIN_SLIDE:
            joints.append((REVOLUTE, Axis.of(contact, direction), vectors @ direction))
    shifts = between[:, :3, :3] @ centre + between[:, :3, 3] - centre
    lengths = np.linalg.norm(shifts, axis=1)
    if (slid := held & (lengths > _MIN_SLIDE) & ~turned).sum() > turned.sum() / 2:
        direction = _main_direction(shifts[slid])
        joints.append((PRISMATIC, Axis.of(centre, direction), shifts @ direction))
    return [
        (
            Joint("", kind, parent, child, (0, 0), (0, 0), (0, 0), 0, line),
            np.where(held, positions, np.nan),
        )
        for kind, line, positions in joints
    ]


def _main_direction(vectors: Array) -> Array:
    """That which most of them share. The longest of those points along it."""
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    agree = abs(units @ units.T) > 0.985
    own = vectors[agree[agree.sum(axis=1).argmax()]]
    direction = np.linalg.svd(own, full_matrices=False)[2][0]
    return direction * np.sign(max(own @ direction, key=abs))


def refined(
    recording: Recording, patches: Sequence[Patch], joints: Sequence[Joint], states: Sequence[State]
) -> tuple[list[Joint], list[State]]:
    """One Gauss-Newton step on all axes, with each frame's own state eliminated."""
    linkage, count = linkage_of([patch.body for patch in patches], joints), 6 * len(joints)
    hessian, gradient, fitted = np.diag(np.tile(_STEP**-2, len(joints))), np.zeros(count), []
    for scene, start in zip(recording.scenes, states, strict=True):
        fit = scene.core.fit(linkage, start, (2.5, 1.5), 600, any_thickness=True)
        poses, own = linkage.poses(fit.state), len(fit.information)
        fitted.append(fit.state)
        sums, slopes = np.zeros((own + count, own + count)), np.zeros(own + count)
        judged = scene.core.judge_all(linkage, fit.state, 0)
        for body, (curvature, slope) in enumerate(fit.sums):
            if judged[body][2] < _LOST:
                continue
            columns = np.hstack([linkage.jacobian(fit.state, body), _by_axes(joints, poses, body)])
            sums += columns.T @ curvature @ columns
            slopes += columns.T @ slope
        gain = np.linalg.solve(sums[:own, :own] + np.eye(own), sums[:own, own:]).T
        hessian += sums[own:, own:] - gain @ sums[:own, own:]
        gradient += slopes[own:] - gain @ slopes[:own]
    steps = steps_about(
        np.zeros((len(joints), 3)), -np.linalg.solve(hessian, gradient).reshape(-1, 6)
    )
    moved = [
        replace(j, line=j.line and j.line.moved(step))
        for j, step in zip(joints, steps, strict=True)
    ]
    return moved, fitted


def _by_axes(joints: Sequence[Joint], poses: Sequence[Array], body: int) -> Array:
    """The derivatives of a body's shift and turn by a shift and a turn of each axis."""

    def carried(pose: Array) -> Array:
        turn, lever = pose[:3, :3], cross_matrix(pose[:3, 3] - poses[body][:3, 3])
        return np.block([[turn, lever @ turn], [np.zeros((3, 3)), turn]])

    columns, child = np.zeros((6, len(joints), 6)), body
    while child:
        parent = joints[child - 1].parent
        columns[:, child - 1], child = carried(poses[parent]) - carried(poses[child]), parent
    return columns.reshape(6, -1)
