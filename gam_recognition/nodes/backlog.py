"""Frames that wait for their depth."""

import time
from collections.abc import Callable
from typing import Any

from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.merger import Merger, PendingFrame
from gam_recognition.nodes.sensor_input import SensorInput

_DEPTH_WAIT = 0.1
"""Seconds."""


class Backlog:
    """Hands on each frame once its contributions and its depth are there, or overdue."""

    def __init__(
        self,
        node: ManagedNode,
        sensors: SensorInput,
        handle: Callable[[PendingFrame], None],
        awaits: Callable[[PendingFrame], bool] = lambda _: False,
    ) -> None:
        self.merger, self.dropped = Merger(awaits), 0
        self._sensors, self._handle = sensors, handle
        self._retry = node.timer(0.005, self._release)
        self._retry.cancel()

    def add(self, sender: str, header: Any, searched: list[str], content: Any) -> None:
        self.merger.add(sender, header, searched, content, time.monotonic())
        self._release()

    def _release(self) -> None:
        now, pending, ready = time.monotonic(), self.merger.pending, []
        while pending and self.merger.is_complete(pending[0], now):
            is_young = now - pending[0].arrived < _DEPTH_WAIT
            if is_young and self._sensors.awaits_depth(pending[0].header):
                break
            ready.append(pending.pop(0))
        for index, frame in enumerate(ready):
            if frame.parts.keys() <= {name for later in ready[index + 1 :] for name in later.parts}:
                self.dropped += 1
            else:
                self._handle(frame)
        if pending:
            self._retry.reset()
        else:
            self._retry.cancel()
