"""Judging a parallel grasp against a reference surface, without the planner's own checks."""

from itertools import product

import numpy as np

import gam_recognition as gam
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planes import heights
from gam_recognition.geometry.transforms import apply

_STRAY = 0.002
"""The share of a measured surface's points that may lie anywhere."""


def _boxes(grasp: gam.Grasp, gripper: gam.ParallelGripper) -> Array:
    """The low and high corners of both fingers and of the palm, each swept along the approach."""
    x, y, (thickness, breadth) = gripper.finger_width / 2, grasp.opening / 2, gripper.palm
    outer, back = y + gripper.finger_thickness, -gripper.finger_length - gripper.approach
    return np.array(
        [
            [(-x, y, back), (x, outer, 0)],
            [(-x, -outer, back), (x, -y, 0)],
            [(-thickness / 2, -breadth / 2, back), (thickness / 2, breadth / 2, -gripper.reach)],
        ]
    )


def touched(grasp: gam.Grasp, gripper: gam.ParallelGripper, points: Array) -> int:
    """How many of the points the open gripper runs into."""
    local, boxes = apply(np.linalg.inv(grasp.frame), points)[:, None], _boxes(grasp, gripper)
    return int(
        (np.minimum(local - boxes[:, 0], boxes[:, 1] - local).min(axis=2).max(axis=1) > 0).sum()
    )


def encloses(grasp: gam.Grasp, gripper: gam.ParallelGripper, surface: Array) -> bool:
    """Whether the gripper gets there, and then has the stated width between its fingers."""
    x, y, z = apply(np.linalg.inv(grasp.frame), surface).T
    inside = (abs(x) < gripper.finger_width / 2) & (abs(y) < grasp.opening / 2) & (z < 0)
    return bool(
        inside.sum() >= 10
        and np.ptp(y[inside]) > grasp.width - 0.01
        and touched(grasp, gripper, surface) <= _STRAY * len(surface)
    )


def height_over(table: Array, grasp: gam.Grasp, gripper: gam.ParallelGripper) -> float:
    corners = [own for box in _boxes(grasp, gripper) for own in product(*box.T)]
    return float(heights(table, apply(grasp.frame, np.array(corners))).min())
