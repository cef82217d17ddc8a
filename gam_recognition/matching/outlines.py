"""From a frame to the best fits of each object's outline."""

from collections.abc import Iterator, Sequence
from itertools import chain, product

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.base.records import joined
from gam_recognition.base.stopwatch import Stopwatch
from gam_recognition.matching.outline_models import outlines_of
from gam_recognition.matching.outline_scene import OutlineScene, Request
from gam_recognition.model.frame import Frame
from gam_recognition.model.matches import FrameMatches, ObjectOutlines
from gam_recognition.model.model import Model

_PHOTOS_A_TURN, _COLOURED_CELLS, _BARE_CELLS = 3, (2, 2), (4, 2)
"""A stream searches for one object after another, and for a mesh in one cell of a grid a turn."""
_LOOKS = (5, 3, 1)
"""Second looks for a mesh without colours, with those of its file, and with those of photos."""
_WORTH_A_LOOK, _LOOK_EFFORT = (-9, 7), 0.07
"""Between these log odds."""


def searched_by_outline(models: Sequence[Model], threads: int) -> list[Model]:
    """Those that print does not cover. They are made ready, so that no frame waits for that."""
    plain = [
        model for model in models if not model.has_parts and outlines_of(model.root).is_searched
    ]
    for model in plain:
        outlines_of(model.root).core(threads)
    return plain


def search_frame(
    scene: OutlineScene, requests: Sequence[Request]
) -> tuple[list[Array], dict[str, float], dict[str, int]]:
    """As asked, and then again at the best places of meshes, by the colours that are seen there.

    The first look finds an object's place far more often than its rotation.
    """
    fits, ms, counts = scene.search(requests)
    looks = [
        (index, request)
        for index, first in enumerate(requests)
        for request in _second_looks(first, fits[index], scene)
    ]
    if looks:
        more, stages, _ = scene.search([request for _, request in looks])
        ms["second_look"] = sum(stages.values())
        for (index, _), own in zip(looks, more, strict=True):
            fits[index] = joined([fits[index], own])
    return fits, ms, counts


def _second_looks(first: Request, fits: Array, scene: OutlineScene) -> list[Request]:
    model = first.model
    if not (mesh := model.root.mesh):
        return []
    has_photos = not all(view.rendered for view in model.views)
    most = first.effort * _LOOKS[2 if has_photos else int(mesh.is_coloured.any())]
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
        self._turns: Iterator[list[Request]] = iter(())
        self._size = (0, 0)

    def match(self, frame: Frame, *, track: bool) -> FrameMatches:
        is_tracked, self._size = track and frame.size == self._size, frame.size
        if not is_tracked:
            self._turns = chain.from_iterable(([], turn) for turn in self._in_turn())
        requests = next(self._turns, []) if is_tracked else [*map(Request, self.models)]
        if not requests:
            return FrameMatches(frame.size, frame.size)
        watch = Stopwatch()
        self._scene.load(frame)
        fits, stages, counts = search_frame(self._scene, requests)
        found = tuple(
            ObjectOutlines(own.model.name, own.model.version, best, self._scene.depth is not None)
            for own, best in zip(requests, fits, strict=True)
        )
        watch.lap("outline_frame", stages)
        return FrameMatches(frame.size, frame.size, ms=watch.ms, counts=counts, outlines=found)

    def _in_turn(self) -> Iterator[list[Request]]:
        """Pieces of about the same work. Every second frame gets one, and tracking the rest."""
        photos = [Request(model) for model in self.models if not model.root.mesh]
        while self.models:
            for first in range(0, len(photos), _PHOTOS_A_TURN):
                yield photos[first : first + _PHOTOS_A_TURN]
            for model in self.models:
                if mesh := model.root.mesh:
                    grid = _COLOURED_CELLS if mesh.is_coloured.any() else _BARE_CELLS
                    for cell in product(*map(range, grid)):
                        corners = np.add(cell, [[0], [1]]) / grid * self._scene.pinhole.size
                        box = self._scene.pinhole.rays(corners).ravel().tolist()
                        yield [Request(model, tuple(box), 1 / (grid[0] * grid[1]))]
