"""Two images side by side, with their GAMs."""

import numpy as np

from gam_recognition.base.pixels import Array, to_bgr
from gam_recognition.drawing.pen import Pen, colour
from gam_recognition.matching.two_view import TwoViewResult

_MAX_LINES = 60


def draw_pair(
    first: Array, second: Array, points1: Array, points2: Array, result: TwoViewResult
) -> Array:
    """Each inlier in the colour of its GAM, and lines between some of them."""
    height = max(len(first), len(second))
    pen = Pen(
        np.hstack(
            [
                np.pad(to_bgr(image), ((0, height - len(image)), (0, 0), (0, 0)))
                for image in (first, second)
            ]
        )
    )
    pairs = np.stack([points1, points2 + (first.shape[1], 0)], axis=1)[result.inliers]
    for index, (pair, label) in enumerate(zip(pairs, result.labels[result.inliers], strict=True)):
        for point in pair:
            pen.dot(point, colour(int(label)), 2)
        if index % (1 + len(pairs) // _MAX_LINES) == 0:
            pen.line(pair, colour(int(label)), 0.5)
    return pen.canvas
