"""The turn that sets a stored photo upright, for all that was measured in the sensor's axes."""

from dataclasses import dataclass, replace

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, Size, size_of
from gam_recognition.geometry.camera import Camera


@dataclass(frozen=True)
class Orientation:
    """First x and y are swapped, then they are reversed."""

    swap: bool = False
    reverse_x: bool = False
    reverse_y: bool = False

    @staticmethod
    def from_exif(tag: int) -> "Orientation":
        return Orientation(tag in (5, 6, 7, 8), tag in (2, 3, 6, 7), tag in (3, 4, 7, 8))

    @staticmethod
    def from_clockwise(degrees: int) -> "Orientation":
        return Orientation.from_exif({90: 6, 180: 3, 270: 8}.get(degrees % 360, 1))

    @property
    def _upright_from_stored(self) -> Array:
        signs = np.where([self.reverse_x, self.reverse_y], -1.0, 1.0)
        return np.diag(signs)[:, ::-1] if self.swap else np.diag(signs)

    def turn_image(self, stored: Array) -> Array:
        image = stored.swapaxes(0, 1) if self.swap else stored
        return np.ascontiguousarray(image[:: 1 - 2 * self.reverse_y, :: 1 - 2 * self.reverse_x])

    def fit_depth(self, depth: Array, upright: Size) -> Array:
        """Depth is as the sensor gave it, unless its size shows that it is upright already."""
        is_upright = self.swap and size_of(depth) == upright != upright[::-1]
        return depth if is_upright else self.turn_image(depth)

    def applies_to(self, camera: Camera, upright: Size) -> bool:
        """Whether a calibration is that of the stored image, by the same rule."""
        stored = upright[::-1] if self.swap else upright
        if camera.mismatch(stored) or self == Orientation():
            return False
        return camera.off_centre(stored) <= camera.off_centre(upright) or bool(
            camera.mismatch(upright)
        )

    def turn_camera(self, camera: Camera, upright: Size) -> Camera:
        turn = self._upright_from_stored
        centre = (np.array(upright) - 1) / 2
        matrix = np.eye(3)
        matrix[:2, :2] = turn @ camera.matrix[:2, :2] @ turn.T
        matrix[:2, 2] = centre + turn @ (camera.matrix[:2, 2] - abs(turn) @ centre)
        distortion = camera.distortion.copy()
        if camera.model != "equidistant":
            if distortion[12:].any():
                raise InputError("a calibration with a tilted sensor cannot follow an EXIF turn")
            # The tangential and the thin-prism terms are vectors in the image.
            for pair in ([3, 2], [8, 10], [9, 11]):
                if max(pair) < len(distortion):
                    distortion[pair] = turn @ distortion[pair]
        return replace(camera, size=upright, matrix=matrix, distortion=distortion)

    def turn_pose(self, object_from_sensor: Array) -> Array:
        """The pose of the upright photo's optical frame."""
        sensor_from_upright = np.eye(4)
        sensor_from_upright[:2, :2] = self._upright_from_stored.T
        if np.linalg.det(sensor_from_upright) < 0:
            raise InputError("a camera pose cannot go with a photo whose EXIF tag mirrors it")
        return object_from_sensor @ sensor_from_upright
