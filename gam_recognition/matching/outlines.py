"""From a frame to the best fits of each object's outline."""

from collections.abc import Sequence
from itertools import cycle

from gam_recognition.base.stopwatch import Stopwatch
from gam_recognition.matching.outline_models import outlines_of
from gam_recognition.matching.outline_scene import EVERYWHERE, OutlineScene, Request
from gam_recognition.model.frame import Frame
from gam_recognition.model.matches import FrameMatches, ObjectOutlines
from gam_recognition.model.model import Model

_MESH_FRAMES, _PHOTO_FRAMES = 3.0, 0.75
"""A stream searches for one object after another, and takes this many frames for each."""


def searched_by_outline(models: Sequence[Model], threads: int) -> list[Model]:
    """Those that print does not cover. They are made ready, so that no frame waits for that."""
    plain = [model for model in models if not model.shapes and outlines_of(model.root).is_searched]
    for model in plain:
        outlines_of(model.root).core(threads)
    return plain


class OutlineMatcher:
    def __init__(self, models: Sequence[Model], scene: OutlineScene) -> None:
        self.models, self._scene = searched_by_outline(models, scene.threads), scene
        self._turns, self._credit = cycle(self.models), 0.0
        self._size = (0, 0)

    def match(self, frame: Frame, *, track: bool) -> FrameMatches:
        due = self._due() if track and frame.size == self._size else self._all()
        self._size = frame.size
        if not due:
            return FrameMatches(frame.size, frame.size)
        watch = Stopwatch()
        self._scene.load(frame)
        requests: list[Request] = [(model, EVERYWHERE, 1) for model in due]
        fits, stages, counts = self._scene.search(requests)
        found = tuple(
            ObjectOutlines(model.name, model.version, own, self._scene.depth is not None)
            for model, own in zip(due, fits, strict=True)
        )
        watch.lap("outline_frame", stages)
        return FrameMatches(frame.size, frame.size, ms=watch.ms, counts=counts, outlines=found)

    def _all(self) -> list[Model]:
        self._turns, self._credit = cycle(self.models), -1.0
        return self.models

    def _due(self) -> list[Model]:
        due: list[Model] = []
        self._credit = min(self._credit + 1, 1)
        while self._credit > 0 and len(due) < len(self.models):
            due.append(next(self._turns))
            self._credit -= _MESH_FRAMES if due[-1].root.mesh else _PHOTO_FRAMES
        return due
