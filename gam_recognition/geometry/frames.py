"""A TF tree, for bags and for nodes alike."""

from bisect import bisect_left, insort
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gam_recognition.base.deferred import spatial
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import from_quaternion, rigid

_MAX_GAP = 0.5e9
"""Nanoseconds. No pose is made up across a longer silence."""

_SLACK = 0.002e9


def nanoseconds(stamp: Any) -> int:
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


@dataclass
class _Link:
    parent: str = ""
    static: bool = False
    history: list[tuple[int, tuple[float, ...]]] = field(default_factory=list)

    def at(self, stamp: int) -> Array | None:
        index = bisect_left(self.history, (stamp,))
        around = self.history[max(index - 1, 0) : index + 1]
        nearest = min(around, key=lambda entry: abs(entry[0] - stamp))
        if self.static or abs(nearest[0] - stamp) <= (0 if len(around) == 2 else _SLACK):
            return from_quaternion(np.array(nearest[1][:3]), np.array(nearest[1][3:]))
        if len(around) < 2 or around[1][0] - around[0][0] > _MAX_GAP:
            return None
        share = (stamp - around[0][0]) / (around[1][0] - around[0][0])
        values = np.array([entry[1] for entry in around])
        turn = spatial.transform.Slerp([0, 1], spatial.transform.Rotation.from_quat(values[:, 3:]))(
            share
        )
        return rigid(turn.as_matrix(), (1 - share) * values[0, :3] + share * values[1, :3])


class FrameTree:
    """Remembers transforms for `seconds` and interpolates between them."""

    def __init__(self, seconds: float = 30) -> None:
        self._links: dict[str, _Link] = defaultdict(_Link)
        self._span = seconds * 1e9

    def add(self, message: Any, *, static: bool = False) -> None:
        """Take in a TFMessage."""
        for stamped in message.transforms:
            t, q = stamped.transform.translation, stamped.transform.rotation
            values = (t.x, t.y, t.z, q.x, q.y, q.z, q.w)
            if not np.isfinite(values).all() or not any(values[3:]):
                continue
            link, stamp = (
                self._links[stamped.child_frame_id.lstrip("/")],
                nanoseconds(stamped.header.stamp),
            )
            if static or (link.history and stamp < link.history[-1][0] - 1e9):
                link.history.clear()  # A jump back in time means that a bag started again.
            link.parent, link.static = stamped.header.frame_id.lstrip("/"), static
            insort(link.history, (stamp, values))
            del link.history[: bisect_left(link.history, (stamp - self._span,))]

    def lookup(self, target: str, source: str, stamp: int) -> Array | None:
        """The pose of `source` in `target` at that time, or None if it is not known."""
        up_source, up_target = self._ancestors(source, stamp), self._ancestors(target, stamp)
        for frame, pose in up_source.items():
            if frame in up_target:
                return np.linalg.inv(up_target[frame]) @ pose
        return None

    def _ancestors(self, frame: str, stamp: int) -> dict[str, Array]:
        frame = frame.lstrip("/")
        poses = {frame: np.eye(4)}
        while (link := self._links.get(frame)) and link.parent not in poses:
            if (step := link.at(stamp)) is None:
                break
            poses[link.parent], frame = step @ poses[frame], link.parent
        return poses
