"""Taking in a dropped file or a camera's frame: what is it, and can it be read?"""

import hashlib
import json
import re
import shutil
import time
from contextlib import suppress
from itertools import count
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO

import cv2
import numpy as np
from PIL import Image

from gam_recognition.api.photos import key_frames
from gam_recognition.base.errors import InputError
from gam_recognition.base.names import printable
from gam_recognition.base.pixels import Array, size_of, to_bgr
from gam_recognition.geometry.depth import to_metres
from gam_recognition.geometry.orientation import Orientation
from gam_recognition.io.calibration import read_calibration
from gam_recognition.io.frame import SourceFrame
from gam_recognition.io.images import IMAGE_SUFFIXES, read_image
from gam_recognition.io.meshes import MESH_SUFFIXES, read_mesh
from gam_recognition.io.sources import SourceOptions, open_sources
from gam_recognition.io.text import read_rows
from gam_recognition.model.frame import Frame
from gam_recognition.studio import tray as roles
from gam_recognition.studio.errors import reworded
from gam_recognition.studio.pictures import jpeg
from gam_recognition.studio.tray import Contents, Entry, Tray
from gam_recognition.teaching.shots import Shot

MAX_FILE_BYTES, MAX_FILES = 1 << 30, 700
PREVIEW, THUMBNAIL, SHOT = ".preview.jpg", ".thumbnail.jpg", ".shot.png"
OWN_CAMERA, OWN_DEPTH = ".camera.json", ".depth.png"

_TEXT_SUFFIXES = {".yaml", ".yml", ".json", ".xml", ".txt", ".csv", ".tsv", ".ini"}
_EXIF_ORIENTATION = 0x0112


def take_file(tray: Tray, given_path: str, stream: IO[bytes]) -> list[Entry]:
    """A bad file gets an entry too, which says why. The same file again changes nothing."""
    _check_room(tray)
    given = PureWindowsPath(printable(given_path))
    name, digest = _file_name(given), hashlib.sha256(str(given).encode())
    with TemporaryDirectory(dir=tray.folder) as folder:
        with Path(folder, name).open("wb") as file:
            while chunk := stream.read(1 << 20):
                digest.update(chunk)
                file.write(chunk)
        entry = Entry(digest.hexdigest()[:16], name, roles.REFUSED)
        tray.path(entry).parent.mkdir(exist_ok=True)
        Path(folder, name).replace(tray.path(entry))
    try:
        entries = _identify(tray, entry, given)
    except InputError as error:
        entry.role, entries = roles.REFUSED, [entry]
        entry.problem = reworded(str(error)).removeprefix(f"{name}: ")
        shutil.rmtree(tray.path(entry).parent)
    with tray.changing() as contents:
        _enter(contents, entries)
    return entries


def take_frame(tray: Tray, frame: SourceFrame) -> Entry:
    _check_room(tray)
    with tray.changing() as contents:
        names = {entry.name for entry in contents.entries}
        name = next(own for n in count(1) if (own := f"capture_{n}.png") not in names)
        entry = _store_frame(tray, frame, name, str(frame.stamp))
        _enter(contents, [entry])
    return entry


def _check_room(tray: Tray) -> None:
    tray.folder.mkdir(parents=True, exist_ok=True)
    if len(tray.read().present) >= MAX_FILES:
        raise InputError(f"there are {MAX_FILES} files already, which is the limit")


def _file_name(given: PureWindowsPath) -> str:
    """Its last part alone, short enough for any file system."""
    stem, suffix = (re.sub(r"[\x00-\x1f]", "", own) for own in (given.stem, given.suffix))
    return (stem.lstrip(".").encode()[:160].decode(errors="ignore") or "file") + suffix[:12]


def _enter(contents: Contents, entries: list[Entry]) -> None:
    known = {entry.id: entry for entry in contents.entries}
    for entry in entries:
        if entry.role in (roles.MESH, roles.CALIBRATION, roles.POSES):  # There is one of each.
            for other in contents.of_role(entry.role):
                other.removed = time.time()
        if entry.id in known:
            known[entry.id].removed = 0
        else:
            contents.entries.append(entry)
    photos = contents.of_role(roles.PHOTO)
    coloured = {entry.stem for entry in photos if not entry.is_deep}
    for entry in photos:
        if entry.is_deep and entry.stem in coloured:
            entry.role = roles.DEPTH


def _identify(tray: Tray, entry: Entry, given: PureWindowsPath) -> list[Entry]:
    path = tray.path(entry)
    suffix = path.suffix.lower()
    if suffix in MESH_SUFFIXES:
        _check_mesh(path)
        entry.role = roles.MESH
    elif suffix == ".mtl":
        raise InputError("a mesh must be one file; export it as GLB to keep its texture")
    elif suffix in _TEXT_SUFFIXES:
        entry.role = _role_of_text(path)
    elif suffix in IMAGE_SUFFIXES:
        _take_image(tray, entry, given)
    else:
        return _take_recording(tray, entry)
    return [entry]


def _check_mesh(path: Path) -> None:
    """Its unit is yet to be chosen, so any will do."""
    try:
        read_mesh(path)
    except InputError as error:
        if "--mesh-unit" not in str(error):
            raise


def _role_of_text(path: Path) -> str:
    try:
        read_calibration(path)
    except InputError:
        with suppress(InputError):
            rows = (" ".join(cells).split() for _, cells in read_rows(path))
            if path.suffix.lower() in (".txt", ".csv", ".tsv") and any(len(r) > 7 for r in rows):
                return roles.POSES
        raise
    return roles.CALIBRATION


def _take_image(tray: Tray, entry: Entry, given: PureWindowsPath) -> None:
    image, folder = read_image(tray.path(entry)), given.parent.name.lower()
    entry.is_deep = image.dtype == np.uint16 and image.ndim == 2
    if {folder, entry.stem} & {"mask", "masks"}:
        entry.role = roles.MASK
    elif entry.is_deep and "depth" in folder:
        entry.role = roles.DEPTH
    else:
        _make_previews(tray, entry, image)


def _make_previews(tray: Tray, entry: Entry, image: Array) -> None:
    """So that no later step waits for a large photo to be decoded."""
    frame = Frame.of(image)
    shot = Shot.of(entry.name, frame)
    entry.role, entry.size = roles.PHOTO, list(size_of(image))
    tray.path(entry, SHOT).write_bytes(cv2.imencode(".png", shot.image)[1].tobytes())
    tray.path(entry, PREVIEW).write_bytes(jpeg(frame.pixels, 1400))
    tray.path(entry, THUMBNAIL).write_bytes(jpeg(shot.image, 240))


def _take_recording(tray: Tray, entry: Entry) -> list[Entry]:
    """With its key frames as photos."""
    warnings: list[str] = []
    source = open_sources(tray.path(entry), SourceOptions(), warnings.append)[0]
    if not source.is_stream:
        raise InputError("not a photo, a video, a bag, a mesh, a calibration or a list of poses")
    entries, keys = [entry], {frame.index: frame for frame, _ in key_frames(source)}
    first = next(source.frames())
    for frame in ({first.index: first} | keys).values():
        name = f"{Path(entry.name).stem}_{frame.index}.png"
        photo = _store_frame(tray, frame, name, entry.id)
        photo.recording, photo.frame, photo.is_key = entry.id, frame.index, frame.index in keys
        entries.append(photo)
    entry.role, entry.problem = roles.RECORDING, reworded("".join(warnings[:1]))
    return entries


def _store_frame(tray: Tray, frame: SourceFrame, name: str, origin: str) -> Entry:
    """As the files that a user would have given: the photo, its calibration and its depth."""
    entry = Entry(hashlib.sha256(f"{origin}/{name}".encode()).hexdigest()[:16], name, roles.PHOTO)
    tray.path(entry).parent.mkdir(exist_ok=True)
    # As the sensor had it, with an EXIF tag, so that a calibration is turned along with it.
    tag = next(n for n in range(1, 9) if Orientation.from_exif(n) == frame.orientation)
    stored = Orientation.from_exif({6: 8, 8: 6}.get(tag, tag)).turn_image(to_bgr(frame.image))
    exif = Image.Exif()
    exif[_EXIF_ORIENTATION] = tag
    Image.fromarray(stored[..., ::-1]).save(tray.path(entry), exif=exif, compress_level=1)
    if camera := frame.camera:
        fields = {
            "image_width": camera.size[0],
            "image_height": camera.size[1],
            "camera_matrix": {"data": camera.matrix.ravel().tolist()},
            "distortion_model": camera.model,
            "distortion_coefficients": {"data": camera.distortion.tolist()},
        }
        tray.path(entry, OWN_CAMERA).write_text(json.dumps(fields))
    if frame.depth is not None:
        millimetres = np.rint(np.nan_to_num(1000 * to_metres(frame.depth))).clip(0, 65535)
        Image.fromarray(millimetres.astype(np.uint16)).save(tray.path(entry, OWN_DEPTH))
    _make_previews(tray, entry, frame.image)
    return entry
