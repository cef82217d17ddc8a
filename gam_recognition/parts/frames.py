"""Frames in metres for parts, from depth or from a known work plane."""

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import depth_at, fit_plane
from gam_recognition.geometry.planar import move
from gam_recognition.geometry.transforms import frame_along, rigid
from gam_recognition.geometry.units import MAX_DISTANCE, check_distance
from gam_recognition.model.shape import Shape

Plane = tuple[float, float, float, float]
"""The a, b, c and d of ax + by + cz + d = 0 in the optical frame."""


_RIGHT = np.array([1.0, 0.0])


def measure_plane(shape: Shape, motion: Array, camera: Camera, depth: Array) -> Plane | None:
    """Through the nearer side of each edge, since the other may be the table."""
    points = shape.points[:: 1 + len(shape.points) // 120]
    sides = np.array(
        [move(motion, points["position"] + side * points["normal"]) for side in (-3, 3)]
    )
    depths = np.nan_to_num([depth_at(depth, side) for side in sides], nan=np.inf)
    nearer, rows = depths.argmin(axis=0), np.flatnonzero(np.isfinite(depths.min(axis=0)))
    if len(rows) < 12 or np.median(depths.min(axis=0)[rows]) > MAX_DISTANCE:
        return None
    cloud = camera.lift(sides[nearer[rows], rows], depths[nearer[rows], rows])
    errors = abs(cloud[:, 2] - np.median(cloud[:, 2]))
    for _ in range(3):
        centre, normal, _ = fit_plane(cloud[errors <= 2.5 * np.median(errors) + 1e-4])
        errors = abs((cloud - centre) @ normal)
    # A thin part does not fix a plane, and parts are seen about square on.
    if abs(normal[2]) < 0.8:
        normal = np.array([0.0, 0, -1])
    return normal[0], normal[1], normal[2], -float(normal @ centre)


def on_plane(pixels: Array, camera: Camera, plane: Plane) -> Array | None:
    rays = camera.lift(pixels, np.ones(len(pixels)))
    slopes = rays @ plane[:3]
    return -plane[3] * rays / slopes[:, None] if (slopes * plane[3] < 0).all() else None


def part_frame(
    point: Array, motion: Array, camera: Camera, plane: Plane, x_axis: Array = _RIGHT
) -> Array | None:
    """At a point of the model image; z faces the camera, and x lies along `x_axis` there."""
    points = on_plane(move(motion, np.array([point, point + x_axis])), camera, plane)
    if points is None:
        return None
    return rigid(
        frame_along(np.sign(plane[3]) * np.array(plane[:3]), points[1] - points[0]), points[0]
    )


def check_plane(plane: Plane) -> Plane:
    a, b, c, d = plane
    if not (np.isfinite(plane).all() and d and (a or b or c)):
        raise InputError("a work plane is four numbers a,b,c,d with d not 0, such as 0,0,1,-0.5")
    check_distance(abs(d) / float(np.linalg.norm([a, b, c])), "the work plane")
    return plane


def parse_plane(text: str) -> Plane:
    try:
        a, b, c, d = map(float, text.replace(",", " ").split())
    except ValueError:
        a = b = c = d = 0
    return check_plane((a, b, c, d))
