"""Masks by the surest cue that each photo has."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.base.threads import each
from gam_recognition.teaching.masks.backdrop import on_backdrop
from gam_recognition.teaching.masks.by_colours import carry_by_colours
from gam_recognition.teaching.masks.by_depth import masks_by_depth
from gam_recognition.teaching.masks.by_volume import masks_by_volume
from gam_recognition.teaching.masks.choice import UnclearError
from gam_recognition.teaching.masks.cut import convex, grown, main_piece, width_of
from gam_recognition.teaching.masks.regions import cut_in_regions
from gam_recognition.teaching.survey import Survey

_Masks = list[Array | None]


def find_masks(survey: Survey, known: Sequence[Array | None]) -> _Masks:
    """At the shots' size, beside those that are `known`. None where the object is not found."""
    masks = list(known)
    for cue in (_depth, _backdrop, _boxes, _volume, _changes, _colours):
        # Boxes only lead the volume, which then gives their photos better masks too.
        if any(own is None for own in masks) or cue is _volume:
            masks = cue(survey, masks)
    masks = [own if own is not None and own.any() else None for own in masks]
    if all(own is None for own in masks):
        raise UnclearError(
            "no object stands out from the backdrop; use a plainer one, the mask 'none' if the "
            "object fills the photo, or"
        )
    return masks


def _filled(masks: _Masks, found: Sequence[Array | None]) -> _Masks:
    return [new if own is None else own for own, new in zip(masks, found, strict=True)]


def _depth(survey: Survey, masks: _Masks) -> _Masks:
    with_depth = sum(shot.depth is not None for shot in survey.shots)
    if not with_depth:
        return masks
    found = masks_by_depth(survey.shots, survey.still_poses, survey.threads)
    return (
        _filled(masks, found) if sum(own is not None for own in found) > with_depth / 2 else masks
    )


def _backdrop(survey: Survey, masks: _Masks) -> _Masks:
    if survey.on_board or any(shot.box for shot in survey.shots):
        return masks
    find = cache(lambda shot: on_backdrop(shot.image))
    probes = each(find, survey.shots[:: 1 + len(masks) // 9], survey.threads)
    if np.mean([bool(own and own.is_clear) for own in probes]) <= 0.5:
        return masks
    found = each(find, survey.shots, survey.threads)
    return _filled(masks, [own.mask if own and own.is_alone else None for own in found])


def _boxes(survey: Survey, masks: _Masks) -> _Masks:
    boxed = {n: shot for n, shot in enumerate(survey.shots) if shot.box and masks[n] is None}
    if not boxed:
        return masks
    shots = list(boxed.values())
    cut = cut_in_regions(shots, [shot.in_box for shot in shots], survey.threads)
    found = dict(zip(boxed, cut, strict=True))
    return [found.get(index, own) for index, own in enumerate(masks)]


def _volume(survey: Survey, masks: _Masks) -> _Masks:
    is_open = [
        mask is None or (bool(shot.box) and shot.depth is None)
        for shot, mask in zip(survey.shots, masks, strict=True)
    ]
    if not any(is_open) or (poses := survey.poses) is None:
        return masks
    found = masks_by_volume(survey.shots, poses, survey.table, masks, survey.threads)
    kept = [None if is_open[index] else mask for index, mask in enumerate(masks)]
    return _filled(_filled(kept, found), masks)


def _changes(survey: Survey, masks: _Masks) -> _Masks:
    """Before a camera that stands still, the object is within what changes."""
    if survey.changes is None or any(shot.box for shot in survey.shots):
        return masks
    solid = grown(grown(survey.changes, -3), 8)
    if not 0.002 < solid.mean() < 0.7:
        return masks
    region = convex(main_piece(solid, survey.shots[0].centrality))
    regions = [grown(region, 0.03 * width_of(region))] * len(masks)
    return _filled(masks, cut_in_regions(survey.shots, regions, survey.threads))


def _colours(survey: Survey, masks: _Masks) -> _Masks:
    if all(own is None or not own.any() for own in masks):
        return masks
    return carry_by_colours(survey.shots, masks, survey.threads)
