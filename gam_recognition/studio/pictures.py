"""Images as the browser gets them."""

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, shrink, to_bgr
from gam_recognition.model.view import View

_MASK_INK = (120, 255, 60)


def jpeg(image: Array, side: int) -> bytes:
    """With a longer side of at most `side`."""
    small = shrink(image, side / max(image.shape[:2]))
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def veil(mask: Array) -> bytes:
    """A PNG to lay over a photo: it dims the background and draws the outline."""
    fine = cv2.resize(mask.astype(np.uint8) * np.uint8(255), None, fx=2, fy=2)
    inside = cv2.GaussianBlur(fine, (0, 0), 1.4) > 127
    picture = np.zeros((*inside.shape, 4), np.uint8)
    picture[~inside] = (95, 45, 20, 150)
    rims = cv2.findContours(inside.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.polylines(picture, rims, True, (*_MASK_INK, 255), 3)
    return cv2.imencode(".png", picture)[1].tobytes()


def cut_out(view: View) -> Array:
    """With its background faded."""
    image = to_bgr(view.image)
    return np.where(view.mask[..., None] > 0, image, image // 8 + 212)
