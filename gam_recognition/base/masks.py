"""Masks as users' tools save them."""

import cv2
import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, Size, size_of

_MAX_LABELS = 16
"""With more values, a mask has soft edges or JPEG noise."""
_BLACK = 16
"""Darker values are labels by themselves, but only noise beside white."""


def binary_mask(mask: Array, size: Size) -> Array:
    """Where a mask image of any kind marks the object."""
    mask = np.asarray(mask)
    if mask.ndim not in (2, 3) or size_of(mask) != size:
        found = "x".join(map(str, mask.shape[1::-1] if mask.ndim in (2, 3) else mask.shape))
        turned = "; draw it on the upright photo" if mask.shape[:2] == size else ""
        raise InputError(f"the mask is {found}, the photo {size[0]}x{size[1]}{turned}")
    if mask.ndim == 3:
        transparent = mask.shape[2] == 4 and mask[..., 3].min() < mask[..., 3].max()
        mask = mask[..., 3] if transparent else mask[..., :3].max(axis=2)
    marked = _marked(mask)
    rim = np.concatenate([marked[0], marked[-1], marked[:, 0], marked[:, -1]])
    corners = marked[[0, 0, -1, -1], [0, -1, 0, -1]]
    if corners.sum() >= 3 and rim.mean() > 0.7 and marked.mean() < 0.999:
        raise InputError(
            "the mask looks inverted: it marks the photo's border and leaves out the middle; the "
            "object must be the light part"
        )
    return marked


def _marked(mask: Array) -> Array:
    values = np.unique(mask)
    top = values[-1]
    if mask.dtype.kind not in "iu" or not 1 < len(values) <= _MAX_LABELS:
        return mask > top / 2
    if top < _BLACK:
        return mask > 0
    background, brightest = mask == values[0], mask == top
    labels = ~background & ~brightest
    if _is_border(brightest, labels, background):
        return labels
    return brightest if values[-2] < _BLACK else ~background


def _is_border(band: Array, labels: Array, background: Array) -> bool:
    """Whether `band` is the void of Pascal VOC: a thin strip between labels and background."""
    around = cv2.dilate(labels.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    return bool(band.sum() < labels.sum() and band[around].sum() > background[around].sum())


def trace(mask: Array, min_hole: float) -> list[Array]:
    """The polygons around a mask, and around its holes of at least that area."""
    contours, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    polygons = [
        cv2.approxPolyDP(contour, 0.7, True).reshape(-1, 2)
        for index, contour in enumerate(contours)
        if nesting[0, index, 3] < 0 or cv2.contourArea(contour) >= min_hole
    ]
    return [polygon for polygon in polygons if len(polygon) >= 3]
