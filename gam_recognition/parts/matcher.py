"""Finding and following the parts of all models that have edges."""

from collections.abc import Sequence

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Size, to_grey
from gam_recognition.base.stopwatch import Stopwatch
from gam_recognition.model.frame import Frame
from gam_recognition.model.matches import FrameMatches, Placement
from gam_recognition.model.model import Model
from gam_recognition.model.shape import MAX_SIDE, in_colour_if_any
from gam_recognition.parts.search import PartsSearch, SearchOptions, claim


class PartsMatcher:
    def __init__(
        self, models: Sequence[Model], threads: int, min_score: float, options: SearchOptions
    ) -> None:
        self.models = [model for model in models if model.shapes]
        self._scene, self._options = _core.Scene(threads), options
        self._searches = {
            m.name: PartsSearch(m, self._scene, min_score, options) for m in self.models
        }
        self._needs_colour = any(model.views[0].image.ndim == 3 for model in self.models)
        self._size, self._frames, self._least = (0, 0), 0, 0.85 * min_score
        self._followed: list[Placement] = []

    def match(self, frame: Frame, *, track: bool) -> FrameMatches:
        if not self.models:
            return FrameMatches(frame.size, frame.size)
        if max(frame.size) > MAX_SIDE:
            raise InputError(f"shapes are sought in images of up to {MAX_SIDE} pixels a side")
        if not track or frame.size != self._size:
            self._size, self._frames, self._followed = frame.size, 0, []
        watch = Stopwatch()
        image = (in_colour_if_any if self._needs_colour else to_grey)(frame.pixels)
        self._scene.load(image)
        for search in self._searches.values():
            search.image = image
        watch.lap("gradients")
        self._followed = self._without_rivals(self._find(frame.size), frame.size)
        watch.lap("shapes")
        counts = {"parts": sum(len(placement.fits) for placement in self._followed)}
        return FrameMatches(frame.size, frame.size, (), tuple(self._followed), watch.ms, counts)

    def _find(self, size: Size) -> list[Placement]:
        found = []
        self._frames += 1
        for index, (name, search) in enumerate(self._searches.items()):
            claims = _core.Claims(*size)
            before = [placement for placement in self._followed if placement.object == name]
            own = [now for last in before if (now := search.follow(claims, last))]
            turn, wait = divmod(self._frames + index, self._options.search_every)
            if not own or len(own) < len(before):
                own += search.search(claims)
            elif not wait:
                own += search.search(claims, turn)
            found += own
        return found

    def _without_rivals(self, found: list[Placement], size: Size) -> list[Placement]:
        """Of similar shapes on the same edges, the one that explains them best remains."""
        if len(self._searches) == 1:
            return found

        def explained(placement: Placement) -> float:
            parts = self._searches[placement.object].model.parts
            return placement.score**3 * sum(len(part.edges) for part in parts)

        claims, kept = _core.Claims(*size), []
        for placement in sorted(found, key=explained, reverse=True):
            search = self._searches[placement.object]
            # One that is weak by itself may not share any.
            if search.unclaimed_score(placement, claims) > max(placement.score / 2, self._least):
                claim(placement, claims)
                kept.append(placement)
        return kept
