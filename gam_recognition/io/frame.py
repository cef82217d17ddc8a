"""A frame from any source."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.frames import FrameTree
from gam_recognition.geometry.orientation import Orientation

Warn = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class SourceFrame:
    source: str
    index: int
    """In its video or bag; 0 for a still image."""
    name: str
    """A still image's file name, or else the index."""
    image: Array
    stamp: int | None = None
    """Nanoseconds."""
    camera: Camera | None = None
    depth: Array | None = None
    frame_id: str = "camera"
    transforms: FrameTree | None = None
    orientation: Orientation = field(default_factory=Orientation)
    """The turn that was given to the image and its calibration."""


@dataclass(frozen=True, eq=False)
class Source:
    """An image, a video or a bag. `frames` starts from the beginning at each call."""

    name: str
    is_stream: bool
    length: int | None
    frames: Callable[[], Iterator[SourceFrame]]
    has_depth: bool = False
    """Of a still image: known without reading it."""
