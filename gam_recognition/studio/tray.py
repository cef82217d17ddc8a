"""Dropped files and what the user did to them. All of it is on the disk, so a reload loses none."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from gam_recognition.io.model_folder import locked
from gam_recognition.studio.errors import Conflict

PHOTO, DEPTH, MASK, RECORDING = "photo", "depth", "mask", "recording"
MESH, CALIBRATION, POSES, REFUSED = "mesh", "calibration", "poses", "refused"
_KEPT_SECONDS = 3600


@dataclass
class Edit:
    """The state of a photo after one of the user's steps."""

    box: list[float] | None = None
    mended: str = ""
    """The key of a mask that the user has settled."""


@dataclass
class Entry:
    """A file, in a folder that is named after its `id`."""

    id: str
    name: str
    role: str
    problem: str = ""
    size: list[int] = field(default_factory=list)
    is_deep: bool = False
    """Grey in 16 bits, as both depth and some cameras' photos are."""
    recording: str = ""
    """The id of the one that this photo is frame number `frame` of."""
    frame: int = 0
    is_key: bool = True
    """If not, it is a recording's first frame, which only a mechanism needs."""
    removed: float = 0
    """When, in seconds since 1970."""
    found: str = ""
    """The key of the automatic mask."""
    edits: list[Edit] = field(default_factory=list)
    revision: int = 0

    @property
    def edit(self) -> Edit:
        return self.edits[-1] if self.edits else Edit()

    @property
    def stem(self) -> str:
        return Path(self.name).stem.lower()


@dataclass
class Settings:
    """As they are typed."""

    name: str = ""
    kind: str = "rigid"
    size: str = ""
    """Millimetres."""
    board: str = ""
    mesh_unit: str = ""
    fills_photo: str = ""


@dataclass
class Contents:
    entries: list[Entry] = field(default_factory=list)
    settings: Settings = field(default_factory=Settings)
    revision: int = 0
    """Counts the user's changes."""
    taught: str = ""
    """The object that was last taught from them, and at which revision."""
    taught_revision: int = -1

    @property
    def present(self) -> list[Entry]:
        return [
            entry
            for entry in self.entries
            if not entry.removed and (entry.is_key or self.is_mechanism)
        ]

    @property
    def is_mechanism(self) -> bool:
        return self.settings.kind == "mechanism"

    def of_role(self, role: str) -> list[Entry]:
        return [entry for entry in self.present if entry.role == role]

    def entry(self, key: str, revision: int | None = None) -> Entry:
        entry = next((entry for entry in self.entries if entry.id == key), None)
        if entry is None or revision not in (None, entry.revision):
            raise Conflict(entry.name if entry else "That file")
        return entry


class Tray:
    def __init__(self, folder: Path) -> None:
        self.folder, self._index = folder, folder / "index.json"

    def path(self, entry: Entry, name: str = "") -> Path:
        """Of the file, or of one of ours beside it. Only their names start with a dot."""
        return self.folder / entry.id / (name or entry.name)

    def read(self) -> Contents:
        if not self._index.exists():
            return Contents()
        try:
            return _contents_of(json.loads(self._index.read_text()))
        except (ValueError, LookupError, TypeError):  # As after a power cut.
            return Contents()

    @contextmanager
    def changing(self, *, by_user: bool = True) -> Iterator[Contents]:
        """Written whole, and only if no error is raised."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with locked(self.folder):
            contents = self.read()
            yield contents
            contents.revision += by_user
            draft = self._index.with_suffix(".part")
            draft.write_text(json.dumps(asdict(contents)))
            draft.replace(self._index)

    def clear(self, revision: int) -> None:
        with self.changing() as contents:
            if contents.revision != revision:
                raise Conflict("The list of files")
            self._delete(contents, contents.entries)
            contents.settings, contents.taught = Settings(), ""

    def tidy(self, contents: Contents) -> None:
        """Delete what was removed so long ago that no page offers to bring it back."""
        before = time.time() - _KEPT_SECONDS
        self._delete(contents, [own for own in contents.entries if 0 < own.removed < before])

    def _delete(self, contents: Contents, entries: list[Entry]) -> None:
        contents.entries = [own for own in contents.entries if own not in entries]
        for entry in entries:
            shutil.rmtree(self.folder / entry.id, ignore_errors=True)


def _contents_of(fields: dict[str, Any]) -> Contents:
    entries = [
        Entry(**own | {"edits": [Edit(**edit) for edit in own["edits"]]})
        for own in fields["entries"]
    ]
    return replace(Contents(**fields), entries=entries, settings=Settings(**fields["settings"]))
