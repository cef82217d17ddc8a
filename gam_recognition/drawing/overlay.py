"""A result on its image."""

import zlib
from itertools import combinations, pairwise, product

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, to_bgr
from gam_recognition.drawing.pen import BLUE, GREEN, RED, WHITE, Colour, Pen, colour
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.planar import rotation
from gam_recognition.geometry.transforms import apply
from gam_recognition.model.result import Box, Detection, Grasp, Result

_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_EDGES = [pair for pair in combinations(range(8), 2) if (pair[0] ^ pair[1]).bit_count() == 1]
_FINGER, _AXIS = 0.04, 0.1
"""Metres, as drawn."""
GRASP_INK, AXIS_INK = (0, 255, 255), (255, 0, 255)


def colour_of(detection: Detection) -> Colour:
    return colour(zlib.crc32(detection.object.encode()) + detection.instance)


def draw_overlay(image: Array, result: Result) -> Array:
    """A BGR copy of the image with outlines, names, boxes, axes, grasps, parts and joints."""
    canvas = to_bgr(image)
    tinted = canvas.copy()
    for detection in result.detections:
        cv2.fillPoly(tinted, list(detection.outline), colour_of(detection))
    pen = Pen(cv2.addWeighted(canvas, 0.85, tinted, 0.15, 0))
    for detection in result.detections:
        for polygon in detection.outline:
            pen.line(polygon, colour_of(detection), 2, closed=True)
        if detection.pose and detection.box and result.camera:
            _draw_pose(pen, detection.box, result.camera)
        _draw_parts(pen, detection)
    for detection in result.detections:
        if result.camera:
            _draw_lines(pen, axis_lines(detection), result.camera, AXIS_INK)
            for grasp in detection.grasps[:1]:
                _draw_lines(pen, grasp_lines(grasp), result.camera, GRASP_INK)
        pen.label(
            f"{detection.object} #{detection.instance} {detection.score:.2f}",
            detection.bbox[:2],
            colour_of(detection),
        )
        for point in detection.grasp_points:
            if point.pixel:
                pen.dot(point.pixel, WHITE, 5, filled=point.visible)
            if point.pixel and point.visible:
                pen.dot(point.pixel, RED, 3)
                pen.label(point.name, np.add(point.pixel, (7, -3)), WHITE, 0.35)
    return pen.canvas


def _draw_pose(pen: Pen, box: Box, camera: Camera) -> None:
    axes = np.vstack([np.zeros(3), 0.35 * box.size.max() * np.eye(3)])
    points = apply(box.frame, np.vstack([_CORNERS * box.size, axes]))
    if points[:, 2].min() <= 0:
        return
    pixels = camera.project(points)
    for edge in _EDGES:
        pen.line(pixels[list(edge)], WHITE)
    for index, ink in enumerate((RED, GREEN, BLUE)):
        pen.line(pixels[[8, 9 + index]], ink, 2)


def _draw_parts(pen: Pen, detection: Detection) -> None:
    places = {part.name: np.array([part.x, part.y]) for part in detection.parts}
    for joint in detection.joints:
        pen.line(np.array([places[joint.parent], places[joint.child]]), WHITE)
    for number, part in enumerate(detection.parts):
        place = places[part.name]
        pen.line(
            np.array([place, place + rotation(part.angle) @ (16 * pen.zoom, 0)]), colour(number), 2
        )
        pen.dot(place, colour(number), filled=part.found)
    for joint in (joint for joint in detection.joints if joint.found):
        text = joint.worded_reading or joint.worded(joint.position, 1)
        pen.label(text, places[joint.child] + (6, -6), WHITE, 0.35)


def grasp_lines(grasp: Grasp) -> Array:
    """Pairs of points that sketch the open fingers or the cup, and the way in."""
    if grasp.opening:
        y, z = grasp.opening / 2, -_FINGER
        path = np.array([(0, y, 0), (0, y, z), (0, -y, z), (0, -y, 0)])
    else:
        angles, z = np.linspace(0, 2 * np.pi, 17), 0
        path = grasp.width / 2 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    return apply(grasp.frame, np.array([*pairwise(path), ((0, 0, z), (0, 0, z - _FINGER))]))


def axis_lines(detection: Detection) -> Array:
    """A pair of points on each joint's axis, about as far apart as the object is long."""
    half = (detection.box.size.max() if detection.box else _AXIS) / 2
    axes = [joint.axis for joint in detection.joints if joint.axis]
    ends = [np.outer((-half, half), axis.direction) + axis.point for axis in axes]
    return np.reshape(ends, (-1, 2, 3))


def _draw_lines(pen: Pen, lines: Array, camera: Camera, ink: Colour) -> None:
    pixels = [camera.project(ends) for ends in lines if ends[:, 2].min() > 0]
    for own, width in (((0, 0, 0), 4), (ink, 2)):
        for ends in pixels:
            pen.line(ends, own, width)
