"""How likely a grasp is to hold. Each measure is a factor from 0 to 1."""

from collections.abc import Sequence

import numpy as np

from gam_recognition.base.deferred import special
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.depth import depth_noise
from gam_recognition.geometry.planes import heights
from gam_recognition.grasping.candidates import FULL_BITE, Candidates
from gam_recognition.grasping.depth_view import Body
from gam_recognition.grasping.grippers import Gripper, ParallelGripper
from gam_recognition.model.result import Detection

_LEVER = 0.025
"""Metres beside the centre of mass at which a grasp is half as good."""
_PILE = 0.1
"""Metres over the table at which an object counts as on top."""


def stability(found: Candidates, body: Body) -> Array:
    """Good contacts, over the centre of mass, from above."""
    offsets = found.contacts - body.centre
    above = offsets @ body.up
    # Held under its centre of mass, an object may topple.
    levers = np.einsum("nc,nc->n", offsets, offsets) - above**2 + above.clip(max=0) ** 2 / 4
    downward = -found.axes[:, 2] @ body.up
    return found.quality / (1 + levers / _LEVER**2) * (0.4 + 0.6 * downward.clip(0) ** 2)


def tolerance(found: Candidates, gripper: Gripper, covariance: Array) -> Array:
    """The chance that the object is where the gripper can still take it."""
    spread = covariance + (gripper.accuracy**2 + 1e-10) * np.eye(3)

    def within(metres: Array | float, axis: int) -> Array:
        own = found.axes[:, axis]
        return special.erf(metres / np.sqrt(2 * np.einsum("nc,nc->n", own @ spread, own)))

    if not isinstance(gripper, ParallelGripper):
        return within(gripper.diameter / 2, 0) * within(gripper.diameter / 2, 1)
    play = (found.openings - found.widths) / 2
    depth = 0.6 + 0.4 * np.sqrt(found.bites.clip(0) / FULL_BITE)
    return within(play, 1) * within(gripper.finger_width / 2, 0) * within(found.bites, 2) * depth


def surface_covariance(detection: Detection, body: Body, free_axes: Sequence[Array]) -> Array:
    """Of a point of the object's surface, on average. Turns about a free axis move none."""
    if detection.pose is None:
        return float(depth_noise(body.centre[2]) / 2) ** 2 * np.eye(3)
    pose = detection.pose
    arms = body.points[:50] - pose.position
    effects = np.concatenate(
        [np.tile(np.eye(3), (len(arms), 1, 1)), np.cross(np.eye(3), arms[:, None]).swapaxes(1, 2)],
        axis=2,
    )
    covariance = pose.covariance
    for axis in free_axes:
        turn = np.append(np.zeros(3), pose.matrix[:3, :3] @ axis)
        shared = covariance @ turn
        covariance = covariance - np.outer(shared, shared) / (turn @ shared + 1e-18)
    return (effects @ covariance @ effects.swapaxes(1, 2)).mean(axis=0)


def on_top(body: Body) -> float:
    """What lies under something else drags it along."""
    height = 0 if body.table is None else float(heights(body.table, body.centre))
    return body.exposed**2 * (0.8 + 0.2 * float(np.clip(height / _PILE, 0, 1)))
