"""Video files."""

import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import cv2

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, Size, size_of
from gam_recognition.io.frame import Frame, Source, Warn

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".wmv"}
_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}

# FFmpeg would print its own lines beside our one.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def open_video(path: Path, warn: Warn) -> Source:
    def capture() -> cv2.VideoCapture:
        video = cv2.VideoCapture(str(path.resolve()))
        if not video.isOpened():
            raise InputError(f"{path}: not a readable video")
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        return video

    length = max(int(capture().get(cv2.CAP_PROP_FRAME_COUNT)), 0)

    def frames() -> Iterator[Frame]:
        video = capture()
        for index in count():
            found, image = video.read()
            if not found:
                break
            stamp = round(max(video.get(cv2.CAP_PROP_POS_MSEC), 0) * 1e6)
            yield Frame(str(path), index, str(index), image, stamp)
        if index == 0:
            raise InputError(f"{path}: not a readable video")
        if index < 0.9 * length:
            warn(f"{path}: cut off after {index} of {length} frames")

    return Source(str(path), True, length or None, frames)


class VideoWriter:
    """Takes its size from the first frame."""

    def __init__(self, path: Path, rate: float = 30) -> None:
        if path.suffix.lower() not in _CODECS:
            raise InputError(f"{path}: a video's name must end in {', '.join(_CODECS)}")
        self._path, self._rate = path, rate
        self._open: tuple[cv2.VideoWriter, Size] | None = None

    def write(self, image: Array) -> None:
        if self._open is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            codec = cv2.VideoWriter_fourcc(*_CODECS[self._path.suffix.lower()])
            writer = cv2.VideoWriter(str(self._path.resolve()), codec, self._rate, size_of(image))
            if not writer.isOpened():
                raise InputError(f"{self._path}: cannot be written")
            self._open = writer, size_of(image)
        writer, size = self._open
        writer.write(cv2.resize(image, size, interpolation=cv2.INTER_AREA))

    def close(self) -> None:
        if self._open:
            self._open[0].release()
