"""Whether a gripper can get to an object.

Balls that fill the gripper's way must each lie in front of the measured depth. What the object
itself hides counts as free, unless the table or another detection is there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planes import heights
from gam_recognition.geometry.transforms import apply
from gam_recognition.grasping.candidates import MARGIN, Candidates
from gam_recognition.grasping.depth_view import FAR, Body, DepthView, nearest_within
from gam_recognition.grasping.grippers import Gripper, ParallelGripper
from gam_recognition.model.result import Box

_SMALL_HOLE = 0.012
"""Metres from its rim within which a hole in the depth is taken to be like that rim."""
_ROOM = 0.008
"""Metres of further clearance that a grasp is better for."""
_PALM_BALL = 0.015


@dataclass(frozen=True, eq=False)
class _Balls:
    centres: Array
    sides: Array
    """The share of the opening that adds to each one's y."""
    radius: float


def _row(length: float, radius: float) -> Array:
    count = max(int(np.ceil(length / (2 * radius) - 1e-6)), 1)
    return np.linspace(-1, 1, count) * max(length / 2 - radius, 0)


def _grid(*rows: Array | Sequence[float]) -> Array:
    return np.stack(np.meshgrid(*rows, indexing="ij"), axis=-1).reshape(-1, len(rows))


def _tip_size(gripper: Gripper) -> tuple[float, float]:
    """Across one finger, or the cup."""
    if isinstance(gripper, ParallelGripper):
        return gripper.finger_width, gripper.finger_thickness
    return gripper.diameter, gripper.diameter


@cache
def _balls(gripper: Gripper) -> tuple[_Balls, _Balls]:
    """Of the fingers with what they enclose, or of the cup; and of the palm on its way."""
    width, thickness = _tip_size(gripper)
    radius = max(min(width, thickness, 0.02) / 2, 0.004)
    x, z = _row(width, radius), _row(gripper.reach, radius) - gripper.reach / 2
    if isinstance(gripper, ParallelGripper):
        y = _row(thickness, radius) + thickness / 2
        rows = [_grid(x, side * y, z, [side / 2]) for side in (1, -1)]
        rows.append(_grid([0], [0], z[::-2], [-0.4, -0.2, 0, 0.2, 0.4]))
    else:
        rows = [_grid(x, x, z, [0])]
    tips = np.concatenate(rows).astype(np.float32)
    way = -gripper.reach - _PALM_BALL - np.linspace(0, gripper.approach, 4)
    palm = _grid(*(_row(side, _PALM_BALL) for side in gripper.palm), way).astype(np.float32)
    return _Balls(tips[:, :3], tips[:, 3], radius), _Balls(palm, 0 * palm[:, 0], _PALM_BALL)


def room_over(table: Array, found: Candidates, gripper: Gripper) -> Array:
    """The height of the gripper's lowest point, with its tip at the contact."""
    x, y, z = (found.axes.reshape(-1, 3) @ table[:3]).reshape(-1, 3).T
    width, thickness = _tip_size(gripper)
    if isinstance(gripper, ParallelGripper):
        span = found.openings + 2 * thickness
        tips = (abs(x) * width + abs(y) * span) / 2
    else:
        tips = np.hypot(x, y) * width / 2
    palm = (abs(x) * gripper.palm[0] + abs(y) * gripper.palm[1]) / 2 + z * gripper.reach
    return heights(table, found.contacts) - np.maximum(tips, palm + z.clip(0) * gripper.approach)


class Obstacles:
    def __init__(
        self, view: DepthView, body: Body, gripper: Gripper, neighbours: Sequence[Box]
    ) -> None:
        self._view, self._body = view, body
        self._tips, self._palm = _balls(gripper)
        distance, is_hole = float(body.centre[2]), view.depth >= FAR
        extent = np.ptp(body.points, axis=0)
        reach = np.linalg.norm(extent) / 2 + gripper.reach
        self._neighbours = [
            box
            for box in neighbours
            if np.linalg.norm(box.frame[:3, 3] - body.centre) < reach + np.linalg.norm(box.size) / 2
        ]
        farthest = float(body.points[:, 2].max())
        is_own = (view.depth > body.front - 3 * view.noise) & (is_hole | (view.depth < farthest))
        is_own &= body.front < FAR
        is_clear = is_own | is_hole
        if body.table is not None:  # It is checked exactly, and needs no margin for the balls.
            is_clear |= view.heights(body.table) < 1.5 * view.noise
        solid = np.where(is_clear, FAR, view.depth)
        measured = nearest_within(is_hole.view(np.uint8), view.cells(_SMALL_HOLE, distance)) == 0
        rims = nearest_within(solid, view.cells(_SMALL_HOLE, distance) / 2)
        solid = np.where(is_hole & ~is_own, rims, solid)
        unknown = np.where(measured | is_own, FAR, np.float32(0))
        # Of a ray without depth, the part that is well above the object is taken as free.
        self._unknown_from = float(body.points[:, 2].min()) - gripper.reach

        def grown(depth: Array, metres: float) -> Array:
            return nearest_within(depth, view.cells(metres, distance)).ravel()

        small = self._tips.radius + MARGIN
        self._near_tips, self._roomy = grown(solid, small), grown(solid, small + _ROOM)
        self._near_palm = grown(solid, _PALM_BALL + MARGIN)
        self._unknown = grown(unknown, _SMALL_HOLE + self._tips.radius) == 0

    def check(self, found: Candidates) -> tuple[Array, Array, Array]:
        """For each: whether it hits something, whether it enters the unknown, and its clearance."""
        tips, palm = self._placed(self._tips, found), self._placed(self._palm, found)
        (at, seen), (palm_at, palm_seen) = self._view.locate(tips), self._view.locate(palm)
        z, palm_z = tips[..., 2] + self._tips.radius, palm[..., 2] + _PALM_BALL
        hits: Array = np.asarray((seen & (z > self._near_tips[at])).any(axis=1))
        hits |= (palm_seen & (palm_z > self._near_palm[palm_at])).any(axis=1)
        hidden = seen & (tips[..., 2] > self._body.front.ravel()[at])
        rows, behind = np.nonzero(hidden & ~hits[:, None])[0], tips[hidden & ~hits[:, None]]
        for box in self._neighbours:
            local = apply(np.linalg.inv(box.frame), behind)
            hits[rows[(abs(local) < box.size / 2).all(axis=1)]] = True
        unknown = (~seen | (self._unknown[at] & (z > self._unknown_from))).any(axis=1)
        unknown |= (palm_seen & self._unknown[palm_at] & (palm_z > self._unknown_from)).any(axis=1)
        cramped = (z + _ROOM > self._roomy[at]).mean(axis=1)
        clearance = (1 - 0.5 * np.sqrt(cramped)) * (1 - 0.3 * hidden.mean(axis=1))
        return hits, unknown, clearance * (0.8 + 0.2 * palm_seen.mean(axis=1))

    def _placed(self, balls: _Balls, found: Candidates) -> Array:
        axes = found.axes.astype(np.float32)
        spans = found.openings.astype(np.float32)[:, None] * axes[:, 1]
        starts = found.tips.astype(np.float32)[:, None]
        return starts + balls.centres @ axes + balls.sides[:, None] * spans[:, None]
