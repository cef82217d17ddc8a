"""The best fit for each place, and how far the best other name and pose lie behind it.

Only one explanation of a place can be right, so a rival's odds divide the winner's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.matching.outline_scene import OutlineScene
from gam_recognition.model.result import bounds_of
from gam_recognition.scoring.candidates import HOPELESS, Candidate
from gam_recognition.scoring.outline import outline_of_fit


@dataclass(frozen=True)
class RivalOptions:
    same_place: float = 0.4
    """The share of the smaller of two fits that the larger covers."""
    part_share: float = 0.3
    """Of the areas. Under it, the smaller may be a part of the larger, or stand before it."""
    part_penalty: float = 3.0
    """Log odds: a part of a larger thing is the commonest false alarm."""
    other_pose_degrees: float = 25
    other_pose_distance: float = 0.15
    other_poses: int = 4


@dataclass(eq=False)
class Winner:
    candidate: Candidate
    outline: tuple[Array, ...]
    odds: float
    """That the object is there."""
    pose_odds: float
    """That it has this pose."""
    printed: set[int]
    """The hypotheses of region matches that are of the same instance."""


def choose_winners(
    candidates: Sequence[Candidate], least_odds: float, scene: OutlineScene, options: RivalOptions
) -> list[Winner]:
    ranked = [own for own in candidates if own.odds > HOPELESS]
    ranked.sort(key=lambda own: -own.odds - own.pose_prior)
    if not ranked:
        return []
    rays = np.concatenate([own.fit["probes"] for own in ranked])
    probes = np.rint(scene.pixels_of(rays)).astype(int).reshape(len(ranked), -1, 2)
    areas = np.array([own.fit["area"] for own in ranked])
    is_open, penalties, winners = np.ones(len(ranked), bool), np.zeros(len(ranked)), []
    for index, best in enumerate(ranked):
        if not is_open[index] or best.odds < least_odds:
            continue
        if not (outline := outline_of_fit(best.outlines, best.fit, scene)):
            continue
        ratios = areas / areas[index]
        meets = _share_inside(probes, outline) * np.maximum(ratios, 1) > options.same_place
        alike = (ratios > options.part_share) & (ratios < 1 / options.part_share)
        is_open[index] = False
        rivals = np.flatnonzero(is_open & meets & alike)
        is_open[rivals] = False
        winner = _against(best, [ranked[rival] for rival in rivals], outline, options)
        winners.append((index, winner))
        certainty = 1 / (1 + np.exp(-2 * winner.odds))
        # A smaller copy is farther away, and so cannot stand before this one.
        is_copy = np.array([own.model is best.model for own in ranked])
        is_part = meets & (ratios <= options.part_share)
        penalties = np.maximum(penalties, is_part * certainty * np.where(is_copy, 3, 1))
    for index, winner in winners:
        winner.odds -= options.part_penalty * penalties[index]
        winner.pose_odds -= options.part_penalty * penalties[index]
    return [winner for _, winner in winners]


def _share_inside(points: Array, outline: tuple[Array, ...]) -> Array:
    x, y, width, height = bounds_of(outline)
    canvas = np.zeros((height + 2, width + 2), np.uint8)
    cv2.fillPoly(canvas, list(outline), (1,), offset=(1 - x, 1 - y))
    places = (points - (x - 1, y - 1)).clip(0, (width + 1, height + 1))
    return canvas[places[..., 1], places[..., 0]].mean(axis=1)


def _against(
    best: Candidate, others: Sequence[Candidate], outline: tuple[Array, ...], options: RivalOptions
) -> Winner:
    same = [own for own in others if own.model is best.model]
    best.rivals = [own for own in others if own.model is not best.model][:1]
    against = [0.0, *(own.odds for own in best.rivals)]
    odds = best.odds - float(np.logaddexp.reduce(against))
    if same and best.outlines.mesh:
        poses = np.array([own.pose for own in same])
        differs, last = np.ones(len(same), bool), best
        # Each other pose counts once, however many fits have come to it.
        for count in range(options.other_poses):
            turned = best.outlines.equal.degrees_from(poses, last.pose[:3, :3])
            moved = abs(np.log(poses[:, 2, 3] / last.pose[2, 3]))
            differs &= (turned > options.other_pose_degrees) | (moved > options.other_pose_distance)
            if not differs.any():
                break
            last = same[int(differs.argmax())]
            best.rivals += [] if count else [last]
            against.append(last.odds + last.pose_prior - best.pose_prior)
    pose_odds = best.odds - float(np.logaddexp.reduce(against))
    printed = {own.printed for own in (best, *same) if own.printed is not None}
    return Winner(best, outline, odds, pose_odds, printed)
