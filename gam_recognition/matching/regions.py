"""The first stage: from a frame to region matches with every model view."""

import time
from collections.abc import Sequence

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, shrink, size_of, split_alpha
from gam_recognition.base.threads import thread_count
from gam_recognition.model.matches import FrameMatches, ObjectMatches
from gam_recognition.model.model import Model

DEFAULT_MAX_SIZE = 1280
MAX_SIZE_RANGE = (160, 8192)


class ViewMatcher:
    """Matches frames with the views of a library of objects."""

    def __init__(
        self, models: Sequence[Model], *, threads: int = 0, max_size: int = DEFAULT_MAX_SIZE
    ) -> None:
        low, high = MAX_SIZE_RANGE
        if not low <= max_size <= high:
            raise InputError(f"the working size must be {low} to {high} pixels, not {max_size}")
        self.objects = [model.name for model in models]
        self._labels = [(model.name, model.version) for model in models]
        self._core = _core.Matcher([model.prepare() for model in models], thread_count(threads))
        self._max_size = max_size

    def match(self, image: Array, *, track: bool = False) -> FrameMatches:
        """With `track`, the image is taken to follow the last one, and starts from its matches."""
        start = time.perf_counter()
        pixels, _ = split_alpha(image)
        frame = shrink(pixels, self._max_size / max(size_of(pixels)))
        ms = {"scaling": 1000 * (time.perf_counter() - start)}
        found, stages, counts = self._core.match(frame, track)
        objects = tuple(
            ObjectMatches(name, version, matches)
            for (name, version), matches in zip(self._labels, found, strict=True)
            if len(matches)
        )
        return FrameMatches(size_of(pixels), size_of(frame), objects, ms | stages, counts)
