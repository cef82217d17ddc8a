"""Following sets of surfels and contours through the frames of a recording with depth."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.base.records import joined
from gam_recognition.geometry.transforms import apply
from gam_recognition.model.joints import PRISMATIC, REVOLUTE, Joint
from gam_recognition.model.matches import State
from gam_recognition.parts.depth_scene import DepthScene
from gam_recognition.parts.linkages import FAR, NEAR, linkage_of, onward

_WORTH = np.array([0, 1, -0.3, -2, 0.4, 0], np.float32)
"""Of a point that is unknown, seen, hidden, refuted, seen from behind or unmeasured."""
_POINTS, _LOST = 400, 0.12
_STEP = {REVOLUTE: 0.7, PRISMATIC: 0.1}
"""The most that a joint moves from one frame to the next, in radians or metres."""
_Starts = Callable[[int, State, State], Iterator[tuple[State, Sequence[float]]]]
"""From a frame's number and the last two states, to starts and their leeways."""


@dataclass(frozen=True, eq=False)
class Patch:
    """Points of the object. Values for them run over the surfels and then the contours."""

    surfels: Array
    contours: Array

    @cached_property
    def places(self) -> Array:
        return np.concatenate([self.surfels["position"], self.contours["position"]])

    @cached_property
    def body(self) -> _core.Body:
        return _core.Body(self.surfels, self.contours)

    @cached_property
    def beside(self) -> Array:
        """For each contour, the surfel on its side."""
        inward = self.contours["position"] - 0.006 * self.contours["outward"]
        rows = np.hstack([self.surfels["position"], 0.02 * self.surfels["normal"]])
        return cKDTree(rows).query(np.hstack([inward, 0.02 * self.contours["normal"]]))[1]

    def with_contours(self, values: Array) -> Array:
        """From those of the surfels."""
        return np.concatenate([values, values[self.beside]])

    def where(self, chosen: Array) -> "Patch":
        return Patch(
            self.surfels[chosen[: len(self.surfels)]], self.contours[chosen[len(self.surfels) :]]
        )

    def moved(self, pose: Array) -> "Patch":
        surfels, contours = self.surfels.copy(), self.contours.copy()
        for points in (surfels, contours):
            points["position"], points["normal"] = (
                apply(pose, points["position"]),
                points["normal"] @ pose[:3, :3].T,
            )
        contours["outward"] = contours["outward"] @ pose[:3, :3].T
        return Patch(surfels, contours)

    @staticmethod
    def of_all(patches: Sequence["Patch"]) -> "Patch":
        return Patch(
            joined([own.surfels for own in patches]), joined([own.contours for own in patches])
        )


class Recording:
    """`first` is the number of the model image, in which the object has the pose `start`."""

    def __init__(self, scenes: Sequence[DepthScene], first: int, start: Array) -> None:
        self.scenes, self.first, self.start = scenes, first, start

    def follow(self, patch: Patch) -> Array:
        """The poses of a rigid piece."""

        def starts(
            index: int, last: State, before: State
        ) -> Iterator[tuple[State, Sequence[float]]]:
            yield from ((onward(last, before), NEAR), (last, FAR), (onward(last, before), FAR))

        return np.array([pose for pose, _ in self._followed([patch], [], starts)])

    def refit(
        self, patches: Sequence[Patch], joints: Sequence[Joint], hints: Sequence[State]
    ) -> list[State]:
        """From earlier states, in which a position is NaN if it is not known."""
        bodies, steps = [patch.body for patch in patches], [_STEP[joint.type] for joint in joints]

        def starts(
            index: int, last: State, before: State
        ) -> Iterator[tuple[State, Sequence[float]]]:
            (pose, positions), ahead = hints[index], onward(last, before)[1]
            yield (pose, np.where(abs(positions - last[1]) < steps, positions, ahead)), NEAR
            yield (pose, ahead), NEAR
            near = [
                replace(joint, limits=(middle - reach, middle + reach))
                for joint, middle, reach in zip(joints, last[1], steps, strict=True)
            ]
            for own in (pose, last[0]):
                yield self.scenes[index].core.sweep(linkage_of(bodies, near), (own, ahead), 0), NEAR

        return self._followed(patches, joints, starts)

    def _followed(
        self, patches: Sequence[Patch], joints: Sequence[Joint], starts: _Starts
    ) -> list[State]:
        """Away from the model image, both ways. Later starts are for when the first fails."""
        bodies = [patch.body for patch in patches]
        linkage, rest = linkage_of(bodies, joints), (self.start, np.zeros(len(joints)))
        states = {self.first: rest}
        for run in (range(self.first + 1, len(self.scenes)), range(self.first - 1, -1, -1)):
            last, before, usual = rest, rest, 1.0
            for index in run:
                frame, best = self.scenes[index].core, -np.inf
                for start, leeways in starts(index, last, before):
                    state = frame.fit(linkage, start, leeways, _POINTS).state
                    score = float(np.mean([own[2] for own in frame.judge_all(linkage, state, 0)]))
                    if score > best + 0.01:
                        best, states[index] = score, state
                    if best > 0.93 * usual:
                        break
                before, usual = last, max(best, 0.97 * usual)
                last = states[index] if best > _LOST or joints else last
        return [states[index] for index in range(len(self.scenes))]

    def verdicts(self, patch: Patch, poses: Array, frames: Sequence[int] = ()) -> Array:
        """For each frame and point."""
        judged = (
            self.scenes[n].core.judge(patch.body, poses[n], 10**6)
            for n in frames or range(len(poses))
        )
        return np.array([np.concatenate(own) for own in judged])

    def worth(self, patch: Patch, poses: Array) -> Array:
        """For each frame and point, how well these poses explain it: 1 if it is seen."""
        return _WORTH[self.verdicts(patch, poses)]

    def scores(self, patch: Patch, poses: Array) -> Array:
        pairs = zip(self.scenes, poses, strict=True)
        return np.array([scene.core.score(patch.body, pose) for scene, pose in pairs])

    def holds(self, patch: Patch, poses: Array) -> Array:
        """The frames in which it was not lost."""
        scores = self.scores(patch, poses)
        return scores > max(0.35 * scores[self.first], _LOST)

    @staticmethod
    def poses(patches: Sequence[Patch], joints: Sequence[Joint], states: Sequence[State]) -> Array:
        """For each part and frame."""
        linkage = linkage_of([patch.body for patch in patches], joints)
        return np.array([linkage.poses(state) for state in states]).swapaxes(0, 1)
