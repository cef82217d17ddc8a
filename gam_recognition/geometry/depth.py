"""Depth images: 16-bit millimetres or floating-point metres, along z, registered to the colour."""

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, Size, size_of
from gam_recognition.geometry.camera import Camera

_SATURATED = 65535
"""What several cameras give for no measurement."""
_AROUND = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)])


def depth_mismatch(depth: Array, size: Size) -> str:
    """Why this depth image cannot go with a colour image of that size; empty if it can."""
    if depth.ndim != 2 or (depth.dtype != np.uint16 and depth.dtype.kind != "f"):
        raise InputError("depth must have one channel of uint16 millimetres or float metres")
    if size_of(depth) == size:
        return ""
    return "depth is {}x{} and the image {}x{}, so it is not registered".format(
        *size_of(depth), *size
    )


def to_metres(values: Array) -> Array:
    """NaN where nothing was measured."""
    metres = values.astype(np.float32) * np.float32(0.001 if values.dtype == np.uint16 else 1)
    metres[~np.isfinite(metres) | (metres <= 0) | (values == _SATURATED)] = np.nan
    return metres


def depth_noise(metres: Array | float) -> Array:
    """What an ordinary sensor's depth may be off by at that distance, in metres."""
    return 0.002 + 0.006 * np.square(metres)


def check_depth_scale(metres_per_unit: float) -> None:
    if not 1e-6 <= metres_per_unit <= 1:
        raise InputError(
            "the depth scale is the metres of one unit, such as 0.001 for millimetres, not "
            f"{metres_per_unit:g}"
        )


def with_scale(values: Array, metres_per_unit: float | None) -> Array:
    """Depth in metres, if the user has stated its unit."""
    if not metres_per_unit:
        return values
    check_depth_scale(metres_per_unit)
    assumed = 0.001 if values.dtype == np.uint16 else 1
    return to_metres(values) * np.float32(metres_per_unit / assumed)


def depth_at(depth: Array, pixels: Array) -> Array:
    """The median of what is valid at and around each pixel, in metres."""
    places = np.clip(
        np.rint(pixels).astype(int)[:, None] + _AROUND, 0, np.subtract(size_of(depth), 1)
    )
    values = np.sort(to_metres(depth[places[..., 1], places[..., 0]]), axis=1)
    return values[np.arange(len(values)), np.isfinite(values).sum(axis=1) // 2].astype(float)


def fit_plane(points: Array) -> tuple[Array, Array, Array]:
    """The centre, the normal that faces the origin, and the spreads, smallest first."""
    centre = points.mean(axis=0)
    variances, axes = np.linalg.eigh((points - centre).T @ (points - centre) / len(points))
    normal = axes[:, 0] if axes[:, 0] @ centre < 0 else -axes[:, 0]
    return centre, normal, np.sqrt(np.maximum(variances, 0))


def surface_at(
    depth: Array, camera: Camera, pixel: Array, radius: float
) -> tuple[Array, Array] | None:
    """The point behind a pixel and the normal there, from a plane through the depth around it."""
    grid = np.mgrid[-4:5, -4:5].reshape(2, -1).T * radius / 4
    pixels = np.clip(np.rint(pixel + grid).astype(int), 0, np.subtract(size_of(depth), 1))
    depths = to_metres(depth[pixels[:, 1], pixels[:, 0]])
    valid = np.isfinite(depths)
    if valid.sum() < 16:
        return None
    # An occluder or the background may reach into the window.
    near = abs(depths - np.median(depths[valid])) < (4 * radius / camera.focal + 0.01) * np.median(
        depths[valid]
    )
    if near.sum() < 16:
        return None
    points = camera.lift(pixels[near], depths[near])
    centre, normal, spreads = fit_plane(points)
    centre, normal, _ = fit_plane(points[abs((points - centre) @ normal) <= 2 * spreads[0] + 1e-6])
    ray = camera.lift(pixel, np.ones(1))[0]
    if abs(ray @ normal) < 0.15:
        return None
    return ray * (centre @ normal) / (ray @ normal), normal
