"""One frame as the search and the fit by outlines see it: small, and without distortion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.matching.outline_models import outlines_of
from gam_recognition.matching.outline_weights import MESH, MESH_WITH_DEPTH, PHOTO, Weights
from gam_recognition.matching.pinhole import PinholeFrame
from gam_recognition.model.frame import Frame
from gam_recognition.model.model import Model

Rays = tuple[float, float, float, float]
"""A box of x/z and y/z: left, top, right and bottom."""
EVERYWHERE: Rays = (-99, -99, 99, 99)


SIZE_SHARE = 5 / 8
"""Of the size at which print is sought."""
_MAX_NEAREST_DEPTH = 2.5
"""Metres. Depth that is all farther is too noisy to fit to, or in another unit."""


@dataclass(frozen=True, eq=False)
class Request:
    model: Model
    box: Rays = EVERYWHERE
    """Where its middle is sought."""
    effort: float = 1
    """The share of a whole search's work."""
    rough: Array | None = None
    """For a second look: an OUTLINE record, by whose size and colours it is sought."""


class OutlineScene:
    def __init__(
        self,
        threads: int,
        max_size: int,
        options: _core.OutlineOptions,
        weights: Callable[[str, str], Weights],
    ) -> None:
        self.threads, self._max_size, self._weights = threads, SIZE_SHARE * max_size, weights
        self._finder = _core.OutlineFinder(threads, options)
        self.frame = Frame((0, 0))
        self.camera = self.pinhole = Camera.usual((1, 1))
        self.depth: Array | None = None

    def load(self, frame: Frame) -> None:
        if frame is self.frame:
            return
        self.frame, self.small = frame, PinholeFrame(frame, self._max_size)
        self.camera, self.pinhole = self.small.camera, self.small.pinhole
        if (depth := self.small.depth) is not None:
            sample = depth[::8, ::8]
            if ((sample > 0) & (sample < _MAX_NEAREST_DEPTH)).mean() <= 0.002:
                self.small.depth = None
        self.depth = self.small.depth
        self._finder.load(self.small.image, self.depth, self.pinhole.matrix)

    def pixels_of(self, rays: Array) -> Array:
        return self.small.pixels_of(rays)

    def kind_of(self, model: Model) -> str:
        return PHOTO if not model.root.mesh else MESH if self.depth is None else MESH_WITH_DEPTH

    def weights_of(self, model: Model) -> Weights:
        return self._weights(self.kind_of(model), model.name)

    def set_mask(self, model: Model, mask: Array) -> None:
        """Tell where the object is in this frame, in place of its colours."""
        self._finder.set_mask(self._core(model), self.small.warped(mask, smooth=True))

    def search(
        self, requests: Sequence[Request]
    ) -> tuple[list[Array], dict[str, float], dict[str, int]]:
        """OUTLINE records for each request, with the times and counts."""

        def in_pixels(box: Rays) -> list[float]:
            return self.pinhole.project(np.array([(*box[:2], 1), (*box[2:], 1)])).ravel().tolist()

        return self._finder.search(
            [
                (
                    self._core(own.model),
                    self.weights_of(own.model).stages,
                    in_pixels(own.box),
                    own.effort,
                    None if own.rough is None else (own.rough["pose"], int(own.rough["viewpoint"])),
                )
                for own in requests
            ]
        )

    def fit(self, starts: Sequence[tuple[Model, Array, int, _core.Cue | None]]) -> Array:
        """An OUTLINE record for each object, 3x4 pose, viewpoint and further cue."""
        return self._finder.fit([(self._core(start[0]), *start[1:]) for start in starts])

    def _core(self, model: Model) -> _core.OutlineModel:
        return outlines_of(model.root).core(self.threads)
