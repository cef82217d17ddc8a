"""What is known of one taught object."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array, Size, rescale_points, size_of
from gam_recognition.geometry.camera import Camera
from gam_recognition.model.surface import Surface

MAX_VIEWS = 200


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
    """Per feature: x, y and its affine axes in row-major order."""
    descriptors: Array
    depth: Array | None = None
    """Millimetres behind each pixel of `image`; 0 where unknown."""
    camera: Camera | None = None
    """Of the photo."""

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
    """Per region: its track and its view."""
    regions: Array
    """Per region: x, y and its affine axes in row-major order."""

    @staticmethod
    def empty() -> "Tracks":
        return Tracks(np.zeros((0, 2), np.int32), np.zeros((0, 6), np.float32))

    @property
    def count(self) -> int:
        return len(np.unique(self.owners[:, 0]))


@dataclass(frozen=True)
class Mark:
    """A grasp point, at a pixel of the photo behind a view."""

    name: str
    view: int
    x: float
    y: float


@dataclass(frozen=True, eq=False)
class Model:
    """A taught object: its views and the region tracks that connect them."""

    name: str
    views: tuple[View, ...]
    tracks: Tracks
    surface: Surface | None = None
    marks: tuple[Mark, ...] = ()

    @cached_property
    def version(self) -> str:
        """A fingerprint of the content, which keeps matches with the model that made them."""
        digest = hashlib.sha256(self.tracks.regions.tobytes())
        digest.update(repr(self.marks).encode())
        for grid in self.surface.maps if self.surface else ():
            digest.update(grid.tobytes())
        for view in self.views:
            digest.update(view.image.tobytes())
            digest.update(view.mask.tobytes())
        return digest.hexdigest()[:16]

    @cached_property
    def graph(self) -> _core.ViewGraph:
        masks = [view.mask for view in self.views]
        return _core.ViewGraph(masks, self.tracks.owners, self.tracks.regions)

    def prepare(self) -> _core.Model:
        """Build the image pyramids that matching needs."""
        return _core.Model([view.prepare() for view in self.views], self.graph)
