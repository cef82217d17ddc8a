"""Tracking by outline: the same fit, started from the last frame's states."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.matching.outline_scene import OutlineScene, Request
from gam_recognition.model.model import Model
from gam_recognition.scoring.candidates import Candidate, fitted
from gam_recognition.scoring.rivals import Winner

_STAYS = 1.5
"""Log odds for an object where it was believed a frame ago."""
_JUMPS = -5.0
_MAX_TURN_DEGREES = 50
"""The log odds of a pose that is farther than this from the last published one."""
_SHAKEN = 2.0
"""A fit whose log odds fall by so much may have slipped."""
_SOUGHT_FRAMES = 8
"""For which a lost object is sought near its last place."""
_NEARBY_EFFORT = 0.15


@dataclass(eq=False)
class _Track:
    last: Candidate
    believed: bool
    has_pose: bool
    motion: Array
    """From the pose before the last."""
    lost_frames: int = 0

    def distance(self, own: Candidate) -> float:
        """In radii; infinite if that fit cannot be of this instance."""
        if own.model is not self.last.model or not 0.7 < own.reach / self.last.reach < 1.4:
            return math.inf
        apart = math.dist(own.centre, self.last.centre) / self.last.reach
        return apart if apart < 1 + 0.3 * self.lost_frames else math.inf


class OutlineTracks:
    def __init__(self) -> None:
        self._tracks: list[_Track] = []

    def __bool__(self) -> bool:
        return bool(self._tracks)

    def reset(self) -> None:
        self._tracks = []

    def follow(
        self, models: Mapping[str, Model], scene: OutlineScene
    ) -> tuple[list[Candidate], list[Request]]:
        """The fits from the last states and their rivals, and where to seek what has slipped."""
        self._tracks = [t for t in self._tracks if models.get(t.last.model.name) is t.last.model]
        found, requests = [], []
        for track in self._tracks:
            last = track.last
            states = [(last, last.pose), (last, track.motion @ last.pose)]
            states += [
                (own, own.pose) for own in last.rivals if models.get(own.model.name) is own.model
            ]
            starts = [
                (c.model, p[:3], int(c.fit["viewpoint"]), None) for c, p in states if p[2, 3] > 0
            ]
            own = [fit for fit in fitted(starts, scene) if fit]
            best = max((fit.evidence for fit in own if fit.model is last.model), default=-np.inf)
            if track.believed and (
                track.lost_frames
                or best < max(last.evidence - _SHAKEN, min(last.evidence - 0.5, 0))
            ):
                requests.append(
                    Request(last.model, last.around(1 + 0.3 * track.lost_frames), _NEARBY_EFFORT)
                )
            found += own
        return found, requests

    def favour(self, candidates: Sequence[Candidate]) -> None:
        """Add what the last frame says of each."""
        owners = [self._track_of(own) for own in candidates]
        for track in self._tracks:
            near = [own for own, owner in zip(candidates, owners, strict=True) if owner is track]
            for own in near:
                own.followed = True
                own.support += _STAYS * (track.believed and not track.lost_frames)
            if near and track.has_pose:
                poses, last = np.array([own.pose for own in near]), track.last
                turns = last.outlines.equal.degrees_from(poses, last.pose[:3, :3])
                for own, turn in zip(near, turns.tolist(), strict=True):
                    own.pose_prior = _JUMPS * (turn > _MAX_TURN_DEGREES + 10 * track.lost_frames)

    def update(self, winners: Sequence[Winner], least_odds: float) -> None:
        """Near misses are followed too, so that they need not wait for the next search."""
        tracks, continued = [], set()
        for winner in winners:
            own, believed = winner.candidate, winner.odds >= least_odds
            before, motion = self._track_of(own), np.eye(4)
            if before and before.believed and not believed:
                continue
            if before and not before.lost_frames and own.outlines.mesh:
                pose = own.outlines.equal.nearest(own.pose[None], before.last.pose[:3, :3])[0]
                motion = pose @ np.linalg.inv(before.last.pose)
            elif before and not before.lost_frames:
                motion[:2, 3] = own.centre - before.last.centre
            has_pose = bool(own.outlines.mesh) and winner.pose_odds >= least_odds
            tracks.append(_Track(own, believed, has_pose, motion))
            continued.add(before)
        for track in self._tracks:
            if track.believed and track not in continued and track.lost_frames < _SOUGHT_FRAMES:
                track.lost_frames += 1
                tracks.append(track)
        self._tracks = tracks

    def _track_of(self, own: Candidate) -> _Track | None:
        nearest = min(self._tracks, key=lambda track: track.distance(own), default=None)
        return nearest if nearest and nearest.distance(own) < math.inf else None
