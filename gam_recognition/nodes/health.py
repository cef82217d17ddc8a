"""The figures and causes that go to /diagnostics."""

import statistics
import time
from dataclasses import dataclass, field


@dataclass
class Health:
    values: dict[str, object] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    """Why there is no output."""
    warnings: list[str] = field(default_factory=list)
    """Why some of it is missing."""
    notes: list[str] = field(default_factory=list)
    """What may well be intended."""


class Meter:
    """The rate, delay and load of a stream of results, between one report and the next."""

    def __init__(self) -> None:
        self._since = time.monotonic()
        self._delays: list[float] = []
        self._busy = 0.0
        self.total = 0

    def add(self, delay: float, busy: float) -> None:
        self._delays.append(delay)
        self._busy += busy
        self.total += 1

    def report(self, health: Health) -> float:
        """Returns the share of the time that went into the results."""
        now = time.monotonic()
        load = self._busy / (now - self._since)
        health.values |= {
            "rate_hz": round(len(self._delays) / (now - self._since), 1),
            "delay_ms": round(1000 * statistics.median(self._delays), 1) if self._delays else "",
            "load": round(load, 2),
            "frames": self.total,
        }
        self._since, self._delays, self._busy = now, [], 0.0
        return load


class Fault:
    """The cause of the last refused input, for as long as such input keeps coming."""

    _HOLD = 2.5

    def __init__(self) -> None:
        self._cause, self._when = "", 0.0

    def set(self, cause: str) -> None:
        if cause:
            self._cause, self._when = cause, time.monotonic()

    def add_to(self, causes: list[str]) -> None:
        if self._cause and time.monotonic() - self._when < self._HOLD:
            causes.append(self._cause)
