"""The polygons of an instance's visible area."""

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array, Size, rescale_points
from gam_recognition.geometry.planar import move
from gam_recognition.model.matches import Placement
from gam_recognition.model.model import Model
from gam_recognition.model.result import bounds_of

_PAINTED_SPACING = 5
"""Regions are painted about this many pixels apart. Finer costs time and adds no detail."""


def outline_of_matches(
    graph: _core.ViewGraph, matches: Array, working_size: Size, image_size: Size
) -> tuple[Array, ...]:
    """Around the matched regions, cut to the model's masks."""
    areas = np.abs(np.linalg.det(matches["linear"]))
    spacing = 2 * float(np.median(matches["radius"] * np.sqrt(areas)))
    step = max(1, round(spacing / _PAINTED_SPACING))
    low = np.maximum(matches["frame_point"].min(axis=0) - 3 * spacing, 0).astype(int)
    high = np.minimum(matches["frame_point"].max(axis=0) + 3 * spacing, working_size)
    local = matches.copy()
    local["frame_point"] = (local["frame_point"] - low) / step
    local["linear"] /= step
    width, height = np.maximum(np.ceil((high - low) / step), 1).astype(int)
    mask = _core.paint(graph, local, width, height)
    gap = np.ones((2 * round(spacing / step / 3) + 1,) * 2, np.uint8)
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, gap)
    # A small hole is a glint or a missed region; a large one is an occluder.
    polygons = _trace(mask, min_hole=4 * (spacing / step) ** 2)
    return _within(
        [rescale_points(p * step + low, working_size, image_size) for p in polygons], image_size
    )


def outline_of_parts(model: Model, placement: Placement, size: Size) -> tuple[Array, ...]:
    """Around the parts that were found."""
    polygons: list[Array] = [
        np.rint(move(placement.motions[part], model.shapes[part].region)).astype(np.int32)
        for part in placement.fits
    ]
    if len(polygons) > 1:
        x, y, width, height = bounds_of(tuple(polygons))
        canvas = np.zeros((height, width), np.uint8)
        for polygon in polygons:
            cv2.fillPoly(canvas, [polygon], (1,), offset=(-x, -y))
        polygons = [p + (x, y) for p in _trace(canvas, min_hole=np.inf)] or polygons
    return _within(polygons, size)


def pixels_within(outline: tuple[Array, ...], about: int) -> Array:
    """About so many pixels, on a grid."""
    x, y, width, height = bounds_of(outline)
    step = max(1, int(np.sqrt(width * height / about)))
    canvas = np.zeros((height // step + 1, width // step + 1), np.uint8)
    cv2.fillPoly(canvas, [(polygon - (x, y)) // step for polygon in outline], (1,))
    return np.argwhere(canvas)[:, ::-1] * step + (x, y)


def _trace(mask: Array, min_hole: float) -> list[Array]:
    contours, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    polygons = [
        cv2.approxPolyDP(contour, 0.7, True).reshape(-1, 2)
        for index, contour in enumerate(contours)
        if nesting[0, index, 3] < 0 or cv2.contourArea(contour) >= min_hole
    ]
    return [polygon for polygon in polygons if len(polygon) >= 3]


def _within(polygons: list[Array], size: Size) -> tuple[Array, ...]:
    return tuple(np.rint(p).clip(0, np.subtract(size, 1)).astype(np.int32) for p in polygons)
