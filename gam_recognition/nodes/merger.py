"""Gathering each frame's matches from several matchers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from gam_recognition.geometry.frames import nanoseconds

_SILENT_AFTER = 1.5
_MAX_WAIT = 0.3


@dataclass
class PendingFrame:
    header: Any
    stamp: int
    arrived: float
    parts: dict[str, Any] = field(default_factory=dict)
    passed_by: set[str] = field(default_factory=set)
    """Matchers that skipped this frame."""

    @property
    def answered(self) -> set[str]:
        return self.parts.keys() | self.passed_by


class Merger:
    """A frame is complete when each live matcher has sent it or skipped it. Times are seconds."""

    def __init__(self, awaits: Callable[[PendingFrame], bool]) -> None:
        """`awaits` says whether a frame lacks a sender that has not been heard yet."""
        self._awaits = awaits
        self.pending: list[PendingFrame] = []
        self._heard: dict[str, tuple[float, int, list[str]]] = {}

    def add(self, name: str, header: Any, searched: list[str], content: Any, now: float) -> None:
        stamp = nanoseconds(header.stamp)
        self._heard = {other: self._heard[other] for other in self.live(now)}
        self._heard[name] = now, stamp, searched
        frame = next((f for f in self.pending if f.stamp == stamp and name not in f.parts), None)
        if frame is None:
            ahead = {
                other for other, (_, latest, _) in self._heard.items() if 0 < latest - stamp < 1e9
            }
            self.pending.append(frame := PendingFrame(header, stamp, now, passed_by=ahead))
            self.pending.sort(key=lambda f: f.stamp)
        frame.parts[name] = content
        for earlier in self.pending:
            if earlier.stamp < stamp:
                earlier.passed_by.add(name)

    def live(self, now: float) -> dict[str, list[str]]:
        """The matchers that were heard lately, and their objects."""
        return {
            name: objects
            for name, (heard, _, objects) in self._heard.items()
            if now - heard < _SILENT_AFTER
        }

    def is_complete(self, frame: PendingFrame, now: float) -> bool:
        answered = self.live(now).keys() <= frame.answered and not self._awaits(frame)
        return answered or now - frame.arrived > _MAX_WAIT
