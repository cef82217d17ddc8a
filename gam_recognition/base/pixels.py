"""Array types, and the one form in which images enter the pipeline."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gam_recognition.base.errors import InputError

Array = NDArray[Any]
Size = tuple[int, int]
"""Width and height."""

MIN_SIDE = 16
MAX_PIXELS = 120_000_000


def size_of(image: Array) -> Size:
    return image.shape[1], image.shape[0]


def pixels_at(image: Array, points: Array) -> Array:
    """The nearest to each x and y."""
    places = np.fmin(np.fmax(np.rint(points), 0), np.subtract(size_of(image), 1)).astype(int)
    return image[places[..., 1], places[..., 0]]


def values_at(image: Array, points: Array) -> Array:
    """The same, in numbers that may be subtracted."""
    return pixels_at(image, points).astype(np.float32)


class Gain:
    """From 16 bits to 8. Cameras fill 10, 12 or more of them, and a stream keeps its choice."""

    _CLIPPED_SHARE, _PATIENCE = 0.1, 30
    """The range grows when this share of a frame exceeds it, or a little in so many frames."""

    def __init__(self) -> None:
        self._bits = self._clipped_frames = 0

    def apply(self, image: Array) -> Array:
        if image.dtype == np.uint16:
            sample = image[::4, ::4]
            # A few hot pixels must not set the range.
            needed = max(int(np.percentile(sample, 99.9) or image.max()).bit_length(), 8)
            self._clipped_frames = self._clipped_frames + 1 if needed > self._bits else 0
            if self._clipped_frames and (
                not self._bits
                or self._clipped_frames > self._PATIENCE
                or np.mean(sample >> self._bits > 0) > self._CLIPPED_SHARE
            ):
                self._bits = needed
            image = np.minimum(image >> self._bits - 8, 255)
        return np.ascontiguousarray(image, np.uint8)


def split_alpha(image: Array, gain: Gain | None = None) -> tuple[Array, Array | None]:
    """Return 8-bit grey or BGR pixels and the alpha channel, if there is one."""
    if not isinstance(image, np.ndarray):
        raise InputError(f"an image must be a NumPy array, not {type(image).__name__}")
    if image.ndim == 3 and image.shape[2] == 1:
        image = image[..., 0]
    if image.ndim != 2 and (image.ndim != 3 or image.shape[2] not in (3, 4)):
        raise InputError(f"an image must be grey, BGR or BGRA, not of shape {image.shape}")
    if image.dtype not in (np.uint8, np.uint16):
        raise InputError(f"an image must be uint8 or uint16, not {image.dtype}")
    width, height = size_of(image)
    if min(width, height) < MIN_SIDE or width * height > MAX_PIXELS:
        raise InputError(
            f"{width}x{height} is outside the limits of {MIN_SIDE} pixels a side "
            f"and {MAX_PIXELS // 10**6} megapixels"
        )
    gain = gain or Gain()
    if image.ndim == 3 and image.shape[2] == 4:
        colours, alpha = cv2.cvtColor(image, cv2.COLOR_BGRA2BGR), cv2.extractChannel(image, 3)
        return gain.apply(colours), Gain().apply(alpha)
    return gain.apply(image), None


def to_bgr(image: Array) -> Array:
    """Return a fresh 8-bit BGR copy."""
    pixels, _ = split_alpha(image)
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR) if pixels.ndim == 2 else pixels.copy()


def to_grey(image: Array) -> Array:
    pixels, _ = split_alpha(image)
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)


def shrink(image: Array, factor: float) -> Array:
    """Scale by `factor` if that makes the image smaller."""
    if factor >= 1:
        return image
    width, height = (max(round(side * factor), MIN_SIDE) for side in size_of(image))
    # Area averaging is slow at uneven ratios, and bilinear is as good up to a ratio of two.
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        half = (image.shape[1] // 2, image.shape[0] // 2)
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)


def rescale_points(points: Array, source: Size, target: Size) -> Array:
    """Carry pixel coordinates, whose centres are at integers, to a resized image."""
    return (points + 0.5) * np.divide(target, source) - 0.5
