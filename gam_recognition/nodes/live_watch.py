"""The subscriptions of a live view. Only the frames that are asked for are decoded.

It never reads `overlay`, which gam_scorer would then have to draw for every frame.
"""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message
from tf2_msgs.msg import TFMessage

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Gain
from gam_recognition.geometry.frames import FrameTree, nanoseconds
from gam_recognition.io.frame import SourceFrame
from gam_recognition.io.ros_images import decode_image
from gam_recognition.io.stamps import StampBuffer
from gam_recognition.model.frame import Frame
from gam_recognition.model.moved import moved, unplaced
from gam_recognition.model.result import Detection, Grasp
from gam_recognition.msg import Detections
from gam_recognition.nodes.conversions import detection_from, matrix_from
from gam_recognition.nodes.image_input import ImageInput
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.qos import STATIC_TF
from gam_recognition.nodes.sensor_input import SensorInput

STALE = 3.5
"""Seconds after which a message no longer counts."""
_NEAR_FRAME = 0.2
"""Seconds. If the answered frame was not received here, one so near stands in for it."""
_KEEPING_UP = 0.8
"""The share of the frames that the nodes answer, if they have the processor that they need."""
_SETTLE = 0.6
"""Seconds that the calibration and depth get to follow the first frame."""


class Watch:
    """Listens from its creation until `close`."""

    def __init__(self, node: ManagedNode) -> None:
        self._node, self._subscriptions = node, ExitStack()
        self._frames, self._gain, self._first_frame = StampBuffer(), Gain(), 0.0
        self._answer: tuple[float, bytes] | None = None
        self._transforms: FrameTree | None = None
        self._were_answers: deque[bool] = deque(maxlen=60)
        """For the last messages, whether each was an answer or a frame."""
        with self._subscribing():
            self._images = ImageInput(node, "image", self._receive)
            self._sensors = SensorInput(node)
        answers = node.create_subscription(Detections, "detections", self._answered, 1, raw=True)
        self._subscriptions.callback(node.destroy_subscription, answers)
        self.close = self._subscriptions.close
        self.follow()

    @contextmanager
    def _subscribing(self) -> Iterator[None]:
        """What is registered with the node meanwhile ends with the watch."""
        outer, self._node.while_active = self._node.while_active, self._subscriptions
        try:
            yield
        finally:
            self._node.while_active = outer

    def follow(self) -> None:
        self._images.follow()
        self._sensors.follow()
        if not self._images.flowing:
            self._frames = StampBuffer()

    def _receive(self, message: Any) -> None:
        if self._frames.newest < 0:
            self._first_frame = time.monotonic()
        self._frames.add(message)
        self._were_answers.append(False)

    def _answered(self, serialized: bytes) -> None:
        self._answer = time.monotonic(), serialized
        self._were_answers.append(True)

    def nodes_are_busy(self) -> bool:
        answers = sum(self._were_answers)
        return 0 < answers < _KEEPING_UP * (len(self._were_answers) - answers)

    def answered_frame(self) -> tuple[SourceFrame, tuple[Detection, ...] | None]:
        """The newest frame that the nodes have answered; without an answer, the newest of all."""
        newest = self._newest()
        if self._answer and time.monotonic() - self._answer[0] < STALE:
            answer = deserialize_message(self._answer[1], Detections)
            if own := self._frames.nearest(nanoseconds(answer.header.stamp), _NEAR_FRAME):
                return self._decoded(own), self._as_seen(answer, own.header.frame_id)
        return self._decoded(newest), None

    def whole_frame(self) -> SourceFrame | None:
        """The newest, unless its calibration or depth may be yet to come."""
        message = self._newest()
        is_early = time.monotonic() - self._first_frame < _SETTLE
        if is_early or self._sensors.awaits_depth(message.header):
            return None
        return self._decoded(message)

    def _newest(self) -> Any:
        if (message := self._frames.nearest(self._frames.newest)) is None:
            raise InputError(self._images.problem() or "waiting for the camera")
        return message

    def _decoded(self, message: Any) -> SourceFrame:
        image, stamp = decode_image(message, self._gain), nanoseconds(message.header.stamp)
        seen = self._sensors.complete(Frame.of(image), message.header)
        return SourceFrame("camera", 0, "camera", image, stamp, seen.camera, seen.depth)

    def _as_seen(self, answer: Any, optical_frame: str) -> tuple[Detection, ...]:
        """In the camera's frame, whichever the scorer reports in."""
        found, frame = tuple(map(_with_grasps, answer.detections)), answer.header.frame_id
        if frame == optical_frame:
            return found
        pose = self._tree().lookup(optical_frame, frame, nanoseconds(answer.header.stamp))
        reason = f"TF does not connect {optical_frame} to {frame}"
        return tuple(unplaced(own, reason) if pose is None else moved(own, pose) for own in found)

    def _tree(self) -> FrameTree:
        if self._transforms is None:
            tree = self._transforms = FrameTree()
            with self._subscribing():
                self._node.subscription(TFMessage, "/tf", tree.add, 100)
                add_static = partial(tree.add, static=True)
                self._node.subscription(TFMessage, "/tf_static", add_static, STATIC_TF)
        return self._transforms


def _with_grasps(message: Any) -> Detection:
    grasps = []
    for own in message.grasps:
        frame, before = matrix_from(own.pose), matrix_from(own.pre_grasp)
        approach = float(np.linalg.norm(frame[:3, 3] - before[:3, 3]))
        grasps.append(Grasp(own.kind, frame, own.width, own.opening, approach, own.score))
    found = detection_from(message)
    return replace(found, grasps=tuple(grasps), no_grasp_reason=message.no_grasp_reason)
