"""A subscription that follows its camera: raw or compressed, reliable or not."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from gam_recognition.nodes.managed import ManagedNode

_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
_SILENCE = 2.0
_PATIENCE = 2.0
"""Seconds that discovery gets before anything is called missing."""


class ImageInput:
    """Call `follow` now and then. With a queue of 1, only the newest frame is ever processed."""

    def __init__(
        self,
        node: ManagedNode,
        name: str,
        callback: Callable[[Any], None],
        *,
        suffix: str = "compressed",
        queue: int = 1,
    ) -> None:
        self._node, self._callback, self._suffix, self._queue = node, callback, suffix, queue
        # Remappings apply to the base topic, so they are resolved before the suffix is added.
        self.topic: str = node.resolve_topic_name(name)
        self._subscription: Any = None
        self._choice: tuple[str, str, bool] | None = None
        self._incompatible = False
        self._created = self._heard = time.monotonic()
        node.while_active.callback(self.follow, False)

    @property
    def connected(self) -> bool:
        return self._choice is not None

    @property
    def flowing(self) -> bool:
        return self.connected and time.monotonic() - self._heard < _SILENCE

    def follow(self, wanted: bool = True) -> None:
        choice = self._choose() if wanted else None
        if choice == self._choice:
            return
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._choice, self._subscription, self._heard = choice, None, time.monotonic()
        if choice:
            topic, kind, reliable = choice
            reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
            qos = QoSProfile(depth=self._queue, reliability=reliability)
            self._subscription = self._node.create_subscription(
                _TYPES[kind], topic, self._receive, qos
            )

    def _choose(self) -> tuple[str, str, bool] | None:
        transport, asked = self._node.setting("transport"), self._node.setting("reliability")
        offers = []
        for topic in (self.topic, f"{self.topic}/{self._suffix}"):
            publishers = [
                p for p in self._node.get_publishers_info_by_topic(topic) if p.topic_type in _TYPES
            ]
            if publishers:
                reliable = all(
                    p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in publishers
                )
                offers.append((topic, publishers[0].topic_type, reliable))
        if transport != "auto":
            offers = [
                offer
                for offer in offers
                if ("Compressed" in offer[1]) == (transport == "compressed")
            ]
        if not offers:
            return None
        topic, kind, reliable = offers[0]
        self._incompatible = asked == "reliable" and not reliable
        return topic, kind, reliable if asked == "auto" else asked == "reliable"

    def _receive(self, message: Any) -> None:
        self._heard = time.monotonic()
        self._callback(message)

    def problem(self) -> str:
        """Why no frames arrive; empty if they do."""
        if self._choice is None:
            if time.monotonic() - self._created < _PATIENCE:
                return ""
            others = [
                topic
                for topic, kinds in self._node.get_topic_names_and_types()
                if set(kinds) & set(_TYPES)
                and self._node.count_publishers(topic)
                and not topic.endswith(("/overlay", "/instance_mask"))
            ]
            return (
                f"no publisher on {self.topic}; image topics: {', '.join(sorted(others)) or 'none'}"
            )
        if self._incompatible:
            return (
                f"incompatible QoS: {self._choice[0]} is best effort, but reliability is set to "
                "reliable"
            )
        return "" if self.flowing else f"{self._choice[0]} has a publisher, but no frames arrive"
