"""The first stage, which is the costly one: every search that the models' cues allow."""

from collections.abc import Sequence
from dataclasses import replace

from gam_recognition.base.threads import thread_count
from gam_recognition.matching.outline_scene import OutlineScene
from gam_recognition.matching.outlines import OutlineMatcher
from gam_recognition.matching.regions import RegionMatcher
from gam_recognition.model.frame import Frame
from gam_recognition.model.matches import FrameMatches
from gam_recognition.model.model import Model
from gam_recognition.parts.linkages import LinkageMatcher
from gam_recognition.parts.matcher import PartsMatcher
from gam_recognition.pipeline.options import Options


class Matcher:
    def __init__(
        self, models: Sequence[Model], options: Options, scene: OutlineScene | None = None
    ) -> None:
        threads = thread_count(options.threads)
        self.objects = [model.name for model in models]
        self.regions = RegionMatcher(models, threads, options.max_size, options.match)
        self._outlines = OutlineMatcher(models, scene or options.outline_scene())
        self.uses_sensors = bool(self._outlines.models)
        self._parts = PartsMatcher(models, threads, options.min_score, options.search)
        self._linkages = LinkageMatcher(models, options.min_score, options.search.linkage)

    def __call__(self, frame: Frame, *, track: bool) -> FrameMatches:
        regions = self.regions.match(frame, track=track)
        parts = self._parts.match(frame, track=track)
        linkages = self._linkages.match(frame, track=track)
        outlines = self._outlines.match(frame, track=track)
        return replace(
            regions,
            placements=parts.placements,
            outlines=outlines.outlines,
            linkages=linkages.linkages,
            ms=regions.ms | parts.ms | linkages.ms | outlines.ms,
            counts=regions.counts | parts.counts | outlines.counts,
        )
