"""Images, folders, videos and bags behind one interface."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from gam_recognition.base.errors import InputError
from gam_recognition.geometry.camera import Camera
from gam_recognition.io.frame import Frame, Source, Warn
from gam_recognition.io.images import companion, list_images, read_depth, read_image
from gam_recognition.io.video import VIDEO_SUFFIXES, open_video

_BAG_SUFFIXES = {".bag", ".mcap", ".db3", ".active"}


@dataclass(frozen=True)
class SourceOptions:
    camera: Camera | None = None
    """Replaces a bag's own calibration."""
    depth_folder: Path | None = None
    topic: str | None = None
    depth_topic: str | None = None


def open_sources(path: Path, options: SourceOptions, warn: Warn) -> list[Source]:
    """One source, or one for each image of a folder."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if _is_bag(path):
        sources = [_open_bag(path, options, warn)]
    elif path.is_dir():
        sources = [_still(image) for image in list_images(path)]
    else:
        sources = [
            open_video(path, warn) if path.suffix.lower() in VIDEO_SUFFIXES else _still(path)
        ]
    return [_completed(source, options) for source in sources]


def _is_bag(path: Path) -> bool:
    if path.is_dir():
        return (path / "metadata.yaml").exists() or any(
            f.suffix in (".mcap", ".db3") for f in path.iterdir()
        )
    return path.suffix.lower() in _BAG_SUFFIXES or path.name == "metadata.yaml"


@contextmanager
def needs_bag_libraries(path: Path) -> Iterator[None]:
    """Around their imports: rosdep cannot install them, and nothing else needs them."""
    try:
        yield
    except ImportError:
        raise InputError(f"{path}: bags need `pip install rosbags mcap`") from None


def _open_bag(path: Path, options: SourceOptions, warn: Warn) -> Source:
    with needs_bag_libraries(path):
        from gam_recognition.io.bags import open_bag
    return open_bag(path, warn, options.topic, options.depth_topic)


def _still(path: Path) -> Source:
    return Source(
        str(path), False, 1, lambda: iter([Frame(str(path), 0, path.name, read_image(path))])
    )


def _completed(source: Source, options: SourceOptions) -> Source:
    def frames() -> Iterator[Frame]:
        for frame in source.frames():
            depth = frame.depth
            if options.depth_folder:
                depth = read_depth(companion(options.depth_folder, frame.name, "depth image"))
            yield replace(frame, camera=options.camera or frame.camera, depth=depth)

    return replace(source, frames=frames)
