"""Camera frames for a node that searches them, with the bookkeeping for its diagnostics."""

import time
from collections import deque
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from sensor_msgs.msg import CameraInfo

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, Gain
from gam_recognition.geometry.frames import nanoseconds
from gam_recognition.io.ros_images import decode_image
from gam_recognition.io.topics import info_topic_of
from gam_recognition.nodes.health import Fault, Health, Meter
from gam_recognition.nodes.image_input import ImageInput
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.qos import BEST_EFFORT


def info_topic(node: ManagedNode) -> str:
    """Beside the image topic, unless `camera_info` is remapped."""
    if node.is_remapped("camera_info"):
        return node.resolve_topic_name("camera_info")
    return info_topic_of(node.resolve_topic_name("image"))


def age_of(node: ManagedNode, header: Any) -> float:
    return (node.get_clock().now().nanoseconds - nanoseconds(header.stamp)) / 1e9


class FrameInput:
    def __init__(self, node: ManagedNode, process: Callable[[Any, Array], None]) -> None:
        self._node, self._process = node, process
        self.images = ImageInput(node, "image", self._receive)
        self._meter, self._fault, self._gain = Meter(), Fault(), Gain()
        self._stamps: deque[int] = deque(maxlen=30)
        self._received = self._announced = self._skipped = self._dropped = 0
        # A CameraInfo is small and arrives even when its image does not, so it counts the frames.
        counter = node.create_subscription(
            CameraInfo, info_topic(node), self._announce, BEST_EFFORT, raw=True
        )
        node.while_active.callback(node.destroy_subscription, counter)

    def _announce(self, _: bytes) -> None:
        self._announced += self.images.connected

    def _receive(self, message: Any) -> None:
        start = time.monotonic()
        self._received += 1
        self._stamps.append(nanoseconds(message.header.stamp))
        gaps = [later - earlier for earlier, later in pairwise(self._stamps)]
        if gaps and 0 < gaps[-1] < 1e9:
            periods = sorted(gap for gap in gaps if gap > 0)
            self._skipped += max(round(gaps[-1] / periods[len(periods) // 4]) - 1, 0)
        try:
            self._process(message.header, decode_image(message, self._gain))
        except InputError as error:
            self._fault.set(str(error))
        else:
            self._meter.add(age_of(self._node, message.header), time.monotonic() - start)

    def report(self, health: Health, *, wanted: bool) -> None:
        load, missing = self._meter.report(health), self._announced - self._received
        self._dropped += max(self._skipped, missing - 1)
        health.values["dropped_frames"] = self._dropped
        self._fault.add_to(health.errors)
        if wanted and (problem := self.images.problem()):
            health.errors.append(problem)
        if self.images.fell_back:
            health.notes.append(f"{self.images.topic} is silent, so its compressed copy is read")
        if missing > max(3, self._announced / 3) and load < 0.4:
            health.warnings.append(
                "frames are lost in transport; start the camera with config/fastdds.xml, or use "
                "its compressed topic"
            )
        self._received = self._announced = self._skipped = 0
