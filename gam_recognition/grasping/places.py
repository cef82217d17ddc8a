"""Whether an object that is not detected has left its place."""

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import depth_noise
from gam_recognition.geometry.planes import heights
from gam_recognition.grasping.depth_view import FAR, Body, DepthView, nearest_within

_IN_IMAGE, _SEEN_THROUGH, _PLAIN_VIEW = 0.2, 0.3, 0.9
"""Shares of the object's points."""
_THICKNESS = 0.015
"""Metres that an object is taken to go on behind its visible side, if no table says more."""


def with_far_side(body: Body) -> Array:
    """The visible points, and as many that they hide."""
    points = body.points[:: 1 + len(body.points) // 300]
    drops = np.full(len(points), _THICKNESS) if body.table is None else heights(body.table, points)
    return np.concatenate([points, points - drops[:, None] * body.up])


def is_seen_through(view: DepthView, points: Array) -> bool:
    """Whether the camera measures what lies behind an object with these points on all sides."""
    at, in_view = view.locate(points)
    depth = nearest_within(view.depth, 2).ravel()[at]
    behind = (depth < FAR) & (depth > points[:, 2] + 2 * depth_noise(points[:, 2]))
    return bool((in_view & behind).sum() > _SEEN_THROUGH * in_view.sum())


def is_in_plain_view(view: DepthView, points: Array) -> bool:
    """Whether nothing hides the points: no arm, and no object thicker than the depth's noise."""
    at, in_view = view.locate(points)
    depth = view.depth.ravel()[at]
    is_measured = in_view & (depth < FAR)
    hidden = is_measured & (depth < points[:, 2] - 1.5 * depth_noise(points[:, 2]))
    return bool(is_measured.mean() > 0.5 and hidden.sum() < (1 - _PLAIN_VIEW) * is_measured.sum())


def is_in_image(camera: Camera, points: Array) -> bool:
    pixels = Camera(camera.size, camera.matrix).project(points)
    inside = (points[:, 2] > 0) & (pixels >= 0).all(axis=1) & (pixels < camera.size).all(axis=1)
    return bool(inside.mean() > _IN_IMAGE)
