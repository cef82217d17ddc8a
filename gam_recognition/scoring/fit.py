"""The rigid pose that explains an instance's cues best. Whether to believe it is not decided here.

Poses in this module are of the centre of the object's box, where shifts and turns are least mixed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gam_recognition import _core
from gam_recognition.base.deferred import spatial
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import depth_at, fit_plane
from gam_recognition.geometry.pnp import direct_pose, ransac_pose
from gam_recognition.geometry.transforms import apply, difference, rigid
from gam_recognition.model.surface import REPEATED, Surface
from gam_recognition.scoring import uncertainty

_TRIES = 60
"""Enough if half of the matches agree, and a rigid pose needs more. A bent object uses them all."""


@dataclass(frozen=True)
class FitOptions:
    min_matches: int = 10
    max_matches: int = 160
    """Of the printed ones. Half as many plain ones add their depth."""
    min_weight: float = 0.05
    """Under this a match is plain: its place is only predicted."""
    tolerance_pixels: float = 1.5
    tolerance_share: float = 0.004
    """Of the object's span, if that is more."""
    min_agreement: float = 0.7
    """The share of the matches, by weight, within that tolerance."""
    min_unique: float = 0.03
    """The share of those, on print that the object has only once."""
    independent_matches: float = 14
    """Neighbouring matches share their pixels and the model's errors, so they count as this few."""
    max_depth_offset: float = 0.04
    """As a share of the distance."""


@dataclass(frozen=True, eq=False)
class DepthCheck:
    """How the measured depth stands to the pose that colour gives."""

    ratio: float
    offset: bool = False
    """No pose fits both."""
    bent: bool = False


@dataclass(frozen=True, eq=False)
class RigidFit:
    camera_from_centre: Array
    information: Array
    """Of the frame's own noise."""
    covariance: Array
    """With the errors of the model, and a rival pose if there is one."""
    rigid: bool
    """Whether the matches agree with it."""
    depth: DepthCheck | None = None
    matched: "Correspondences | None" = None
    with_depth: bool = False
    is_repeated: bool = False
    """Whether it rests only on print that the object has in two places."""


@dataclass(frozen=True, eq=False)
class Correspondences:
    points: Array
    """On the object, about its centre."""
    pixels: Array
    rays: Array
    weights: Array
    is_unique: Array

    def cue(self, sigma: float, as_many_as: float = np.inf) -> _core.Cue:
        weights = self.weights * min(as_many_as / self.weights.sum(), 1)
        return _core.RegionCue(self.points, self.rays, weights, sigma)

    def errors(self, camera_from_centre: Array) -> Array:
        local = apply(camera_from_centre, self.points)
        return np.hypot(*(local[:, :2] / np.maximum(local[:, 2:], 1e-6) - self.rays).T)

    def agreement(self, camera_from_centre: Array, tolerance: float) -> float:
        return float(
            self.weights @ (self.errors(camera_from_centre) < tolerance) / self.weights.sum()
        )


def fit_rigid(
    surface: Surface,
    matches: Array,
    camera: Camera,
    depth: Array | None,
    last_poses: Sequence[Array],
    options: FitOptions,
) -> RigidFit | None:
    """None if too few matches lie on the surface. `last_poses` are of the tracked copies."""
    is_printed = matches["weight"] > options.min_weight
    printed = _correspondences(surface, matches, is_printed, options.max_matches, camera)
    if len(printed.points) < options.min_matches:
        return None
    span = float(np.linalg.norm(np.ptp(printed.rays, axis=0)))
    tolerance = max(
        options.tolerance_pixels / camera.focal,
        (options.tolerance_share + 2 * surface.roughness) * span,
    )
    starts = [pose for pose in last_poses if median(printed.errors(pose)) < 0.2 * span]
    if not (fits := _fit_regions(printed, tolerance, starts[:1])):
        return None
    errors = printed.errors(fits[0].camera_from_object)
    agrees = errors < tolerance
    is_rigid = agrees.sum() >= options.min_matches and (
        printed.weights @ agrees >= options.min_agreement * printed.weights.sum()
    )
    sigma = max(median(errors[agrees] if is_rigid else errors), 0.15 / camera.focal)
    cues, check = [printed.cue(sigma)], None
    fits = _refit(cues, fits)
    with_depth = False
    if depth is not None:
        plain = _correspondences(surface, matches, ~is_printed, options.max_matches // 2, camera)
        check, fused = _add_depth(cues, fits, printed, plain, depth, surface, options)
        # Depth may only add: where it would pull the pose off its matches, colour stands.
        if (
            fused
            and printed.agreement(fused[0].camera_from_object, tolerance) >= options.min_agreement
        ):
            fits, with_depth = fused, True
    redundancy = max(float(printed.weights.sum()) / options.independent_matches, 1)
    covariance = _covariance(fits, surface, redundancy, with_depth=with_depth)
    pose, information = fits[0].camera_from_object, fits[0].information
    if is_rigid and not with_depth:
        weights = printed.weights / (redundancy * (sigma**2 + printed.errors(pose) ** 2))
        covariance += uncertainty.of_rolling_shutter(printed.points, printed.rays, weights, pose)
    unique = printed.weights @ (agrees & printed.is_unique)
    is_repeated = unique < options.min_unique * (printed.weights @ agrees)
    return RigidFit(
        pose, information, covariance, is_rigid, check, printed, with_depth, is_repeated
    )


def median(values: Array) -> float:
    """NumPy's own takes ten times as long on so few."""
    return float(np.sort(values)[len(values) // 2])


def _correspondences(
    surface: Surface, matches: Array, chosen: Array, most: int, camera: Camera
) -> Correspondences:
    """An even sample of the chosen matches, of those that lie on the measured surface."""
    indices = np.flatnonzero(chosen)
    matches = matches.take(indices[:: 1 + max(len(indices) - 1, 0) // most])
    samples = surface.at(matches["view"].astype(int), matches["view_point"])
    points, measured = samples[:, :3], samples[:, 3] > 0.5
    pixels, weights = matches["frame_point"][measured], abs(matches["weight"][measured])
    return Correspondences(
        points[measured] - surface.centre,
        pixels,
        camera.rays(pixels),
        np.sqrt(weights, dtype=float),
        samples[measured, 3] < REPEATED - 0.5,
    )


def _refit(cues: Sequence[_core.Cue], fits: Sequence[_core.PoseFit]) -> list[_core.PoseFit]:
    return sorted((_core.fit_pose(cues, f.camera_from_object) for f in fits), key=lambda f: f.cost)


def _fit_regions(
    seen: Correspondences, tolerance: float, starts: Sequence[Array]
) -> list[_core.PoseFit]:
    """The best fit, and if it has a chance its rival, with the surface tilted the other way."""

    def cheapest_first() -> Iterator[Array | None]:
        yield from starts
        yield direct_pose(seen.points, seen.rays)
        yield ransac_pose(seen.points, seen.rays, tolerance, _TRIES)[0]

    cues, fits = [seen.cue(tolerance / 3)], []
    for start in (start for start in cheapest_first() if start is not None):
        fits.append(_core.fit_pose(cues, start))
        if seen.agreement(fits[-1].camera_from_object, tolerance) >= 0.8:
            break
    if not fits:
        return []
    fit = min(fits, key=lambda candidate: candidate.cost)
    centre, normal, _ = fit_plane(apply(fit.camera_from_object, seen.points))
    sight = centre / np.linalg.norm(centre)
    flip = (np.eye(3) - 2 * np.outer(sight, sight)) @ (np.eye(3) - 2 * np.outer(normal, normal))
    rival = _core.fit_pose(cues, rigid(flip, centre - flip @ centre) @ fit.camera_from_object)
    best, rival = sorted((fit, rival), key=lambda candidate: candidate.cost)
    is_same = difference(best.camera_from_object, rival.camera_from_object)[1] < 0.1
    is_hopeless = rival.cost - best.cost > 3 * seen.weights.sum()
    return [best] if is_same or is_hopeless else [best, rival]


def _add_depth(
    cues: Sequence[_core.Cue],
    fits: Sequence[_core.PoseFit],
    printed: Correspondences,
    plain: Correspondences,
    depth: Array,
    surface: Surface,
    options: FitOptions,
) -> tuple[DepthCheck | None, list[_core.PoseFit]]:
    """The fits with depth as one more cue; none if it disagrees or says too little."""
    depths = depth_at(depth, np.concatenate([printed.pixels, plain.pixels]))
    valid = np.isfinite(depths)
    if valid.sum() < options.min_matches:
        return None, []
    points, depths = np.concatenate([printed.points, plain.points])[valid], depths[valid]
    # A plain match may lie on an occluder, so the printed ones judge wherever they can.
    count = int(valid[: len(printed.points)].sum())
    judges = slice(count if count >= options.min_matches else None)

    predicted = apply(fits[0].camera_from_object, points)[:, 2]
    check = DepthCheck(median((depths / predicted)[judges]))
    distance = fits[0].camera_from_object[2, 3]
    unsure = np.sqrt(np.linalg.inv(fits[0].information + 1e-9 * np.eye(6))[2, 2]) / distance
    if not abs(check.ratio - 1) <= options.max_depth_offset + 10 * unsure:
        return replace(check, offset=True), []
    rough = _refit([*cues, _core.DepthCue(points, depths, 0.01 * abs(distance))], fits)
    errors = apply(rough[0].camera_from_object, points)[:, 2] - depths
    offset = median(errors[judges])
    if not abs(offset) <= options.max_depth_offset * distance:
        return replace(check, offset=True), []
    # Depth cameras can be off on a whole slanted face, so only the median tells of a bend.
    spread = min(median(abs(own - median(own))) for own in (errors, errors[judges]))
    if spread > 0.01 * distance + 0.03 * surface.size.max():
        # A bend is smooth. Noise differs as much between neighbours as anywhere.
        neighbours = spatial.cKDTree(points).query(points, 2)[1][:, 1]
        return replace(check, bent=median(abs(errors - errors[neighbours])) < 0.8 * spread), []
    sigma = max(1.5 * median(abs(errors)), 0.001 * distance)
    return check, _refit([*cues, _core.DepthCue(points, depths, sigma)], rough)


def _covariance(
    fits: Sequence[_core.PoseFit], surface: Surface, redundancy: float, *, with_depth: bool
) -> Array:
    """The best fit's own, plus what its rival and the errors of the model add."""
    fit, rival = fits[0], fits[-1]
    covariance = redundancy * np.linalg.inv(fit.information + 1e-9 * np.eye(6))
    position = fit.camera_from_object[:3, 3]
    scale_error = 0.001 if with_depth else 0.003 + 2 * surface.roughness
    covariance[:3, :3] += np.outer(position, position) * scale_error**2
    covariance[:3, :3] += np.eye(3) * (0.002 * surface.size.max()) ** 2
    covariance[3:, 3:] += np.eye(3) * (np.radians(0.15) ** 2 + (3 * surface.roughness) ** 2)
    if rival is not fit and (rival.cost - fit.cost) / redundancy < 6:
        # A flat face tilted either way looks much the same. Near each other, both are covered.
        _, apart = difference(fit.camera_from_object, rival.camera_from_object)
        covariance[3:, 3:] += np.eye(3) * np.radians(apart / 2) ** 2
    return covariance
