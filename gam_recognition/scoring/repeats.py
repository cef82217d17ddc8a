"""Print that an object has on two sides matches both. The side beside it tells which it is."""

from collections.abc import Sequence

import cv2
import numpy as np

from gam_recognition.base.masks import trace
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import apply
from gam_recognition.model.frame import Frame
from gam_recognition.scoring.arbitrate import share_covered
from gam_recognition.scoring.hypothesis import Hypothesis

_WITHIN = 0.8


def join_repeats(hypotheses: Sequence[Hypothesis], frame: Frame) -> None:
    """One that rests on such print alone goes into a posed one on whose object it lies."""
    fitted = [(own, own.fit) for own in hypotheses if own.believed and own.fit and own.fit.rigid]
    for twin in (own for own, fit in fitted if fit.is_repeated):
        for own, fit in fitted:
            surface = own.model.root.surface
            if own.model is twin.model and not fit.is_repeated and surface and frame.camera:
                corners = frame.camera.project(apply(fit.camera_from_centre, surface.corners))
                hull = cv2.convexHull(corners.clip(-1e4, 1e4).astype(np.int32)).reshape(-1, 2)
                if share_covered(twin.outline, [(hull,)]) > _WITHIN:
                    own.outline = _union(own.outline, twin.outline, frame)
                    own.score, twin.believed = max(own.score, twin.score), False
                    break


def _union(first: tuple[Array, ...], second: tuple[Array, ...], frame: Frame) -> tuple[Array, ...]:
    canvas = np.zeros(frame.size[::-1], np.uint8)
    for outline in (first, second):
        cv2.fillPoly(canvas, list(outline), (1,))
    canvas = cv2.morphologyEx(canvas, cv2.MORPH_CLOSE, np.ones((7, 7)))
    return tuple(trace(canvas, 0.01 * cv2.countNonZero(canvas)))
