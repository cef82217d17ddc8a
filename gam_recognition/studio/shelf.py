"""The models folder. A change names the version that it saw, and keeps what it replaces."""

import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gam_recognition.base.errors import InputError
from gam_recognition.io.model_file import SUFFIX, load_model, model_path, write_model
from gam_recognition.io.model_folder import locked, model_files
from gam_recognition.model.model import Model
from gam_recognition.studio.errors import Conflict

OWN_FOLDER = ".studio"
UNDO_STEPS = 20


def _version(path: Path) -> str:
    """It stays the same when the file is renamed or copied back."""
    status = path.stat()
    return f"{status.st_size:x}-{status.st_mtime_ns:x}"


@dataclass(frozen=True)
class Item:
    path: Path
    version: str
    content: Model | str = field(compare=False)
    """The model, or what is wrong with its file."""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def model(self) -> Model:
        if isinstance(self.content, str):
            raise InputError(self.content)
        return self.content


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._earlier = folder / OWN_FOLDER / "earlier"
        """Replaced files, each under the version of the one that replaced it."""
        self._forgotten = folder / OWN_FOLDER / "forgotten"
        self._items: dict[Path, Item] = {}
        self._loading = threading.Lock()

    def items(self) -> list[Item]:
        """Only files that have changed are read."""
        with self._loading:
            known, self._items = self._items, {}
            for path in model_files(self.folder):
                with suppress(FileNotFoundError):  # Forgotten just now.
                    version, old = _version(path), known.get(path)
                    is_same = old is not None and old.version == version
                    self._items[path] = old if old and is_same else Item(path, version, _read(path))
            return list(self._items.values())

    def find(self, name: str) -> Item | None:
        return next((item for item in self.items() if item.name == name), None)

    def item(self, name: str, version: str) -> Item:
        item = self.find(name)
        if item is None or item.version != version:
            raise Conflict(f"The object {name}")
        return item

    def add(self, model: Model) -> None:
        with locked(self.folder):
            write_model(model, self.free_path(model.name))

    def change(self, name: str, version: str, edit: Callable[[Model], Model]) -> None:
        with locked(self.folder):
            item = self.item(name, version)
            model = edit(item.model)
            self._earlier.mkdir(parents=True, exist_ok=True)
            copy = Path(shutil.copy2(item.path, self._earlier / "copy"))
            write_model(model, item.path)
            copy.replace(self._earlier / _version(item.path))
            by_age = sorted(self._earlier.iterdir(), key=lambda path: path.stat().st_ctime_ns)
            for path in by_age[:-UNDO_STEPS]:
                path.unlink()

    def can_undo(self, item: Item) -> bool:
        return (self._earlier / item.version).exists()

    def undo(self, name: str, version: str) -> None:
        with locked(self.folder):
            item = self.item(name, version)
            if not self.can_undo(item):
                raise InputError(f"{name} has no change to undo")
            (self._earlier / item.version).replace(item.path)

    def rename(self, name: str, version: str, new: str) -> None:
        with locked(self.folder):
            self.item(name, version).path.rename(self.free_path(new))

    def forget(self, name: str, version: str) -> str:
        """Returns the key under which it can be restored."""
        with locked(self.folder):
            item, place = self.item(name, version), self._forgotten / str(time.time_ns())
            place.mkdir(parents=True)
            item.path.rename(place / (name + SUFFIX))
        return place.name

    def forgotten(self) -> dict[str, Path]:
        """By key, newest first."""
        paths = sorted(self._forgotten.glob(f"*/*{SUFFIX}"), reverse=True)
        return {path.parent.name: path for path in paths}

    def restore(self, key: str) -> None:
        with locked(self.folder):
            path = self._forgotten_path(key)
            path.rename(self.free_path(path.stem))
            path.parent.rmdir()

    def delete(self, key: str) -> None:
        with locked(self.folder):
            shutil.rmtree(self._forgotten_path(key).parent)

    def _forgotten_path(self, key: str) -> Path:
        if (path := self.forgotten().get(key)) is None:
            raise Conflict("The list of forgotten objects")
        return path

    def free_path(self, name: str) -> Path:
        path = model_path(self.folder, name)
        if path.exists() or self.find(name):
            raise InputError(f"there is an object named {name} already")
        return path


def _read(path: Path) -> Model | str:
    try:
        return load_model(path)
    except InputError as error:
        return str(error).replace(str(path), path.name)
