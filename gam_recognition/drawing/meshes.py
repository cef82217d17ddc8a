"""A model's mesh from three sides, with the axes of its frame."""

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.drawing.pen import BLUE, GREEN, RED, WHITE, Pen
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.transforms import apply, frame_along, rigid
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.model.model import Model

_SIDES = ((0.6, -1, 0.6), (0.6, 1, 0.6), (-1, 0, -0.4))
"""To the right, away and up, as the first placed view has them."""


def poses_around(upright: Array, centre: Array, radius: float) -> list[Array]:
    """Of a ball, in three cameras that it fills."""
    turns = [
        frame_along(own, np.cross(own, upright[:, 2])) for own in -np.array(_SIDES) @ upright.T
    ]
    return [np.linalg.inv(rigid(turn, centre - 2.5 * radius * turn[:, 2])) for turn in turns]


def draw_mesh(model: Model, side: int) -> list[Array]:
    surface, mesh = model.root.surface, model.root.mesh
    if not (surface and mesh):
        return []
    camera, pictures = Camera.usual((side, side)), []
    for pose in poses_around(surface.upright, mesh.box[0], mesh.radius):
        seen = SourceMesh(mesh.vertices, mesh.faces).render(camera, pose)
        pen = Pen(np.full((side, side, 3), 40, np.uint8), 1)
        pen.canvas[seen.depth > 0] = 230 * seen.light[:, None]
        origin, *ends = camera.project(apply(pose, 0.8 * mesh.radius * np.eye(4, 3, -1)))
        for name, end, ink in zip("xyz", ends, (RED, GREEN, BLUE), strict=True):
            pen.line(np.array([origin, end]), ink, 2)
            pen.label(name, end, ink, 0.4)
        pen.label("mesh", (5, 25), WHITE)
        pictures.append(pen.canvas)
    return pictures
