"""A photo's masks on the disk, each under a key that is made of its content."""

import hashlib

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.io.images import read_image
from gam_recognition.studio.intake import SHOT
from gam_recognition.studio.tray import Entry, Tray
from gam_recognition.teaching.shots import Shot


def shot_of(tray: Tray, photo: Entry) -> Shot:
    return Shot(photo.name, (photo.size[0], photo.size[1]), read_image(tray.path(photo, SHOT)))


def write_mask(tray: Tray, photo: Entry, mask: Array | None) -> str:
    """At the shot's size. The key of no mask is empty."""
    if mask is None or not mask.any():
        return ""
    content = cv2.imencode(".png", mask.astype(np.uint8) * np.uint8(255))[1].tobytes()
    key = hashlib.sha256(content).hexdigest()[:16]
    if not (path := tray.path(photo, f".{key}.png")).exists():
        path.write_bytes(content)
    return key


def read_mask(tray: Tray, photo: Entry, key: str) -> Array:
    return read_image(tray.path(photo, f".{key}.png")) > 0
