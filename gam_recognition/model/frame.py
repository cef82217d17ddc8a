"""One moment of a camera, checked once."""

from dataclasses import dataclass, replace

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, Gain, Size, size_of, split_alpha
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import depth_mismatch


@dataclass(frozen=True, eq=False)
class Frame:
    """What was made for another image is left out: no pose is better than a wrong one."""

    size: Size
    image: Array | None = None
    """8-bit grey or BGR; None in a node that only gets its matches."""
    camera: Camera | None = None
    depth: Array | None = None
    problem: str = "the camera is not calibrated"
    """Why the camera or the depth is left out."""

    @staticmethod
    def of(
        image: Array,
        camera: Camera | None = None,
        depth: Array | None = None,
        gain: Gain | None = None,
    ) -> "Frame":
        pixels, _ = split_alpha(image, gain)
        return Frame(size_of(pixels), pixels).with_sensors(camera, depth)

    def with_sensors(self, camera: Camera | None, depth: Array | None) -> "Frame":
        if camera is None:
            return self
        if not isinstance(camera, Camera):
            raise InputError("the camera must be a Camera, such as read_camera returns")
        if problem := camera.mismatch(self.size):
            return replace(self, problem=problem)
        camera = camera if camera.size == self.size else replace(camera, size=self.size)
        problem = "" if depth is None else depth_mismatch(depth, self.size)
        return replace(self, camera=camera, depth=None if problem else depth, problem=problem)

    def without_depth(self, problem: str) -> "Frame":
        return replace(self, depth=None, problem=problem)

    @property
    def pixels(self) -> Array:
        assert self.image is not None
        return self.image
