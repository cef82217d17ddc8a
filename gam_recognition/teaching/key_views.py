"""Choosing views from a long recording."""

from collections.abc import Iterable

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, shrink, to_grey

MAX_KEY_VIEWS = 24
_LEAST_CHANGE = 3.0
"""Mean grey levels between thumbnails. Less is noise, not another view."""


def choose_key_views(frames: Iterable[tuple[int, Array]]) -> list[int]:
    """The numbers of sharp frames that are evenly spread in appearance, not in time."""
    numbers, thumbnails, sharpness = [], [], []
    for number, image in frames:
        grey = to_grey(shrink(image, 640 / max(image.shape[:2])))
        numbers.append(number)
        thumbnails.append(cv2.resize(grey, (32, 24), interpolation=cv2.INTER_AREA))
        sharpness.append(float(cv2.Laplacian(cv2.GaussianBlur(grey, (3, 3), 0), cv2.CV_32F).var()))
    if not numbers:
        return []
    change = _LEAST_CHANGE
    while len(starts := _stretches(thumbnails, change)) > MAX_KEY_VIEWS:
        change *= 1.08
    chosen = []
    for start, end in zip(starts, [*starts[1:], len(numbers)], strict=True):
        # From the middle of each stretch, so that neighbours stay evenly apart.
        rim = (end - start) // 4
        chosen.append(numbers[start + rim + int(np.argmax(sharpness[start + rim : end - rim]))])
    return chosen


def _stretches(thumbnails: list[Array], change: float) -> list[int]:
    starts = [0]
    for index, thumbnail in enumerate(thumbnails):
        if cv2.norm(thumbnail, thumbnails[starts[-1]], cv2.NORM_L1) > change * thumbnail.size:
            starts.append(index)
    return starts
