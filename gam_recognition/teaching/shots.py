"""Whole photos at a small size, for what must be known before the object can be cut out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, Size, shrink, size_of, to_bgr
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import to_metres
from gam_recognition.model.frame import Frame

Box = tuple[float, float, float, float]
"""x, y, width and height."""

SIDE = 640
_MIN_BOX = 8


@dataclass(frozen=True, eq=False)
class Shot:
    name: str
    photo_size: Size
    image: Array
    """BGR. The other fields are for this image, and not for the photo."""
    camera: Camera | None = None
    depth: Array | None = None
    """Metres; NaN where unknown."""
    box: Box | None = None
    """Around the object, as the user drew it."""

    @staticmethod
    def of(name: str, frame: Frame, box: Sequence[float] | None = None) -> "Shot":
        image = to_bgr(shrink(frame.pixels, SIDE / max(frame.size)))
        size, depth = size_of(image), frame.depth
        if depth is not None:
            depth = cv2.resize(to_metres(depth), size, interpolation=cv2.INTER_NEAREST_EXACT)
        camera = frame.camera and frame.camera.scaled(size)
        return Shot(name, frame.size, image, camera, depth).with_box(box)

    def with_box(self, box: Sequence[float] | None) -> "Shot":
        """The box is in the photo's pixels."""
        if box is None:
            return replace(self, box=None)
        inside = _checked(box, self.photo_size)
        x, y, width, height = inside * np.tile(self.size, 2) / np.tile(self.photo_size, 2)
        return replace(self, box=(x, y, width, height))

    @property
    def size(self) -> Size:
        return size_of(self.image)

    @property
    def in_box(self) -> Array:
        """Every pixel, if there is no box."""
        x, y, width, height = self.box or (0, 0, *self.size)
        inside = np.zeros(self.image.shape[:2], bool)
        inside[int(y) : int(np.ceil(y + height)), int(x) : int(np.ceil(x + width))] = True
        return inside

    @property
    def centrality(self) -> Array:
        """1 in the middle of the box or the photo, and 0 at its edge."""
        x, y, width, height = self.box or (0, 0, *self.size)
        across = ((np.arange(self.size[0], dtype=np.float32) + 0.5 - x) / width).clip(0, 1)
        down = ((np.arange(self.size[1], dtype=np.float32) + 0.5 - y) / height).clip(0, 1)
        return np.outer(np.sin(np.pi * down), np.sin(np.pi * across)).clip(0)

    def to_photo(self, mask: Array) -> Array:
        soft = cv2.GaussianBlur(mask.astype(np.uint8) * np.uint8(255), (0, 0), 0.7)
        return cv2.resize(soft, self.photo_size, interpolation=cv2.INTER_LINEAR) > 127


def _checked(box: Sequence[float], size: Size) -> Array:
    """Cut to the photo."""
    if np.shape(box) != (4,) or not np.isfinite(box).all():
        raise InputError("a box is four numbers: x, y, width and height")
    low, high = np.maximum(box[:2], 0), np.minimum(np.add(box[:2], box[2:]), size)
    if min(high - low) < _MIN_BOX or np.prod(high - low) < 0.7 * box[2] * box[3]:
        raise InputError(
            "the box {:g},{:g},{:g},{:g} is not x, y, width and height of a part of this {}x{} "
            "photo".format(*box, *size)
        )
    return np.concatenate([low, high - low])
