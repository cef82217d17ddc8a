"""The objects: their pictures, and renaming, forgetting and undoing."""

from flask import Blueprint, Response, abort

from gam_recognition.drawing.models import draw_model
from gam_recognition.studio.pictures import cut_out, jpeg
from gam_recognition.studio.routes.common import (
    Json,
    chosen_gripper,
    given,
    picture,
    seen_item,
    seen_object,
    workspace,
)
from gam_recognition.studio.stage import stage_of

routes = Blueprint("library", __name__)


@routes.get("/object/view/<int:index>/<int:side>")
def view(index: int, side: int) -> Response:
    views = seen_item().model.views
    return picture(jpeg(cut_out(views[index]), side)) if index < len(views) else abort(404)


@routes.get("/object/drawing")
def drawing() -> Response:
    return picture(jpeg(draw_model(seen_item().model), 1400))


@routes.get("/object/mesh")
def mesh() -> Json:
    model = seen_item().model
    stage = stage_of(model)
    grasps = stage.grasps_json(model, chosen_gripper())
    return stage.mesh_json() | grasps | {"marks": stage.marks_json(model)}


@routes.post("/object/rename")
def rename() -> Json:
    workspace().shelf.rename(*seen_object(), given("name", str))
    return {}


@routes.post("/object/undo")
def undo() -> Json:
    workspace().shelf.undo(*seen_object())
    return {}


@routes.post("/object/forget")
def forget() -> Json:
    return {"key": workspace().shelf.forget(*seen_object())}


@routes.post("/forgotten/restore")
def restore() -> Json:
    workspace().shelf.restore(given("key", str))
    return {}


@routes.post("/forgotten/delete")
def delete() -> Json:
    workspace().shelf.delete(given("key", str))
    return {}
