"""A frame at a working size, with square pixels and without distortion."""

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, shrink, size_of
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import to_metres
from gam_recognition.model.frame import Frame

_MAPS: dict[bytes, tuple[Array, Array]] = {}
"""Of the last few cameras."""


class PinholeFrame:
    def __init__(self, frame: Frame, max_size: float) -> None:
        self.camera = frame.camera or Camera.usual(frame.size)
        """Of the frame itself."""
        image = shrink(frame.pixels, max_size / max(frame.size))
        size = self.camera.square_pixels(size_of(image))
        self.pinhole = Camera(size, self.camera.scaled(size).matrix)
        self.image = self.warped(image, smooth=True)
        self.depth: Array | None = None
        """Metres, and 0 where there is none."""
        if frame.depth is not None:
            depth = frame.depth if frame.depth.dtype == np.uint16 else frame.depth.astype("f4")
            self.depth = np.fmax(to_metres(self.warped(depth, smooth=False)), 0).clip(max=1e3)

    def warped(self, image: Array, *, smooth: bool) -> Array:
        if size_of(image) != self.pinhole.size:
            interpolation = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST_EXACT
            image = cv2.resize(image, self.pinhole.size, interpolation=interpolation)
        if self.camera.is_pinhole:
            return image
        key = self.pinhole.matrix.tobytes() + self.camera.distortion.tobytes()
        if (maps := _MAPS.get(key)) is None:
            if len(_MAPS) > 3:
                _MAPS.clear()
            small = self.camera.scaled(self.pinhole.size)
            maps = _MAPS[key] = small.pinhole_maps(small.matrix, small.size)
        interpolation = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
        return cv2.remap(image, *maps, interpolation, borderMode=cv2.BORDER_REPLICATE)

    def pixels_of(self, rays: Array) -> Array:
        """In the frame itself."""
        return self.camera.project(np.column_stack([rays, np.ones(len(rays))]))
