"""What the page shows, which it asks for every second."""

from dataclasses import asdict

from flask import Blueprint

from gam_recognition.studio import tray as roles
from gam_recognition.studio.catalogue import describe
from gam_recognition.studio.diagnostics import in_plain_words
from gam_recognition.studio.intake import MAX_FILE_BYTES
from gam_recognition.studio.lesson import Lesson
from gam_recognition.studio.routes.common import Json, workspace
from gam_recognition.studio.tray import Entry

routes = Blueprint("state", __name__)


@routes.get("/state")
def state() -> Json:
    own = workspace()
    # In this order, so that what is reported as finished is also in the answer.
    job = own.jobs.last and asdict(own.jobs.last)
    lesson = Lesson.of(own.trays["teach"])
    is_behind = own.masks.is_behind(lesson)
    shelf, trays = own.shelf, {name: _tray(Lesson.of(tray)) for name, tray in own.trays.items()}
    return {
        "folder": str(shelf.folder),
        "maxFileBytes": MAX_FILE_BYTES,
        "objects": [describe(item) | {"canUndo": shelf.can_undo(item)} for item in shelf.items()],
        "forgotten": [{"key": key, "name": path.stem} for key, path in shelf.forgotten().items()],
        "trays": trays,
        "masks": {"busy": is_behind, "problem": "" if is_behind else own.masks.problem},
        "onBoard": own.masks.sees_board(lesson),
        "job": job,
        "nodes": own.live and in_plain_words(own.live.reports()),
    }


def _tray(lesson: Lesson) -> Json:
    contents = lesson.contents
    return {
        "revision": contents.revision,
        "settings": asdict(contents.settings),
        "taught": contents.taught,
        "isTaught": contents.taught_revision == contents.revision,
        "photos": [_photo(lesson, entry) for entry in lesson.entries],
        "files": [_file(entry) for entry in contents.present if entry.role != roles.PHOTO],
    }


def _file(entry: Entry) -> Json:
    return {key: getattr(entry, key) for key in ("id", "name", "role", "problem", "revision")}


def _photo(lesson: Lesson, entry: Entry) -> Json:
    return _file(entry) | {
        "size": entry.size,
        "box": lesson.edit_of(entry).box,
        "mask": lesson.edit_of(entry).mended or entry.found,
        "canUndo": bool(entry.edits),
        "hasCamera": bool(lesson.camera_of(entry)),
        "hasDepth": bool(lesson.depth_of(entry)),
    }
