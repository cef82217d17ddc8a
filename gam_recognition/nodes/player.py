"""Publishes frames as a camera would, but each only when the last one has been answered."""

import time
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Gain, size_of, split_alpha
from gam_recognition.geometry.frames import nanoseconds
from gam_recognition.io import messages
from gam_recognition.io.frame import SourceFrame
from gam_recognition.io.topics import info_topic_of
from gam_recognition.model.frame import Frame
from gam_recognition.msg import Detections
from gam_recognition.nodes.conversions import to_message

_ANSWERS = {"view_matcher": "detections", "part_tracker": "parts"}
_TIMEOUT = 60.0
_SETTLE = 2.0
"""Seconds without a new subscriber, after which all nodes are taken to be there."""


class Player(Node):
    def __init__(
        self, image_topic: str = "image", *, clock: bool = False, overlays: bool = False
    ) -> None:
        super().__init__("frame_player")
        self._images = self.create_publisher(Image, image_topic, 2)
        self._infos = self.create_publisher(CameraInfo, info_topic_of(self._images.topic_name), 2)
        self._depths: Any = None
        self._clock_output = self.create_publisher(Clock, "/clock", 2) if clock else None
        self._answers: dict[str, Any] = {}
        self._stamp, self._ready, self._gain = 0, False, Gain()
        for topic in _ANSWERS.values():
            self.create_subscription(Detections, topic, self._collector(topic), 10)
        self._overlays = {"overlay"} if overlays else set()
        for topic in self._overlays:
            self.create_subscription(Image, topic, self._collector(topic), 2)

    def _collector(self, topic: str) -> Callable[[Any], None]:
        def collect(message: Any) -> None:
            if nanoseconds(message.header.stamp) == self._stamp:
                self._answers[topic] = message

        return collect

    def wait_for(self, condition: Callable[[], Any], what: str) -> None:
        deadline = time.monotonic() + _TIMEOUT
        while not condition():
            if time.monotonic() > deadline:
                raise InputError(f"{what} within {_TIMEOUT:.0f} s; see /diagnostics")
            rclpy.spin_once(self, timeout_sec=0.05)

    def _expected(self) -> set[str]:
        names = [
            info.node_name for info in self.get_subscriptions_info_by_topic(self._images.topic_name)
        ]
        return {
            topic
            for node, topic in _ANSWERS.items()
            if any(name.startswith(node) for name in names)
        }

    def _connect(self, frame: SourceFrame) -> None:
        if frame.depth is not None:
            self._depths = self.create_publisher(Image, "depth", 2)
        self.wait_for(
            self._expected,
            f"no view_matcher or part_tracker subscribed to {self._images.topic_name}",
        )
        if self._overlays:
            self.wait_for(lambda: len(self._expected()) == len(_ANSWERS), "not all nodes started")
        changes = [(0, time.monotonic())]

        def settled() -> bool:
            count = sum(
                p.get_subscription_count() for p in (self._images, self._infos, self._depths) if p
            )
            if count != changes[-1][0]:
                changes.append((count, time.monotonic()))
            return time.monotonic() - changes[-1][1] > _SETTLE

        self.wait_for(settled, "the nodes did not settle")
        self._ready = True

    def play(self, frame: SourceFrame) -> dict[str, Any]:
        """The answers to this frame, by topic."""
        if not self._ready:
            self._connect(frame)
        self._stamp = self._stamp + 10**9 // 30 if frame.stamp is None else frame.stamp
        self._answers, expected = {}, self._expected() | self._overlays
        head = messages.header(self._stamp, frame.frame_id)
        if self._clock_output:
            self._clock_output.publish(to_message(Clock, {"clock": head["stamp"]}))
        if camera := Frame(size_of(frame.image)).with_sensors(frame.camera, None).camera:
            self._infos.publish(to_message(CameraInfo, messages.camera_info(head, camera)))
        if self._depths and frame.depth is not None:
            self._depths.publish(to_message(Image, messages.image(head, frame.depth)))
        self._images.publish(
            to_message(Image, messages.image(head, split_alpha(frame.image, self._gain)[0]))
        )
        self.wait_for(
            lambda: expected and expected <= self._answers.keys(),
            f"{frame.source}: frame {frame.name} got no answer",
        )
        return self._answers
