"""Carrying the object from the photos that have a mask to the others, by its colours."""

from collections.abc import Sequence

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.base.threads import each
from gam_recognition.teaching.masks.choice import Piece, choose
from gam_recognition.teaching.masks.cut import (
    colour_bins,
    colour_odds,
    convex,
    cut,
    grown,
    palette,
    width_of,
)
from gam_recognition.teaching.masks.regions import cut_in_regions
from gam_recognition.teaching.shots import Shot

_MIN_LIKENESS, _MAX_BLENDING = 0.2, 0.45
"""How alike a carried mask's colours must be to the known ones, and may be to its background."""
_MARGIN = 0.12


def carry_by_colours(
    shots: Sequence[Shot], known: Sequence[Array | None], threads: int
) -> list[Array | None]:
    """None where nothing has those colours."""
    bins = [colour_bins(shot.image) for shot in shots]
    have = {index: mask for index, mask in enumerate(known) if mask is not None}
    inner = np.mean([palette(bins[index], mask) for index, mask in have.items()], axis=0)
    outer = np.mean([palette(bins[index], ~mask) for index, mask in have.items()], axis=0)

    def labels_of(index: int) -> Array:
        if index in have:
            return have[index].astype(np.int32)
        centrality = shots[index].centrality
        rim = palette(bins[index], centrality < 0.3)
        # Another side may have other colours, which then at least are not the background's.
        colours = (inner + palette(bins[index], centrality > 0.7)) / 2
        odds = colour_odds(bins[index], colours, (outer + rim) / 2) + centrality - 1.5
        return cv2.connectedComponents(cut(shots[index].image, odds).astype(np.uint8))[1]

    def pieces_of(index: int) -> list[Piece]:
        weights = np.bincount(labels[index].ravel(), shots[index].centrality.ravel())
        return [
            Piece(int(label), weights[label] ** 0.5, palette(bins[index], own), width_of(own))
            for label in np.argsort(-weights)[:6]
            if label and (own := labels[index] == label).any()
        ]

    numbers = range(len(shots))
    labels = each(labels_of, numbers, threads)
    chosen = choose([*map(pieces_of, numbers)], [index in have for index in numbers])
    rough = {n: labels[n] == own.label for n, own in enumerate(chosen) if own and n not in have}
    regions = [grown(convex(own), _MARGIN * width_of(own)) for own in rough.values()]
    masks = list(known)
    settled = cut_in_regions([shots[n] for n in rough], regions, threads) if rough else []
    for index, mask in zip(rough, settled, strict=True):
        own = palette(bins[index], mask)
        likeness, blending = np.sqrt([inner, palette(bins[index], ~mask)]) @ np.sqrt(own)
        if likeness > max(_MIN_LIKENESS, blending) and blending < _MAX_BLENDING:
            masks[index] = mask
    return masks
