"""A folder of model files."""

import fcntl
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gam_recognition.base.errors import InputError
from gam_recognition.base.threads import each, thread_count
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


def load_models(source: str | Path, threads: int = 0) -> list[Model]:
    """Read every model of a folder, or one file."""
    return each(load_model, find_models(source), thread_count(threads))


def load_each(paths: Iterable[Path], threads: int) -> list[Model | InputError]:
    """For each file, its model or what is wrong with it."""

    def loaded(path: Path) -> Model | InputError:
        try:
            return load_model(path)
        except InputError as error:
            return InputError(str(error))  # Without the frames, which hold the file's arrays.

    return each(loaded, paths, thread_count(threads))


class ModelFolder:
    """Keeps up with a folder. A damaged file costs only its own object."""

    def __init__(self, folder: Path, threads: int = 0) -> None:
        self.folder, self._threads = folder, threads
        self._loaded: dict[Path, tuple[tuple[int, ...], Model | InputError]] = {}

    def names(self) -> list[str]:
        return [path.stem for path in model_files(self.folder)]

    def path(self, name: str) -> Path | None:
        return next((path for path in model_files(self.folder) if path.stem == name), None)

    def load(self, names: Collection[str]) -> tuple[list[Model], list[str]]:
        """These models, and what is wrong with the unreadable. Only changed files are read."""
        stamps = {}
        for path in (path for path in model_files(self.folder) if path.stem in names):
            with suppress(FileNotFoundError):  # Forgotten just now.
                status = path.stat()
                stamps[path] = (status.st_ino, status.st_size, status.st_mtime_ns)
        kept = {path: own for path, own in self._loaded.items() if stamps.get(path) == own[0]}
        changed = [path for path in stamps if path not in kept]
        for path, result in zip(changed, load_each(changed, self._threads), strict=True):
            kept[path] = stamps[path], result
        self._loaded = kept
        results = [kept[path][1] for path in stamps]
        models = [own for own in results if isinstance(own, Model)]
        return models, [str(own) for own in results if isinstance(own, InputError)]
