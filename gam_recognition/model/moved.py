"""A detection in another frame than the camera's, or in none."""

from dataclasses import replace
from typing import Any

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import apply
from gam_recognition.model.joints import REVOLUTE, Axis
from gam_recognition.model.result import Detection, JointPosition, Pose


def moved(found: Detection, target_from_camera: Array) -> Detection:
    """Pixels stay those of the image."""
    turn = target_from_camera[:3, :3]

    def framed(own: Any) -> Any:
        if own is None or own.frame is None:
            return own
        return replace(own, frame=target_from_camera @ own.frame)

    def hinged(joint: JointPosition) -> JointPosition:
        if joint.axis is None:
            return joint
        x, y, z = apply(target_from_camera, np.array(joint.axis.point)).tolist()
        a, b, c = (turn @ joint.axis.direction).tolist()
        return replace(joint, axis=Axis((x, y, z), (a, b, c)))

    both = np.kron(np.eye(2), turn)
    pose = found.pose and Pose(
        target_from_camera @ found.pose.matrix, both @ found.pose.covariance @ both.T
    )
    return replace(
        found,
        pose=pose,
        box=framed(found.box),
        grasps=tuple(map(framed, found.grasps)),
        grasp_points=tuple(map(framed, found.grasp_points)),
        parts=tuple(map(framed, found.parts)),
        joints=tuple(map(hinged, found.joints)),
    )


def unplaced(found: Detection, reason: str) -> Detection:
    """With only what holds in the image."""
    return replace(
        found,
        pose=None,
        no_pose_reason=reason,
        box=None,
        grasps=(),
        no_grasp_reason=reason if found.grasps else found.no_grasp_reason,
        grasp_points=tuple(replace(point, frame=None) for point in found.grasp_points),
        parts=tuple(replace(part, frame=None) for part in found.parts),
        # Without its axis, a slide in metres would be read as pixels.
        joints=tuple(
            replace(j, axis=None) for j in found.joints if j.type == REVOLUTE or not j.axis
        ),
    )
