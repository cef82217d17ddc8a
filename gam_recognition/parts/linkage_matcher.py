"""Mechanisms in space, from frame to frame."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from gam_recognition.base.stopwatch import Stopwatch
from gam_recognition.model.frame import Frame
from gam_recognition.model.matches import FrameMatches, LinkagePlacement
from gam_recognition.model.model import Model
from gam_recognition.parts.depth_scene import DepthScene
from gam_recognition.parts.linkages import LinkageOptions, LinkageSearch


class LinkageMatcher:
    """A search takes many frames' time. While an instance is followed it runs beside that, and is
    collected a fixed number of frames later, so that results do not depend on timing."""

    def __init__(self, models: Sequence[Model], min_score: float, options: LinkageOptions) -> None:
        self._searches = [LinkageSearch(m, min_score, options) for m in models if m.is_spatial]
        self._every = options.search_every
        self._frames = 0
        self._followed = list[LinkagePlacement]()
        self._pool = ThreadPoolExecutor(1)
        self._running: dict[LinkageSearch, Future[list[LinkagePlacement]]] = {}

    def match(self, frame: Frame, *, track: bool) -> FrameMatches:
        if not track:
            self._followed, self._running, self._frames = [], {}, 0
        if not self._searches or frame.depth is None:
            return FrameMatches(frame.size, frame.size)
        watch, scene, before = Stopwatch(), DepthScene(frame), self._followed
        self._followed = []
        for index, search in enumerate(self._searches):
            own = [last for last in before if last.object == search.model.name]
            found = [now for last in own if (now := search.follow(scene, last))]
            if not self._frames or len(found) < len(own) or (not before and self._frames % 3 == 0):
                found += search.search(scene, found)
            elif before and (self._frames + index) % self._every == 0:
                late = self._running[search].result() if search in self._running else []
                for now in filter(None, (search.follow(scene, last) for last in late)):
                    found += [now] * all(not search.meet(now, other) for other in found)
                self._running[search] = self._pool.submit(search.search, scene, tuple(found))
            self._followed += [now for now in found if now.outline]
        self._frames += 1
        watch.lap("linkages")
        return FrameMatches(frame.size, frame.size, ms=watch.ms, linkages=tuple(self._followed))
