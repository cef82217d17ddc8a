"""The rigid pose of one instance, or the reason why it has none."""

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import depth_at, fit_plane
from gam_recognition.geometry.pnp import direct_pose, ransac_pose
from gam_recognition.geometry.transforms import apply, cross_matrix, difference, rigid
from gam_recognition.model.matches import FRAME_POINT, VIEW, VIEW_POINT, WEIGHT
from gam_recognition.model.result import Pose
from gam_recognition.model.surface import Surface

_MIN_MATCHES = 10
_MAX_MATCHES = 160
_MIN_AGREEMENT = 0.7
_MAX_DEGREES = 5.0
_MAX_DISTANCE_SHARE = 0.04
"""Beyond these standard deviations, a pose would mislead a grasp."""

_INDEPENDENT_MATCHES = 14
"""Neighbouring matches share their pixels and the model's errors, so they count as this few."""


class NoPose(Exception):
    """The message says why."""


def estimate_pose(surface: Surface, matches: Array, camera: Camera, depth: Array | None) -> Pose:
    """`matches` are those of the winning configuration, with frame points in image pixels."""
    seen = _observations(surface, matches, camera, depth)
    textured = seen[seen[:, 5] > 0]
    if len(textured) < _MIN_MATCHES:
        raise NoPose("too few matches lie on the measured part of the model")
    span = float(np.linalg.norm(np.ptp(textured[:, 3:5], axis=0)))
    tolerance = max(1.5 / camera.focal, (0.004 + 2 * surface.roughness) * span)

    fit, rival = _fit_rays(textured, tolerance)
    agree = fit.ray_errors < tolerance
    if agree.sum() < _MIN_MATCHES or _agreement(fit, textured, tolerance) < _MIN_AGREEMENT:
        raise NoPose("the matches fit no rigid pose; the object may be bent")
    ray_sigma = max(float(np.median(fit.ray_errors[agree])), 0.15 / camera.focal)
    if np.isfinite(seen[:, 6]).sum() >= _MIN_MATCHES:
        fit, rival = _fit_depth(seen, (fit, rival), ray_sigma, float(surface.size.max()))
        used = seen
    else:
        fit, rival = (_core.refine_pose(textured, f.pose, ray_sigma, 1) for f in (fit, rival))
        used = textured
    if rival.cost < fit.cost:
        fit, rival = rival, fit
    if _agreement(fit, used, tolerance) < _MIN_AGREEMENT:
        raise NoPose("depth disagrees with the image; check its registration and the model's size")

    redundancy = max(float(seen[:, 5].sum()) / _INDEPENDENT_MATCHES, 1)
    covariance = _covariance(fit, surface, redundancy)
    if not np.isfinite(covariance).all():
        raise NoPose("the model's surface is inconsistent; teach it again")
    _, apart = difference(fit.pose, rival.pose)
    if (rival.cost - fit.cost) / redundancy < 6:
        # A flat face tilted either way looks much the same. Near each other, both are covered.
        covariance[3:, 3:] += np.eye(3) * np.radians(apart / 2) ** 2
    degrees = np.degrees(np.sqrt(np.linalg.eigvalsh(covariance[3:, 3:])[-1]))
    if (
        not degrees < _MAX_DEGREES
        or np.sqrt(covariance[2, 2]) > _MAX_DISTANCE_SHARE * fit.pose[2, 3]
    ):
        raise NoPose("too small or flat a part is in view to fix the orientation")

    lever = np.eye(6)
    lever[:3, 3:] = cross_matrix(fit.pose[:3, :3] @ surface.centre)
    return Pose(fit.pose @ rigid(np.eye(3), -surface.centre), lever @ covariance @ lever.T)


def _observations(surface: Surface, matches: Array, camera: Camera, depth: Array | None) -> Array:
    """Rows for the core, about the centre of the box. Plain matches only carry depth."""
    matches = matches if depth is not None else matches[matches[:, WEIGHT] > 0.05]
    matches = matches[:: -(-max(len(matches), 1) // _MAX_MATCHES)]
    points = np.empty((len(matches), 4))
    for view in np.unique(matches[:, VIEW]):
        own = matches[:, VIEW] == view
        points[own] = surface.at(int(view), matches[own, VIEW_POINT])
    measured = points[:, 3] > 0.5
    pixels, weights = matches[measured, FRAME_POINT], matches[measured, WEIGHT]
    depths = np.full(len(pixels), np.nan) if depth is None else depth_at(depth, pixels)
    weights = np.where(weights > 0.05, np.sqrt(abs(weights)), 0)
    return np.column_stack(
        [points[measured, :3] - surface.centre, camera.rays(pixels), weights, depths]
    )


def _agreement(fit: _core.PoseFit, seen: Array, tolerance: float) -> float:
    return float(seen[:, 5] @ (fit.ray_errors < tolerance) / seen[:, 5].sum())


def _fit_rays(textured: Array, tolerance: float) -> tuple[_core.PoseFit, _core.PoseFit]:
    """The best fit, and the one with the surface tilted the other way."""
    seen = textured.copy()
    seen[:, 6] = np.nan
    fits = []
    if (start := direct_pose(seen[:, :3], seen[:, 3:5])) is not None:
        fits.append(_core.refine_pose(seen, start, tolerance / 3, 1))
    if not fits or _agreement(fits[0], seen, tolerance) < 0.8:
        start, _ = ransac_pose(seen[:, :3], seen[:, 3:5], tolerance)
        if start is not None:
            fits.append(_core.refine_pose(seen, start, tolerance / 3, 1))
    if not fits:
        raise NoPose("the matches fit no rigid pose; the object may be bent")
    fit = min(fits, key=lambda candidate: candidate.cost)

    centre, normal, _ = fit_plane(apply(fit.pose, seen[:, :3]))
    sight = centre / np.linalg.norm(centre)
    flip = (np.eye(3) - 2 * np.outer(sight, sight)) @ (np.eye(3) - 2 * np.outer(normal, normal))
    rival = _core.refine_pose(
        seen, rigid(flip, centre - flip @ centre) @ fit.pose, tolerance / 3, 1
    )
    return (fit, rival) if fit.cost <= rival.cost else (rival, fit)


def _fit_depth(
    seen: Array, starts: tuple[_core.PoseFit, ...], ray_sigma: float, size: float
) -> list[_core.PoseFit]:
    rough = [_core.refine_pose(seen, fit.pose, ray_sigma, 0.01 * fit.pose[2, 3]) for fit in starts]
    best = min(rough, key=lambda fit: fit.cost)
    errors = best.depth_errors[np.isfinite(best.depth_errors)]
    distance = best.pose[2, 3]
    if abs(np.median(errors)) > 0.04 * distance:
        raise NoPose("depth disagrees with the image; check its registration and the model's size")
    # Depth cameras can be off on a whole slanted face, so only the median tells of a bend.
    if np.median(abs(errors - np.median(errors))) > 0.005 * distance + 0.015 * size:
        raise NoPose("depth shows another shape than the model's; the object may be bent")
    sigma = max(1.5 * float(np.median(abs(errors))), 0.001 * distance)
    return [_core.refine_pose(seen, fit.pose, ray_sigma, sigma) for fit in rough]


def _covariance(fit: _core.PoseFit, surface: Surface, redundancy: float) -> Array:
    """The fit's own, plus what the errors of the model and the calibration add."""
    covariance = redundancy * np.linalg.inv(fit.information + 1e-9 * np.eye(6))
    position = fit.pose[:3, 3]
    with_depth = np.isfinite(fit.depth_errors).sum() >= _MIN_MATCHES
    covariance[:3, :3] += (
        np.outer(position, position) * (0.001 if with_depth else 0.003 + 2 * surface.roughness) ** 2
    )
    covariance[:3, :3] += np.eye(3) * (0.002 * surface.size.max()) ** 2
    covariance[3:, 3:] += np.eye(3) * (np.radians(0.15) ** 2 + (3 * surface.roughness) ** 2)
    return covariance
