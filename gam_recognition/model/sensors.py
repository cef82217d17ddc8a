"""What is known about a frame besides its pixels."""

from dataclasses import dataclass, replace

from gam_recognition.base.pixels import Array, Size
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import depth_mismatch


@dataclass(frozen=True, eq=False)
class Sensors:
    """The calibration and depth that fit a frame, and why one of them is missing."""

    camera: Camera | None
    depth: Array | None
    problem: str

    @staticmethod
    def check(size: Size, camera: Camera | None, depth: Array | None) -> "Sensors":
        """Drop what was made for another image: no pose is better than a wrong one."""
        if camera is None:
            return Sensors(None, None, "the camera is not calibrated")
        if problem := camera.mismatch(size):
            return Sensors(None, None, problem)
        camera = camera if camera.size == size else replace(camera, size=size)
        if depth is not None and (problem := depth_mismatch(depth, size)):
            return Sensors(camera, None, problem)
        return Sensors(camera, depth, "")
