"""What is true of a frame."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from gam_recognition.base.pixels import Array, Size
from gam_recognition.io.frame import SourceFrame
from gam_recognition.io.images import IMAGE_SUFFIXES


@dataclass(frozen=True, eq=False)
class Label:
    """One instance. All but the name is optional."""

    object: str
    bbox: tuple[float, ...] | None = None
    mask: Callable[[Size], Array] | None = None
    """Masks are large, so they are drawn when their frame comes."""
    pose: Array | None = None
    identity: Hashable = None
    joints: Mapping[str, float] = field(default_factory=dict)
    crowd: bool = False
    """Detections in a crowd are neither right nor wrong."""


Truth = Callable[[SourceFrame], Sequence[Label] | None]
"""None for a frame that is not labelled."""


def frame_key(name: str) -> str:
    """The same for `scenes/007.PNG`, `007.png`, `007` and frame 7."""
    path = PurePosixPath(name.strip().replace("\\", "/").lower())
    stem = path.stem if path.suffix in IMAGE_SUFFIXES else path.name
    return str(int(stem)) if stem.isdecimal() else stem


class TruthTable:
    """Labels by the name or number of their frame."""

    def __init__(self) -> None:
        self.frames: dict[str, list[Label]] = {}
        self._used: set[str] = set()

    def of(self, name: str) -> list[Label]:
        return self.frames.setdefault(frame_key(name), [])

    def __call__(self, frame: SourceFrame) -> list[Label] | None:
        key = frame_key(frame.name)
        if key in self.frames:
            self._used.add(key)
        return self.frames.get(key)

    @property
    def unused(self) -> list[str]:
        return [key for key in self.frames if key not in self._used]
