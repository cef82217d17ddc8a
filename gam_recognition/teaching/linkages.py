"""Splitting the surfels of a model image into parts that each earn their place by a joint."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from gam_recognition.base.pixels import Array
from gam_recognition.model.joints import REVOLUTE, Joint
from gam_recognition.model.matches import State
from gam_recognition.model.model import MAX_PARTS
from gam_recognition.teaching.axes import guess_joints, refined
from gam_recognition.teaching.clouds import moved
from gam_recognition.teaching.recording import Patch, Recording

_SEEDS, _MIN_SURFELS = 7, 40
_LEAD = 0.08
"""Of a point's worth under one part's motion over another's, for it to tell them apart."""
_JOINT_SHARE = 0.8
"""Of a part's gain when it moves freely."""
_DETACHED, _FAR_HINGE = 0.1, 0.05
_MIN_GAIN, _MIN_SHARE = 0.15, 0.004
"""What a part must add: for each of its points, and for each of the object's."""


@dataclass(frozen=True, eq=False)
class Draft:
    labels: Array
    """The part of each point, or -1."""
    joints: list[Joint]
    states: list[State]
    poses: Array
    """For each part and frame."""
    by_frame: Array
    """The worth of each point, under each part's motion and in each frame."""

    @cached_property
    def worth(self) -> Array:
        return self.by_frame.mean(axis=1)


class Splitter:
    def __init__(self, recording: Recording, points: Patch, step: Callable[[], None]) -> None:
        self._recording, self.points, self._step = recording, points, step
        surfels = points.surfels
        self._near = cKDTree(surfels["position"]).query(surfels["position"], 9)[1]
        self._count = len(surfels)

    def patches(self, labels: Array) -> list[Patch]:
        return [self.points.where(labels == part) for part in range(labels.max() + 1)]

    def run(self, background: Patch | None) -> Draft:
        draft = self._base(background)
        for _ in range(MAX_PARTS - 1):
            unexplained = self._smoothed(draft.worth.max(axis=0)) < 0.8
            free = self._rigid_pieces(unexplained, draft)
            distinct = [
                own
                for number, own in enumerate(free)
                if own[0] > _MIN_SHARE
                and all((own[1] ^ other[1]).sum() > 0.2 * own[1].sum() for other in free[:number])
            ]
            jointed = (self._jointed(draft, *own) for own in distinct[:4])
            if (better := next(filter(None, jointed), None)) is None:
                break
            draft = self._pruned(better)
        return draft

    def _pruned(self, draft: Draft) -> Draft:
        """Without an earlier part at the end of a chain that the newest has made needless."""
        for part in sorted({*range(1, len(draft.poses) - 1)} - {j.parent for j in draft.joints}):
            others = np.delete(draft.worth, part, axis=0).max(axis=0)
            if np.mean((draft.worth[part] - others)[draft.labels == part]) > _MIN_GAIN:
                continue
            joints = [
                replace(j, parent=j.parent - (j.parent > part), child=j.child - (j.child > part))
                for j in draft.joints
                if j.child != part
            ]
            labels = np.where(draft.labels == part, -1, draft.labels - (draft.labels > part))
            states = [(pose, np.delete(positions, part - 1)) for pose, positions in draft.states]
            draft = self._draft(labels, joints, states)
            return self._settled(self._relabelled(draft), joints, states, 1)
        return draft

    def _smoothed(self, values: Array) -> Array:
        """For the surfels."""
        return values[..., self._near].mean(axis=-1)

    def _rigid_pieces(self, chosen: Array, draft: Draft | None) -> list[tuple[float, Array, Array]]:
        """Grown from the largest flat pieces of the chosen surfels; as from `_free`, best first."""
        normals, left, found = self.points.surfels["normal"], chosen.copy(), []
        for _ in range(_SEEDS):
            if left.sum() < _MIN_SURFELS:
                break
            alike = (normals[left][:100] @ normals.T > 0.92) & left
            seed = max(
                (self._largest(alike[n]) for n in np.argsort(-alike.sum(axis=1))[::12]), key=np.sum
            )
            if seed.sum() < _MIN_SURFELS:
                break
            found.append(self._free(self.points.with_contours(seed), draft))
            left &= ~seed & ~(found[-1][1][: self._count] & (found[-1][0] > 0))
        return sorted(found, key=lambda own: -own[0])

    def _largest(self, chosen: Array) -> Array:
        rows, columns = np.nonzero(chosen[:, None] & chosen[self._near])
        links = sparse.coo_matrix(
            (np.ones(len(rows)), (rows, self._near[rows, columns])), (self._count,) * 2
        )
        labels = connected_components(links, directed=False)[1]
        return chosen & (labels == np.bincount(labels, chosen).argmax())

    def _free(self, members: Array, draft: Draft | None) -> tuple[float, Array, Array]:
        """What a seed that moves freely adds to the draft, its members, and its poses."""
        for _ in range(2):
            self._step()
            patch = self.points.where(members)
            poses = self._recording.follow(patch)
            held = self._recording.holds(patch, poses) | (draft is None)
            worth = self._recording.worth(self.points, poses)[held].mean(axis=0)
            own = self._smoothed(worth)
            if draft is None:
                others = np.zeros(1)
                chosen = own > 0.8 * np.percentile(own[members[: self._count]], 70)
            else:
                others = draft.by_frame[:, held].mean(axis=1).max(axis=0)
                chosen = (own > self._smoothed(others) + _LEAD) & (own > 0.1)
            if chosen.sum() < _MIN_SURFELS:
                return 0.0, members, poses
            members = self.points.with_contours(chosen) & (worth > -0.2)
        return float(np.mean((worth - others.clip(-0.5)) * members) * held.mean()), members, poses

    def _base(self, background: Patch | None) -> Draft:
        """Of the large rigid pieces, that which the background moves with."""
        found = self._rigid_pieces(np.ones(self._count, bool), None)
        found = found or [self._free(np.ones(len(self.points.places), bool), None)]
        most = max(gain for gain, _, _ in found)

        def rank(own: tuple[float, Array, Array]) -> float:
            still = self._recording.worth(background, own[2]).mean() if background else 0
            return still + 0.25 * own[0] / (most + 1e-9)

        _, members, poses = max(found, key=rank)
        return self._draft(np.where(members, 0, -1), [], [(pose, np.zeros(0)) for pose in poses])

    def _draft(self, labels: Array, joints: list[Joint], states: list[State]) -> Draft:
        poses = self._recording.poses(self.patches(labels), joints, states)
        worth = np.array([self._recording.worth(self.points, own) for own in poses])
        return Draft(labels, joints, states, poses, worth)

    def _jointed(
        self, draft: Draft, free_gain: float, members: Array, poses: Array
    ) -> Draft | None:
        child, labels = len(draft.poses), np.where(members, len(draft.poses), draft.labels)
        if np.bincount(labels[: self._count] + 1, minlength=child + 2)[1:].min() < _MIN_SURFELS:
            return None
        patch = self.points.where(members)
        held, places = self._recording.holds(patch, poses), patch.surfels["position"].astype(float)
        drafts = []
        for parent, own in enumerate(draft.poses):
            gaps = cKDTree(self.points.places[labels == parent]).query(places)[0]
            marks = places.mean(axis=0), places[gaps <= np.percentile(gaps, 4)].mean(axis=0)
            between = np.linalg.solve(own, poses)
            for joint, positions in guess_joints(parent, child, between, held, *marks):
                hints = [
                    (pose, np.append(old, new))
                    for (pose, old), new in zip(draft.states, positions, strict=True)
                ]
                drafts.append(self._settled(labels, [*draft.joints, joint], hints, 1))
        best = max(
            drafts, key=lambda own: _total(own) - _detachment(own.joints[-1], places), default=None
        )
        # A part that hangs on one that is not known yet follows no single joint.
        if best is None or _total(best) - _total(draft) < _JOINT_SHARE * free_gain:
            return None
        best = self._settled(self._relabelled(best), best.joints, best.states, 2)
        own = best.labels == child
        gains = (best.worth[child] - best.worth[:child].max(axis=0))[own]
        # A plain patch fits onto any other, so its edges must follow too.
        of_surfels, of_contours = np.split(gains, [own[: self._count].sum()])
        gain = min(of_surfels.mean(), of_contours.sum() / max(len(of_contours), _MIN_SURFELS))
        earns = _total(best) > _total(draft) + _MIN_SHARE and gain > _MIN_GAIN
        return replace(best, labels=self._relabelled(best)) if earns and self._moves(best) else None

    def _moves(self, draft: Draft) -> bool:
        """Whether the last part does, against all others. A little is flexing or depth error."""
        patches = self.patches(draft.labels)
        held = [self._recording.holds(*pair) for pair in zip(patches, draft.poses, strict=True)]
        places = patches[-1].places[:50]
        least = max(0.015, 0.15 * float(np.ptp(places, axis=0).max()))
        for poses, both in zip(draft.poses[:-1], held[:-1] & held[-1], strict=True):
            between = np.linalg.solve(poses, draft.poses[-1])[both]
            if (
                np.linalg.norm(moved(between, places) - places, axis=2).mean(axis=1).max(initial=0)
                < least
            ):
                return False
        return True

    def _settled(
        self, labels: Array, joints: list[Joint], states: list[State], rounds: int
    ) -> Draft:
        patches = self.patches(labels)
        for _ in range(rounds):
            self._step()
            states = self._recording.refit(patches, joints, states)
            for _ in range(3):
                joints, states = refined(self._recording, patches, joints, states)
        return self._draft(labels, joints, states)

    def _relabelled(self, draft: Draft) -> Array:
        """Points that fit several parts alike, as near a hinge, go with their neighbours."""
        worth, places = self._smoothed(draft.worth), self.points.surfels["position"]
        rivals = worth > worth.max(axis=0) - _LEAD
        sure, distances = rivals.sum(axis=0) == 1, np.full(worth.shape, np.inf)
        rows = np.hstack([places, 0.03 * self.points.surfels["normal"]])
        for part, own in enumerate(rivals):
            if (own & sure).sum() < _MIN_SURFELS:
                return draft.labels
            distances[part, own] = cKDTree(rows[own & sure]).query(rows[own])[0]
        labels = self.points.with_contours(
            np.where(worth.max(axis=0) > -0.1, distances.argmin(axis=0), -1)
        )
        # An edge between two parts belongs to that with which it moves.
        own = np.take_along_axis(draft.worth, labels[None].clip(0), axis=0)[0]
        return np.where((own > -0.2) & (own > draft.worth.max(axis=0) - 0.3), labels, -1)


def _detachment(joint: Joint, places: Array) -> float:
    """A loss of worth. A part that bends also fits a hinge far from it, where none can be."""
    if joint.type != REVOLUTE or not joint.line:
        return 0.0
    gaps = np.linalg.norm(np.cross(places - joint.line.point, joint.line.direction), axis=1)
    return _DETACHED * min(float(np.percentile(gaps, 1)) / _FAR_HINGE, 1)


def _total(draft: Draft) -> float:
    return float(draft.worth.max(axis=0).clip(-0.5).mean())
