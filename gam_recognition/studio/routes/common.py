"""Reading a request, and the kinds of answer."""

import re
from typing import Any, TypeVar

import numpy as np
from flask import Response, abort, current_app, request

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.grasping.grippers import Gripper
from gam_recognition.io.grippers import read_gripper
from gam_recognition.studio.shelf import Item
from gam_recognition.studio.tray import Tray
from gam_recognition.studio.workspace import Workspace

_Value = TypeVar("_Value")
_MAX_JSON_BYTES = 1 << 20

Json = dict[str, Any]


def workspace() -> Workspace:
    return current_app.config["WORKSPACE"]


def tray_named(name: str) -> Tray:
    return workspace().trays.get(name) or abort(404)


def _fields() -> Json:
    if request.method == "GET":
        return request.args.to_dict()
    if (request.content_length or 0) > _MAX_JSON_BYTES:
        abort(413)
    return fields if isinstance(fields := request.get_json(), dict) else {}


def has(name: str) -> bool:
    return _fields().get(name) is not None


def given(name: str, kind: type[_Value]) -> _Value:
    if not isinstance(value := _fields().get(name), kind):
        raise InputError(f"the request lacks its {name}")
    return value


def numbers(name: str, *shape: int) -> Array:
    """A side of -1 may be any length."""
    try:
        values = np.array(_fields().get(name), float).reshape(shape)
    except (TypeError, ValueError):
        values = np.array([])
    if not values.size or not np.isfinite(values).all():
        raise InputError(f"the request lacks its {name}")
    return values


def seen_object() -> tuple[str, str]:
    """The name and the version that the page shows."""
    return given("object", str), given("version", str)


def seen_item() -> Item:
    return workspace().shelf.item(*seen_object())


def chosen_gripper() -> Gripper | None:
    """Never from a file, which could lie outside the models folder."""
    if not (words := given("gripper", str)):
        return None
    if not re.fullmatch(r"(parallel|suction):[\d.]+", words):
        raise InputError("choose a gripper and its size")
    return read_gripper(words)


def picture(content: bytes, kind: str = "jpeg") -> Response:
    """Its address changes with its content."""
    headers = {"Cache-Control": "private, max-age=86400"}
    return Response(content, mimetype=f"image/{kind}", headers=headers)
