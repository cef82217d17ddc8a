"""Masks from the cameras' poses: the object is the volume that all views agree on.

Colours give a volume, and the volume gives better colours. What lies on the table, as a shadow or
a marker does, is in no volume above it.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage

from gam_recognition.base.pixels import Array
from gam_recognition.base.threads import each
from gam_recognition.geometry.grid import Grid
from gam_recognition.geometry.planes import heights
from gam_recognition.geometry.transforms import apply, fixation, frame_along
from gam_recognition.teaching.masks.choice import RIVAL_SHARE, RivalsError
from gam_recognition.teaching.masks.cut import (
    colour_bins,
    colour_odds,
    cut_near,
    grown,
    palette,
    shared,
    width_of,
)
from gam_recognition.teaching.shots import Shot

_MOST_VIEWS, _ROUNDS = 24, 3
_COARSE_CELLS, _FINE_CELLS = 56**3, 40**3
_AGAINST = 4
"""A view that shows background outweighs so many that show the object."""
_TABLE_PIXELS, _OFF_TABLE = 300, 0.7
"""The side of the table's picture, and the change of the colours' roots that is no table."""
_OWN_COLOUR = 2.5
"""Log odds."""


class _Views:
    def __init__(self, shots: Sequence[Shot], poses: Array) -> None:
        self.shots, self.poses = shots, poses
        self.cameras = np.linalg.inv(poses).astype(np.float32)

    def pixels(self, index: int, points: Array) -> tuple[Array, Array]:
        """Of each point, and whether it is in view."""
        shot, local = self.shots[index], apply(self.cameras[index], points)
        assert shot.camera
        pixels = shot.camera.project(local)
        in_view = (local[:, 2] > 0) & ((pixels >= 0) & (pixels <= np.subtract(shot.size, 1))).all(1)
        # Beyond the photo, a lens's polynomial may turn back into it.
        in_view &= (
            np.hypot(*local[:, :2].T)
            < 0.75 * np.hypot(*shot.size) / shot.camera.focal * local[:, 2]
        )
        return np.where(in_view[:, None], pixels, 0), in_view

    def sample(self, index: int, image: Array, points: Array) -> tuple[Array, Array]:
        pixels, in_view = self.pixels(index, points)
        x, y = np.rint(pixels).astype(int).T
        return image[y, x], in_view

    def agreed(self, odds: Sequence[Array], points: Array, doubt: float) -> Array:
        """Which points the views take for the object, by an image of log odds of each.

        Odds down to -`doubt` say nothing, as where the object has the table's colour.
        """
        votes, unseen = np.zeros(len(points)), np.zeros(len(points))
        for index, own in enumerate(odds):
            is_open = (votes > -len(odds) + index) & (unseen < 0.4 * len(odds))
            values, in_view = self.sample(index, own, points[is_open])
            votes[is_open] += in_view * (
                values.clip(0, 1) + _AGAINST * (values + doubt).clip(-1, 0)
            )
            unseen[is_open] += ~in_view
        return (votes > 0.2 * len(odds)) & (unseen < 0.4 * len(odds))

    def silhouette(self, index: int, points: Array, cell: float) -> Array:
        shot, (pixels, in_view) = self.shots[index], self.pixels(index, points)
        assert shot.camera
        mask = np.zeros(shot.image.shape[:2], bool)
        mask[tuple(np.rint(pixels[in_view, ::-1]).astype(int).T)] = True
        reach = cell * shot.camera.focal / apply(self.cameras[index], points.mean(axis=0))[2]
        return grown(grown(mask, reach + 1), -0.6 * reach - 1)


def masks_by_volume(
    shots: Sequence[Shot],
    poses: Array,
    table: Array | None,
    known: Sequence[Array | None],
    threads: int,
) -> list[Array | None]:
    """None where there is no pose, or no volume. Masks that are `known` say what is meant."""
    placed = [n for n, shot in enumerate(shots) if shot.camera and np.isfinite(poses[n, 0, 0])]
    leading = [index for index in placed if known[index] is not None][:_MOST_VIEWS]
    used = leading + [
        n for n in placed[:: 1 + len(placed) // (_MOST_VIEWS + 1)] if n not in leading
    ]
    if len(used) < 4 or (centre := fixation(poses[used])) is None:
        return [None] * len(shots)
    views = _Views([shots[index] for index in used], poses[used])
    found = _volume(views, centre, table, [own for n in leading if (own := known[n]) is not None])
    if not found:
        return [None] * len(shots)
    every = _Views([shots[index] for index in placed], poses[placed])
    points, cell, colours = found

    def settle(index: int) -> Array | None:
        rough = every.silhouette(index, points, cell)
        return cut_near(every.shots[index], rough, colours) if rough.any() else None

    masks = dict(zip(placed, each(settle, range(len(placed)), threads), strict=True))
    return [masks.get(index) for index in range(len(shots))]


def _volume(
    views: _Views, centre: Array, table: Array | None, known: Sequence[Array]
) -> tuple[Array, float, Array] | None:
    """The object's points, their spacing and its palette. The first views have `known` masks."""
    first = views.shots[0]
    assert first.camera
    distance = np.median(np.linalg.norm(views.poses[:, :3, 3] - centre, axis=1))
    radius = 0.35 * distance * np.hypot(*first.size) / first.camera.focal
    grid = Grid.between(centre - radius, centre + radius, _COARSE_CELLS)
    bins = [colour_bins(shot.image) for shot in views.shots]

    def allowed(grid: Grid) -> Array:
        points = grid.points
        inside = (
            np.ones(len(points), bool) if table is None else heights(table, points) > grid.cell / 2
        )
        for index, mask in enumerate(known):
            values, in_view = views.sample(index, grown(mask, 0.1 * width_of(mask)), points)
            inside &= values | ~in_view
        return inside

    def fused(grid: Grid, odds: Sequence[Array], doubt: float) -> Array:
        inside = allowed(grid)
        inside[inside] = views.agreed(odds, grid.points[inside], doubt)
        return _main_body(inside.reshape(grid.shape), grid, centre, radius)

    body = np.zeros(grid.shape, bool)
    if table is not None:
        off_table = _off_table(views, table, centre, 1.6 * radius)
        body = fused(grid, off_table, 0)
    # A low, plain object looks like a patch of the table.
    if not body.any():
        off_table, inside = [np.zeros(own.shape, np.float32) for own in bins], allowed(grid)
        gaps = np.where(inside, np.linalg.norm(grid.points - centre, axis=1), np.inf)
        body = (inside & (gaps < gaps.min() + 1.5 * grid.cell)).reshape(grid.shape)
    for round_ in range(_ROUNDS + 1):
        if not body.any():
            return None
        points = grid.points[body.ravel()]
        masks = [views.silhouette(index, points, grid.cell) for index in range(len(bins))]
        masks[: len(known)] = known
        inner = [
            palette(own, mask & (off >= 0))
            for own, mask, off in zip(bins, masks, off_table, strict=True)
        ]
        if round_ == _ROUNDS:
            break
        odds = [
            cv2.blur(colour_odds(own, colours, _surroundings(own, mask)), (3, 3))
            for own, colours, mask in zip(bins, shared(inner), masks, strict=True)
        ]
        # Beside the object most views show it, and not the table, so it is taken out of them.
        if table is not None and not round_ and any(own.any() for own in off_table):
            hidden = [mask & (own > _OWN_COLOUR) for mask, own in zip(masks, odds, strict=True)]
            off_table = _off_table(views, table, centre, 1.6 * radius, hidden)
        odds = [own + off.clip(-1, 0.5) for own, off in zip(odds, off_table, strict=True)]
        if round_:
            grid = grid.around(
                body, 0.15 * np.ptp(points, axis=0).max() / grid.cell + 2, _FINE_CELLS
            )
        body = fused(grid, odds, 0.7)
    return points, grid.cell, np.mean(inner, axis=0)


def _surroundings(bins: Array, mask: Array) -> Array:
    outside = ~grown(mask, 2)
    near = outside & grown(mask, width_of(mask))
    return (palette(bins, near) + palette(bins[::3, ::3], outside[::3, ::3])) / 2


def _main_body(inside: Array, grid: Grid, centre: Array, radius: float) -> Array:
    labels, count = ndimage.label(inside)
    if not count:
        return inside
    gaps = np.linalg.norm(grid.points[inside.ravel()] - centre, axis=1) / radius
    weights = np.bincount(labels[inside], np.exp(-8 * gaps**2))
    if np.sort(weights)[-2] > RIVAL_SHARE * weights.max() > 20:
        raise RivalsError
    return ndimage.binary_fill_holes(labels == weights.argmax())


def _off_table(
    views: _Views, table: Array, centre: Array, radius: float, hidden: Sequence[Array] = ()
) -> list[Array]:
    """For each view, log odds that a pixel shows other than what the rest see on the table."""
    axes, side = frame_along(table[:3], np.array([1.0, 0, 0])), _TABLE_PIXELS
    corner = centre - heights(table, centre) * table[:3] - radius * axes[:, :2].sum(axis=1)
    steps = axes[:, :2].T * 2 * radius / side
    points = (corner + np.indices((side, side)).T.reshape(-1, 2) @ steps).astype(np.float32)
    roots = [np.sqrt(cv2.blur(shot.image, (3, 3)), dtype=np.float32) + 1 for shot in views.shots]
    samples = [views.sample(index, own, points) for index, own in enumerate(roots)]
    for index, mask in enumerate(hidden):
        samples[index][1][views.sample(index, grown(mask, 2), points)[0]] = False
    pictures = np.array([np.where(in_view[:, None], own, np.nan) for own, in_view in samples])
    # The median of each pixel over the views that show it, which sort first.
    counts = np.isfinite(pictures[..., 0]).sum(axis=0)
    usual = np.sort(pictures, axis=0)[counts // 2, np.arange(len(points))]
    usual[counts < 3] = np.nan
    picture, around = usual.reshape(side, side, 3), np.ones((3, 3))
    limits = (
        cv2.erode(np.nan_to_num(picture), around),
        cv2.dilate(np.nan_to_num(picture, nan=99), around),
    )
    odds = []
    for shot, pose, own, seen in zip(views.shots, views.poses, roots, pictures, strict=True):
        assert shot.camera
        own = own[::2, ::2]
        ratios = (seen / usual)[np.isfinite(seen[:, 0] + usual[:, 0])]
        own = own / (np.median(ratios[::5], axis=0) if len(ratios) else 1)
        pixels = 2 * np.indices(own.shape[1::-1]).T.reshape(-1, 2)
        sights = shot.camera.lift(pixels, np.ones(len(pixels))) @ pose[:3, :3].T
        lengths = heights(table, pose[:3, 3]) / np.maximum(-sights @ table[:3], 1e-6)
        places = (pose[:3, 3] + lengths[:, None] * sights - corner) @ np.linalg.pinv(steps)
        places = places.clip(-9, side + 9).reshape(*own.shape[:2], 2).astype(np.float32)
        low, high = (
            cv2.remap(limit, places, None, cv2.INTER_NEAREST, borderValue=(value,) * 3)
            for limit, value in zip(limits, (0, 99), strict=True)
        )
        off = cv2.blur(np.maximum(low - own, own - high).max(axis=2).clip(0, 3), (3, 3))
        # Beyond the picture nothing speaks for the object or against it.
        is_known = high[..., 0] < 99
        limit = max(_OFF_TABLE, 2.5 * float(np.median(off[is_known]))) if is_known.any() else 1
        odds.append(cv2.resize(np.where(is_known, off / limit - 1, 0), shot.size))
    return odds
