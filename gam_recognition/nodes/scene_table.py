"""The plane on which the objects stand, in MoveIt's planning scene."""

from typing import Any

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planes import heights
from gam_recognition.geometry.transforms import frame_along, rigid
from gam_recognition.io import messages
from gam_recognition.nodes.scene_link import SceneLink

_KEY = "(table)"
"""No model can have this name."""
_SUNK = 0.005
"""Metres, so that neither the objects on it nor a robot that is bolted to it collide with it."""
_SAME_METRES, _SAME_COSINE = 0.005, np.cos(np.radians(2))
_STEADY = 3
"""Sightings in a row that replace it."""


class SceneTable:
    def __init__(self, link: SceneLink, prefix: str) -> None:
        self._link, self.name = link, f"{prefix}seen_table"
        self._plane: Array | None = None
        self._misses = 0

    def see(self, header: Any, tables: list[tuple[Array, Array]]) -> None:
        """The planes under some objects, each with that object's centre, in the fixed frame."""
        if self._link.rivals(self.name, _KEY):
            self.remove()
            return
        if not tables:
            return
        if (known := self._plane) is not None:
            is_seen = any(_is_same(known, plane, centre) for plane, centre in tables)
            self._misses = 0 if is_seen else self._misses + 1
            if self._misses < _STEADY:
                return
        # A plane has no end, so only the lowest cuts through nothing.
        middle = np.mean([centre for _, centre in tables], axis=0)
        plane = max((plane for plane, _ in tables), key=lambda own: float(heights(own, middle)))
        self._plane, self._misses = plane, 0
        foot = middle - (heights(plane, middle) + _SUNK) * plane[:3]
        pose = rigid(frame_along(plane[:3], np.array([1.0, 0, 0])), foot)
        shape = {
            "planes": [{"coef": np.array([0, 0, 1, 0])}],
            "plane_poses": [messages.pose(np.eye(4))],
        }
        self._link.add(self.name, _KEY, header, pose, shape)

    def adopt(self, message: Any) -> None:
        """An earlier run's goes at once, since the next object brings the true one."""
        self._link.add(self.name, _KEY, message.header, np.eye(4), {}, is_there=True)
        self._link.remove(self.name)

    def remove(self) -> None:
        if self._plane is not None:
            self._link.remove(self.name)
            self._plane = None


def _is_same(first: Array, second: Array, near: Array) -> bool:
    apart = abs(heights(first, near) - heights(second, near))
    return bool(apart < _SAME_METRES and first[:3] @ second[:3] > _SAME_COSINE)
