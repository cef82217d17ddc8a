"""Turns that leave an object as it is."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import cross_matrix

MAX_ORDER = 36
_MAX_TURNS = 120
_SAME_TRACE = 1 + 2 * np.cos(np.radians(4.5))


@dataclass(frozen=True)
class Symmetry:
    """In the object's frame. All of one object share their point."""

    axis: tuple[float, float, float]
    point: tuple[float, float, float]
    order: int
    """The equal positions in a full turn about the axis; 0 if all are."""


class EqualPoses:
    """The group that some symmetries generate, for poses of the point `origin` of the object."""

    def __init__(self, symmetries: Sequence[Symmetry], origin: Array | None = None) -> None:
        self.free_axes = [np.array(own.axis) for own in symmetries if not own.order]
        self._point = np.array(symmetries[0].point if symmetries else np.zeros(3), float)
        self._point -= 0 if origin is None else origin
        steps = [
            cv2.Rodrigues(2 * np.pi / own.order * np.array(own.axis))[0]
            for own in symmetries
            if own.order
        ]
        turns = [np.eye(3)]
        for turn in turns:
            for product in (turn @ step for step in steps):
                if len(turns) < _MAX_TURNS and np.tensordot(turns, product).max() < _SAME_TRACE:
                    turns.append(product)
        self.turns = np.array(turns)

    def nearest(self, poses: Array, rotation: Array) -> Array:
        """For each pose of 3 or 4 rows, the equal one whose rotation is nearest to that given."""
        if len(self.turns) == 1 and not self.free_axes:
            return poses
        options = poses[:, None, :3, :3] @ self.turns
        if len(self.free_axes) > 1:
            options[:] = rotation
        elif self.free_axes:
            cross = cross_matrix(self.free_axes[0])
            back = options.swapaxes(2, 3) @ rotation
            angles = np.arctan2(np.tensordot(back, cross), -np.tensordot(back, cross @ cross))
            sines, cosines = np.sin(angles)[..., None, None], np.cos(angles)[..., None, None]
            options = options @ (np.eye(3) + sines * cross + (1 - cosines) * cross @ cross)
        best = options[np.arange(len(poses)), np.tensordot(options, rotation).argmax(axis=1)]
        result = poses.copy()
        result[:, :3, 3] += (poses[:, :3, :3] - best) @ self._point
        result[:, :3, :3] = best
        return result

    def degrees_from(self, poses: Array, rotation: Array) -> Array:
        traces = np.tensordot(self.nearest(poses, rotation)[:, :3, :3], rotation)
        return np.degrees(np.arccos(np.clip((traces - 1) / 2, -1, 1)))
