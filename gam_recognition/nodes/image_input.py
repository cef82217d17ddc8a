"""A subscription that follows its camera: raw or compressed, reliable or not."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from gam_recognition.nodes.managed import ManagedNode

_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
_SILENCE = 2.0
_STEADY_FRAMES = 5
_PATIENCE = 2.0
"""Seconds that discovery gets before anything is called missing."""


class _Offer(NamedTuple):
    topic: str
    kind: str
    reliable: bool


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
        self._subscriptions: dict[_Offer, Any] = {}
        self._choice: _Offer | None = None
        self._incompatible = False
        self._created = self._heard = time.monotonic()
        self._arrivals: deque[float] = deque(maxlen=_STEADY_FRAMES)
        """Of the last frames of the first choice."""
        self._fallback_heard = -math.inf
        node.while_active.callback(self.follow, False)

    @property
    def connected(self) -> bool:
        return self._choice is not None

    @property
    def flowing(self) -> bool:
        return self.connected and time.monotonic() - self._heard < _SILENCE

    @property
    def fell_back(self) -> bool:
        return len(self._subscriptions) > 1 and time.monotonic() - self._fallback_heard < _SILENCE

    def follow(self, wanted: bool = True) -> None:
        offers, now = self._offers() if wanted else [], time.monotonic()
        if (choice := next(iter(offers), None)) != self._choice:
            self._choice, self._heard = choice, now
        # Beside a silent raw topic, the compressed one is read until raw frames come steadily.
        steady = len(self._arrivals) == _STEADY_FRAMES and now - self._arrivals[0] < _SILENCE
        both = not self.flowing or (self.fell_back and not steady)
        needed = offers if both else offers[:1]
        for offer in self._subscriptions.keys() - needed:
            self._node.destroy_subscription(self._subscriptions.pop(offer))
        for offer in needed - self._subscriptions.keys():
            policy = ReliabilityPolicy.RELIABLE if offer.reliable else ReliabilityPolicy.BEST_EFFORT
            self._subscriptions[offer] = self._node.create_subscription(
                _TYPES[offer.kind],
                offer.topic,
                self._receive if offer == choice else self._receive_fallback,
                QoSProfile(depth=self._queue, reliability=policy),
            )

    def _offers(self) -> list[_Offer]:
        """Raw first."""
        transport, asked = self._node.setting("transport"), self._node.setting("reliability")
        offers: list[_Offer] = []
        for topic in (self.topic, f"{self.topic}/{self._suffix}"):
            publishers = [
                p for p in self._node.get_publishers_info_by_topic(topic) if p.topic_type in _TYPES
            ]
            if not publishers:
                continue
            kind = publishers[0].topic_type
            if transport != "auto" and ("Compressed" in kind) != (transport == "compressed"):
                continue
            reliable = all(
                p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in publishers
            )
            if not offers:
                self._incompatible = asked == "reliable" and not reliable
            offers.append(_Offer(topic, kind, reliable if asked == "auto" else asked == "reliable"))
        return offers

    def _receive(self, message: Any) -> None:
        self._arrivals.append(time.monotonic())
        if not self.fell_back:
            self._heard = time.monotonic()
            self._callback(message)

    def _receive_fallback(self, message: Any) -> None:
        self._heard = self._fallback_heard = time.monotonic()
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
