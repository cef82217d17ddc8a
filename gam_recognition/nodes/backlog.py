"""Frames that wait for their depth and their image."""

import time
from collections.abc import Callable
from typing import Any

from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.merger import Merger, PendingFrame

_DEPTH_WAIT = 0.1
"""Seconds."""


class Backlog:
    """Hands on each frame once its contributions and its sensors' data are there, or overdue."""

    def __init__(
        self,
        node: ManagedNode,
        is_on_its_way: Callable[[Any], bool],
        handle: Callable[[PendingFrame], None],
        awaits: Callable[[PendingFrame], bool] = lambda _: False,
    ) -> None:
        """`is_on_its_way` says whether data is still due for the frame with that header."""
        self.merger, self.dropped = Merger(awaits), 0
        self._is_on_its_way, self._handle = is_on_its_way, handle
        self._retry = node.timer(0.005, self._release)
        self._retry.cancel()

    def add(self, sender: str, header: Any, searched: list[str], content: Any) -> None:
        self.merger.add(sender, header, searched, content, time.monotonic())
        self._release()

    def _release(self) -> None:
        now, pending, ready = time.monotonic(), self.merger.pending, []
        while pending and self.merger.is_complete(pending[0], now):
            is_young = now - pending[0].arrived < _DEPTH_WAIT
            if is_young and self._is_on_its_way(pending[0].header):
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
