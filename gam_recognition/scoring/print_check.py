"""Whether the whole of the best view bears out a configuration of region matches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gam_recognition.base.pixels import Array
from gam_recognition.model.frame import Frame
from gam_recognition.scoring import print_doubts
from gam_recognition.scoring.hypothesis import Hypothesis
from gam_recognition.scoring.identities import Sighting
from gam_recognition.scoring.view_warp import ViewWarp, best_view

_MIN_PIXELS = 20


@dataclass(frozen=True)
class PrintOptions:
    """The limits of the measures in print_doubts."""

    min_agreement: float = 0.28
    sure_agreement: float = 0.6
    """From here on, the mirror image is not tried."""
    min_lead_over_mirror: float = 0.42
    """Of the agreement, less the mirror's lead."""
    min_lead_of_pose: float = 0.25
    """The same under a rigid pose, which cannot bend to the print."""
    max_hue_turn: float = 0.4
    max_surrounded: float = 0.93
    max_open_rim: float = 0.19
    max_open_surface: float = 0.1
    refuted_share: float = 0.4
    """What is left of the score."""
    trusted_frames: int = 15
    """For which a tracked instance that has passed is not checked again."""


class PrintCheck:
    """One for each stream."""

    def __init__(self, min_score: float, options: PrintOptions) -> None:
        self._min_score, self._options = min_score, options
        self._passed: list[tuple[Sighting, int]] = []
        """Those of the last frame, and the frames since their check."""

    def of_matches(self, hypotheses: Sequence[Hypothesis], frame: Frame, *, track: bool) -> None:
        """What is refuted loses most of its score."""
        if not track:
            self._passed = []
        for own, matches in _with_matches(hypotheses, frame):
            if self._age(own):
                continue
            warp = ViewWarp.of_matches(own.model.root, matches, frame.pixels)
            matched = warp.within(own.outline)
            if matched.sum() >= _MIN_PIXELS and (doubt := self._refutation(warp, matched)):
                own.doubt, own.score = doubt, own.score * self._options.refuted_share
                own.believed = own.score >= self._min_score

    def of_poses(self, hypotheses: Sequence[Hypothesis], frame: Frame) -> None:
        """A rigid pose tells exactly what each place should show."""
        passed = []
        for own, matches in _with_matches(hypotheses, frame):
            age = self._age(own)
            if not (age or own.doubt) and own.fit and own.fit.rigid and frame.camera:
                part, pose, view = own.model.root, own.fit.camera_from_centre, best_view(matches)
                if part.views[view].print_share > 0:
                    warp = ViewWarp.of_pose(part, view, pose, frame.camera, frame.pixels)
                    own.doubt = self._objection(warp, own, frame.depth) if warp else ""
            if not own.doubt:
                passed.append((own.sighting, age))
        self._passed = passed

    def _age(self, own: Hypothesis) -> int:
        """0 if a check is due."""
        ages = (age + 1 for last, age in self._passed if _is_near(last, own.sighting))
        return min(ages, default=0) % self._options.trusted_frames

    def _objection(self, warp: ViewWarp, own: Hypothesis, depth: Array | None) -> str:
        options, matched = self._options, warp.within(own.outline)
        if matched.sum() < _MIN_PIXELS:
            return ""
        detail = print_doubts.Detail.of(warp)
        if self._is_mirrored(warp, matched, detail.agreement(matched), options.min_lead_of_pose):
            return "its print is not where the pose puts it"
        rim = print_doubts.open_rim(warp, detail, matched)
        # Depth alone cannot tell other print from a sheet that lies on the object.
        if rim > options.max_open_rim or (
            rim > options.max_open_rim / 3
            and depth is not None
            and print_doubts.open_surface(warp, detail, matched, depth) > options.max_open_surface
        ):
            return "a side that is in plain view has other print"
        return ""

    def _is_mirrored(self, warp: ViewWarp, matched: Array, agreement: float, least: float) -> bool:
        is_sure = agreement >= self._options.sure_agreement
        return not is_sure and agreement - print_doubts.mirror_lead(warp, matched) < least

    def _refutation(self, warp: ViewWarp, matched: Array) -> str:
        options, agreement = self._options, print_doubts.Detail.of(warp).agreement(matched)
        if agreement < options.min_agreement:
            return "only lines agree, and not what lies along them"
        if print_doubts.hue_turn(warp, matched) > options.max_hue_turn:
            return "it has other colours"
        if print_doubts.surrounded(warp, matched) > options.max_surrounded:
            return "only a patch agrees, and nothing around it"
        if self._is_mirrored(warp, matched, agreement, options.min_lead_over_mirror):
            return "it looks mirrored"
        return ""


def _with_matches(hypotheses: Sequence[Hypothesis], frame: Frame) -> list[tuple[Hypothesis, Array]]:
    if frame.image is None:
        return []
    return [(own, own.matches) for own in hypotheses if own.believed and own.matches is not None]


def _is_near(first: Sighting, second: Sighting) -> bool:
    apart = math.dist(first.centre.tolist(), second.centre.tolist())
    return first.object == second.object and apart < 0.3 * first.reach
