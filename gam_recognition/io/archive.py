"""A ZIP archive of a JSON manifest and NumPy arrays. Nothing in it is ever unpickled."""

import io
import json
import os
import secrets
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.base.records import from_rows, to_rows

MAX_UNPACKED_BYTES = 512 << 20
_HARDLY_SHRINK = ("descriptors", "regions")
"""Unpacking these would take longer than all else in loading a model."""


def write_archive(path: Path, manifest: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """Whole or not at all: the file gets its name only once it is on the disk."""
    temporary = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with temporary.open("xb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                # A bare ZipInfo has a fixed date, so the same photos give the same bytes.
                archive.writestr(zipfile.ZipInfo("manifest.json"), json.dumps(manifest, indent=1))
                for name, array in arrays.items():
                    content = io.BytesIO()
                    np.save(
                        content, to_rows(array) if array.dtype.names else array, allow_pickle=False
                    )
                    is_stored = name.endswith(_HARDLY_SHRINK)
                    method = zipfile.ZIP_STORED if is_stored else zipfile.ZIP_DEFLATED
                    archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getvalue(), method)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


class Archive:
    def __init__(self, file: zipfile.ZipFile) -> None:
        if sum(entry.file_size for entry in file.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB")
        self._file = file
        self.manifest = json.loads(file.read("manifest.json"))
        self.replaced: dict[str, Array] = {}
        """Entries that a migration has made."""

    def __contains__(self, name: str) -> bool:
        return name in self.replaced or f"{name}.npy" in self._file.NameToInfo

    def read(self, name: str) -> Array:
        if name in self.replaced:
            return self.replaced[name]
        return np.lib.format.read_array(io.BytesIO(self._file.read(f"{name}.npy")))

    def records(self, name: str, kind: "np.dtype[np.void]") -> Array:
        number = kind[0].base
        return from_rows(self.array(name, number.str, -1, kind.itemsize // number.itemsize), kind)

    def array(self, name: str, dtype: str, *shape: int) -> Array:
        """An array of exactly this type and, if given, shape. A side of -1 may be any length."""
        array = self.read(name)
        fits = array.ndim == len(shape) and all(
            want in (-1, have) for want, have in zip(shape, array.shape, strict=True)
        )
        if array.dtype != dtype or (shape and not fits):
            raise ValueError(f"{name} is {array.dtype} of shape {array.shape}")
        return np.ascontiguousarray(array)
