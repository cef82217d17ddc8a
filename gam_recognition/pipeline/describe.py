"""From a winning hypothesis to all that users are told of it."""

from dataclasses import replace

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import depth_at
from gam_recognition.geometry.planar import move
from gam_recognition.geometry.transforms import apply, cross_matrix, rigid
from gam_recognition.geometry.units import MAX_DISTANCE, SIZE_RANGE
from gam_recognition.grasping.points import anchors_of, follow, follow_body, follow_part
from gam_recognition.matching.outline_models import outlines_of
from gam_recognition.model.frame import Frame
from gam_recognition.model.matches import LinkagePlacement, Placement
from gam_recognition.model.model import Model
from gam_recognition.model.result import Box, Detection, PartPose, Pose, bounds_of
from gam_recognition.parts.frames import Plane, on_plane
from gam_recognition.parts.state import (
    held,
    joint_positions,
    linkage_joints,
    linkage_parts,
    part_planes,
    part_poses,
    symmetry_of,
)
from gam_recognition.scoring.hypothesis import Hypothesis
from gam_recognition.scoring.identities import Instance
from gam_recognition.scoring.outline import pixels_within, snapped_to
from gam_recognition.scoring.uncertainty import of_calibration

_PLANE_TILT, _PLANE_DISTANCE_SHARE = np.radians(3), 0.01
"""Standard deviations of the plane in which a flat part is taken to lie."""


class Describer:
    """For one object."""

    def __init__(self, model: Model, work_plane: Plane | None) -> None:
        self._model, self._work_plane = model, work_plane
        self._anchors = anchors_of(model)
        self._symmetry = model.root.mesh.symmetries if model.root.mesh else ()

    def __call__(self, hypothesis: Hypothesis, instance: Instance, frame: Frame) -> Detection:
        outline, reason = hypothesis.outline, hypothesis.no_pose_reason
        found = Detection(
            self._model.name,
            instance.number,
            hypothesis.score,
            bounds_of(outline),
            outline,
            None,
            reason,
        )
        if not hypothesis.trusts_depth:
            frame = frame.without_depth(reason)
        if hypothesis.linkage:
            found = self._with_linkage(found, hypothesis.linkage, frame)
        elif hypothesis.placement:
            found = self._with_parts(found, hypothesis.placement, instance, frame)
        else:
            found = self._with_pose(found, hypothesis, instance, frame)
        if found.box is None and frame.camera and frame.depth is not None:
            box = _visible_box(outline, hypothesis.matches, frame.camera, frame.depth)
            found = replace(found, box=box)
        return found

    def _with_pose(
        self, found: Detection, hypothesis: Hypothesis, instance: Instance, frame: Frame
    ) -> Detection:
        fit, surface = hypothesis.fit, self._model.root.surface
        if found.no_pose_reason or instance.version != self._model.version:
            instance.history.poses.clear()
            instance.version = self._model.version
        if fit and surface and not found.no_pose_reason:
            # Of equal poses, the one nearest to the last is held.
            equal = outlines_of(self._model.root).equal
            steady = equal.nearest(fit.camera_from_centre[None], instance.held[:3, :3])[0]
            camera_from_centre = instance.held = instance.history.smoothed(steady, fit.information)
            lever = np.eye(6)
            lever[:3, 3:] = cross_matrix(camera_from_centre[:3, :3] @ surface.centre)
            camera_from_object = camera_from_centre @ rigid(np.eye(3), -surface.centre)
            position = camera_from_centre[:3, 3]
            covariance = fit.covariance + of_calibration(position, with_depth=fit.with_depth)
            pose = Pose(camera_from_object, lever @ covariance @ lever.T)
            found = replace(found, pose=pose, box=Box(camera_from_centre, surface.size))
            found = _with_true_rim(found, hypothesis, camera_from_centre, frame)
        points = (follow(anchor, hypothesis, found, frame) for anchor in self._anchors)
        return replace(found, grasp_points=tuple(points), symmetry=self._symmetry)

    def _with_linkage(self, found: Detection, own: LinkagePlacement, frame: Frame) -> Detection:
        model, camera, pose = self._model, frame.camera, own.state[0]
        assert camera
        found = replace(
            found,
            parts=linkage_parts(model, own, camera),
            joints=linkage_joints(model, own),
            grasp_points=tuple(follow_body(a, own, camera, frame.depth) for a in self._anchors),
        )
        if not own.found[0]:
            return replace(found, no_pose_reason=f"{model.root.name} is hidden")
        corners = [
            apply(np.linalg.solve(pose, moved), part.surface.corners + part.surface.centre)
            for part, moved in zip(model.parts, own.poses, strict=True)
            if part.surface
        ]
        low, high = np.concatenate(corners).min(axis=0), np.concatenate(corners).max(axis=0)
        box = Box(pose @ rigid(np.eye(3), (low + high) / 2), high - low)
        covariance = own.covariance + of_calibration(pose[:3, 3], with_depth=True)
        return replace(found, pose=Pose(pose, covariance), box=box)

    def _with_parts(
        self, found: Detection, placement: Placement, instance: Instance, frame: Frame
    ) -> Detection:
        model, camera = self._model, frame.camera
        placement = held(model, placement, instance.joints)
        planes = part_planes(model, placement, frame, self._work_plane)
        parts = part_poses(model, placement, camera, planes)
        found = replace(
            found,
            parts=parts,
            symmetry=symmetry_of(model),
            joints=joint_positions(model, placement, camera, planes, instance.joints),
            grasp_points=tuple(follow_part(a, placement, camera, planes) for a in self._anchors),
        )
        root = parts[0]
        if camera is None or root.frame is None:
            reason = (
                "a shape needs depth or a work plane" if root.found else f"{root.name} is hidden"
            )
            return replace(found, no_pose_reason=frame.problem or reason)
        corners = [
            on_plane(move(placement.motions[index], shape.region), camera, plane)
            for index, shape in enumerate(model.shapes)
            if (plane := planes[index] or planes[0])
        ]
        known = np.concatenate([root.frame[None, :3, 3], *(c for c in corners if c is not None)])
        local = apply(np.linalg.inv(root.frame), known)
        low, high = local.min(axis=0), local.max(axis=0)
        box = Box(root.frame @ rigid(np.eye(3), (low + high) / 2), high - low)
        return replace(found, pose=Pose(root.frame, _part_covariance(root, camera)), box=box)


def _with_true_rim(found: Detection, own: Hypothesis, pose: Array, frame: Frame) -> Detection:
    """Regions lie on a grid, and a few beside the object. The pose tells where it ends."""
    surface = own.model.root.surface
    if own.silhouette or not (surface and frame.camera and surface.placed.all()):
        return found
    corners = apply(pose, surface.corners)
    if len(corners) < 3 or corners[:, 2].min() <= 0:
        return found
    outline = snapped_to(frame.camera.project(corners), found.outline, frame.size)
    return replace(found, outline=outline, bbox=bounds_of(outline))


def _part_covariance(part: PartPose, camera: Camera) -> Array:
    """The part's own in the image, and that of its plane."""
    assert part.frame is not None and part.covariance is not None
    position, normal = part.frame[:3, 3], part.frame[:3, 2]
    from_image = np.zeros((6, 3))
    from_image[:2, :2], from_image[3:, 2] = np.eye(2) * position[2] / camera.focal, normal
    covariance = from_image @ part.covariance @ from_image.T
    covariance[:3, :3] += np.outer(position, position) * _PLANE_DISTANCE_SHARE**2
    covariance[3:, 3:] += (np.eye(3) - np.outer(normal, normal)) * _PLANE_TILT**2
    return covariance


def _visible_box(
    outline: tuple[Array, ...], matches: Array | None, camera: Camera, depth: Array
) -> Box | None:
    """Around the visible surface, along the camera's axes."""
    pixels = pixels_within(outline, 1500)
    depths = depth_at(depth, pixels)
    inner = depths if matches is None else depth_at(depth, matches["frame_point"])
    inner = inner[inner < MAX_DISTANCE]
    if len(inner) < 5:
        return None
    # The outline spills a little onto the background and onto occluders.
    low, high = np.percentile(inner, [5, 95])
    margin = 0.15 * (high - low) + 0.005 * high
    near = (depths > low - margin) & (depths < high + margin)
    if near.sum() < 5:
        return None
    low, high = np.percentile(camera.lift(pixels[near], depths[near]), [0.5, 99.5], axis=0)
    box = Box(rigid(np.eye(3), (low + high) / 2), high - low)
    return box if box.size.max() <= SIZE_RANGE[1] else None
