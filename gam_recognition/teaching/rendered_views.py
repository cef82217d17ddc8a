"""Views of a mesh: for its print to be matched, and for users to look at and to mark."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.mesh import Mesh
from gam_recognition.geometry.transforms import frame_along, rigid
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.model.view import View
from gam_recognition.teaching.views import make_view

_SIDE, _DISTANCE = 560, 4.0
"""Pixels, and radii of the object."""
_AXES = {
    f"{sign}{name}": np.eye(3)[k] * int(f"{sign}1") for k, name in enumerate("xyz") for sign in "+-"
}
_CORNERS = {
    x + y + z: _AXES[x] + _AXES[y] + _AXES[z]
    for x in ("+x", "-x")
    for y in ("+y", "-y")
    for z in ("+z", "-z")
}
MAX_RENDERED_VIEWS = len(_AXES) + len(_CORNERS)
_MIN_TEXTURE = 0.2


def render_views(source: SourceMesh, mesh: Mesh) -> Iterator[tuple[View, Array]]:
    """With their cameras' poses. They look along the axes, and for print also between."""
    focal = 0.49 * _SIDE * (_DISTANCE**2 - 1) ** 0.5
    camera = Camera(
        (_SIDE, _SIDE), np.array([[focal, 0, _SIDE / 2], [0, focal, _SIDE / 2], [0, 0, 1]])
    )
    for name, side in (_AXES | _CORNERS if source.paint else _AXES).items():
        # With z up in the picture, but for the views along it.
        right = np.cross((0, 0, 1), side) if side[:2].any() else np.array([1.0, 0, 0])
        turn = frame_along(-side, right)
        pose = rigid(turn, mesh.box[0] - _DISTANCE * mesh.radius * turn[:, 2])
        colours, shaded, mask = _render(source, camera, np.linalg.inv(pose))
        # A sheet that is seen edge on.
        if cv2.countNonZero(mask) < 4 * _SIDE:
            continue
        if source.paint and View.whole(name, colours, mask).texture >= _MIN_TEXTURE:
            view = make_view(f"mesh{name}", colours, mask, camera=camera)
        elif name in _AXES:
            view = make_view(f"mesh{name}", shaded, mask, camera=camera, features=False)
        else:
            continue
        yield replace(view, rendered=True), pose


def _render(
    source: SourceMesh, camera: Camera, camera_from_object: Array
) -> tuple[Array, Array, Array]:
    """The bare colours, the same under a light, and the mask."""
    seen = source.render(camera, camera_from_object)
    mask = seen.depth > 0
    bare, shaded = np.full((2, *mask.shape, 3), 128, np.uint8)
    bare[mask], shaded[mask] = (
        seen.colours.clip(0, 255),
        (seen.colours * seen.light[:, None]).clip(0, 255),
    )
    return cv2.GaussianBlur(bare, (0, 0), 0.6), shaded, mask.astype(np.uint8) * np.uint8(255)
