"""From a masked photo to a model view with affine features."""

from collections.abc import Iterator

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.names import printable
from gam_recognition.base.pixels import MIN_SIDE, Array, shrink, size_of, to_grey
from gam_recognition.base.records import joined, records
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import to_metres
from gam_recognition.geometry.units import check_teaching_depth
from gam_recognition.model.view import MAX_VIEW_SIDE, View, inset_of

MAX_VIEW_PIXELS = 240_000
MAX_FEATURES = 7000
MIN_OBJECT_PIXELS = 100

_TILTS = (1.7, 2.8)
_MARGIN = 8


class TooSmallError(InputError):
    """One photo shows too little of the object. The others may do."""


def make_view(
    name: str,
    photo: Array,
    mask: Array,
    depth: Array | None = None,
    camera: Camera | None = None,
    *,
    features: bool = True,
) -> View:
    """Cut the object out of an 8-bit photo and describe it."""
    if cv2.countNonZero(mask) < MIN_OBJECT_PIXELS:
        raise TooSmallError(f"its mask marks fewer than {MIN_OBJECT_PIXELS} pixels as the object")
    x, y, width, height = cv2.boundingRect(mask)
    margin = max(_MARGIN, MIN_SIDE - min(width, height))
    left, top = max(x - margin, 0), max(y - margin, 0)
    window = np.s_[top : y + height + margin, left : x + width + margin]
    width, height = size_of(photo[window])
    square = camera.square_pixels((width, height)) if camera else (width, height)
    factor = min((MAX_VIEW_PIXELS / np.prod(square)) ** 0.5, MAX_VIEW_SIDE / max(square))
    image, small_mask = (shrink(cv2.resize(own[window], square), factor) for own in (photo, mask))
    small_mask = (small_mask > 127).astype(np.uint8) * np.uint8(255)
    if not small_mask.any():
        raise TooSmallError("its mask is too thin")
    regions, descriptors = np.zeros(0, _core.REGION), np.zeros((0, 64), np.uint8)
    if features:
        regions, descriptors = _affine_features(image, small_mask)
    crop = (left, top, width, height)
    if depth is not None:
        metres = to_metres(depth[window])
        if len(measured := metres[(mask[window] > 0) & np.isfinite(metres)]):
            check_teaching_depth(float(np.median(measured)), unit_stated=depth.dtype != np.uint16)
        millimetres = np.where(metres < 65, metres * 1000, 0)
        depth = np.rint(millimetres).astype(np.uint16)
        depth = cv2.resize(depth, size_of(image), interpolation=cv2.INTER_NEAREST_EXACT)
    return View(
        printable(name),
        image,
        small_mask,
        size_of(photo),
        crop,
        regions,
        descriptors,
        depth,
        camera,
    )


def _affine_features(image: Array, mask: Array) -> tuple[Array, Array]:
    """Describe the view as cameras at several slants would see it, and keep the strongest."""
    grey = to_grey(image)
    regions, descriptors, strengths = [], [], []
    for warp, slanted, inset in _slants(grey, mask):
        found, described, strength = _core.find_features(slanted, inset)
        back = cv2.invertAffineTransform(warp)
        centres = found["centre"] @ back[:, :2].T + back[:, 2]
        axes = back[:, :2] @ found["axes"]
        inside = ((centres >= 0) & (centres <= np.subtract(size_of(mask), 1))).all(axis=1)
        regions.append(records(_core.REGION, centre=centres, axes=axes)[inside])
        descriptors.append(described[inside])
        # Large features are few, and all that a distant object shows.
        strengths.append((strength * np.hypot(*found["axes"][:, 0].T))[inside])
    keep = np.sort(np.argsort(-np.concatenate(strengths), kind="stable")[:MAX_FEATURES])
    return joined(regions)[keep], np.concatenate(descriptors)[keep]


def _slants(grey: Array, mask: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Yield each simulated view's warp, pixels and distances to the backdrop."""
    yield np.eye(2, 3), grey, inset_of(mask)
    hull = cv2.convexHull(cv2.findNonZero(mask)).reshape(-1, 2)
    for tilt in _TILTS:
        for angle in np.linspace(0, 180, int(np.ceil(2.5 * tilt)), endpoint=False):
            warp = cv2.getRotationMatrix2D((0, 0), float(angle), 1)
            turned = hull @ warp[:, :2].T
            warp[:, 2] = _MARGIN - turned.min(axis=0)
            width, height = (int(side) + 2 * _MARGIN for side in np.ptp(turned, axis=0))
            upright = cv2.warpAffine(
                grey, warp, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
            )
            upright = cv2.GaussianBlur(upright, (0, 1), 0.5 * (tilt**2 - 1) ** 0.5)
            size = (max(int(width / tilt), MIN_SIDE), height)
            warp[0] /= tilt
            squeeze = np.array([[1 / tilt, 0, 0], [0, 1, 0]])
            slanted = cv2.warpAffine(upright, squeeze, size, borderMode=cv2.BORDER_REPLICATE)
            yield warp, slanted, inset_of(cv2.warpAffine(mask, warp, size, flags=cv2.INTER_NEAREST))
