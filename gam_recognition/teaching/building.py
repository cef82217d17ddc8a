"""From views to a part: connect, place, check, mend or drop what does not fit, and measure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.base.progress import Progress
from gam_recognition.geometry.units import check_size
from gam_recognition.model.model import Part
from gam_recognition.model.view import Tracks, View
from gam_recognition.teaching import checks, placing, pose_checks
from gam_recognition.teaching.pairs import (
    PARTNERS,
    degrees_apart,
    descriptor_likeness,
    nearest_pairs,
    pairs_by_likeness,
)
from gam_recognition.teaching.placing import Layout
from gam_recognition.teaching.reconstruction import Body, UnplacedError, covers_masks, surface_of
from gam_recognition.teaching.sightings import ROUGH, without_repeats
from gam_recognition.teaching.tracks import connect

_MOST_DROPPED, _ROUNDS = 1 / 3, 3
_ONE_SIDE = 20
"""Degrees."""
_WORTH_MENDING = 0.35
_DOUBTFUL_FOCAL, _WRONG_FOCAL = 1.06, 1.1


class MisfitError(InputError):
    """The views give a surface, but not one that can be trusted."""


@dataclass(frozen=True, eq=False)
class Guide:
    """What is known of the views beforehand."""

    layout: Layout | None = None
    source: str = ""
    """Of the layout: "camera poses", "a board", or "motion" if it has no scale."""
    frame: str = "centred"
    """See `surface_of`."""
    size: float | None = None
    tables: Sequence[Array | None] = ()
    """In each view's optical frame."""
    mend: Callable[[Body, int], View] | None = None
    """Gives a view a new mask, with the help of the body."""


@dataclass(eq=False)
class Draft:
    views: list[View]
    tracks: Tracks
    threads: int
    progress: Progress
    warnings: list[str] = field(default_factory=list)

    @staticmethod
    def connected(
        views: Sequence[View], poses: Array | None, threads: int, progress: Progress
    ) -> "Draft":
        tracks = connect(views, pairs_of(views, poses), threads, progress)
        return Draft(list(views), tracks, threads, progress)

    @property
    def part(self) -> Part:
        return Part("part_0", tuple(self.views), self.tracks)

    def drop(self, causes: dict[int, str]) -> Array:
        """Returns the flags of those that stay."""
        kept = ~np.isin(range(len(self.views)), list(causes))
        for cause in dict.fromkeys(causes.values()):
            names = ", ".join(
                self.views[n].name for n, own in sorted(causes.items()) if own == cause
            )
            self.warnings.append(f"dropped {names}: {cause}.")
        self.views = [view for view, keep in zip(self.views, kept, strict=True) if keep]
        self.tracks = self.tracks.of_views(kept)
        return kept

    def renew(self, views: dict[int, View], poses: Array | None) -> None:
        """Put these views in the place of others, or after the last."""
        self.views = list((dict(enumerate(self.views)) | views).values())
        is_new = np.isin(range(len(self.views)), list(views))
        pairs = pairs_of(self.views, poses) & (is_new | is_new[:, None])
        kept = self.tracks.where(~is_new[self.tracks.owners["view"]])
        self.tracks = kept.followed_by(connect(self.views, pairs, self.threads, self.progress))


def pairs_of(views: Sequence[View], poses: Array | None) -> Array:
    if poses is not None and np.isfinite(poses).all():
        apart = degrees_apart(poses, placing.centre_of(views, poses))
        return nearest_pairs(apart, 0.7)
    if len(views) <= PARTNERS + 1:
        return ~np.eye(len(views), dtype=bool)
    return pairs_by_likeness(descriptor_likeness([view.descriptors for view in views]))


def measure(draft: Draft, guide: Guide) -> Part:
    """The part with its surface. Views that do not fit leave the `draft`."""
    draft.progress("placing", 0, 3)
    layout, source = _place(draft, guide)
    if len(draft.views) > 1:
        is_calibrated = np.array([bool(view.camera) for view in draft.views])
        layout = replace(layout, poses=np.where(is_calibrated[:, None, None], layout.poses, np.nan))
    if not layout.placed.any():
        raise UnplacedError(_advice(source))
    centre = placing.centre_of(draft.views, layout.poses)
    if source == "motion" and pose_checks.is_folded(layout.poses):
        raise MisfitError(
            "its front and back look alike, and were taken for one side; add photos in between, or "
            "photograph it on the sheet from `gamrec board`"
        )
    draft.tracks, repeated = without_repeats(draft.views, draft.tracks, layout.poses, centre)
    draft.progress("surface", 1, 3)
    trial = replace(draft, warnings=[])
    if source == "depth" and guide.layout and guide.source != "motion":
        far = pose_checks.far_from_given(guide.layout.poses, layout.poses, centre)
        causes = dict.fromkeys(far, "its depth is far from where its pose puts it")
        layout = replace(layout, poses=layout.poses[trial.drop(causes)])
    body = _consistent_body(trial, layout, source, guide)
    draft.progress("surface", 2, 3)
    apart = degrees_apart(body.layout.poses[body.layout.placed], centre)
    if len(apart) > 3 and apart.max() < _ONE_SIDE and not guide.layout:
        trial.warnings.append(
            "all views show one side, and the size is that of this side. If the object was turned "
            "and looks the same all around, leave it still and move the camera."
        )
    if source != "a board":
        trial.warnings += _check_calibration(trial, body.layout)
    try:
        surface = surface_of(body, source, guide.size, guide.frame, repeated)
    except UnplacedError:
        raise UnplacedError(_advice(source)) from None
    if guide.size and not covers_masks(trial.views, surface):
        raise MisfitError(
            "only a part of the object could be measured, and the size may be that of another; "
            "photograph it from all around on the sheet from `gamrec board`"
        )
    if not guide.size:
        check_size(float(surface.size.max()), "depth" if source == "depth" else "the list of poses")
    draft.views, draft.tracks = trial.views, trial.tracks
    draft.warnings += trial.warnings
    return replace(draft.part, surface=surface)


def _place(draft: Draft, guide: Guide) -> tuple[Layout, str]:
    views, tracks, layout = draft.views, draft.tracks, guide.layout
    is_given = layout is not None and guide.source != "motion"
    if layout and is_given:
        placing.check_units(views, tracks, layout.poses)
    # Poses from the background hold for the object only if it stood still.
    elif layout and placing.agreeing_share(views, tracks, layout.poses) < 0.5:
        layout = None
    if any(view.depth is not None for view in views):
        known = layout.poses if layout else np.full((len(views), 4, 4), np.nan)
        found = placing.by_depth(views, tracks, guide.tables, known, given=is_given)
        if layout and found.table is None:
            found = replace(found, table=layout.table)
        return found, "depth"
    if layout is None:
        return placing.by_print(views, tracks), "motion" if len(views) > 1 else "one flat view"
    if guide.source == "camera poses":
        layout = placing.adjusted(views, tracks, layout)
    return layout, guide.source


def _consistent_body(draft: Draft, layout: Layout, source: str, guide: Guide) -> Body:
    def build() -> tuple[Body, dict[int, checks.Misfit]]:
        leeway = 1 if guide.layout is None and source != "depth" else ROUGH
        body = Body.of(draft.views, draft.tracks, layout, leeway, draft.threads)
        return body, checks.misfits(body)

    (body, found), spare = build(), int(_MOST_DROPPED * layout.placed.sum())
    if guide.mend and body.is_surrounded:
        off = [n for n, own in found.items() if max(own.extra, own.missing) > _WORTH_MENDING]
        if off:
            draft.renew({index: guide.mend(body, index) for index in off}, layout.poses)
            body, found = build()
    for _ in range(_ROUNDS):
        worst = max(own.worst for own in found.values())
        # One bad view makes its neighbours look a little bad too.
        bad = {n: own.cause for n, own in found.items() if own.worst > max(1, 0.6 * worst)}
        if not bad or (spare := spare - len(bad)) < 0:
            break
        layout = replace(layout, poses=layout.poses[draft.drop(bad)])
        body, found = build()
    is_empty = body.volume is None and len(body.placed) > 1
    if is_empty and not any(own.depth for own in body.placed.values()):
        raise UnplacedError(_advice(source))
    if is_empty or max(own.worst for own in found.values()) > 1 or checks.all_disagree(found):
        raise MisfitError(
            "the views do not show one rigid object in one place; check the masks with `gamrec "
            "inspect`, the calibration" + (", and that it did not move" if guide.layout else "")
        )
    return body


def _check_calibration(draft: Draft, layout: Layout) -> list[str]:
    factor = checks.focal_factor(draft.views, draft.tracks, layout.poses)
    problem = (
        f"the photos fit a focal length of about {factor * draft.views[0].lens.focal:.0f} pixels, "
        f"not the calibration's {draft.views[0].lens.focal:.0f}; calibrate the camera"
    )
    if max(factor, 1 / factor) > _WRONG_FOCAL:
        raise MisfitError(problem)
    return [f"{problem}."] if max(factor, 1 / factor) > _DOUBTFUL_FOCAL else []


def _advice(source: str) -> str:
    if source == "depth":
        return "the depth images hold too few measurements on the object"
    if source == "camera poses":
        return (
            "the views do not agree with their poses, which must be the camera's optical frame "
            "in the object's frame; or the camera moved too little around the object"
        )
    return (
        "the views could not be placed in 3D; take photos from all around, about 30 degrees apart"
    )
