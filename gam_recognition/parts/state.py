"""From a placement to the poses of its parts and the positions of its joints."""

from collections.abc import Sequence

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.planar import move, nearest_turn, pose_of, relative
from gam_recognition.model.frame import Frame
from gam_recognition.model.joints import REVOLUTE, Joint
from gam_recognition.model.matches import Placement
from gam_recognition.model.model import Model
from gam_recognition.model.result import JointPosition, PartPose
from gam_recognition.parts.frames import Plane, measure_plane, on_plane, part_frame


def part_planes(
    model: Model, placement: Placement, frame: Frame, work_plane: Plane | None
) -> list[Plane | None]:
    """The plane of each part, from depth or else as given; None without a calibration."""
    planes: list[Plane | None] = [work_plane if frame.camera else None] * len(model.parts)
    if frame.camera and frame.depth is not None:
        for index in placement.fits:
            shape, motion = model.shapes[index], placement.motions[index]
            planes[index] = measure_plane(shape, motion, frame.camera, frame.depth) or work_plane
    return planes


def part_poses(
    model: Model, placement: Placement, camera: Camera | None, planes: Sequence[Plane | None]
) -> tuple[PartPose, ...]:
    poses = []
    for index, (part, shape) in enumerate(zip(model.parts, model.shapes, strict=True)):
        motion, plane = placement.motions[index], planes[index]
        x, y, angle, _ = pose_of(motion, shape.reference)
        if fit := placement.fits.get(index):
            frame = part_frame(shape.reference, motion, camera, plane) if camera and plane else None
            pose = PartPose(part.name, x, y, angle, fit.score, True, fit.covariance.copy(), frame)
        else:
            pose = PartPose(part.name, x, y, angle, 0.0, False)
        poses.append(pose)
    return tuple(poses)


def joint_positions(
    model: Model,
    placement: Placement,
    camera: Camera | None,
    planes: Sequence[Plane | None],
    last: dict[str, float],
) -> tuple[JointPosition, ...]:
    """`last` holds the last measured positions, by which turns are counted. It is updated."""
    positions = []
    for joint in model.joints:
        reference, base = model.shapes[joint.child].reference, placement.motions[joint.parent]
        fit = placement.fits.get(joint.child)
        variance = min(float(fit.covariance[2, 2]), 1) if fit else 0
        between = relative(base, placement.motions[joint.child])
        position, metres = joint.position(between, reference, variance), None
        if joint.type == REVOLUTE:
            position = nearest_turn(position, last.get(joint.name, sum(joint.observed) / 2))
        elif camera and (plane := planes[joint.child]):
            metres = _travel(joint, position, base, reference, camera, plane)
        if found := fit is not None and joint.parent in placement.fits:
            last[joint.name] = position
        parent, child = (model.parts[index].name for index in (joint.parent, joint.child))
        positions.append(
            JointPosition(joint.name, joint.type, parent, child, position, found, metres)
        )
    return tuple(positions)


def _travel(
    joint: Joint, position: float, base: Array, reference: Array, camera: Camera, plane: Plane
) -> float | None:
    pixels = np.array([move(base, reference), move(base @ joint.motion(position), reference)])
    ends = on_plane(pixels, camera, plane)
    return None if ends is None else float(np.copysign(np.linalg.norm(ends[1] - ends[0]), position))
