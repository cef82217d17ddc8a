"""A mask as the user mends it, by a brush or a click."""

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.teaching.masks.cut import SURE, colour_bins, colour_odds, cut, palette

_SEED, _SAMPLE = 3, 9
"""Pixels around a click that change for certain, and whose colours are taken to be meant."""
_REACH = 0.06
"""The share of the image's longer side over which a click's log odds fall by 1."""
_CAUTION = 1.0
"""Log odds. A patch that is too small costs another click, and one that is too large an undo."""


def brushed(mask: Array, points: Array, radius: float, *, add: bool) -> Array:
    """With exactly the pixels along the line added or removed."""
    canvas = mask.astype(np.uint8)
    line = np.rint(np.vstack([points[:1], points])).astype(np.int32)
    cv2.polylines(canvas, [line], False, (int(add),), max(round(2 * radius), 1))
    return canvas > 0


def clicked(image: Array, mask: Array, point: Array, *, add: bool) -> Array:
    """With the patch of like colours around the point added or removed, as far as its edges."""
    done = mask if add else ~mask
    rows, columns = np.indices(mask.shape, np.float32)
    distance = np.hypot(columns - point[0], rows - point[1])
    seed, bins = distance <= _SEED, colour_bins(image)
    sample = (distance <= _SAMPLE) & ~done
    if not sample.any():
        return mask
    reach = _REACH * max(mask.shape)
    rest = palette(bins, ~done & (distance > reach))
    # What is to change often looks like the side that it joins.
    meant = (palette(bins, sample) + palette(bins, done & (distance < 2 * reach))) / 2
    odds = colour_odds(bins, meant, rest) - distance / reach - _CAUTION
    odds = np.where(seed, SURE, np.where(done | (distance > 4 * reach), -SURE, odds))
    labels = cv2.connectedComponents(((cut(image, odds) & ~done) | seed).astype(np.uint8))[1]
    patch = labels == labels[seed][0]
    return mask | patch if add else mask & ~patch
