"""A folder of model files."""

import fcntl
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from gam_recognition.base.errors import InputError
from gam_recognition.io.model_file import SUFFIX, load_model
from gam_recognition.model.model import Model


def model_files(folder: Path) -> list[Path]:
    """By name; none if the folder does not exist."""
    return sorted(
        path
        for path in folder.glob("*")
        if path.suffix.lower() == SUFFIX and not path.name.startswith(".")
    )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Around reading, changing and writing a model, so that no other process's change is lost."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def find_models(source: str | Path) -> list[Path]:
    """The files that a folder or a single file stands for: at least one."""
    source = Path(source)
    if not source.exists():
        raise InputError(f"{source}: no such model folder")
    paths = model_files(source) if source.is_dir() else [source]
    if not paths:
        raise InputError(f"{source}: no {SUFFIX} models in this folder; teach an object first")
    return paths


def load_models(source: str | Path) -> list[Model]:
    """Read every model of a folder, or one file."""
    return [load_model(path) for path in find_models(source)]


class ModelFolder:
    """Keeps up with a folder. A damaged file costs only its own object."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._loaded: dict[str, tuple[tuple[int, ...], Model | str]] = {}

    def names(self) -> list[str]:
        return [path.stem for path in model_files(self.folder)]

    def path(self, name: str) -> Path | None:
        return next((path for path in model_files(self.folder) if path.stem == name), None)

    def load(self, names: Collection[str]) -> tuple[list[Model], list[str]]:
        """These models, and what is wrong with the unreadable. Only changed files are read."""
        loaded = {}
        for path in model_files(self.folder):
            if path.stem not in names:
                continue
            try:
                status = path.stat()
                stamp = (status.st_ino, status.st_size, status.st_mtime_ns)
            except FileNotFoundError:  # Forgotten just now.
                continue
            known = self._loaded.get(path.stem)
            try:
                loaded[path.stem] = (
                    known if known and known[0] == stamp else (stamp, load_model(path))
                )
            except InputError as error:
                loaded[path.stem] = stamp, str(error)
        self._loaded = loaded
        results = [result for _, result in loaded.values()]
        return [r for r in results if not isinstance(r, str)], [
            r for r in results if isinstance(r, str)
        ]
