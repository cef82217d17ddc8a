"""Files of camera poses."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import from_quaternion
from gam_recognition.io.text import read_rows

_POSE_COLUMNS = ["tx", "ty", "tz", "qx", "qy", "qz", "qw"]


def read_poses(path: str | Path, images: Sequence[str]) -> list[Array | None]:
    """The pose of each image, from lines of `image tx ty tz qx qy qz qw`. Others are ignored."""
    stems = [Path(image).stem.lower() for image in images]
    poses: dict[str, Array] = {}
    for number, cells in read_rows(path):
        line = " ".join(cells).strip()
        words = line.split()
        header = [word for word in line.lower().replace(":", " ").split() if word in _POSE_COLUMNS]
        if sorted(header) == sorted(_POSE_COLUMNS) and header != _POSE_COLUMNS:
            raise InputError(
                f"{path}: line {number}: the columns must be image {' '.join(_POSE_COLUMNS)}"
            )
        for count in range(len(words), 0, -1):  # A name may hold spaces.
            name = PureWindowsPath(" ".join(words[:count]).strip("\"'").lower())
            stem = name.name if name.name in stems else name.stem
            if (
                stem in stems
                and not line.startswith("#")
                and (stem == name.name or name.suffix[1:].isalpha())
            ):
                pose = _pose(words[count:], f"{path}: line {number}")
                if not np.allclose(poses.setdefault(stem, pose), pose):
                    raise InputError(f"{path}: line {number}: a second, different pose for {name}")
                break
    if not poses:
        raise InputError(f"{path}: no line names one of the photos, such as {images[0]}")
    return [poses.get(stem) for stem in stems]


def _pose(words: list[str], place: str) -> Array:
    try:
        # A comma that is still in a cell is a decimal comma.
        values = np.array(
            [word.replace(",", ".").replace("\N{MINUS SIGN}", "-") for word in words], float
        )
    except ValueError:
        values = np.array([])
    if len(values) != 7 or not np.isfinite(values).all():
        raise InputError(
            f"{place}: expected the 7 numbers {' '.join(_POSE_COLUMNS)}, not {' '.join(words)!r}"
        )
    if abs(np.linalg.norm(values[3:]) - 1) > 0.02:
        raise InputError(f"{place}: the last four numbers are not a unit quaternion")
    return from_quaternion(values[:3], values[3:])
