"""The live camera."""

from flask import Blueprint

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import size_of
from gam_recognition.model.result import Result
from gam_recognition.studio import trials
from gam_recognition.studio.intake import take_frame
from gam_recognition.studio.routes.common import Json, given, has, tray_named, workspace

routes = Blueprint("live", __name__)


@routes.get("/live")
def look() -> Json:
    try:
        frame, found, is_busy = workspace().camera.look()
    except InputError as error:
        return {"problem": str(error)}
    workspace().shown.append(frame)
    result = Result(found or (), size_of(frame.image), (), (), {}, {}, frame.camera)
    seen = trials.shown(frame.image, result, 960)
    return {
        "problem": "",
        "frame": seen
        | {"stamp": str(frame.stamp), "answered": found is not None, "isBusy": is_busy},
    }


@routes.post("/<tray>/capture")
def capture(tray: str) -> Json:
    """The frame that the page shows, if it names one, or else a new one."""
    stamp = given("stamp", str) if has("stamp") else None
    shown = [frame for frame in workspace().shown.copy() if str(frame.stamp) == stamp]
    frame = shown[-1] if shown else workspace().camera.capture()
    return {"id": take_frame(tray_named(tray), frame).id}
