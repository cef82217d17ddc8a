"""The milliseconds of each stage."""

import time


class Stopwatch:
    def __init__(self) -> None:
        self.ms: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str, inner: dict[str, float] | None = None) -> None:
        """Book the time since the last lap, less that of the `inner` stages, which are added."""
        now, inner = time.perf_counter(), inner or {}
        own = 1000 * (now - self._last) - sum(inner.values())
        for name, ms in (*inner.items(), (stage, own)):
            self.ms[name] = self.ms.get(name, 0) + ms
        self._last = now
