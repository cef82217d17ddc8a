"""From a frame to the best fits of each object's outline."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.base.records import joined
from gam_recognition.base.stopwatch import Stopwatch
from gam_recognition.matching.outline_models import outlines_of
from gam_recognition.matching.outline_scene import OutlineScene, Request
from gam_recognition.model.frame import Frame
from gam_recognition.model.matches import FrameMatches, ObjectOutlines
from gam_recognition.model.model import Model

_MESH_FRAMES, _PHOTO_FRAMES = 3.0, 0.75
"""A stream searches for one object after another, and takes this many frames for each."""
_LOOKS = (5, 3, 1)
"""Second looks for a mesh without colours, with those of its file, and with those of photos."""
_WORTH_A_LOOK, _LOOK_EFFORT = (-9, 7), 0.07
"""Between these log odds."""


def searched_by_outline(models: Sequence[Model], threads: int) -> list[Model]:
    """Those that print does not cover. They are made ready, so that no frame waits for that."""
    plain = [model for model in models if not model.shapes and outlines_of(model.root).is_searched]
    for model in plain:
        outlines_of(model.root).core(threads)
    return plain


def search_frame(
    scene: OutlineScene, models: Sequence[Model]
) -> tuple[list[Array], dict[str, float], dict[str, int]]:
    """All over, and then again at the best places of meshes, by the colours that are seen there.

    The first look finds an object's place far more often than its rotation.
    """
    fits, ms, counts = scene.search([Request(model) for model in models])
    looks = [
        (index, request)
        for index, model in enumerate(models)
        for request in _second_looks(model, fits[index], scene)
    ]
    if looks:
        more, stages, _ = scene.search([request for _, request in looks])
        ms["second_look"] = sum(stages.values())
        for (index, _), own in zip(looks, more, strict=True):
            fits[index] = joined([fits[index], own])
    return fits, ms, counts


def _second_looks(model: Model, fits: Array, scene: OutlineScene) -> list[Request]:
    if not (mesh := model.root.mesh):
        return []
    has_photos = not all(view.rendered for view in model.views)
    most = _LOOKS[2 if has_photos else int(mesh.is_coloured.any())]
    odds, places = scene.weights_of(model).log_odds(fits), fits["pose"][:, :, 3]
    centres, reaches = places[:, :2] / places[:, 2:], mesh.radius / places[:, 2]
    is_open, requests = odds > _WORTH_A_LOOK[0], list[Request]()
    for index in np.argsort(-odds, kind="stable"):
        if is_open[index] and len(requests) < most:
            centre, reach = centres[index], reaches[index]
            is_open &= np.linalg.norm(centres - centre, axis=1) > 0.7 * reach
            if odds[index] < _WORTH_A_LOOK[1]:
                box = (*(centre - reach / 2), *(centre + reach / 2))
                requests.append(Request(model, box, _LOOK_EFFORT, fits[index]))
    return requests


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
        fits, stages, counts = search_frame(self._scene, due)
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
