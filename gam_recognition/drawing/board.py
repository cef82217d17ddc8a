"""The sheet that users print."""

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.teaching.board import OWN_BOARD

DOTS_PER_INCH = 254
_DOTS_PER_METRE = 10_000
_PAGE = (2100, 2790)
"""As wide as A4 and as high as Letter, so that neither scales it."""


def draw_board() -> Array:
    """Grey, with markers in a ring around the object's place."""
    board, page = OWN_BOARD, np.full(_PAGE[::-1], 255, np.uint8)
    rows, columns = np.indices((board.rows, board.columns)).reshape(2, -1)
    in_ring = (rows % (board.rows - 1) == 0) | (columns % (board.columns - 1) == 0)
    ids = board.first_id + np.flatnonzero(in_ring)
    corners = np.rint(board.corners(ids)[..., :2] * _DOTS_PER_METRE).astype(int)
    width, height = corners.max(axis=(0, 1))
    left, top = (_PAGE[0] - width) // 2, (_PAGE[1] - height) // 2 - 30
    side = round(board.marker * _DOTS_PER_METRE)
    codes = board.codes()
    # OpenCV 4.7 renamed it.
    draw = getattr(cv2.aruco, "generateImageMarker", None) or cv2.aruco.drawMarker
    for number, (x, y) in zip(ids, corners[:, 0] + (left, top), strict=True):
        page[y : y + side, x : x + side] = draw(codes, int(number), side)
    note = (
        f"Print at 100%: the ring must be {width / 10:g} mm wide. Stand the object in the middle."
    )
    cv2.putText(
        page, note, (left, top + height + 80), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (90,), 2, cv2.LINE_AA
    )
    return page
