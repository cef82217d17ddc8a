"""Masks by what stands out from an ordinary backdrop.

A backdrop, its folds and the shadows on it change brightness gently and keep their hue. An object
has sharp edges or another hue. Those clues enclose the object, and a graph cut settles its rim.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from gam_recognition.base.pixels import Array, shrink, size_of, to_bgr

_WORKING_SIDE = 400
_BLACK = 25
"""Added before ratios are taken, so that noise in the dark does not count."""


@dataclass(frozen=True, eq=False)
class Standout:
    mask: Array
    others: float
    """The area of all else that stands out, over its own."""
    cut_off: float
    """The share of the photo's border that it covers."""

    @property
    def is_clear(self) -> bool:
        """Whether this is a photo of one whole object on a backdrop."""
        return self.others < 0.06 and self.cut_off < 0.03

    @property
    def is_alone(self) -> bool:
        return self.others < 0.5


def on_backdrop(photo: Array) -> Standout | None:
    """What stands out most in an 8-bit photo."""
    image = to_bgr(shrink(photo, _WORKING_SIDE / max(photo.shape[:2])))
    smooth = cv2.GaussianBlur(image.astype(np.float32), (0, 0), 0.8) + _BLACK
    rim = np.ones(image.shape[:2], bool)
    width = max(2, min(rim.shape) // 25)
    rim[width:-width, width:-width] = False

    hue, edges = _other_hue(smooth, rim), _sharp_edges(smooth, rim)
    enclosed = _enclose(hue | edges)
    rough, bridges = _join_pieces(enclosed, rim)
    if not 0.002 < rough.mean() < 0.97 or rough[rim].mean() > 0.6:
        return None
    mask = _settle(image, smooth, rough, hue | edges | bridges)
    soft = cv2.GaussianBlur(mask.astype(np.uint8) * np.uint8(255), (0, 0), 1)
    border = np.concatenate([rough[0], rough[-1], rough[:, 0], rough[:, -1]])
    return Standout(
        cv2.resize(soft, size_of(photo), interpolation=cv2.INTER_LINEAR) > 127,
        float((enclosed & ~rough).sum() / rough.sum()),
        float(border.mean()),
    )


def _disc(radius: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def _morph(mask: Array, operation: int, radius: int) -> Array:
    padded = np.pad(mask.astype(np.uint8), radius + 1, mode="edge")
    inner = slice(radius + 1, -radius - 1)
    return cv2.morphologyEx(padded, operation, _disc(radius))[inner, inner] > 0


def _other_hue(smooth: Array, rim: Array) -> Array:
    """Pixels that are not a lighter or darker shade of the colour along the photo's rim."""
    backdrop = np.median(smooth[rim], axis=0) - _BLACK + 2
    direction = backdrop / np.linalg.norm(backdrop)
    colours = smooth - _BLACK
    along = colours @ direction
    across = np.linalg.norm(colours - along[..., None] * direction, axis=2)
    distance = across / (along + 3 * _BLACK)
    return distance > max(0.09, 2.5 * np.percentile(distance[rim], 75))


def _sharp_edges(smooth: Array, rim: Array) -> Array:
    """Edges well above the backdrop's own grain, with their weaker continuations."""
    logs = np.log(smooth)
    slope = np.hypot(cv2.Sobel(logs, -1, 1, 0), cv2.Sobel(logs, -1, 0, 1)).max(axis=2) / 8
    grain = float(np.percentile(slope[rim], 75))
    # Shadows have faint edges too, so those are followed only outside the shade.
    lit = smooth.sum(axis=2) > 0.88 * np.median(smooth[rim].sum(axis=1))
    weak = slope > np.maximum(np.where(lit, 0.015, 0.04), 2.5 * grain)
    strong = slope > max(0.07, 5 * grain)
    return ndimage.binary_propagation(strong, np.ones((3, 3)), weak)


def _enclose(clues: Array) -> Array:
    closed = ndimage.binary_fill_holes(_morph(clues, cv2.MORPH_CLOSE, 3))
    return _morph(closed, cv2.MORPH_OPEN, 2)


def _main_piece(mask: Array) -> Array:
    """The largest connected piece, preferring those near the middle of the photo."""
    labels, count = ndimage.label(mask)
    rows, columns = (np.hanning(side + 2)[1:-1] for side in mask.shape)
    weights = np.bincount(labels.ravel(), np.outer(rows, columns).ravel())
    return labels == 1 + np.argmax(weights[1:]) if count else mask


def _join_pieces(mask: Array, rim: Array) -> tuple[Array, Array]:
    """The main piece with its large close neighbours, and the bridges between them.

    A stripe in the backdrop's own colour would otherwise cut an object in two.
    """
    main = _main_piece(mask)
    if not main.any():
        return main, main
    labels, _ = ndimage.label(mask & ~main)
    distances, area = ndimage.distance_transform_edt(~main), main.sum()
    joined, widest = main.copy(), 0.0
    for label in np.flatnonzero(np.bincount(labels.ravel())[1:] > 0.04 * area) + 1:
        piece = labels == label
        if (gap := distances[piece].min()) < 0.25 * np.sqrt(area) and not piece[rim].any():
            joined, widest = joined | piece, max(widest, gap)
    if not widest:
        return main, np.zeros_like(main)
    radius = int(2 * widest + 0.2 * np.sqrt(area))
    closed = _morph(joined, cv2.MORPH_CLOSE, radius)
    gaps, _ = ndimage.label(closed & ~joined)
    # A bridge touches two pieces; other bays of the outline stay open.
    touching = [gaps[_morph(side, cv2.MORPH_DILATE, 1)] for side in (main, joined & ~main)]
    bridges = (gaps > 0) & np.isin(gaps, np.intersect1d(*touching))
    return joined | bridges, bridges


def _settle(image: Array, smooth: Array, rough: Array, clues: Array) -> Array:
    """Let colour models of both sides decide near the rough outline and in plain holes."""
    labels = np.full(rough.shape, cv2.GC_BGD, np.uint8)
    labels[_morph(rough, cv2.MORPH_DILATE, 10) | _morph(rough, cv2.MORPH_CLOSE, 30)] = cv2.GC_PR_BGD
    labels[rough] = cv2.GC_PR_FGD
    labels[_morph(rough, cv2.MORPH_ERODE, 4) & ~_see_through(smooth, rough, clues)] = cv2.GC_FGD
    cv2.setRNGSeed(1)
    cv2.grabCut(
        image, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK
    )
    settled = _main_piece((labels == cv2.GC_FGD) | (labels == cv2.GC_PR_FGD))
    # A white object on white has nothing but its outline, and colour alone would give it away.
    return settled if settled.sum() > rough.sum() / 2 else rough


def _see_through(smooth: Array, rough: Array, clues: Array) -> Array:
    """Large plain areas in the backdrop's very colour, such as the gap in a handle."""
    backdrop = np.median(smooth[~rough], axis=0)
    alike = (np.abs(smooth / backdrop - 1).max(axis=2) < 0.06) & ~clues
    plain, count = ndimage.label(_morph(alike & rough, cv2.MORPH_OPEN, 5))
    # Print in the middle of such an area makes it a label, not a gap.
    empty = [
        label
        for label in range(1, count + 1)
        if (_morph(plain == label, cv2.MORPH_CLOSE, 25) & clues).sum()
        < 0.05 * (plain == label).sum()
    ]
    return _morph(np.isin(plain, empty), cv2.MORPH_DILATE, 4)
