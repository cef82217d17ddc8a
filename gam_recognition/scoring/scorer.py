"""The second stage: from region matches to detections."""

import time
from collections.abc import Sequence
from itertools import accumulate, zip_longest

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.model.matches import FrameMatches, rescale_matches
from gam_recognition.model.model import Model
from gam_recognition.model.result import (
    DEFAULT_MIN_SCORE,
    Configuration,
    Detection,
    Gam,
    Result,
    bounds_of,
    check_min_score,
)
from gam_recognition.model.sensors import Sensors
from gam_recognition.scoring.identities import Identities, Sighting
from gam_recognition.scoring.locate import Locator
from gam_recognition.scoring.outline import trace_outline

HALF_EVIDENCE = 9.0
"""The evidence that scores 0.5: about as many perfect regions, and more than a word gives."""

_MAX_NEAR_MISSES = 10


def score_of(evidence: float) -> float:
    return evidence / (evidence + HALF_EVIDENCE)


class Scorer:
    """Groups matches into GAMs, finds their best configurations and outlines them."""

    def __init__(
        self,
        models: Sequence[Model],
        *,
        min_score: float = DEFAULT_MIN_SCORE,
        near_misses: bool = False,
        identities: Identities | None = None,
    ) -> None:
        """Hand over the `identities` of an earlier scorer to keep its instance ids."""
        self._near_misses = near_misses
        self._min_evidence = HALF_EVIDENCE * check_min_score(min_score) / (1 - min_score)
        self._identities = identities or Identities()
        self._objects = {(m.name, m.version): (m.graph, Locator(m)) for m in models}

    def score(
        self,
        frame: FrameMatches,
        *,
        track: bool = False,
        camera: Camera | None = None,
        depth: Array | None = None,
    ) -> Result:
        """Matches that were made with another version of a model are left out."""
        start = time.perf_counter()
        objects = [found for found in frame.objects if (found.name, found.version) in self._objects]
        known = [self._objects[found.name, found.version] for found in objects]
        groups, instances, ms, counts = _core.score(
            [(graph, found.matches) for (graph, _), found in zip(known, objects, strict=True)],
            *frame.working_size,
            self._min_evidence,
        )
        gams = tuple(
            Gam(found.name, group.view, group.size, found.matches[group.members])
            for found, own in zip(objects, groups, strict=True)
            for group in own
        )
        first_gam = [0, *accumulate(map(len, groups))]
        instances.sort(key=lambda instance: (not instance.accepted, -instance.evidence))
        accepted = [instance for instance in instances if instance.accepted]
        if not track:
            self._identities.reset()
        ids = self._identities.assign(
            [Sighting(objects[i.object].name, i.centre, i.reach) for i in accepted]
        )
        configurations = tuple(
            Configuration(
                objects[i.object].name,
                tuple(first_gam[i.object] + gam for gam in i.gams),
                i.score,
                i.evidence,
                number,
            )
            for i, number in zip_longest(instances, ids)
        )

        outlined, near_misses = [], []
        shown = len(ids) + _MAX_NEAR_MISSES * self._near_misses
        for instance, configuration in zip(instances[:shown], configurations, strict=False):
            graph, locator = known[instance.object]
            matches = np.concatenate([gams[gam].matches for gam in configuration.gams])
            outline = trace_outline(graph, matches, frame.working_size, frame.image_size)
            if not outline or instance.evidence <= 0:
                continue
            number = -1 if configuration.instance is None else configuration.instance
            found = Detection(
                configuration.object,
                number,
                score_of(instance.evidence),
                bounds_of(outline),
                outline,
            )
            if instance.accepted:
                outlined.append(
                    (locator, found, rescale_matches(matches, frame.working_size, frame.image_size))
                )
            else:
                near_misses.append(found)
        middle = time.perf_counter()
        ms["outlines"] = 1000 * (middle - start) - sum(ms.values())

        sensors = Sensors.check(frame.image_size, camera, depth)
        detections = tuple(
            locator.locate(found, matches, sensors) for locator, found, matches in outlined
        )
        ms["poses"] = 1000 * (time.perf_counter() - middle)
        return Result(
            detections,
            frame.image_size,
            gams,
            configurations,
            frame.ms | ms,
            frame.counts | counts,
            sensors.camera,
            tuple(near_misses),
        )
