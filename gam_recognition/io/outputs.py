"""The guard of every file but a model: it replaces only an earlier output of its kind.

Each output ends in a mark that names its kind. An editor drops the mark, and so makes the file
the user's own. A mesh has it in its header, since its readers take nothing after the end.
"""

import os
import secrets
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from enum import Enum
from pathlib import Path

from gam_recognition.base.errors import InputError

_HEADER_BYTES = 4096


class Kind(Enum):
    OVERLAY = "overlay"
    MODEL_PICTURE = "picture of a model"
    MATCH_PICTURE = "picture of matches"
    VIDEO = "video"
    REPORT = "report"
    MASK = "mask"
    BOARD = "board"
    MESH = "mesh"
    URDF = "URDF"

    @property
    def mark(self) -> bytes:
        comment = f"<!-- gam_recognition {self.value} -->\n".encode()
        if self is Kind.MESH:
            return comment[5:-5]
        # An MP4 `free` box. The other media formats end where their own structure says.
        box = (8 + len(comment)).to_bytes(4, "big") + b"free"
        return comment if self in (Kind.REPORT, Kind.URDF) else box + comment


def is_output(path: Path, *kinds: Kind) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if kinds == (Kind.MESH,):
            return Kind.MESH.mark in file.read(_HEADER_BYTES)
        file.seek(max(file.seek(0, os.SEEK_END) - 100, 0))
        return file.read().endswith(tuple(kind.mark for kind in kinds))


def check_output(path: Path | None, kind: Kind, inputs: Iterable[Path | str | None] = ()) -> None:
    """For a name that the user chose. Call it before any time is spent."""
    if path is None or not path.exists():
        return
    if any(other and Path(other).exists() and path.samefile(other) for other in inputs):
        raise InputError(f"{path}: this is an input; choose another name for the output")
    if not is_output(path, kind):
        raise InputError(
            f"{path}: exists, and is not an earlier {kind.value}; choose another name or delete it"
        )


def free_name(path: Path, kind: Kind, taken: Container[Path] = ()) -> Path:
    """For a name that we chose: it grows until it is free. `taken` holds resolved paths."""
    while path.resolve() in taken or (path.exists() and not is_output(path, kind)):
        path = path.with_stem(f"{path.stem}_{kind.value.split()[0]}")
    return path


@contextmanager
def writing(path: Path, kind: Kind) -> Iterator[Path]:
    """Yields a file to fill, with a plain ASCII name. It then becomes `path`, whole."""
    check_output(path, kind)
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    folder = os.open(target.parent, os.O_RDONLY)
    draft = Path(f"/proc/self/fd/{folder}/.{secrets.token_hex(8)}{path.suffix.lower()}")
    try:
        yield draft
        if kind is not Kind.MESH:
            with draft.open("ab") as file:
                file.write(kind.mark)
        check_output(path, kind)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
        os.close(folder)
