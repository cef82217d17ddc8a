"""Colours and labels."""

import cv2
import numpy as np

from gam_recognition.base.names import printable
from gam_recognition.base.pixels import Array, size_of

Colour = tuple[int, ...]
WHITE, RED, GREEN, BLUE = (255, 255, 255), (0, 0, 255), (0, 220, 0), (255, 80, 0)

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_NEIGHBOURS = 8
"""The labels beside which a new one is tried."""


def colour(number: int) -> Colour:
    """Bright hues, far apart for neighbouring numbers."""
    hsv = np.array([[[number * 111 % 180, 210, 255]]], np.uint8)
    return tuple(cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)[0, 0].tolist())


class Pen:
    """Draws on a BGR canvas, in strokes that suit its size."""

    def __init__(self, canvas: Array, zoom: float = 0) -> None:
        self.canvas = canvas
        self.zoom = zoom or max(1.0, max(size_of(canvas)) / 1000)
        self.labels: list[tuple[int, int, int, int]] = []
        """Left, top, right and bottom of those drawn so far."""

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
        """Above and to the right of the point, but within the canvas and clear of other labels."""
        text = printable(text)
        thickness, pad = max(1, round(self.zoom)), round(8 * size * self.zoom)
        (width, height), _ = cv2.getTextSize(text, _FONT, size * self.zoom, thickness)
        x, y = self._free_place(point, width + 2 * pad, height + 2 * pad)
        self.labels.append((x, y - height - 2 * pad, x + width + 2 * pad, y))
        cv2.rectangle(self.canvas, self.labels[-1][:2], self.labels[-1][2:], ink, cv2.FILLED)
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

    def _free_place(
        self, point: Array | tuple[float, float], width: int, height: int
    ) -> tuple[int, int]:
        """The nearest lower left corner at which a label covers none, or else the least."""
        taken = np.reshape(self.labels, (-1, 4))
        columns, rows = size_of(self.canvas)
        wish = np.clip(np.ravel(point), 0, (columns, rows)).astype(int)
        near = taken[np.argsort(abs(taken[:, [0, 3]] - wish).sum(axis=1))[:_NEIGHBOURS]]
        xs = np.concatenate([wish[:1], near[:, 2] + 1, near[:, 0] - width - 1])
        ys = np.concatenate([wish[1:], near[:, 1] - 1, near[:, 3] + height + 1])
        xs, ys = xs.clip(max=columns - width).clip(0), ys.clip(max=rows).clip(height)
        x, y = (own.reshape(-1, 1) for own in np.meshgrid(xs, ys))
        across = np.minimum(x + width, taken[:, 2]) - np.maximum(x, taken[:, 0]) + 1
        down = np.minimum(y, taken[:, 3]) - np.maximum(y - height, taken[:, 1]) + 1
        covered = (across.clip(0) * down.clip(0)).sum(axis=1)
        best = np.lexsort((np.hypot(x - xs[0], y - ys[0]).ravel(), covered))[0]
        return int(x[best, 0]), int(y[best, 0])
