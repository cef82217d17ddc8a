"""The plane of a flat object in a single photo."""

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera

_FACING = np.array([0.0, 0.0, 1.0])


def plane_normal(rim: Array, camera: Camera) -> Array:
    """From the vanishing line if the rim shows a rectangle; any other shape faces the camera."""
    rays = camera.rays(rim)
    hull = cv2.convexHull((1000 * rays).astype(np.float32))
    rough = cv2.approxPolyDP(hull, 0.03 * cv2.arcLength(hull, True), True).reshape(-1, 2) / 1000
    if len(rough) != 4:
        return _FACING
    sides = []
    for start, end in zip(rough, np.roll(rough, -1, axis=0), strict=True):
        length = np.linalg.norm(end - start)
        along = (end - start) / length
        across = np.array([-along[1], along[0]])
        share = (rays - start) @ along / length
        own = rays[(abs(share - 0.5) < 0.4) & (abs((rays - start) @ across) < 0.08 * length)]
        if len(own) < 10:
            return _FACING
        dx, dy, x, y = cv2.fitLine(
            (1000 * own).astype(np.float32), cv2.DIST_HUBER, 0, 0.01, 0.001
        ).ravel()
        line = np.array([dy, -dx, (dx * y - dy * x) / 1000], float)
        if np.median(abs(own @ line[:2] + line[2])) > 0.006 * length:
            return _FACING
        sides.append(line)
    first, second = (np.cross(sides[i], sides[i + 2]) for i in range(2))
    first, second = first / np.linalg.norm(first), second / np.linalg.norm(second)
    if abs(first @ second) > 0.07:
        return _FACING
    normal = np.cross(first, second)
    return normal * np.sign(normal[2]) / np.linalg.norm(normal)
