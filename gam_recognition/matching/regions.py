"""From a frame to region matches with every model view."""

from collections.abc import Sequence

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import shrink, size_of
from gam_recognition.base.stopwatch import Stopwatch
from gam_recognition.base.threads import each
from gam_recognition.model.frame import Frame
from gam_recognition.model.matches import FrameMatches, ObjectMatches
from gam_recognition.model.model import Model

DEFAULT_MAX_SIZE = 1280
MAX_SIZE_RANGE = (160, 8192)


class RegionMatcher:
    """Soft matches and image exploration, for the models that have print."""

    def __init__(
        self, models: Sequence[Model], threads: int, max_size: int, options: _core.MatchOptions
    ) -> None:
        low, high = MAX_SIZE_RANGE
        if not low <= max_size <= high:
            raise InputError(f"the working size must be {low} to {high} pixels, not {max_size}")
        self.models = [model for model in models if model.root.has_print]
        prepared = each(lambda model: model.root.prepare(), self.models, threads)
        self._core = _core.Matcher(prepared, threads, options)
        self._max_size = max_size
        # Outlines find plain objects. Their few regions are not worth a whole search a frame.
        views = (view for model in self.models for view in model.views)
        self._in_bands = not any(view.print_share == 1 or view.mask.all() for view in views)

    def match(self, frame: Frame, *, track: bool) -> FrameMatches:
        """With `track`, the frame is taken to follow the last one, and starts from its matches."""
        if not self.models:
            return FrameMatches(frame.size, frame.size)
        watch = Stopwatch()
        image = shrink(frame.pixels, self._max_size / max(frame.size))
        found, stages, counts = self._core.match(image, track, self._in_bands)
        objects = tuple(
            ObjectMatches(model.name, model.version, matches)
            for model, matches in zip(self.models, found, strict=True)
            if len(matches)
        )
        watch.lap("scaling", stages)
        return FrameMatches(frame.size, size_of(image), objects, ms=watch.ms, counts=counts)
