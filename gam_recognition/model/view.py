"""The views of an object, and the region tracks that connect them."""

from dataclasses import dataclass

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array, Size, rescale_points, size_of
from gam_recognition.geometry.camera import Camera

MAX_VIEWS = 200
MAX_VIEW_SIDE = 1000
"""Of a view that has features."""


def inset_of(mask: Array) -> Array:
    """Each pixel's distance to the backdrop or the image's edge."""
    inner = np.pad(mask[1:-1, 1:-1], 1)
    return cv2.distanceTransform(inner, cv2.DIST_L2, cv2.DIST_MASK_5)


@dataclass(frozen=True, eq=False)
class View:
    """One photo, cut to the object and scaled to a working size."""

    name: str
    image: Array
    """8-bit grey or BGR."""
    mask: Array
    """255 on the object, 0 elsewhere."""
    photo_size: Size
    crop: tuple[int, int, int, int]
    """The x, y, width and height of `image` in the photo."""
    regions: Array
    """A REGION for each feature."""
    descriptors: Array
    depth: Array | None = None
    """Millimetres behind each pixel of `image`; 0 where unknown."""
    camera: Camera | None = None
    """Of the photo."""

    @staticmethod
    def whole(name: str, photo: Array, mask: Array) -> "View":
        """An uncut photo, without features."""
        size, descriptors = size_of(photo), np.zeros((0, 64), np.uint8)
        return View(name, photo, mask, size, (0, 0, *size), np.zeros(0, _core.REGION), descriptors)

    def to_photo(self, points: Array) -> Array:
        return rescale_points(points, size_of(self.mask), self.crop[2:]) + self.crop[:2]

    def from_photo(self, points: Array) -> Array:
        return rescale_points(points - self.crop[:2], self.crop[2:], size_of(self.mask))

    def prepare(self) -> _core.View:
        inset = np.minimum(inset_of(self.mask) * 128, 65535).astype(np.uint16)
        return _core.View(self.image, inset, self.regions, self.descriptors)


@dataclass(frozen=True, eq=False)
class Tracks:
    """The regions of all region tracks, track after track, each led by its coverage region."""

    owners: Array
    """An OWNER for each region."""
    regions: Array

    @staticmethod
    def empty() -> "Tracks":
        return Tracks(np.zeros(0, _core.OWNER), np.zeros(0, _core.REGION))

    @property
    def count(self) -> int:
        return len(np.unique(self.owners["track"]))
