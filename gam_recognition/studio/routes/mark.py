"""Grasp points, and the parts and joints of a mechanism."""

from collections.abc import Callable
from dataclasses import replace

from flask import Blueprint

from gam_recognition.base.errors import InputError
from gam_recognition.grasping.points import mark_point
from gam_recognition.model.model import Model
from gam_recognition.studio.routes.common import Json, given, numbers, seen_object, workspace
from gam_recognition.studio.stage import stage_of
from gam_recognition.teaching.editing import delete_part, merge_parts

routes = Blueprint("mark", __name__)


def _change(edit: Callable[[Model], Model]) -> Json:
    workspace().shelf.change(*seen_object(), edit)
    return {}


@routes.post("/object/mark-view")
def mark_view() -> Json:
    def marked(model: Model) -> Model:
        if not 0 <= (index := given("view", int)) < len(model.views):
            raise InputError(f"{model.name} has no view {index}")
        x, y = model.views[index].to_photo(numbers("pixel", 2))
        return mark_point(model, given("name", str), index, x, y)

    return _change(marked)


@routes.post("/object/mark-mesh")
def mark_mesh() -> Json:
    name, origin, ray = given("name", str), numbers("origin", 3), numbers("ray", 3)
    return _change(lambda model: stage_of(model).mark(model, name, origin, ray))


@routes.post("/object/unmark")
def unmark() -> Json:
    name = given("name", str)
    return _change(lambda old: replace(old, marks=tuple(m for m in old.marks if m.name != name)))


@routes.post("/object/rename-part")
def rename_part() -> Json:
    return _change(lambda model: model.renamed(given("old", str), given("name", str)))


@routes.post("/object/merge-parts")
def merge() -> Json:
    return _change(lambda model: merge_parts(model, given("kept", str), given("name", str)))


@routes.post("/object/delete-part")
def delete() -> Json:
    return _change(lambda model: delete_part(model, given("name", str)))
