"""The files that are dropped on Teach and on Try."""

import time

from flask import Blueprint, Response, abort, request

from gam_recognition.studio import intake
from gam_recognition.studio.routes.common import Json, given, picture, tray_named

routes = Blueprint("trays", __name__)


@routes.put("/<tray>/files")
def upload(tray: str) -> Json:
    if "Transfer-Encoding" in request.headers:
        abort(411)
    if (request.content_length or 0) > intake.MAX_FILE_BYTES:
        abort(413, f"larger than the limit of {intake.MAX_FILE_BYTES >> 30} GiB a file")
    entries = intake.take_file(tray_named(tray), request.args.get("path", ""), request.stream)
    return {"ids": [entry.id for entry in entries]}


@routes.get("/<tray>/files/<key>/<any(preview, thumbnail):kind>")
def photo(tray: str, key: str, kind: str) -> Response:
    own, name = tray_named(tray), intake.PREVIEW if kind == "preview" else intake.THUMBNAIL
    path = own.path(own.read().entry(key), name)
    return picture(path.read_bytes()) if path.exists() else abort(404)


@routes.post("/<tray>/remove")
def remove(tray: str) -> Json:
    """Or bring back. A recording takes its frames along."""
    keys, removed = given("ids", list), given("removed", bool)
    with tray_named(tray).changing() as contents:
        for entry in contents.entries:
            if entry.id in keys or entry.recording in keys:
                entry.removed = time.time() if removed else 0
        tray_named(tray).tidy(contents)
    return {}


@routes.post("/<tray>/clear")
def clear(tray: str) -> Json:
    tray_named(tray).clear(given("revision", int))
    return {}
