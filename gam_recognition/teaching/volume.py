"""The object's volume: inside the masks of the placed views, behind their depths, on the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from gam_recognition.base.pixels import Array, size_of
from gam_recognition.geometry.box import extent
from gam_recognition.geometry.depth import depth_noise
from gam_recognition.geometry.grid import Grid
from gam_recognition.geometry.planes import heights
from gam_recognition.geometry.transforms import apply, fixation
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.model.surface import GRID
from gam_recognition.model.view import View
from gam_recognition.teaching.depth_maps import DepthMap

_MIN_SPREAD = 0.15
"""Of the lines of sight, for masks alone to enclose the object; see `fixation`."""
_MOST_VIEWS = 40
_COARSE_CELLS, FINE_CELLS = 32**3, 56**3
_VIEWS_PER_DOUBT, _SENSED_PER_DOUBT, _LOOSE_VIEWS = 32, 5, 4
"""One mask in so many may be wrong: without depth, with it, and against what is measured."""
_MASK_WEIGHT = 0.5
"""Of a view's vote against a point outside its mask, beside one by its depth."""
_FAR = 1e3


@dataclass(frozen=True, eq=False)
class Placed:
    view: View
    pose: Array
    """The camera in the object's frame."""
    depth: DepthMap | None

    @cached_property
    def _signed(self) -> Array:
        """Pixels outside the mask."""
        signed = cv2.distanceTransform(255 - self.view.mask, cv2.DIST_L2, 5).clip(max=_FAR)
        signed -= cv2.distanceTransform(self.view.mask, cv2.DIST_L2, 5).clip(max=_FAR)
        return signed - np.sign(signed) / 2

    @cached_property
    def has_detail(self) -> Array:
        return self.view.detail() & (cv2.erode(self.view.mask, np.ones((9, 9))) > 0)

    def project(self, points: Array) -> tuple[Array, Array]:
        """Their pixels in the view, and their depths."""
        local = apply(np.linalg.inv(self.pose).astype(np.float32), points)
        return self.view.from_photo(self.view.lens.project(local)).astype(np.float32), local[:, 2]

    def is_beside(self, points: Array, body: Array, cell: float) -> Array:
        """Whether the view shows points beside a body, whose own points are a cell apart."""
        pixels, depths = self.project(np.vstack([body, points]))
        pitch = cell * self.view.matrix[0, 0] / np.median(depths)
        size = np.divide(size_of(self.view.mask), pitch).astype(int) + 1
        x, y = (pixels / pitch).clip(0, size - 1).astype(int).T
        covered = np.zeros(size[::-1], np.uint8)
        covered[y[: len(body)], x[: len(body)]] = 1
        return cv2.dilate(covered, np.ones((3, 3)))[y[len(body) :], x[len(body) :]] == 0

    def look(self, points: Array) -> tuple[Array, Array, Array]:
        """How far points lie outside the cone of the mask; how far before the measured depth; and
        whether that is sure. Tracks on plain areas follow glints, and would dig holes."""
        view, (pixels, depths) = self.view, self.project(points)
        inside = pixels.clip(0, np.subtract(size_of(view.mask), 1, dtype=np.float32))
        beyond = _sample(self._signed, inside, cv2.INTER_LINEAR)
        # Where the photo cuts the object off, it may go on.
        beyond += np.hypot(*(pixels - inside).T) * (beyond > 0)
        before, is_sure = np.full(len(points), np.nan, np.float32), beyond < 0
        if self.depth:
            before = _sample(self.depth.measured, inside / GRID, cv2.INTER_NEAREST) - depths
            before[~is_sure] = np.nan
        if self.depth and view.depth is None:
            is_sure = _sample(self.has_detail.view(np.uint8), inside, cv2.INTER_NEAREST) > 0
        return beyond * abs(depths) / view.matrix[0, 0], before, is_sure

    def cloud(self) -> Array:
        """What was measured, in the object's frame."""
        return apply(self.pose, self.depth.points(self.view)) if self.depth else np.zeros((0, 3))


@dataclass(frozen=True, eq=False)
class Volume:
    grid: Grid
    distances: Array
    """Signed, from each point of the grid to the surface."""
    is_enclosed: bool
    """By masks from all sides. If not, it ends at the box of what was measured."""

    @cached_property
    def mesh(self) -> SourceMesh:
        """Closed, with faces that are anticlockwise from outside."""
        from skimage.measure import marching_cubes

        cell = self.grid.cell
        # No vertex may fall on a point of the grid, where its faces would have no area.
        distances = np.where(abs(self.distances) < 0.02 * cell, 0.02 * cell, self.distances)
        vertices, faces, _, _ = marching_cubes(np.pad(distances, 1, constant_values=cell), 0)
        return SourceMesh(self.grid.corner + cell * (vertices - 1.0), faces)

    def beyond(self, points: Array) -> Array:
        """How far points lie outside it, up to a few cells."""
        places = ((points - self.grid.corner) / self.grid.cell).T
        return ndimage.map_coordinates(self.distances, places, order=1, cval=9 * self.grid.cell)


def fuse(placed: Sequence[Placed], table: Array | None, cells: int = FINE_CELLS) -> Volume | None:
    """None if nothing lies inside all masks, or if nothing bounds it."""
    placed = placed[:: -(-len(placed) // _MOST_VIEWS)]
    if ball := _ball_around(placed):
        coarse = Grid.between(ball[0] - ball[1], ball[0] + ball[1], _COARSE_CELLS)
        near = _Votes(placed, coarse, with_depth=False).tightest[len(placed) // _SENSED_PER_DOUBT]
        near = (
            np.maximum(near, -_FAR if table is None else -heights(table, coarse.points))
            < coarse.cell / 2
        )
        if not near.any():
            return None
        grid = coarse.around(near, 1, cells)
        distances = _distances(placed, table, grid)
    else:
        cloud = np.concatenate([own.cloud() for own in placed])
        if len(cloud) < 12:
            return None
        centre, size = extent(cloud)
        size = np.maximum(size, 0.03 * size.max())
        reach = size / 2 + 0.04 * size.max()
        grid = Grid.between(centre - reach, centre + reach, cells)
        beyond = (abs(grid.points - centre) - size / 2).max(axis=1).reshape(grid.shape)
        distances = np.maximum(_distances(placed, table, grid), beyond)
    distances = ndimage.gaussian_filter(distances.clip(-3 * grid.cell, 3 * grid.cell), 0.7)
    labels, count = ndimage.label(distances < grid.cell / 2, np.ones((3, 3, 3)))
    if not count or distances.min() > -0.02 * grid.cell:
        return None
    # Crumbs go, and bubbles are filled.
    sizes = np.bincount(labels.ravel(), (distances < 0).ravel())
    body = ndimage.binary_fill_holes((sizes > 0.1 * sizes.max())[labels] & (distances < 0))
    return Volume(grid, np.where(body, -abs(distances), abs(distances)), ball is not None)


def _sample(image: Array, pixels: Array, method: int) -> Array:
    width = 1024  # OpenCV takes no side over 32,767.
    rows = np.pad(pixels, ((0, -len(pixels) % width), (0, 0))).reshape(-1, width, 2)
    return cv2.remap(image, rows, None, method, borderMode=cv2.BORDER_REPLICATE).ravel()[
        : len(pixels)
    ]


def _ball_around(placed: Sequence[Placed]) -> tuple[Array, float] | None:
    """About the point nearest to the lines of sight through the masks."""
    placed = [own for own in placed if not own.view.mask.all()]
    if not placed:
        return None
    circles = [cv2.minEnclosingCircle(cv2.findNonZero(own.view.mask)) for own in placed]
    rays = [
        own.view.lens.rays(own.view.to_photo(np.array(middle)))[0]
        for own, (middle, _) in zip(placed, circles, strict=True)
    ]
    poses = np.array([own.pose for own in placed])
    if (centre := fixation(poses, np.array(rays), _MIN_SPREAD)) is None:
        return None
    radii = [
        reach / own.view.matrix[0, 0] * np.linalg.norm(own.pose[:3, 3] - centre)
        for own, (_, reach) in zip(placed, circles, strict=True)
    ]
    return centre, 1.4 * float(np.percentile(radii, 80))


class _Votes:
    """What the views say of each point of a grid."""

    def __init__(self, placed: Sequence[Placed], grid: Grid, *, with_depth: bool) -> None:
        self.tightest = np.full((len(placed) // _LOOSE_VIEWS + 1, len(grid.points)), -_FAR, "f4")
        """The largest distances beyond the masks, largest first."""
        self.before, self.depths, self.behind = np.zeros((3, len(grid.points)), np.float32)
        """The sum of the distances before sure depths, their number, and how many views have
        measured a surface just in front."""
        self.beyond, self.masks = np.zeros((2, len(grid.points)), np.float32)
        """The sum of the distances beyond masks, and their number."""
        is_open = np.arange(len(grid.points))
        for own in placed:
            self._add(own, is_open, grid, with_depth=with_depth)
            if not len(is_open := is_open[self.tightest[-1, is_open] < 4 * grid.cell]):
                break

    def _add(self, own: Placed, chosen: Array, grid: Grid, *, with_depth: bool) -> None:
        beyond, before, is_sure = own.look(grid.points[chosen])
        band = 3 * grid.cell
        self.beyond[chosen] += beyond.clip(0, band)
        self.masks[chosen] += beyond > 0
        for row in self.tightest:
            held = row[chosen]
            row[chosen], beyond = np.maximum(held, beyond), np.minimum(held, beyond)
        if with_depth and own.depth:
            if own.view.depth is not None:
                distance = float(np.linalg.norm(own.pose[:3, 3] - grid.corner))
                band = max(band, 1.5 * float(depth_noise(distance)))
            counts = is_sure & (before > -band)
            self.before[chosen] += np.where(counts, before.clip(max=band), 0)
            self.depths[chosen] += counts
            self.behind[chosen] += (before < 0) & (before > -2 * band)


def _distances(placed: Sequence[Placed], table: Array | None, grid: Grid) -> Array:
    votes, count = _Votes(placed, grid, with_depth=True), len(placed)
    floor = -_FAR if table is None else -heights(table, grid.points)
    loose = votes.tightest[-1]
    measured = (votes.depths > (count > 5)) & (loose < 4 * grid.cell)
    # A sensor outvotes masks that lack a part, so less hangs on them.
    if any(own.view.depth is not None for own in placed):
        sums = votes.before + _MASK_WEIGHT * votes.beyond
        fused = sums / np.maximum(votes.depths + _MASK_WEIGHT * votes.masks, 1)
        trusted = votes.tightest[count // _SENSED_PER_DOUBT]
        return np.maximum(np.where(measured, fused, trusted), floor).reshape(grid.shape)
    # Where the tightest mask differs little from those that are trusted, it is the better one.
    trusted = votes.tightest[(count > 4) + count // _VIEWS_PER_DOUBT]
    hull = np.minimum(votes.tightest[0], trusted + grid.cell)
    # Print in the backdrop's colour is missing from several masks, but others have measured it.
    is_bitten = (votes.behind > 1) & (loose < -2 * grid.cell) & (hull > 0)
    hull = np.maximum(np.where(is_bitten, -grid.cell, hull), floor)
    carved = np.where(measured, np.maximum(hull, votes.before / np.maximum(votes.depths, 1)), hull)
    if measured.any() and (carved < 0).any():
        carved = np.where(_is_needed(placed, grid, hull, carved), hull, carved)
    return carved.reshape(grid.shape)


def _is_needed(placed: Sequence[Placed], grid: Grid, hull: Array, carved: Array) -> Array:
    """Where false tracks, as those on a round cap, have taken what the masks show."""
    lost, body = (hull < 0) & (carved > 0), grid.points[(carved < 0) & (carved > -2 * grid.cell)]
    needed = np.zeros(len(hull), bool)
    views = sum(own.is_beside(grid.points[lost], body, grid.cell) * 1 for own in placed)
    needed[lost] = views > max(len(placed) // 8, 1)
    return ndimage.binary_dilation(needed.reshape(grid.shape), iterations=2).ravel()


def hull_volume(views: Sequence[View], poses: Array) -> float:
    """Of what lies inside all masks, which is the less the worse the poses are; 0 if unbounded."""
    placed = [Placed(v, p, None) for v, p in zip(views, poses, strict=True) if np.isfinite(p).all()]
    volume = fuse(placed, None, _COARSE_CELLS)
    if volume is None:
        return 0.0
    return (
        float(np.clip(0.5 - volume.distances / volume.grid.cell, 0, 1).sum()) * volume.grid.cell**3
    )
