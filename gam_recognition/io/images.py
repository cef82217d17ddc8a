"""Image files."""

import re
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import MAX_PIXELS, Array
from gam_recognition.geometry.orientation import Orientation
from gam_recognition.io.outputs import Kind, writing

HEIC_SUFFIXES = {".heic", ".heif"}
_WRITABLE = {".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pnm"}
IMAGE_SUFFIXES = HEIC_SUFFIXES | _WRITABLE | {".jfif", ".pgm", ".gif", ".avif"}
_EXIF_ORIENTATION = 0x0112


def read_image(path: str | Path) -> Array:
    """Read a grey, BGR or BGRA image, turned upright as its EXIF tag says."""
    try:
        with Image.open(path) as file:
            if file.width * file.height > MAX_PIXELS:
                raise ValueError(f"larger than the limit of {MAX_PIXELS // 10**6} megapixels")
            if file.format == "GIF" and getattr(file, "is_animated", False):
                raise ValueError("an animated GIF; save it as a video, or as single images")
            if file.mode == "F":
                raise ValueError("floating-point pixels; save the image with 8 or 16 bits")
            if file.mode == "RGB" and ";16" in str(file.tile):
                return _read_deep_colour(path)
            return _to_array(ImageOps.exif_transpose(file))
    except UnidentifiedImageError:
        suffix, cause = Path(path).suffix.lower(), "not a readable image"
        if suffix in (*HEIC_SUFFIXES, ".avif") and suffix not in Image.registered_extensions():
            cause = f"{suffix[1:].upper()} is not supported here; export it as JPEG"
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or str(error)
    raise InputError(f"{path}: {cause}")


def read_orientation(path: str | Path) -> Orientation:
    """How `read_image` turns this file."""
    with Image.open(path) as file:
        return Orientation.from_exif(file.getexif().get(_EXIF_ORIENTATION, 1))


def _read_deep_colour(path: str | Path) -> Array:
    """Pillow keeps the high byte, which is all but black for a 10-bit camera."""
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if image is None:
        raise ValueError("not a readable image")
    return image


def _to_array(image: Image.Image) -> Array:
    if image.mode.startswith("I"):
        return np.asarray(image).astype(np.uint16)
    if image.mode in ("RGBA", "LA", "PA") or "transparency" in image.info:
        return cv2.cvtColor(np.asarray(image.convert("RGBA")), cv2.COLOR_RGBA2BGRA)
    if image.mode in ("1", "L"):
        return np.array(image.convert("L"))
    return cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2BGR)


def write_image(path: Path, image: Array, kind: Kind) -> None:
    if path.suffix.lower() not in _WRITABLE:
        raise InputError(f"{path}: give the picture a suffix such as .png or .jpg")
    with writing(path, kind) as draft:
        draft.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def write_page(path: Path, grey: Array, dots_per_inch: int, kind: Kind) -> None:
    """In black and white, at a true size."""
    if path.suffix.lower() not in (".pdf", ".png"):
        raise InputError(f"{path}: give the page the suffix .pdf or .png")
    with writing(path, kind) as draft:
        page = Image.fromarray(grey > 127)
        page.save(draft, dpi=(dots_per_inch,) * 2, resolution=dots_per_inch, title=kind.value)


def list_images(folder: Path) -> list[Path]:
    """The images in a folder, by name, without hidden files and files of other kinds."""
    images = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
    ]
    if not images:
        raise InputError(f"{folder}: no images in this folder")
    return sorted(images, key=natural_order)


def natural_order(path: Path) -> str:
    """A key that puts frame 9 before frame 10."""
    return re.sub(r"\d+", lambda run: run[0].zfill(20), path.name)


def companion(folder: Path, name: str, what: str) -> Path:
    """The image in `folder` that has the same stem as the named photo or frame number."""
    if found := has_companion(folder, name):
        return found
    raise InputError(f"{folder}: no {what} for {name}")


def has_companion(folder: Path, name: str) -> Path | None:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    by_stem = _by_stem(folder, folder.stat().st_mtime_ns)
    return by_stem.get(Path(name).stem.lower()) or by_stem.get(name.lower())


@lru_cache(maxsize=4)
def _by_stem(folder: Path, changed: int) -> dict[str, Path]:
    paths = list_images(folder)
    numbered = {str(int(path.stem)): path for path in paths if path.stem.isdecimal()}
    return numbered | {path.stem.lower(): path for path in paths}


def read_depth(path: str | Path) -> Array:
    depth = read_image(path)
    if depth.dtype != np.uint16 or depth.ndim != 2:
        raise InputError(f"{path}: depth must be a 16-bit grey image")
    return depth
