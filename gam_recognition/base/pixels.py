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


def split_alpha(image: Array) -> tuple[Array, Array | None]:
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
    if image.ndim == 3 and image.shape[2] == 4:
        colours, alpha = cv2.cvtColor(image, cv2.COLOR_BGRA2BGR), cv2.extractChannel(image, 3)
        return _to_8_bits(colours), _to_8_bits(alpha)
    return _to_8_bits(image), None


def _to_8_bits(image: Array) -> Array:
    if image.dtype == np.uint16:
        # Cameras put 10 or 12 bits into 16-bit images. A few hot pixels must not set the range.
        top = np.percentile(image[::4, ::4], 99.9) or image.max()
        image = np.minimum(image >> max(int(top).bit_length() - 8, 0), 255)
    return np.ascontiguousarray(image, np.uint8)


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
    # Half the maximum serves 0/1 and 0/255 masks, soft edges and JPEG ringing alike.
    return mask > mask.max() / 2
