"""Choosing views from a long recording, or from the camera."""

from collections import deque
from collections.abc import Iterable

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, shrink, to_grey

MAX_KEY_VIEWS = 24
_EXAMPLES = 12
_LEAST_CHANGE = 3.0
"""Mean grey levels between thumbnails. Less is noise, not another view."""
_NEW_VIEW, _CELLS, _SHARP_SHARE = 20, 30, 0.7
"""Grey levels, in so many pixels of a thumbnail; and the share of the recent frames' sharpness."""


def choose_key_views(frames: Iterable[tuple[int, Array]]) -> list[int]:
    """The numbers of sharp frames that are evenly spread in appearance, not in time."""
    numbers, thumbnails, sharpness = [], [], []
    for number, image in frames:
        thumbnail, sharp = _glance(image)
        numbers.append(number)
        thumbnails.append(thumbnail)
        sharpness.append(sharp)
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


def choose_examples(images: Iterable[Array], first: int, region: Array) -> list[int]:
    """The numbers of the frames that differ most from the `first` and each other, by its region."""
    x, y, width, height = cv2.boundingRect(region)
    margin = max(width, height) // 4
    window = np.s_[
        max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin
    ]
    thumbnails, sharpness = [], []
    for image in images:
        near = image[window] if image.shape[:2] == region.shape else image
        thumbnails.append(cv2.resize(to_grey(near), (96, 96), interpolation=cv2.INTER_AREA))
        sharpness.append(_glance(near)[1])
    # Detail tells where the parts are, and large areas only how the light falls.
    details = np.array([own - cv2.blur(own.astype(np.float32), (9, 9)) for own in thumbnails])
    weights = np.minimum(np.array(sharpness) / (np.median(sharpness) + 1e-6), 1)
    chosen, gaps = [first], np.full(len(details), np.inf)
    while len(chosen) <= _EXAMPLES:
        gaps = np.minimum(gaps, np.sqrt(np.mean((details - details[chosen[-1]]) ** 2, axis=(1, 2))))
        if gaps.max() == 0:
            break
        chosen.append(int((gaps * weights).argmax()))
    return sorted(chosen[1:])


class KeyViewPicker:
    """The same for a live camera, where each frame is kept or dropped as it comes."""

    def __init__(self) -> None:
        self._kept: list[Array] = []
        self._sharpness: deque[float] = deque(maxlen=15)

    def is_new(self, image: Array) -> bool:
        thumbnail, sharpness = _glance(image)
        self._sharpness.append(sharpness)
        if sharpness < _SHARP_SHARE * np.median(self._sharpness):
            return False
        # The object may be a small part of the frame, so only the largest changes count.
        changes = (np.sort(cv2.absdiff(thumbnail, own), axis=None)[-_CELLS:] for own in self._kept)
        if any(own.mean() < _NEW_VIEW for own in changes):
            return False
        self._kept.append(thumbnail)
        return True


def _glance(image: Array) -> tuple[Array, float]:
    """A thumbnail, and the sharpness."""
    grey = to_grey(shrink(image, 640 / max(image.shape[:2])))
    sharpness = float(cv2.Laplacian(cv2.GaussianBlur(grey, (3, 3), 0), cv2.CV_32F).var())
    return cv2.resize(grey, (32, 24), interpolation=cv2.INTER_AREA), sharpness


def _stretches(thumbnails: list[Array], change: float) -> list[int]:
    starts = [0]
    for index, thumbnail in enumerate(thumbnails):
        if cv2.norm(thumbnail, thumbnails[starts[-1]], cv2.NORM_L1) > change * thumbnail.size:
            starts.append(index)
    return starts
