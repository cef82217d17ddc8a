"""Settings, masks and teaching."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from flask import Blueprint, Response, abort

from gam_recognition.base.errors import InputError
from gam_recognition.base.progress import Progress
from gam_recognition.model.model import Model
from gam_recognition.studio import mending
from gam_recognition.studio import tray as roles
from gam_recognition.studio.errors import Conflict
from gam_recognition.studio.lesson import Lesson
from gam_recognition.studio.mask_files import read_mask
from gam_recognition.studio.pictures import veil
from gam_recognition.studio.routes.common import Json, given, has, numbers, picture, workspace
from gam_recognition.studio.tray import Contents, Entry, Tray
from gam_recognition.studio.workspace import Workspace
from gam_recognition.teaching.carry import carry_over

routes = Blueprint("teach", __name__)


def _tray() -> Tray:
    return workspace().trays["teach"]


@contextmanager
def _changing_photo() -> Iterator[tuple[Contents, Entry]]:
    with _tray().changing() as contents:
        photo = contents.entry(given("id", str), given("revision", int))
        if photo.role != roles.PHOTO or photo.removed:
            raise Conflict(photo.name)
        yield contents, photo
        photo.revision += 1


@routes.post("/teach/setting")
def setting() -> Json:
    key, value = given("key", str), given("value", str).strip()
    with _tray().changing() as contents:
        if asdict(contents.settings).get(key) not in (given("was", str), value):
            raise Conflict("That setting")
        setattr(contents.settings, key, value[:200])
    return {}


@routes.get("/teach/files/<key>/mask/<mask>")
def mask(key: str, mask: str) -> Response:
    if not mask.isalnum():
        abort(404)
    return picture(veil(read_mask(_tray(), _tray().read().entry(key), mask)), "png")


@routes.post("/teach/box")
def box() -> Json:
    with _changing_photo() as (contents, photo):
        drawn = numbers("box", 4).tolist()
        mending.draw_box(_tray(), photo, drawn, whole_box=contents.is_mechanism)
    return {}


@routes.post("/teach/stroke")
def stroke() -> Json:
    with _changing_photo() as (_, photo):
        points, radius = numbers("points", -1, 2), float(numbers("radius"))
        mending.stroke(_tray(), photo, points, radius, add=given("add", bool))
    return {}


@routes.post("/teach/undo")
def undo() -> Json:
    with _changing_photo() as (_, photo):
        del photo.edits[-1:]
    return {}


@routes.post("/teach/first")
def first() -> Json:
    """A mechanism is taught as its first photo shows it."""
    with _changing_photo() as (contents, photo):
        contents.entries.sort(key=lambda entry: entry is not photo)
    return {}


@routes.post("/teach/start")
def start() -> Json:
    own, lesson = workspace(), Lesson.of(_tray())
    name = lesson.contents.settings.name
    if lesson.contents.revision != given("revision", int):
        raise Conflict("A photo or a setting")
    if not name:
        raise InputError("give the object a name first")
    replaces = given("replaces", str) if has("replaces") else None
    if replaces:
        own.shelf.item(name, replaces)
    else:
        own.shelf.free_path(name)
    own.jobs.start("teach", name, lambda progress: _teach(own, lesson, replaces, progress))
    return {}


def _teach(own: Workspace, lesson: Lesson, replaces: str | None, progress: Progress) -> str:
    model, losses = lesson.teach(progress), list[str]()

    def carried(old: Model) -> Model:
        new, losses[:] = carry_over(old, model)
        return new

    progress("saving", 0, 1)
    if replaces:
        own.shelf.change(model.name, replaces, carried)
    else:
        own.shelf.add(model)
    with lesson.tray.changing(by_user=False) as contents:
        contents.taught, contents.taught_revision = model.name, lesson.contents.revision
    if not model.has_parts:
        own.masks.adopt(lesson, model)
    return "; ".join(losses)


@routes.post("/job/cancel")
def cancel() -> Json:
    workspace().jobs.cancel(given("number", int))
    return {}
