"""Masks within loose regions, such as boxes, by colours that all photos learn together."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.special import expit

from gam_recognition.base.pixels import Array, size_of
from gam_recognition.base.threads import each
from gam_recognition.teaching.masks.cut import (
    SURE,
    colour_bins,
    colour_odds,
    cut,
    grown,
    main_piece,
    palette,
    shared,
    width_of,
)
from gam_recognition.teaching.shots import Shot

_ROUNDS = 3
_RIM_ODDS, _PLACE_ODDS, _BARRIER_ODDS = -2.0, 1.0, 2.8
"""That a pixel is on the object: at the region's rim; more in its middle; and behind edges."""
_BACKGROUND_ODDS = -6.0
_COLOUR_WEIGHT = 0.9
"""Colours that are learned from a guess tend to confirm it."""
_NEAR, _FAR_SHARE = 0.15, 0.3
"""The background within this share of a region's width is most like that inside it."""
_BARRIER_PIXELS, _NOISE = 8000, 0.15


def cut_in_regions(
    shots: Sequence[Shot], regions: Sequence[Array], threads: int, background: Sequence[Array] = ()
) -> list[Array]:
    """`background` flags pixels within the regions that are likely none of the object."""
    bins, numbers = [colour_bins(shot.image) for shot in shots], range(len(shots))
    priors = each(lambda index: _prior(shots[index].image, regions[index]), numbers, threads)
    for prior, own in zip(priors, background, strict=False):
        prior[own] += _BACKGROUND_ODDS
    near = [grown(region, _NEAR * width_of(region)) for region in regions]
    far = [palette(own, ~region) for own, region in zip(bins, regions, strict=True)]
    masks = [expit(3 * prior) for prior in priors]

    def settle(index: int) -> Array:
        beside = palette(bins[index], near[index] * (1 - masks[index]))
        outer = beside + _FAR_SHARE * (far[index] - beside)
        odds = priors[index] + _COLOUR_WEIGHT * colour_odds(bins[index], inner[index], outer)
        return main_piece(cut(shots[index].image, odds), priors[index] - _RIM_ODDS)

    for _ in range(_ROUNDS):
        inner = shared([palette(own, mask) for own, mask in zip(bins, masks, strict=True)])
        masks = each(settle, numbers, threads)
    return masks


def _prior(image: Array, region: Array) -> Array:
    x, y, width, height = cv2.boundingRect(region.astype(np.uint8))
    window = np.s_[y : y + height, x : x + width]
    inset = cv2.distanceTransform(np.pad(region[window], 1).astype(np.uint8), cv2.DIST_L2, 3)
    inset, odds = inset[1:-1, 1:-1] / inset.max(), np.full(region.shape, -SURE, np.float32)
    barrier = _barriers(image[window], region[window])
    barrier = (barrier / (np.percentile(barrier[inset > 0], 85) + 1e-3)).clip(max=1)
    odds[window] = _RIM_ODDS + _PLACE_ODDS * inset + _BARRIER_ODDS * barrier
    return np.where(region, odds, -SURE)


def _barriers(image: Array, region: Array) -> Array:
    """The least change of colour on any way from the region's rim to each pixel."""
    from skimage.graph import MCP

    scale = min((_BARRIER_PIXELS / region.size) ** 0.5, 1)
    size = [max(round(side * scale), 3) for side in size_of(image)]
    colours = np.sqrt(cv2.resize(image, size, interpolation=cv2.INTER_AREA), dtype=np.float32)
    steps = cv2.morphologyEx(colours, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    # A change of hue counts for more, since shadows and folds have none.
    steps = steps.mean(axis=2) + 2 * np.ptp(steps, axis=2)
    outside = np.pad(cv2.resize(region.astype(np.uint8), size)[1:-1, 1:-1], 1) == 0
    costs, _ = MCP((steps - _NOISE).clip(0), fully_connected=False).find_costs(np.argwhere(outside))
    return cv2.resize(np.sqrt(costs, dtype=np.float32), size_of(image))
