"""Where a model's print is found in its own photos with the object painted out."""

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, shrink, size_of
from gam_recognition.base.records import joined
from gam_recognition.matching.regions import RegionMatcher
from gam_recognition.model.frame import Frame
from gam_recognition.model.model import Model, Part
from gam_recognition.model.view import View
from gam_recognition.pipeline.options import Options
from gam_recognition.scoring.group import evidence_of, group
from gam_recognition.teaching.masks.cut import grown, width_of
from gam_recognition.teaching.shots import Shot

_SUSPECT_SCORE = 0.25
_NEAR = 0.3
"""Of the object's width. What is found farther away may be a copy of it."""


def ghost_matches(matcher: RegionMatcher, shot: Shot, view: View, min_score: float) -> Array | None:
    """Of the matcher's one model, beside the object of this view."""
    model = matcher.models[0]
    mask, options = view.mask_at(shot.size) > 0, Options().group
    hole = grown(mask, 3 + 0.02 * width_of(mask))
    small = shrink(shot.image, 0.125)
    small_hole = cv2.resize(grown(hole, 8).astype(np.uint8), size_of(small))
    smooth = cv2.resize(cv2.inpaint(small, small_hole, 2, cv2.INPAINT_TELEA), shot.size)
    matches = matcher.match(Frame.of(np.where(hole[..., None], smooth, shot.image)), track=False)
    options.min_evidence, near = evidence_of(min_score), grown(mask, _NEAR * width_of(mask))
    found = []
    for own in group(matches, {model.name: model}, options, 0).hypotheses:
        if own.believed and own.matches is not None:
            printed = own.matches[own.matches["weight"] > 0.05]
            x, y = printed["frame_point"].clip(0, np.subtract(shot.size, 1)).astype(int).T
            if near[y, x].sum() > 0.3 * len(x):
                found.append(printed[~hole[y, x]])
    return joined(found) if found else None


def background_in(views: list[View], shots: list[Shot], threads: int) -> list[Array]:
    """For each shot, the pixels of its mask whose print another photo shows beside the object."""
    seeds, options = [np.zeros(shot.image.shape[:2], np.uint8) for shot in shots], Options()
    model = Model("object", (Part("part_0", tuple(views)),))
    matcher = RegionMatcher([model], threads, options.max_size, options.match)
    for shot, view in zip(shots, views, strict=True) if matcher.models else ():
        matches = ghost_matches(matcher, shot, view, _SUSPECT_SCORE)
        for match in () if matches is None else matches:
            source = views[index := int(match["view"])]
            scale = shots[index].size[0] / source.photo_size[0]
            centre = source.to_photo(match["view_point"]) * scale
            radius = match["radius"] * scale * source.crop[2] / source.mask.shape[1]
            cv2.circle(seeds[index], centre.astype(int).tolist(), int(radius), (1,), cv2.FILLED)
    return [own > 0 for own in seeds]
