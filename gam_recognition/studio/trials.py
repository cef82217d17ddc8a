"""Recognition on a picture or a live frame, as the page shows it."""

import base64
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from gam_recognition.api.recognizer import Recognizer
from gam_recognition.base.pixels import Array
from gam_recognition.drawing.overlay import colour_of, draw_overlay
from gam_recognition.evaluation.assignment import box_overlap
from gam_recognition.evaluation.stages import Loss, lost_at
from gam_recognition.grasping.grippers import Gripper
from gam_recognition.io.frame import SourceFrame
from gam_recognition.model.model import Model
from gam_recognition.model.result import Detection, JointPosition, Result
from gam_recognition.studio.errors import reworded
from gam_recognition.studio.pictures import jpeg

_LIKELY = 0.25
"""From this score on, a candidate is offered as the object's place."""
_MARGIN = 0.1


class Trials:
    """Keeps the last result, for a box that is dragged on it needs no new search."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recognizer: tuple[object, Recognizer] | None = None
        self._result: tuple[object, Result] | None = None

    def result(
        self, models: Sequence[Model], gripper: Gripper | None, frame: SourceFrame, key: object
    ) -> Result:
        """`key` stands for the frame."""
        setup = (*models, gripper)
        with self._lock:
            if self._recognizer is None or self._recognizer[0] != setup:
                self._recognizer = setup, Recognizer(models, near_misses=True, gripper=gripper)
            if self._result is None or self._result[0] != (setup, key):
                found = self._recognizer[1].detect(frame.image, frame.camera, frame.depth)
                self._result = (setup, key), found
            return self._result[1]


def shown(image: Array, result: Result, side: int) -> dict[str, Any]:
    picture = base64.b64encode(jpeg(draw_overlay(image, result), side)).decode()
    return {
        "picture": f"data:image/jpeg;base64,{picture}",
        "size": result.image_size,
        "detections": [_detection(found) for found in result.detections],
    }


def _detection(found: Detection) -> dict[str, Any]:
    facts = [_joint(joint) for joint in found.joints]
    if found.pose:
        x, y, z = np.round(1000 * found.pose.position) + 0
        facts.append(f"at x {x:.0f}, y {y:.0f}, z {z:.0f} mm from the camera")
    elif not found.parts:
        facts.append(f"no pose: {reworded(found.no_pose_reason)}")
    if found.grasps:
        width = 1000 * found.grasps[0].width
        facts.append(f"{len(found.grasps)} grasp(s); the best, in yellow, is {width:.0f} mm wide")
    elif found.no_grasp_reason:
        facts.append(f"no grasp: {found.no_grasp_reason}")
    if visible := [point.name for point in found.grasp_points if point.visible]:
        facts.append(f"grasp points in view: {', '.join(visible)}")
    return {
        "object": found.object,
        "score": found.score,
        "colour": "#{2:02x}{1:02x}{0:02x}".format(*colour_of(found)),
        "facts": facts,
    }


def _joint(joint: JointPosition) -> str:
    value = joint.worded_reading or joint.worded(joint.position, 1)
    return f"{joint.name}: {value if joint.found else 'not seen'}"


def misses(
    models: Sequence[Model], result: Result, box: Sequence[float] | None
) -> list[dict[str, Any]]:
    """The objects that were not found, or not in the `box`; the nearest misses first."""
    there = [
        found
        for found in result.detections
        if box is None or box_overlap(found.bbox, box, of_first=True) > 0.5
    ]
    # Only a box says that what was found there should have been something else.
    wrong = there if box else []
    losses = {
        model.name: lost_at(model.name, box, result, wrong, has_parts=model.has_parts)
        for model in models
        if all(found.object != model.name for found in there)
    }
    ranked = sorted(losses.items(), key=lambda own: -_score(own[1]))
    return [
        {"object": name, "stage": loss.stage, "reason": loss.reason, "place": _place(loss, result)}
        for name, loss in ranked
    ]


def _score(loss: Loss) -> float:
    return loss.candidate.score if loss.candidate else 0


def _place(loss: Loss, result: Result) -> list[float] | None:
    """A loose box around a candidate that is likely the object."""
    if loss.candidate is None or loss.candidate.score < _LIKELY:
        return None
    corner, size = np.reshape(loss.candidate.bbox, (2, 2))
    low = np.maximum(corner - _MARGIN * size, 0)
    high = np.minimum(corner + (1 + _MARGIN) * size, result.image_size)
    return [*low.tolist(), *(high - low).tolist()]
