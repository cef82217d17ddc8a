"""Where the camera stood for a photo of an object whose mesh is known."""

from dataclasses import replace

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array, size_of
from gam_recognition.geometry.transforms import rigid
from gam_recognition.geometry.units import MAX_DISTANCE
from gam_recognition.matching.outline_scene import OutlineScene, Request
from gam_recognition.matching.outline_weights import usual_weights
from gam_recognition.model.frame import Frame
from gam_recognition.model.model import Model
from gam_recognition.model.view import View
from gam_recognition.teaching.meshes import overlap_with_mask

MIN_OVERLAP = 0.7
"""Of a photo's mask and the mesh's silhouette, for the pose to be believed."""
_OVERLAP_WEIGHT = 30
"""Log odds for the whole of that overlap."""
_EFFORT, _BORDER = 6, 0.25


def register(bare: Model, view: View, threads: int) -> Array | None:
    """The camera's pose in the frame of the mesh of `bare`; None if no pose fits the mask."""
    surface, mesh = bare.root.surface, bare.root.mesh
    assert surface and mesh and view.camera
    border = int(_BORDER * max(view.mask.shape))

    def padded(image: Array, mode: int = cv2.BORDER_CONSTANT) -> Array:
        return cv2.copyMakeBorder(image, border, border, border, border, mode)

    mask, matrix = padded(view.mask), view.matrix + [[0, 0, border], [0, 0, border], [0, 0, 0]]
    camera = replace(view.camera, size=size_of(mask), matrix=matrix)
    depth = None if view.depth is None else padded(view.depth)
    options = _core.OutlineOptions(near_metres=0.01, far_metres=MAX_DISTANCE, place_share=1)
    scene = OutlineScene(threads, 1000, options, usual_weights)
    scene.load(Frame(camera.size, padded(view.image, cv2.BORDER_REPLICATE), camera, depth))
    scene.set_mask(bare, mask)
    (fits,), _, _ = scene.search([Request(bare, effort=_EFFORT)])
    poses = [rigid(f[:, :3], f[:, 3]) @ rigid(np.eye(3), -surface.centre) for f in fits["pose"]]
    overlaps = np.array([overlap_with_mask(mesh, view, pose) for pose in poses])
    if not overlaps.max(initial=0) >= MIN_OVERLAP:
        return None
    odds = scene.weights_of(bare).log_odds(fits) + _OVERLAP_WEIGHT * overlaps
    return np.linalg.inv(poses[np.where(overlaps >= MIN_OVERLAP, odds, -np.inf).argmax()])
