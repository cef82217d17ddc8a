"""Possible grasps, before the surroundings are known."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import apply
from gam_recognition.grasping.grippers import Gripper, ParallelGripper
from gam_recognition.model.result import Grasp

MARGIN = 0.003
"""Metres that the gripper keeps from what it must not touch."""
LEAST_BITE, FULL_BITE = 0.003, 0.02
"""Metres by which fingertips pass the contact: at least, and beyond which nothing is gained."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """A row for each."""

    axes: Array
    """The gripper's x, y and z, as rows."""
    contacts: Array
    """Midway between the two points that the fingers press, or under the cup."""
    widths: Array
    openings: Array
    bites: Array
    """How far the tip passes the contact."""
    quality: Array
    """From 0 to 1: how well the surface there suits the gripper."""

    def __len__(self) -> int:
        return len(self.quality)

    def __getitem__(self, chosen: Array) -> "Candidates":
        return Candidates(*(getattr(self, own.name)[chosen] for own in fields(self)))

    @property
    def tips(self) -> Array:
        return self.contacts + self.bites[:, None] * self.axes[:, 2]

    def moved(self, pose: Array) -> "Candidates":
        axes = (self.axes.reshape(-1, 3) @ pose[:3, :3].T).reshape(-1, 3, 3)
        return replace(self, axes=axes, contacts=apply(pose, self.contacts))

    def grasps(self, gripper: Gripper, scores: Array) -> tuple[Grasp, ...]:
        frames = np.tile(np.eye(4), (len(self), 1, 1))
        frames[:, :3, :3], frames[:, :3, 3] = self.axes.swapaxes(1, 2), self.tips
        numbers = np.column_stack([self.widths, self.openings, scores]).tolist()
        return tuple(
            Grasp(gripper.kind, frame, width, opening, gripper.approach, score)
            for frame, (width, opening, score) in zip(frames, numbers, strict=True)
        )


def joined(parts: Sequence[Candidates]) -> Candidates:
    none = Candidates(np.zeros((0, 3, 3)), np.zeros((0, 3)), *np.zeros((4, 0)))
    columns = ([getattr(p, own.name) for p in (none, *parts)] for own in fields(Candidates))
    return Candidates(*map(np.concatenate, columns))


def openings(gripper: ParallelGripper, widths: Array) -> Array:
    return np.minimum(widths + 2 * max(gripper.play, gripper.least_play), gripper.opening)


def cramped(found: Candidates, gripper: ParallelGripper) -> Candidates:
    """The same grasps for little room: less open, and less deep."""
    narrow = np.minimum(found.widths + 2 * gripper.least_play, found.openings)
    return replace(found, openings=narrow, bites=np.minimum(found.bites, 2 * LEAST_BITE))


def axes_of(closing: Array, approach: Array) -> Array:
    return np.stack([np.cross(closing, approach), closing, approach], axis=-2)


def across(directions: Array) -> Array:
    """A unit vector at right angles to each, and to the coordinate axis that is farthest off."""
    others = np.cross(directions, np.eye(3)[abs(directions).argmin(axis=-1)])
    return others / np.linalg.norm(others, axis=-1, keepdims=True)


def spread_out(places: Array, apart: float, most: int) -> Array:
    """The first rows that each lie that far from all chosen before them."""
    chosen: list[int] = []
    is_open = np.ones(len(places), bool)
    while len(chosen) < most and is_open.any():
        chosen.append(int(is_open.argmax()))
        is_open &= np.square(places - places[chosen[-1]]).sum(axis=1) > apart**2
    return np.array(chosen, int)
