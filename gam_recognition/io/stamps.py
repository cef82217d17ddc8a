"""Pairing messages whose stamps differ a little."""

from collections import deque
from typing import Any

from gam_recognition.geometry.frames import nanoseconds

DEPTH_TOLERANCE = 0.025
"""Seconds. Under a frame period, so that a moving object's depth is still its own."""


class StampBuffer:
    """The last few messages of a topic."""

    def __init__(self, length: int = 30) -> None:
        self._messages: deque[tuple[int, Any]] = deque(maxlen=length)

    def add(self, message: Any) -> None:
        stamp = nanoseconds(message.header.stamp)
        if stamp < self.newest:  # A bag has started again.
            self._messages.clear()
        self._messages.append((stamp, message))

    @property
    def newest(self) -> int:
        return self._messages[-1][0] if self._messages else -1

    def nearest(self, stamp: int, tolerance: float = 0) -> Any | None:
        near = [
            entry for entry in reversed(self._messages) if abs(entry[0] - stamp) <= tolerance * 1e9
        ]
        return min(near, key=lambda entry: abs(entry[0] - stamp))[1] if near else None
