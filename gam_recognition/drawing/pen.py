"""Colours and labels."""

import cv2
import numpy as np

from gam_recognition.base.names import printable
from gam_recognition.base.pixels import Array, size_of

Colour = tuple[int, ...]
WHITE, RED, GREEN, BLUE = (255, 255, 255), (0, 0, 255), (0, 220, 0), (255, 80, 0)

_FONT = cv2.FONT_HERSHEY_SIMPLEX


def colour(number: int) -> Colour:
    """Bright hues, far apart for neighbouring numbers."""
    hsv = np.array([[[number * 111 % 180, 210, 255]]], np.uint8)
    return tuple(cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)[0, 0].tolist())


class Pen:
    """Draws on a BGR canvas, in strokes that suit its size."""

    def __init__(self, canvas: Array, zoom: float = 0) -> None:
        self.canvas = canvas
        self.zoom = zoom or max(1.0, max(size_of(canvas)) / 1000)

    def line(self, points: Array, ink: Colour, width: float = 1, *, closed: bool = False) -> None:
        fine = np.rint(np.clip(points, -3e4, 3e4) * 16).astype(np.int32)
        cv2.polylines(
            self.canvas, [fine], closed, ink, max(1, round(width * self.zoom)), cv2.LINE_AA, 4
        )

    def dot(
        self,
        point: Array | tuple[float, float],
        ink: Colour,
        radius: float = 4,
        *,
        filled: bool = True,
    ) -> None:
        centre = np.rint(np.clip(point, -3e4, 3e4)).astype(int).tolist()
        cv2.circle(
            self.canvas,
            centre,
            round(radius * self.zoom),
            ink,
            cv2.FILLED if filled else round(self.zoom),
            cv2.LINE_AA,
        )

    def label(
        self, text: str, point: Array | tuple[float, float], ink: Colour, size: float = 0.5
    ) -> None:
        """Above and to the right of the point, but always within the canvas."""
        text = printable(text)
        thickness, pad = max(1, round(self.zoom)), round(8 * size * self.zoom)
        (width, height), _ = cv2.getTextSize(text, _FONT, size * self.zoom, thickness)
        x = max(min(int(point[0]), self.canvas.shape[1] - width - 2 * pad), 0)
        y = max(min(int(point[1]), self.canvas.shape[0]), height + 2 * pad)
        cv2.rectangle(
            self.canvas, (x, y - height - 2 * pad), (x + width + 2 * pad, y), ink, cv2.FILLED
        )
        cv2.putText(
            self.canvas,
            text,
            (x + pad, y - pad),
            _FONT,
            size * self.zoom,
            WHITE if np.dot(ink, (0.11, 0.59, 0.3)) < 100 else (0, 0, 0),
            thickness,
            cv2.LINE_AA,
        )
