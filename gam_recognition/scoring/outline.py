"""From an instance's matches to the polygons of its visible area."""

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array, Size, rescale_points
from gam_recognition.model.matches import FRAME_POINT, LINEAR, RADIUS

_PAINTED_SPACING = 5
"""Regions are painted about this many pixels apart. Finer costs time and adds no detail."""


def trace_outline(
    graph: _core.ViewGraph, matches: Array, working_size: Size, image_size: Size
) -> tuple[Array, ...]:
    """Polygons in image pixels around the matched regions, cut to the model's masks."""
    areas = np.abs(np.linalg.det(matches[:, LINEAR].reshape(-1, 2, 2)))
    spacing = 2 * float(np.median(matches[:, RADIUS] * np.sqrt(areas)))
    step = max(1, round(spacing / _PAINTED_SPACING))
    low = np.maximum(matches[:, FRAME_POINT].min(axis=0) - 3 * spacing, 0).astype(int)
    high = np.minimum(matches[:, FRAME_POINT].max(axis=0) + 3 * spacing, working_size)
    local = matches.copy()
    local[:, FRAME_POINT] = (local[:, FRAME_POINT] - low) / step
    local[:, LINEAR] /= step
    width, height = np.maximum(np.ceil((high - low) / step), 1).astype(int)
    mask = _core.paint(graph, local, width, height)

    gap = np.ones((2 * round(spacing / step / 3) + 1,) * 2, np.uint8)
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, gap)
    contours, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    polygons = []
    for index, contour in enumerate(contours):
        # A small hole is a glint or a missed region; a large one is an occluder.
        if nesting[0, index, 3] >= 0 and cv2.contourArea(contour) < 4 * (spacing / step) ** 2:
            continue
        points = cv2.approxPolyDP(contour, 0.7, True).reshape(-1, 2) * step + low
        points = np.rint(rescale_points(points, working_size, image_size))
        if len(points) >= 3:
            polygons.append(np.clip(points, 0, np.subtract(image_size, 1)).astype(np.int32))
    return tuple(polygons)
