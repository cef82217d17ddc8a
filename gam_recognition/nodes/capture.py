"""Frames to teach from, off the live camera."""

import time
from collections import deque
from contextlib import ExitStack
from typing import Any

from tf2_msgs.msg import TFMessage

from gam_recognition.base.pixels import Gain
from gam_recognition.geometry.frames import FrameTree, nanoseconds
from gam_recognition.io.frame import SourceFrame
from gam_recognition.io.ros_images import decode_image
from gam_recognition.model.frame import Frame
from gam_recognition.nodes.image_input import ImageInput
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.qos import STATIC_TF
from gam_recognition.nodes.sensor_input import SensorInput

_SETTLE = 0.25
"""Seconds for which a frame is held back, until its depth and transforms have come."""


class Capture:
    """Listens to the camera from its creation until `close`."""

    def __init__(self, node: ManagedNode) -> None:
        self._recent: deque[tuple[float, Any]] = deque(maxlen=60)
        self.transforms, self._gain = FrameTree(), Gain()
        # What these inputs register with the node ends with the capture, not with the active state.
        outer, node.while_active = node.while_active, ExitStack()
        self._images = ImageInput(
            node, "image", lambda message: self._recent.append((time.monotonic(), message))
        )
        self._sensors = SensorInput(node)
        node.subscription(TFMessage, "/tf", self.transforms.add, 100)
        node.subscription(
            TFMessage,
            "/tf_static",
            lambda message: self.transforms.add(message, static=True),
            STATIC_TF,
        )
        self.close, node.while_active = node.while_active.close, outer

    def problem(self) -> str:
        return self._images.problem() or f"no frames arrive on {self._images.topic}"

    def take(self, index: int, after: float) -> SourceFrame | None:
        """The first frame that arrived after that time, once there is one."""
        self._images.follow()
        self._sensors.follow()
        while self._recent and self._recent[0][0] < after:
            self._recent.popleft()
        if not self._recent or time.monotonic() - self._recent[0][0] < _SETTLE:
            return None
        _, message = self._recent.popleft()
        image, header = decode_image(message, self._gain), message.header
        sensors = self._sensors.complete(Frame.of(image), header)
        return SourceFrame(
            "camera",
            index,
            f"capture_{index}",
            image,
            nanoseconds(header.stamp),
            sensors.camera,
            sensors.depth,
            header.frame_id,
            self.transforms,
        )
