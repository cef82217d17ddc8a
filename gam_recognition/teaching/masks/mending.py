"""A better mask for one photo, from the volume that all photos give."""

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, to_bgr
from gam_recognition.geometry.depth import depth_noise
from gam_recognition.model.view import View
from gam_recognition.teaching.masks.cut import colour_bins, cut_near, palette
from gam_recognition.teaching.meshes import depth_in
from gam_recognition.teaching.reconstruction import Body
from gam_recognition.teaching.shots import Shot


def mended_mask(body: Body, index: int, shot: Shot) -> Array:
    """It loses a hand or a neighbour, and gains what depth or colours had missed."""
    assert body.mesh and body.volume
    whole = View.whole(shot.name, shot.image, np.zeros(shot.image.shape[:2], np.uint8), shot.camera)
    depth = depth_in(body.mesh, whole, np.linalg.inv(body.layout.poses[index]))
    rough = depth > 0
    if shot.depth is not None:
        nearest = cv2.erode(np.where(rough, depth, np.float32(99)), np.ones((7, 7)))
        rough &= ~(shot.depth < nearest - 2 * depth_noise(depth) - 2 * body.volume.grid.cell)
    views = [own.view for own in body.placed.values()][:: 1 + len(body.placed) // 12]
    colours = np.median([palette(colour_bins(to_bgr(v.image)), v.mask) for v in views], axis=0)
    # Thin parts may be missing from the volume, so the old mask stays where it has their colours.
    old = body.views[index].mask_at(shot.size) > 0
    return cut_near(shot, rough, colours / (colours.sum() + 1e-9), old) if rough.any() else rough
