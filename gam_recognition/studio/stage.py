"""A model's mesh for the 3D viewer: upright, and within a cube of side 1 around the origin."""

import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.drawing.overlay import grasp_lines
from gam_recognition.geometry.transforms import apply, rigid
from gam_recognition.grasping.candidates import spread_out
from gam_recognition.grasping.grippers import Gripper
from gam_recognition.grasping.on_mesh import mark_on_mesh
from gam_recognition.grasping.planner import sample_grasps
from gam_recognition.grasping.points import anchors_of
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.model.model import Model
from gam_recognition.teaching.solid import solid_of

_FILL = 0.6
"""Of the cube, which leaves room for the grippers."""
_KEPT, _SHOWN_GRASPS, _APART = 8, 6, 0.15
_NO_MESH = "It has too few views for grasps on its mesh. They will come from each frame's depth."

_recent: dict[str, "Stage"] = {}
_building = threading.Lock()


@dataclass(frozen=True, eq=False)
class Stage:
    mesh: SourceMesh
    colours: Array
    from_object: Array
    """A 4x4 similarity."""

    def place(self, points: Array) -> list[list[float]]:
        return apply(self.from_object, points).round(4).tolist()

    def mesh_json(self) -> dict[str, Any]:
        return {
            "vertices": self.place(self.mesh.vertices),
            "faces": self.mesh.faces.tolist(),
            "colours": self.colours[:, ::-1].tolist(),
        }

    def marks_json(self, model: Model) -> list[dict[str, Any]]:
        """Each as a short line along its normal."""
        length = 0.06 / np.linalg.norm(self.from_object[:3, 0])
        line = np.array([[0, 0, 0], [0, 0, length]])
        return [
            {"name": own.name, "line": self.place(apply(own.frame, line))}
            for own in anchors_of(model)
            if own.frame is not None
        ]

    def grasps_json(self, model: Model, gripper: Gripper | None) -> dict[str, Any]:
        """A few good ones that lie apart, for all of them would hide the mesh."""
        if gripper is None:
            return {"grasps": [], "note": ""}
        if not (grasps := sample_grasps(model, gripper)):
            note = "This gripper fits nowhere on it." if model.root.mesh else _NO_MESH
            return {"grasps": [], "note": note}
        places = apply(self.from_object, np.array([own.frame[:3, 3] for own in grasps]))
        shown = [grasps[index] for index in spread_out(places, _APART, _SHOWN_GRASPS)]
        return {
            "grasps": [[self.place(line) for line in grasp_lines(own)] for own in shown],
            "note": f"{len(shown)} of {len(grasps)} generated grasps; the best is green.",
        }

    def mark(self, model: Model, name: str, origin: Array, ray: Array) -> Model:
        ends = apply(np.linalg.inv(self.from_object), np.array([origin, origin + ray]))
        return mark_on_mesh(model, name, self.mesh, ends[0], ends[1] - ends[0])


def stage_of(model: Model) -> Stage:
    """Fusing the views takes seconds, and a new grasp point changes nothing in it."""
    key = replace(model, marks=()).version
    with _building:
        if key not in _recent:
            _recent[key] = _build(model)
            if len(_recent) > _KEPT:
                del _recent[next(iter(_recent))]
        return _recent[key]


def _build(model: Model) -> Stage:
    vertices, faces, colours = solid_of(model)
    surface, mesh = model.root.surface, model.root.mesh
    assert surface
    # A CAD model is shown as it was drawn.
    turn = np.eye(3) if mesh and not mesh.is_hull else surface.upright.T
    turned = vertices @ turn.T
    scale, middle = _FILL / np.ptp(turned, axis=0).max(), (turned.min(0) + turned.max(0)) / 2
    return Stage(SourceMesh(vertices, faces), colours, rigid(scale * turn, -scale * middle))
