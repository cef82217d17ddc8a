"""Saving and loading `NAME.gam`."""

import tokenize
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

from gam_recognition.base.errors import InputError
from gam_recognition.base.names import check_name
from gam_recognition.io import appearance_format, parts_format
from gam_recognition.io.archive import Archive, write_archive
from gam_recognition.model.model import Model
from gam_recognition.model.parts_model import PartsModel

SUFFIX = ".gam"
FORMAT = 1

AnyModel = Model | PartsModel

_UNPACK: dict[str, Callable[[Archive, str], AnyModel]] = {
    appearance_format.KIND: appearance_format.unpack,
    parts_format.KIND: parts_format.unpack,
}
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


def save_model(model: AnyModel, folder: str | Path, *, force: bool = False) -> Path:
    """Write `folder/NAME.gam`, whole or not at all."""
    path = check_writable(folder, model.name, force=force)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_model(model, path)
    return path


def write_model(model: AnyModel, path: Path) -> None:
    manifest, arrays = (
        appearance_format.pack(model) if isinstance(model, Model) else parts_format.pack(model)
    )
    write_archive(path, {"format": FORMAT, **manifest}, arrays)


def load_model(path: str | Path) -> AnyModel:
    """Read a model. The object is named after the file."""
    try:
        with Path(path).open("rb") as file:
            return read_model(file, Path(path).stem)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_model(file: IO[bytes], name: str) -> AnyModel:
    try:
        with zipfile.ZipFile(file) as zipped:
            archive = Archive(zipped)
            version, kind = archive.manifest["format"], archive.manifest["kind"]
            if version != FORMAT or kind not in _UNPACK:
                raise InputError(
                    f"format {version!r} of kind {kind!r} needs a newer gam_recognition"
                )
            return _UNPACK[kind](archive, check_name(name))
    except InputError:
        raise
    except (OSError, *_DAMAGE) as error:
        detail = " ".join(str(error).split())[:100]
        raise InputError(f"damaged model file ({detail})") from None
