"""Trying the objects on a picture, and adding it to one of them."""

from flask import Blueprint

from gam_recognition.base.errors import InputError
from gam_recognition.base.progress import Progress
from gam_recognition.studio import trials
from gam_recognition.studio.lesson import Lesson
from gam_recognition.studio.routes.common import (
    Json,
    chosen_gripper,
    given,
    has,
    numbers,
    seen_item,
    workspace,
)

routes = Blueprint("trial", __name__)


@routes.post("/try/result")
def result() -> Json:
    own, lesson = workspace(), Lesson.of(workspace().trays["try"])
    photo = lesson.contents.entry(given("id", str))
    models = [item.content for item in own.shelf.items() if not isinstance(item.content, str)]
    if not models:
        raise InputError("there is nothing to look for yet; teach an object first")
    frame, key = lesson.frame(photo), (photo.id, lesson.camera_of(photo), lesson.depth_of(photo))
    found = own.trials.result(models, chosen_gripper() if frame.camera else None, frame, key)
    box = numbers("box", 4).tolist() if has("box") else None
    return trials.shown(frame.image, found, 1400) | {
        "misses": trials.misses(models, found, box),
        "problem": found.problem if frame.camera else "",
    }


@routes.post("/try/add")
def add() -> Json:
    own, item, lesson = workspace(), seen_item(), Lesson.of(workspace().trays["try"])
    photos = lesson.photos([lesson.contents.entry(given("id", str))])
    boxes = {0: numbers("box", 4).tolist()} if has("box") else None

    def work(progress: Progress) -> str:
        model = photos.teach(item.name, "auto", boxes=boxes, add_to=item.model, progress=progress)
        progress("saving", 0, 1)
        own.shelf.change(item.name, item.version, lambda _: model)
        return ""

    own.jobs.start("try", item.name, work)
    return {}
