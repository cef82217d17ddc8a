"""Images, folders, videos and bags behind one interface."""

import mimetypes
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from gam_recognition.base.errors import InputError, pip_advice
from gam_recognition.base.pixels import Array, size_of
from gam_recognition.geometry.depth import with_scale
from gam_recognition.geometry.orientation import Orientation
from gam_recognition.io.calibration import BOP_FILE, Calibration, read_calibration
from gam_recognition.io.frame import Source, SourceFrame, Warn
from gam_recognition.io.images import (
    IMAGE_SUFFIXES,
    companion,
    has_companion,
    list_images,
    read_depth,
    read_image,
    read_orientation,
)
from gam_recognition.io.outputs import Kind, is_output
from gam_recognition.io.video import VIDEO_SUFFIXES, open_video

_BAG_SUFFIXES = {".bag", ".mcap", ".db3", ".active"}
_RAW_SUFFIXES = {".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".jxl", ".exr", ".tga"}


@dataclass(frozen=True)
class SourceOptions:
    calibration: Calibration | None = None
    """Replaces a bag's own."""
    depth_folder: Path | None = None
    depth_scale: float | None = None
    topic: str | None = None
    depth_topic: str | None = None
    depth_optional: bool = False
    """Whether a frame may lack its file in the depth folder."""


def open_sources(path: Path, options: SourceOptions, warn: Warn) -> list[Source]:
    """One source, or one for each image of a folder."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if _is_bag(path):
        sources = [_open_bag(path, options, warn)]
    elif path.is_dir():
        sources = [_still(image) for image in _photos_in(path, warn)]
    elif path.suffix.lower() in VIDEO_SUFFIXES:
        sources = [open_video(path, warn)]
    else:
        sources = [_still(path)]
    # BOP's depth has a unit of its own, which its scenes state beside the depth folder.
    beside = options.depth_folder and options.depth_folder.resolve().parent / BOP_FILE
    bop = read_calibration(beside) if beside and beside.exists() else None
    return [_completed(source, options, bop) for source in sources]


def read_frame(
    image: str | Path,
    camera: str | Path | None = None,
    depth: str | Path | None = None,
    *,
    depth_scale: float | None = None,
) -> SourceFrame:
    """A photo's `image`, `camera` and `depth`, all turned upright as its EXIF tag says."""
    frame = next(_still(Path(image)).frames())
    calibration = read_calibration(camera).of_frame(frame.name) if camera else None
    return _with_sensors(frame, calibration, depth, depth_scale)


def _photos_in(folder: Path, warn: Warn) -> list[Path]:
    """Without the pictures that we drew there. Media of other kinds are named."""
    images = list_images(folder)
    skipped = sorted(
        path.name
        for path in folder.iterdir()
        if not path.name.startswith(".") and _is_other_media(path)
    )
    if skipped:
        warn(
            f"{folder}: skipped {len(skipped)} file(s), such as {skipped[0]}; name a video by "
            "itself, and export other pictures as JPEG or PNG"
        )
    return [image for image in images if not is_output(image, *Kind)] or images


def _is_other_media(path: Path) -> bool:
    suffix, kind = path.suffix.lower(), mimetypes.guess_type(path.name)[0] or ""
    media = kind.startswith(("image/", "video/")) or suffix in _RAW_SUFFIXES | VIDEO_SUFFIXES
    return media and suffix not in IMAGE_SUFFIXES and not is_output(path, *Kind)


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
        raise InputError(f"{path}: bags need {pip_advice('rosbags mcap')}") from None


def _open_bag(path: Path, options: SourceOptions, warn: Warn) -> Source:
    with needs_bag_libraries(path):
        from gam_recognition.io.bags import open_bag
    return open_bag(path, warn, options.topic, options.depth_topic)


def _still(path: Path) -> Source:
    def frames() -> Iterator[SourceFrame]:
        image = read_image(path)
        yield SourceFrame(str(path), 0, path.name, image, orientation=read_orientation(path))

    return Source(str(path), False, 1, frames)


def _completed(source: Source, options: SourceOptions, bop: Calibration | None) -> Source:
    def frames() -> Iterator[SourceFrame]:
        for frame in source.frames():
            stated = [own.of_frame(frame.name) for own in (options.calibration, bop) if own]
            folder = options.depth_folder
            depth = None
            if folder and (not options.depth_optional or has_companion(folder, frame.name)):
                depth = companion(folder, frame.name, "depth image")
            scale = options.depth_scale or (stated[-1].depth_scale if stated else None)
            yield _with_sensors(frame, stated[0] if stated else None, depth, scale)

    has_depth = bool(
        options.depth_folder and has_companion(options.depth_folder, Path(source.name).name)
    )
    return replace(source, frames=frames, has_depth=has_depth)


def _with_sensors(
    frame: SourceFrame,
    calibration: Calibration | None,
    depth_file: str | Path | None,
    depth_scale: float | None,
) -> SourceFrame:
    size, turn = size_of(frame.image), frame.orientation
    depth: Array | None = frame.depth
    if depth_file:
        depth = read_depth(depth_file)
        if read_orientation(depth_file) == Orientation():
            depth = turn.fit_depth(depth, size)
        depth_scale = depth_scale or (calibration.depth_scale if calibration else None)
    elif calibration and depth_scale == calibration.depth_scale:
        depth_scale = None  # A camera's own unit does not hold for what its ROS driver recorded.
    if depth is not None:
        depth = with_scale(depth, depth_scale)
    camera = calibration.camera if calibration else frame.camera
    if camera and turn.applies_to(camera, size):
        return replace(frame, camera=turn.turn_camera(camera, size), depth=depth)
    return replace(frame, camera=camera, depth=depth, orientation=Orientation())
