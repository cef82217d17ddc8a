"""From matches to hypotheses: GAMs, their best configurations, and the placements of parts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from gam_recognition import _core
from gam_recognition.base.records import joined
from gam_recognition.model.matches import FrameMatches, LinkagePlacement, Placement, rescale_matches
from gam_recognition.model.model import Model
from gam_recognition.model.result import Configuration, Detection, Gam, bounds_of
from gam_recognition.scoring.hypothesis import Hypothesis
from gam_recognition.scoring.identities import Sighting
from gam_recognition.scoring.outline import outline_of_matches, outline_of_parts

HALF_EVIDENCE = 9.0
"""The evidence that scores 0.5: about as many perfect regions, and more than a word gives."""


def score_of(evidence: float) -> float:
    return evidence / (evidence + HALF_EVIDENCE)


def evidence_of(score: float) -> float:
    return HALF_EVIDENCE * score / (1 - score)


@dataclass(eq=False)
class Grouping:
    hypotheses: list[Hypothesis] = field(default_factory=list)
    gams: tuple[Gam, ...] = ()
    configurations: list[Configuration] = field(default_factory=list)
    ms: dict[str, float] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)


def group(
    found: FrameMatches, models: Mapping[str, Model], options: _core.GroupOptions, near_misses: int
) -> Grouping:
    """So many configurations under the minimum score become hypotheses too."""
    grouping = _group_regions(found, models, options, near_misses)
    grouping.hypotheses += [_of_parts(models[p.object], p, found) for p in found.placements]
    grouping.hypotheses += [_of_linkage(models[own.object], own) for own in found.linkages]
    return grouping


def _group_regions(
    found: FrameMatches, models: Mapping[str, Model], options: _core.GroupOptions, near_misses: int
) -> Grouping:
    # Matches that were made with another version of a model are left out.
    objects = [o for o in found.objects if o.name in models and models[o.name].version == o.version]
    if not objects:
        return Grouping()
    groups, instances, ms, counts = _core.score(
        [(models[o.name].root.graph, o.matches) for o in objects], *found.working_size, options
    )
    gams = tuple(
        Gam(o.name, gam.view, gam.size, o.matches.take(gam.members))
        for o, own in zip(objects, groups, strict=True)
        for gam in own
    )
    grouping = Grouping([], gams, [], ms, counts)
    first_gam = [0, *accumulate(map(len, groups))]
    zoom = found.image_size[0] / found.working_size[0]
    instances.sort(key=lambda instance: (not instance.accepted, -instance.evidence))
    outlined = sum(instance.accepted for instance in instances) + near_misses
    for index, instance in enumerate(instances):
        model = models[objects[instance.object].name]
        members = tuple(first_gam[instance.object] + gam for gam in instance.gams)
        grouping.configurations.append(
            Configuration(model.name, members, instance.score, instance.evidence, None)
        )
        if index >= outlined or instance.evidence <= 0:
            continue
        matches = joined([gams[gam].matches for gam in members])
        outline = outline_of_matches(
            model.root.graph, matches, found.working_size, found.image_size
        )
        if outline:
            hypothesis = Hypothesis(
                model,
                score_of(instance.evidence),
                outline,
                Sighting(model.name, zoom * instance.centre, zoom * instance.reach),
                instance.accepted,
                rescale_matches(matches, found.working_size, found.image_size),
                index,
            )
            grouping.hypotheses.append(hypothesis)
    return grouping


def _of_parts(model: Model, placement: Placement, found: FrameMatches) -> Hypothesis:
    centre = np.mean([fit.pose[:2] for fit in placement.fits.values()], axis=0)
    root = model.shapes[0].reference
    reach = max(math.dist(s.reference, root) + s.radius for s in model.shapes)
    outline = outline_of_parts(model, placement, found.image_size)
    sighting = Sighting(model.name, centre, reach, has_parts=True)
    return Hypothesis(model, placement.score, outline, sighting, placement=placement)


def _of_linkage(model: Model, linkage: LinkagePlacement) -> Hypothesis:
    x, y, width, height = bounds_of(linkage.outline)
    centre = np.array([x + width / 2, y + height / 2])
    sighting = Sighting(model.name, centre, max(width, height) / 2, has_parts=True)
    return Hypothesis(model, linkage.score, linkage.outline, sighting, linkage=linkage)


def of_detection(model: Model, detection: Detection) -> Hypothesis:
    sighting = Sighting.of(detection)
    return Hypothesis(model, detection.score, detection.outline, sighting, reported=detection)
