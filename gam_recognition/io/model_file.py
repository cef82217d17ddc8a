"""Saving and loading `NAME.gam`."""

import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import IO

from gam_recognition.base.errors import InputError
from gam_recognition.base.names import check_name
from gam_recognition.io import format_1, model_format
from gam_recognition.io.archive import Archive, write_archive
from gam_recognition.model.model import Model

SUFFIX = ".gam"
FORMAT = 2

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError, ArithmeticError),
    *(ValueError, LookupError, TypeError, AttributeError, SyntaxError, tokenize.TokenError),
)


class ModelExists(InputError):
    """Saving would replace a model."""


def model_path(folder: str | Path, name: str) -> Path:
    return Path(folder) / (check_name(name) + SUFFIX)


def check_writable(folder: str | Path, name: str, *, force: bool) -> Path:
    """Return where the model would go, or say why it cannot, before any time is spent on it."""
    path = model_path(folder, name)
    if path.parent.exists() and not path.parent.is_dir():
        raise InputError(f"{folder}: not a folder")
    if path.exists() and not force:
        raise ModelExists(f"{path}: exists already; use --force to replace it")
    return path


def write_model(model: Model, path: Path) -> None:
    manifest, arrays = model_format.pack(model)
    write_archive(path, {"format": FORMAT, **manifest}, arrays)


def load_model(path: str | Path) -> Model:
    """Read a model. The object is named after the file."""
    try:
        with Path(path).open("rb") as file:
            return read_model(file, Path(path).stem)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_model(file: IO[bytes], name: str) -> Model:
    try:
        with zipfile.ZipFile(file) as zipped:
            archive = Archive(zipped)
            if (version := archive.manifest["format"]) == 1:
                format_1.migrate(archive)
            elif version != FORMAT:
                raise InputError(f"format {version!r} needs a newer gam_recognition")
            return model_format.unpack(archive, check_name(name))
    except InputError:
        raise
    except (OSError, *_DAMAGE) as error:
        detail = " ".join(str(error).split())[:100]
        raise InputError(f"damaged model file ({detail})") from None
