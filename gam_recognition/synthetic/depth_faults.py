"""What a stereo depth camera makes of true depth."""

import cv2
import numpy as np

from gam_recognition.base.pixels import Array


def sensed(depth: Array, random: np.random.Generator) -> Array:
    """Noise in patches that grows with the distance, ragged rims, and holes at steep steps."""
    height, width = depth.shape

    def patches(side: int) -> Array:
        coarse = random.standard_normal((height // side, width // side), np.float32)
        return cv2.resize(coarse, (width, height))

    y, x = np.mgrid[:height, :width].astype(np.float32)
    depth = cv2.remap(depth, x + patches(4), y + patches(4), cv2.INTER_NEAREST)
    steep = (abs(cv2.Laplacian(depth, -1)) > 0.015) & (patches(8) > -0.3)
    depth += 0.004 * depth**2 * (patches(4) + 0.5 * patches(1))
    return np.rint(1000 * np.where(steep | (patches(10) > 1.6), 0, depth)).astype(np.uint16)
