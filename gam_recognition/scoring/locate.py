"""From a detection in the image to metres."""

from dataclasses import replace

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import depth_at
from gam_recognition.geometry.transforms import rigid
from gam_recognition.grasping import points as grasp
from gam_recognition.model.matches import FRAME_POINT
from gam_recognition.model.model import Model
from gam_recognition.model.result import Box, Detection
from gam_recognition.model.sensors import Sensors
from gam_recognition.scoring.pose import NoPose, estimate_pose


class Locator:
    """Adds the pose, the box and the grasp points to detections of one object."""

    def __init__(self, model: Model) -> None:
        self.surface = model.surface
        self.anchors = grasp.anchors_of(model)

    def locate(self, detection: Detection, matches: Array, sensors: Sensors) -> Detection:
        """`matches` have their frame points in image pixels."""
        camera, depth = sensors.camera, sensors.depth
        pose, box, reason = None, None, ""
        if self.surface is None:
            reason = "the model has no size; teach it with depth, camera poses or a size"
        elif camera is None:
            reason = sensors.problem
        else:
            try:
                pose = estimate_pose(self.surface, matches, camera, depth)
                box = Box(pose.matrix @ rigid(np.eye(3), self.surface.centre), self.surface.size)
            except NoPose as refusal:
                reason = str(refusal)
        if box is None and camera is not None and depth is not None:
            box = _box_from_depth(detection, matches, camera, depth)
        points = tuple(
            grasp.locate(anchor, matches, pose, camera, depth) for anchor in self.anchors
        )
        return replace(detection, pose=pose, no_pose_reason=reason, box=box, grasp_points=points)


def _box_from_depth(
    detection: Detection, matches: Array, camera: Camera, depth: Array
) -> Box | None:
    """Around the visible surface, along the camera's axes."""
    inner = depth_at(depth, matches[:, FRAME_POINT])
    inner = inner[np.isfinite(inner)]
    if len(inner) < 5:
        return None
    x, y, width, height = detection.bbox
    step = max(1, int(np.sqrt(width * height / 1500)))
    canvas = np.zeros((height // step + 1, width // step + 1), np.uint8)
    cv2.fillPoly(canvas, [(polygon - (x, y)) // step for polygon in detection.outline], (1,))
    pixels = np.argwhere(canvas)[:, ::-1] * step + (x, y)
    depths = depth_at(depth, pixels)
    # The outline spills a little onto the background and onto occluders.
    low, high = np.percentile(inner, [5, 95])
    margin = 0.15 * (high - low) + 0.005 * high
    near = (depths > low - margin) & (depths < high + margin)
    if near.sum() < 5:
        return None
    low, high = np.percentile(camera.lift(pixels[near], depths[near]), [0.5, 99.5], axis=0)
    return Box(rigid(np.eye(3), (low + high) / 2), high - low)
