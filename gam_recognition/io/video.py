"""Video files."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import cv2

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, Size, size_of
from gam_recognition.geometry.orientation import Orientation
from gam_recognition.io.frame import Source, SourceFrame, Warn
from gam_recognition.io.outputs import Kind, writing

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".wmv"}
_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}

# FFmpeg would print its own lines beside our one.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


@contextmanager
def _capture(path: Path) -> Iterator[cv2.VideoCapture]:
    # By its descriptor, since OpenCV crashes on a name that is not UTF-8.
    with path.open("rb") as file:
        video = cv2.VideoCapture(f"/proc/self/fd/{file.fileno()}")
        if not video.isOpened():
            raise InputError(f"{path}: not a readable video")
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
        yield video


def orientation_of(reported_degrees: float, opencv_version: str = cv2.__version__) -> Orientation:
    """OpenCV 4.6 reports the turn with the wrong sign."""
    sign = -1 if opencv_version.startswith("4.6.") else 1
    return Orientation.from_clockwise(sign * round(reported_degrees))


def open_video(path: Path, warn: Warn) -> Source:
    with _capture(path) as video:
        length = max(int(video.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        turn = orientation_of(video.get(cv2.CAP_PROP_ORIENTATION_META))

    def frames() -> Iterator[SourceFrame]:
        with _capture(path) as video:
            for index in count():
                found, stored = video.read()
                if not found:
                    break
                stamp = round(max(video.get(cv2.CAP_PROP_POS_MSEC), 0) * 1e6)
                image = turn.turn_image(stored)
                yield SourceFrame(str(path), index, str(index), image, stamp, orientation=turn)
        if index == 0:
            raise InputError(f"{path}: not a readable video")
        if index < 0.9 * length:
            warn(f"{path}: cut off after {index} of {length} frames")

    return Source(str(path), True, length or None, frames)


class VideoWriter:
    """Takes its size from the first frame. The file gets its name at `close`."""

    def __init__(self, path: Path, rate: float = 30) -> None:
        if path.suffix.lower() not in _CODECS:
            raise InputError(f"{path}: a video's name must end in {', '.join(_CODECS)}")
        self._path, self._rate = path, rate
        self._open: tuple[cv2.VideoWriter, Size] | None = None
        self._closing = ExitStack()

    def write(self, image: Array) -> None:
        if self._open is None:
            with ExitStack() as opening:
                draft = opening.enter_context(writing(self._path, Kind.VIDEO))
                codec = cv2.VideoWriter_fourcc(*_CODECS[draft.suffix])
                writer = cv2.VideoWriter(str(draft), codec, self._rate, size_of(image))
                if not writer.isOpened():
                    raise InputError(f"{self._path}: cannot be written")
                opening.callback(writer.release)
                self._open, self._closing = (writer, size_of(image)), opening.pop_all()
        writer, size = self._open
        writer.write(cv2.resize(image, size, interpolation=cv2.INTER_AREA))

    def close(self) -> None:
        self._closing.close()
