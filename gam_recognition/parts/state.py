"""From a placement to the poses of its parts and the positions of its joints."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.planar import motion_of, move, nearest_turn, pose_of, relative
from gam_recognition.geometry.symmetry import Symmetry
from gam_recognition.geometry.transforms import apply
from gam_recognition.model.frame import Frame
from gam_recognition.model.joints import REVOLUTE, Joint, in_plane
from gam_recognition.model.matches import LinkagePlacement, Placement
from gam_recognition.model.model import Model
from gam_recognition.model.result import JointPosition, PartPose
from gam_recognition.model.shape import Shape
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


def held(model: Model, placement: Placement, last: dict[str, float]) -> Placement:
    """Of the equal turns of a symmetric shape, the one nearest to the last. `last` is updated."""
    order, centre = model.shapes[0].symmetry
    if len(model.parts) > 1 or order == 1:
        return placement
    motion, name = placement.motions[0], model.root.name
    angle, before = pose_of(motion, centre)[2], last.get(name, 0)
    last[name] = nearest_turn(angle, before, math.tau / order) if order else before
    turn = motion_of((*centre, last[name] - angle, 1), centre)
    return replace(placement, motions={0: motion @ turn})


def symmetry_of(model: Model) -> tuple[Symmetry, ...]:
    """Of a single shape, whose frame lies at its middle with z towards the camera."""
    if len(model.parts) > 1 or (order := model.shapes[0].symmetry[0]) == 1:
        return ()
    return (Symmetry((0.0, 0.0, 1.0), (0.0, 0.0, 0.0), order),)


def joint_result(
    model: Model, joint: Joint, position: float, sigma: float | None, **more: Any
) -> JointPosition:
    """It is found if it has a `sigma`."""
    parent, child = (model.parts[index].name for index in (joint.parent, joint.child))
    if joint.reading:
        more |= {"reading": joint.reading.at(position), "unit": joint.reading.unit}
    found = sigma is not None
    return JointPosition(
        joint.name, joint.type, parent, child, position, found, sigma=sigma, **more
    )


def joint_positions(
    model: Model,
    placement: Placement,
    camera: Camera | None,
    planes: Sequence[Plane | None],
    last: dict[str, float],
) -> tuple[JointPosition, ...]:
    """`last` holds the last measured positions, by which turns are counted. It is updated."""
    positions, flat = [], model.mechanism.plane
    for joint in model.joints:
        shape, base = model.shapes[joint.child], placement.motions[joint.parent]
        fits = [placement.fits.get(part) for part in (joint.parent, joint.child)]
        variance = min(float(fits[1].covariance[2, 2]), 1) if fits[1] else 0
        between = relative(base, placement.motions[joint.child])
        position = joint.position(*in_plane(flat, between, shape.few["position"]), variance)
        metres = sigma = None
        if joint.type == REVOLUTE:
            before = last.get(joint.name, joint.rest)
            position = nearest_turn(position, before, _period(joint, shape, flat))
        elif camera and (plane := planes[joint.child]):
            slid = base @ np.linalg.solve(flat, joint.motion(position) @ flat)
            pixels = np.array([move(own, shape.reference) for own in (base, slid)])
            if (ends := on_plane(pixels, camera, plane)) is not None:
                metres = float(np.copysign(np.linalg.norm(ends[1] - ends[0]), position))
        if all(fits) and not placement.ambiguous & {joint.parent, joint.child}:
            last[joint.name] = position
            sigma = _sigma(joint, shape, sum(fit.covariance for fit in fits if fit))
        positions.append(joint_result(model, joint, position, sigma, metres=metres))
    return tuple(positions)


def _period(joint: Joint, shape: Shape, plane: Array) -> float:
    """A wheel that is symmetric about its pivot shows its angle only up to that."""
    if math.dist(move(plane, shape.reference), joint.axis) > 0.15 * shape.radius:
        return math.tau
    return math.tau / max(shape.symmetry[0], 1)


def _sigma(joint: Joint, shape: Shape, covariance: Any) -> float:
    """The fits' own noise, and how far the examples strayed from the joint."""
    if joint.type == REVOLUTE:
        return math.hypot(min(covariance[2, 2], 1) ** 0.5, joint.play / (2 * shape.radius))
    return math.hypot((joint.axis @ covariance[:2, :2] @ joint.axis) ** 0.5, joint.play / 2)


def linkage_parts(model: Model, own: LinkagePlacement, camera: Camera) -> tuple[PartPose, ...]:
    """A part's pixel is that of its middle, and its angle that of its x axis."""
    parts = []
    for part, pose, score, found in zip(model.parts, own.poses, own.scores, own.found, strict=True):
        assert part.surface
        frame, middle = pose @ part.frame, apply(pose, part.surface.centre)
        (x, y), (right, down) = camera.project(
            np.array([middle, middle + 0.01 * frame[:3, 0]])
        ).tolist()
        seen = (float(score), True, None, frame) if found else (0.0, False, None, None)
        parts.append(PartPose(part.name, x, y, math.atan2(y - down, right - x), *seen))
    return tuple(parts)


def linkage_joints(model: Model, own: LinkagePlacement) -> tuple[JointPosition, ...]:
    return tuple(
        joint_result(
            model,
            joint,
            position,
            sigma,
            metres=None if joint.type == REVOLUTE else position,
            axis=joint.line and joint.line.moved(own.poses[joint.parent]),
        )
        for joint, position, sigma in zip(
            model.joints, own.state[1].tolist(), own.sigmas, strict=True
        )
    )
