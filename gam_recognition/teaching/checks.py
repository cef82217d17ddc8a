"""Whether the views, their masks, their poses and the calibration agree with each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, size_of, to_bgr
from gam_recognition.base.records import shuffled
from gam_recognition.geometry.bundle import adjust
from gam_recognition.geometry.depth import depth_noise
from gam_recognition.geometry.transforms import apply, inverses
from gam_recognition.geometry.triangulation import Sightings, ray_errors
from gam_recognition.model.surface import GRID
from gam_recognition.model.view import Tracks, View
from gam_recognition.teaching.masks.cut import colour_bins, grown, palette, width_of
from gam_recognition.teaching.meshes import depth_in
from gam_recognition.teaching.pairs import degrees_apart
from gam_recognition.teaching.placing import MIN_TIES, centre_of, median_error
from gam_recognition.teaching.reconstruction import Body
from gam_recognition.teaching.shots import Shot
from gam_recognition.teaching.sightings import ROUGH, depths_of, sightings_of


@dataclass(frozen=True)
class CheckOptions:
    """Shares of a view's mask, unless said otherwise."""

    rim: float = 0.02
    """Of the object's width, and a pixel more: what a mask may be off by everywhere."""
    max_extra: float = 0.15
    """That the other views rule out."""
    max_missing: float = 0.2
    """That the other views add."""
    max_off_depth: float = 0.4
    max_scale_error: float = 0.05
    """Of its depth, against that of the others."""
    max_stray: float = 0.6
    """Of its links to near views."""
    usual: float = 0.4
    """The factor on those limits that 70% of the views must stay within."""
    outlier: float = 6
    """The multiple of the usual extra share from which a view is one."""
    min_colours: float = 0.5
    """Of its palette, that the other views have too."""
    max_open_rim: float = 0.4
    usual_open_rim: float = 0.25
    """Of its outline, along which the image shows no edge: in any view, and in the usual one."""


OPTIONS = CheckOptions()
_LINK_DEGREES, _MIN_LINKS = (8, 55), 60
_MIN_LENGTHS, _MAX_SCATTER = 12, 0.08
_FOCAL_STEP, _OFFSETS = 1.12, 40


@dataclass(frozen=True)
class Misfit:
    """Of one view with the body, each in multiples of its limit."""

    extra: float = 0
    missing: float = 0
    depth: float = 0
    tracks: float = 0

    @property
    def worst(self) -> float:
        return max(self.extra, self.missing, self.depth, self.tracks)

    @property
    def cause(self) -> str:
        return {
            self.missing: "its mask lacks a part of the object",
            self.extra: "its mask or its pose does not fit the other views",
            self.depth: "its depth or its pose does not fit the other views",
            self.tracks: "its print is not where its pose puts it",
        }[self.worst]


def misfits(body: Body) -> dict[int, Misfit]:
    """For the placed views."""
    found, stray, scales = {}, _stray_tracks(body), _scale_errors(body)
    for index, own in body.placed.items():
        view, found[index] = own.view, Misfit(tracks=stray[index] / OPTIONS.max_stray)
        if not (body.mesh and body.volume) or len(body.placed) < 2:
            continue
        camera_from_object = np.linalg.inv(own.pose)
        depth, mask = depth_in(body.mesh, view, camera_from_object), view.mask > 0
        distance = apply(camera_from_object, body.mesh.box[0])[2]
        rim, off_depth = 1 + OPTIONS.rim * width_of(mask), 0.0
        if own.depth and view.depth is not None:
            meshed = depth[::GRID, ::GRID]
            gaps = own.depth.measured[: meshed.shape[0], : meshed.shape[1]] - meshed
            gaps = gaps[np.isfinite(gaps) & (meshed > 0)]
            limit = 2 * depth_noise(distance) + 2 * body.volume.grid.cell
            off_depth = float(np.mean(abs(gaps) > limit)) if len(gaps) > 20 else 0
        # A volume that ends at what was measured need not fill the masks.
        extra = (mask & ~grown(depth > 0, rim)).sum() if body.volume.is_enclosed else 0
        found[index] = replace(
            found[index],
            extra=extra / mask.sum() / OPTIONS.max_extra,
            missing=((depth > 0) & ~grown(mask, rim)).sum() / mask.sum() / OPTIONS.max_missing,
            depth=max(off_depth / OPTIONS.max_off_depth, scales[index] / OPTIONS.max_scale_error),
        )
    # Where the others fit closely, less is asked to be an outlier.
    usual = np.median([own.extra for own in found.values()])
    strictness = 1 / np.clip(OPTIONS.outlier * usual, 0.55, 1)
    for index, misfit in found.items():
        # Sparse print may match wrongly as a whole, so then the outline must be off as well.
        least = 1 if body.views[index].is_printed else 0.4
        weight = max(min(4 * strictness * misfit.extra + 2 * misfit.missing, 1.3), least)
        found[index] = replace(
            misfit, extra=strictness * misfit.extra, tracks=weight * misfit.tracks
        )
    return found


def _stray_tracks(body: Body) -> Array:
    """For each view, the share of its links to near views that do not fit the poses.

    Links on plain areas follow glints, and those to distant views may join sides that look alike.
    """
    tracks, seen, cameras = body.tracks, body.seen, inverses(body.layout.poses)
    apart = degrees_apart(body.layout.poses, centre_of(body.views, body.layout.poses))
    apart = apart[tracks.leaders, seen.view]
    counts = (apart > _LINK_DEGREES[0]) & (apart < _LINK_DEGREES[1])
    for index, own in body.placed.items():
        rows, corner = seen.view == index, np.subtract(size_of(own.view.mask), 1)
        x, y = tracks.regions["centre"][rows].clip(0, corner).astype(int).T
        counts[rows] &= own.has_detail[y, x]
    fits = ray_errors(seen, cameras, body.points) < seen.tolerance
    fits &= fits[seen.leading]
    ends = np.concatenate([seen.view[counts], tracks.leaders[counts]])
    links = np.bincount(ends, minlength=len(cameras))
    stray = np.bincount(ends, np.tile(~fits[counts], 2), len(cameras))
    return np.where(links >= _MIN_LINKS, stray / np.maximum(links, 1), 0)


def all_disagree(found: dict[int, Misfit]) -> bool:
    """Whether even the usual view fits badly."""
    worst = [max(own.extra, own.missing, own.depth, own.tracks / 2) for own in found.values()]
    return bool(np.percentile(worst, 70) > OPTIONS.usual)


def focal_factor(views: Sequence[View], tracks: Tracks, poses: Array) -> float:
    """By which the calibration's focal length seems too short; 1 if the tracks do not tell."""
    placed = np.isfinite(poses[:, 0, 0])
    if placed.sum() < 3 or degrees_apart(poses[placed], centre_of(views, poses)).max() < 20:
        return 1.0
    tracks = tracks.where(placed[tracks.owners["view"]])
    tracks = tracks.where(tracks.owners["track"] % (1 + len(tracks.owners) // 12_000) == 0)
    if len(tracks.owners) < 60 * min(placed.sum(), 24):
        return 1.0
    seen, depths = sightings_of(views, tracks, ROUGH), depths_of(views, tracks)
    factors = _FOCAL_STEP ** np.array([-1.0, 0, 1])
    if np.isfinite(depths).mean() > 0.3:
        errors = [_stretch(replace(seen, rays=seen.rays / factor), depths) for factor in factors]
    else:
        cameras = inverses(poses)
        distances = cameras[:, 2] @ (*centre_of(views, poses), 1)
        errors = []
        for factor in factors:
            # A longer lens shows the same from farther away.
            own, start = (
                replace(seen, rays=seen.rays / factor, tolerance=seen.tolerance / factor),
                cameras.copy(),
            )
            start[:, 2, 3] += (factor - 1) * distances
            errors.append(median_error(own, adjust(own, start, 8)))
    if min(errors) > 0.9 * errors[1]:
        return 1.0
    low, middle, high = np.square(errors)
    return float(
        _FOCAL_STEP ** np.clip((low - high) / max(2 * (low + high - 2 * middle), 1e-12), -3, 3)
    )


def _stretch(seen: Sightings, depths: Array) -> float:
    """How much the distances between tracks differ from view to view, as a share of them."""
    # Wrong links, as of print that repeats, would raise a mean alike at every focal length.
    return float(np.median(abs(_length_ratios(seen, depths)[1] - 1)))


def _length_ratios(seen: Sightings, depths: Array) -> tuple[Array, Array]:
    """Pairs of views, each with the distance of two tracks in the first over that in the second."""
    points, ends = seen.lifted(depths), seen.links_with(depths)
    ends = shuffled(ends)
    pairs = seen.view[ends] @ (seen.view.max(initial=0) + 1, 1)
    ends, pairs = ends[np.argsort(pairs, kind="stable")], np.sort(pairs)
    there, here = (
        np.linalg.norm(np.diff(points[own], axis=0), axis=1)[np.diff(pairs) == 0] for own in ends.T
    )
    is_long = here > (np.median(here) if len(here) else 0)
    return seen.view[ends[1:][np.diff(pairs) == 0][is_long]], there[is_long] / here[is_long]


def _scale_errors(body: Body) -> Array:
    """For each view, the share by which the object's size by its depth differs from most others'.

    Such a view fits the rest well enough from a wrong distance.
    """
    errors = np.zeros(len(body.views))
    if sum(view.depth is not None for view in body.views) < 3:
        return errors
    pairs, ratios = _length_ratios(body.seen, depths_of(body.views, body.tracks))
    pairs, logs = (
        np.vstack([pairs, pairs[:, ::-1]]),
        np.outer((1, -1), np.log(ratios + 1e-6)).ravel(),
    )
    apart = degrees_apart(body.layout.poses, centre_of(body.views, body.layout.poses))
    for index in body.placed:
        partners, own = pairs[pairs[:, 0] == index, 1], logs[pairs[:, 0] == index]
        known = np.flatnonzero(np.bincount(partners) >= _MIN_LENGTHS)
        known = known[apart[index, known] < _LINK_DEGREES[1]]
        quartiles = [np.percentile(own[partners == n], [25, 50, 75]) for n in known]
        # Tracks on plain areas follow glints, and their lengths scatter.
        votes = sorted(middle for low, middle, high in quartiles if high - low < _MAX_SCATTER)
        if len(votes) > 1:
            errors[index] = max(votes[(len(votes) - 1) // 2], -votes[len(votes) // 2], 0)
    return errors


def depth_offset(shots: Sequence[Shot], masks: Sequence[Array]) -> float:
    """Pixels by which the edges of depth lie beside those of the images; 0 if they meet."""
    sums, reach = np.zeros((2 * _OFFSETS + 1,) * 2, np.float32), _OFFSETS
    for shot, mask in zip(shots, masks, strict=True):
        assert shot.depth is not None
        # Holes are the sensor's shadows, which lie behind the edge.
        depth = np.nan_to_num(shot.depth, nan=9)
        steps = cv2.morphologyEx(np.log(depth), cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0.04
        edges = (steps & grown(mask, 15) & ~grown(mask, -reach)).astype(np.float32)
        if edges.sum() > 50:
            roots = np.sqrt(cv2.GaussianBlur(shot.image, (0, 0), 1), dtype=np.float32)
            slopes = cv2.morphologyEx(roots, cv2.MORPH_GRADIENT, np.ones((5, 5))).max(axis=2)
            padded = cv2.copyMakeBorder(slopes.clip(max=2), *[reach] * 4, cv2.BORDER_REFLECT)
            x, y, width, height = cv2.boundingRect(edges.astype(np.uint8))
            window = padded[y : y + height + 2 * reach, x : x + width + 2 * reach]
            sums += (
                cv2.matchTemplate(window, edges[y : y + height, x : x + width], cv2.TM_CCORR)
                / edges.sum()
            )
    offsets = np.hypot(*(np.indices(sums.shape) - reach))
    return float(offsets.flat[sums.argmax()]) if sums.max() > 1.1 * sums[offsets < 8].max() else 0.0


def strangers(views: Sequence[View], tracks: Tracks) -> list[int]:
    """Views that share neither print nor colours with the others."""
    if len(views) < 4:
        return []
    palettes = np.array([palette(colour_bins(to_bgr(v.image)), v.mask) for v in views])
    roots = np.sqrt(palettes)
    likeness = (roots @ roots.T - 2 * np.eye(len(views))).max(axis=1)
    is_tied = tracks.ties(len(views)).max(axis=1) >= MIN_TIES
    least = OPTIONS.min_colours * np.median(likeness)
    return np.flatnonzero(~is_tied & (likeness < least)).tolist()


def open_rim(view: View) -> float:
    """The share of the mask's outline that has much the same colour on both sides."""
    mask = view.mask > 0
    reach = max(0.015 * width_of(mask), 1.5)
    roots = np.dstack([np.sqrt(to_bgr(view.image), dtype=np.float32), np.ones(mask.shape, "f4")])
    rim = mask & ~grown(mask, -1.4)
    if rim.sum() < 20:
        return 0.0
    inner, outer = (
        cv2.GaussianBlur(roots * own[..., None], (0, 0), 1.5 * reach)[rim]
        for own in (grown(mask, -reach), ~grown(mask, reach))
    )
    change = inner[:, :3] / (inner[:, 3:] + 1e-6) - outer[:, :3] / (outer[:, 3:] + 1e-6)
    return float(np.mean(abs(change).max(axis=1) < 0.7))
