"""The views of an object, and the region tracks that connect them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array, Size, rescale_points, size_of, to_grey
from gam_recognition.base.records import joined
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.planar import scales_of

MAX_VIEWS = 200
MAX_VIEW_SIDE = 1000
"""Of a view that has features."""
_PRINTED_FEATURES = 4500
_COARSE_FEATURES = (800, 1600)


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
    rendered: bool = False
    """From the mesh, and so in colours that no camera has seen."""

    @cached_property
    def texture(self) -> float:
        """The share of the object, away from its rim, that has detail."""
        inner = cv2.erode(self.mask, np.ones((19, 19), np.uint8)) > 0
        return float(self.detail()[inner].mean()) if inner.any() else 0.0

    def detail(self) -> Array:
        """Where grey changes in every direction."""
        grey = cv2.GaussianBlur(to_grey(self.image).astype(np.float32), (0, 0), 1.2)
        return cv2.cornerMinEigenVal(grey, 15) > 8

    @cached_property
    def print_share(self) -> float:
        """From 0 to 1, by the features that are left when the object is 150 pixels across."""
        sizes = scales_of(self.regions["axes"])
        count = (sizes > cv2.countNonZero(self.mask) ** 0.5 / 80).sum()
        return float(np.interp(count, _COARSE_FEATURES, (0, 1)))

    @cached_property
    def is_printed(self) -> bool:
        """Whether it has so many features, all over, that regions find it without its outline."""
        if self.rendered or len(self.regions) < _PRINTED_FEATURES or self.print_share < 1:
            return False
        cell = max(int(cv2.countNonZero(self.mask) ** 0.5 / 12), 1)
        on_object = self.mask[cell // 2 :: cell, cell // 2 :: cell] > 0
        rows, columns = np.add(on_object.shape, 1)
        x, y = self.regions["centre"].T.astype(int) // cell
        counts = np.bincount(y * columns + x, minlength=rows * columns).reshape(rows, columns)
        return bool((counts[:-1, :-1][on_object] >= 8).sum() > 0.5 * on_object.sum())

    @cached_property
    def lens(self) -> Camera:
        """The camera, or a guess: for one photo that is square on, it makes no difference."""
        return self.camera or Camera.usual(self.photo_size)

    @property
    def matrix(self) -> Array:
        """The camera matrix of `image`."""
        matrix = self.lens.matrix.copy()
        matrix[:2, :2] *= np.divide(size_of(self.mask), self.crop[2:])[:, None]
        matrix[:2, 2] = self.from_photo(matrix[:2, 2])
        return matrix

    @staticmethod
    def whole(name: str, photo: Array, mask: Array, camera: Camera | None = None) -> "View":
        """An uncut photo, without features."""
        size, descriptors = size_of(photo), np.zeros((0, 64), np.uint8)
        regions = np.zeros(0, _core.REGION)
        return View(name, photo, mask, size, (0, 0, *size), regions, descriptors, camera=camera)

    def to_photo(self, points: Array) -> Array:
        return rescale_points(points, size_of(self.mask), self.crop[2:]) + self.crop[:2]

    def from_photo(self, points: Array) -> Array:
        return rescale_points(points - self.crop[:2], self.crop[2:], size_of(self.mask))

    def mask_at(self, size: Size) -> Array:
        """Of the whole photo, at that size."""
        scale = np.divide(size, self.photo_size)
        zoom = np.divide(self.crop[2:], size_of(self.mask)) * scale
        warp = np.column_stack([np.diag(zoom), self.crop[:2] * scale + (zoom - 1) / 2])
        return cv2.threshold(cv2.warpAffine(self.mask, warp, size), 127, 255, cv2.THRESH_BINARY)[1]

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

    @cached_property
    def leaders(self) -> Array:
        """For each region, the view of its track's coverage region."""
        _, first, track = np.unique(self.owners["track"], return_index=True, return_inverse=True)
        return self.owners["view"][first[track]]

    def where(self, chosen: Array) -> "Tracks":
        """With only these regions. A track ends with its coverage region, or its last match."""
        _, first, track = np.unique(self.owners["track"], return_index=True, return_inverse=True)
        chosen = chosen & chosen[first[track]]
        chosen &= np.bincount(track, chosen)[track] > 1
        owners = self.owners[chosen]
        owners["track"] = np.unique(owners["track"], return_inverse=True)[1]
        return Tracks(owners, self.regions[chosen])

    def of_views(self, kept: Array) -> "Tracks":
        """For the views that are flagged, numbered anew."""
        tracks = self.where(kept[self.owners["view"]])
        tracks.owners["view"] = (np.cumsum(kept) - 1)[tracks.owners["view"]]
        return tracks

    def followed_by(self, others: "Tracks") -> "Tracks":
        owners = others.owners.copy()
        owners["track"] += self.owners["track"].max(initial=-1) + 1
        return Tracks(joined([self.owners, owners]), joined([self.regions, others.regions]))

    def ties(self, views: int) -> Array:
        """For each pair of views, how many coverage regions of either are matched in the other."""
        counts = np.zeros((views, views), int)
        np.add.at(counts, (self.leaders, self.owners["view"]), 1)
        np.fill_diagonal(counts, 0)
        return counts + counts.T
