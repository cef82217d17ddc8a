"""Dropped files and what the user did to them. All of it is on the disk, so a reload loses none."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gam_recognition.io.model_folder import locked
from gam_recognition.studio.errors import Conflict

PHOTO, DEPTH, MASK, RECORDING = "photo", "depth", "mask", "recording"
MESH, CALIBRATION, POSES, REFUSED = "mesh", "calibration", "poses", "refused"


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
    removed: bool = False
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
        return [entry for entry in self.entries if not entry.removed]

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
        fields = json.loads(self._index.read_text())
        entries = [
            Entry(**own | {"edits": [Edit(**edit) for edit in own["edits"]]})
            for own in fields["entries"]
        ]
        return Contents(**fields | {"entries": entries, "settings": Settings(**fields["settings"])})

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
            old, contents.entries = contents.entries, []
            contents.settings, contents.taught = Settings(), ""
        for entry in old:
            shutil.rmtree(self.folder / entry.id, ignore_errors=True)
