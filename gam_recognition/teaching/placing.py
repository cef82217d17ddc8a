"""Where the camera stood for each view, by the best means that there is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.bundle import adjust
from gam_recognition.geometry.planes import moved_plane
from gam_recognition.geometry.transforms import align, fixation, inverses
from gam_recognition.geometry.triangulation import Sightings, in_cameras, ray_errors, triangulate
from gam_recognition.geometry.units import check_distance
from gam_recognition.model.view import Tracks, View
from gam_recognition.teaching import alignment, placement
from gam_recognition.teaching.clouds import Cloud
from gam_recognition.teaching.depth_maps import NEIGHBOURS
from gam_recognition.teaching.frontiers import with_outlines
from gam_recognition.teaching.pairs import steps_apart
from gam_recognition.teaching.sightings import ROUGH, depths_of, sightings_of
from gam_recognition.teaching.volume import hull_volume

_ENOUGH_SIGHTINGS, _WORTH_ADJUSTING = 100, 0.7
"""A view needs so many to be adjusted, and the errors must fall to this share."""
MIN_TIES = 25
"""Matched regions, for two views to share print."""


@dataclass(frozen=True, eq=False)
class Layout:
    poses: Array
    """The cameras; NaN where a view is not placed."""
    table: Array | None = None

    @property
    def placed(self) -> Array:
        return np.isfinite(self.poses[:, 0, 0])


def centre_of(views: Sequence[View], poses: Array) -> Array:
    """Of the object, roughly: where the lines of sight through the masks meet."""
    middles = [np.add(view.crop[:2], np.divide(view.crop[2:], 2)) for view in views]
    rays = np.array([v.lens.rays(middle)[0] for v, middle in zip(views, middles, strict=True)])
    if (centre := fixation(poses, rays, 1e-3)) is not None:
        return centre
    first = int(np.isfinite(poses[:, 0, 0]).argmax())
    return (poses[first] @ (*rays[first], 1, 1))[:3]


def by_depth(
    views: Sequence[View],
    tracks: Tracks,
    tables: Sequence[Array | None],
    known: Array,
    *,
    given: bool,
) -> Layout:
    """`tables` are in the optical frames. Views without a `known` pose are joined to the rest."""
    seen, depths = sightings_of(views, tracks), depths_of(views, tracks)
    clouds = [Cloud.of(view, table) for view, table in zip(views, tables, strict=True)]
    if not any(clouds):
        poses = inverses(placement.from_depth(seen, depths, len(views)))
        return Layout(known if np.isfinite(known).any() else poses)
    scan = alignment.Scan.of(clouds, seen, depths)
    poses = alignment.refine(scan, alignment.chain(scan, known), given=given)
    if np.isnan(poses).any():
        poses = inverses(placement.from_depth(seen, depths, len(views), inverses(poses)))
    return Layout(poses, alignment.common_table(tables, poses, scan.centre(poses)))


def by_print(views: Sequence[View], tracks: Tracks) -> Layout:
    """Up to scale. Print that repeats folds the views, so those next in order are tried first."""
    count, ties = len(views), tracks.ties(len(views))
    if count == 1:
        return Layout(np.eye(4)[None])
    choices = [tracks]
    # The ring of photos may have a gap anywhere, and not only between the last and the first.
    gaps = np.count_nonzero(np.roll(ties, -1, axis=1).diagonal() < MIN_TIES)
    if count > 4 and gaps <= 1 + count // 10:
        steps = steps_apart(count)[tracks.leaders, tracks.owners["view"]]
        choices.insert(0, tracks.where(steps <= max(count // 10, 1)))
    best = Layout(np.full((count, 4, 4), np.nan))
    for own in choices:
        seen = sightings_of(views, own)
        layout = Layout(inverses(cameras := placement.from_motion(seen, count)))
        if layout.placed.sum() > best.placed.sum():
            best = Layout(
                inverses(with_outlines(views, seen, cameras, centre_of(views, layout.poses)))
            )
        if best.placed.mean() > 0.85:
            break
    return best


def agreeing_share(views: Sequence[View], tracks: Tracks, poses: Array) -> float:
    """Of the tracks' regions in the placed views; 1 if there are too few to tell."""
    tracks = tracks.where(np.isfinite(poses[tracks.owners["view"], 0, 0]))
    if len(tracks.owners) < MIN_TIES * len(views):
        return 1.0
    return float(triangulate(sightings_of(views, tracks, ROUGH), inverses(poses))[1].mean())


def adjusted(views: Sequence[View], tracks: Tracks, layout: Layout) -> Layout:
    """Given poses, moved until the tracks meet, if that clearly helps. Their frame stays."""
    seen, cameras = sightings_of(views, tracks, ROUGH), inverses(layout.poses)
    points, agree = triangulate(seen, cameras)
    counts = np.bincount(seen.view[agree], minlength=len(views))[layout.placed]
    if layout.placed.sum() < 3 or counts.min() < _ENOUGH_SIGHTINGS:
        return layout
    before = median_error(seen, cameras)
    # Errors within a fraction of the tolerance are those of the tracks themselves.
    if (
        before < 0.08
        or median_error(seen, moved := adjust(seen, cameras)) > _WORTH_ADJUSTING * before
    ):
        return layout
    poses = in_frame_of(layout.poses, inverses(moved), np.nanmedian(points, axis=0))
    # Sides that few tracks tie together can drift apart, which the outlines show.
    is_better = hull_volume(views, poses) >= hull_volume(views, layout.poses) > 0
    return Layout(poses, layout.table) if is_better else layout


def median_error(seen: Sightings, cameras: Array) -> float:
    """Of the rays that agree with their tracks, in tolerances."""
    points, agree = triangulate(seen, cameras)
    errors = (ray_errors(seen, cameras, points) / seen.tolerance)[agree]
    return float(np.median(errors)) if len(errors) else 1.0


def in_frame_of(reference: Array, poses: Array, centre: Array) -> Array:
    """Scaled and moved onto the poses that the `reference` knows, which look at `centre`."""
    both = np.isfinite(reference[:, 0, 0] + poses[:, 0, 0])
    ours, theirs = poses[both, :3, 3], reference[both, :3, 3]
    poses = poses.copy()
    if both.sum() > 1:
        poses[:, :3, 3] *= np.linalg.norm(theirs - theirs.mean(axis=0)) / np.linalg.norm(
            ours - ours.mean(axis=0)
        )
    return motion_onto(reference, poses, centre) @ poses


def motion_onto(reference: Array, poses: Array, centre: Array) -> Array:
    """The same without scaling, as a rigid motion."""
    both = np.isfinite(reference[:, 0, 0] + poses[:, 0, 0])
    reach = np.linalg.norm(reference[both, :3, 3] - centre, axis=1).mean()
    corners = np.column_stack([centre + reach * np.vstack([np.eye(3), -np.eye(3)]), np.ones(6)])
    ours = (poses[both] @ np.linalg.inv(reference[both]) @ corners.T).mean(axis=0).T
    return align(ours[:, :3], corners[:, :3])


def moved_layout(layout: Layout, motion: Array, scale: float = 1) -> Layout:
    """Moved, and then scaled about the new origin."""
    poses = motion @ layout.poses
    poses[:, :3, 3] *= scale
    table = None if layout.table is None else moved_plane(motion, layout.table) * (1, 1, 1, scale)
    return Layout(poses, table)


def check_units(views: Sequence[View], tracks: Tracks, poses: Array) -> None:
    """Compare the tracks' depths by the given poses with those in the depth images."""
    seen, cameras = sightings_of(views, tracks, ROUGH), inverses(poses)
    points, agree = triangulate(seen, cameras)
    if agree.sum() < NEIGHBOURS:
        return
    triangulated = in_cameras(seen, cameras, points)[agree, 2]
    check_distance(float(np.median(triangulated)), "the list of poses")
    ratios = depths_of(views, tracks)[agree] / triangulated
    ratios = ratios[np.isfinite(ratios)]
    if len(ratios) < NEIGHBOURS:
        return
    # A wrong unit shifts all tracks alike. Those on the shading of a plain object scatter.
    low, ratio, high = np.percentile(ratios, [10, 50, 90])
    if not 0.95 < ratio < 1.05 and (low > 1.02 or high < 0.98):
        raise InputError(
            f"depth is {ratio:.3g} times what the camera poses give; check the calibration, that "
            "the poses are in metres, and that depth is in millimetres or at the given depth scale"
        )
