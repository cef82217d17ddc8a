"""Files for the user to save."""

import io
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, Response, send_file

from gam_recognition.drawing.board import DOTS_PER_INCH, draw_board
from gam_recognition.io.images import write_page
from gam_recognition.io.meshes import write_mesh
from gam_recognition.io.outputs import Kind
from gam_recognition.io.urdf_writer import write_urdf
from gam_recognition.studio.routes.common import seen_item, workspace
from gam_recognition.studio.stage import stage_of
from gam_recognition.teaching.robots import robot_of

routes = Blueprint("downloads", __name__)


def _send(name: str, content: bytes) -> Response:
    return send_file(io.BytesIO(content), "application/octet-stream", True, name)


def _written(name: str, write: Callable[[Path], None]) -> Response:
    workspace().own_folder.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=workspace().own_folder) as folder:
        write(Path(folder, name))
        return _send(name, Path(folder, name).read_bytes())


@routes.get("/object/export/gam")
def model() -> Response:
    item = seen_item()
    return _send(item.path.name, item.path.read_bytes())


@routes.get("/object/export/<any(ply, stl, obj, glb):kind>")
def mesh(kind: str) -> Response:
    item = seen_item()
    stage = stage_of(item.model)
    solid = stage.mesh.vertices, stage.mesh.faces, stage.colours
    return _written(f"{item.name}.{kind}", lambda path: write_mesh(path, *solid))


@routes.get("/object/export/urdf")
def urdf() -> Response:
    """With its folder of meshes."""
    item = seen_item()

    def write(path: Path) -> None:
        folder = path.with_name("robot")
        write_urdf(folder / f"{item.name}.urdf", item.name, robot_of(item.model))
        shutil.make_archive(str(path.with_suffix("")), "zip", folder)

    return _written(f"{item.name}.zip", write)


@routes.get("/board")
def board() -> Response:
    page = draw_board()
    return _written("board.pdf", lambda path: write_page(path, page, DOTS_PER_INCH, Kind.BOARD))
