"""Keeping MoveIt's planning scene equal to what one scorer wants in it."""

import time
from dataclasses import dataclass
from typing import Any

from moveit_msgs.msg import CollisionObject

from gam_recognition.base.pixels import Array
from gam_recognition.io import messages
from gam_recognition.io.messages import Fields
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.monitored_scene import MonitoredScene
from gam_recognition.nodes.outputs import Output

_OWNER = "gam_recognition:"
_ECHO = 2.0
"""Seconds of real time within which the monitored scene shows a change."""


@dataclass
class _Sent:
    fields: Fields
    """Of the message that would add it as it is now."""
    when: float


class SceneLink:
    """Each object names its owner in `type.db`, and its model in `type.key`."""

    def __init__(self, node: ManagedNode, monitored: MonitoredScene) -> None:
        self.monitored = monitored
        self.owner = _OWNER + node.get_fully_qualified_name()
        self.was_heard = False
        self._output = Output(node, CollisionObject, "/collision_object", 100)
        self._sent: dict[str, _Sent] = {}
        self._removed: dict[str, float] = {}
        self._readers = 0

    def add(
        self,
        name: str,
        key: str,
        header: Any,
        pose: Array,
        shape: Fields,
        *,
        is_there: bool = False,
    ) -> None:
        fields = shape | {
            "header": header,
            "id": name,
            "type": {"key": key, "db": self.owner},
            "pose": messages.pose(pose),
            "operation": CollisionObject.ADD,
        }
        self._sent[name] = _Sent(fields, time.monotonic())
        if not is_there:
            self._send(fields)

    def move(self, name: str, header: Any, pose: Array) -> None:
        change = {"header": header, "id": name, "pose": messages.pose(pose)}
        self._sent[name].fields |= change
        self._send(change | {"operation": CollisionObject.MOVE})

    def remove(self, name: str) -> None:
        header = self._sent.pop(name).fields["header"]
        self._removed[name] = time.monotonic()
        self._send({"header": header, "id": name, "operation": CollisionObject.REMOVE})

    def forget(self, name: str) -> None:
        self._sent.pop(name, None)

    def _send(self, fields: Fields) -> None:
        self.was_heard |= bool(self._output.readers)
        self._output.offer(lambda: fields)

    def mend(self, left_alone: set[str]) -> None:
        """Add again what was refused or cleared. Without a monitored scene: for each new reader."""
        now, readers, scene = time.monotonic(), self._output.readers, self.monitored
        for name, sent in self._sent.items():
            is_missing = name not in scene.world and now - sent.when > _ECHO
            if name not in left_alone and (
                is_missing if scene.is_followed else readers > self._readers
            ):
                sent.when = now
                self._send(sent.fields)
        self._readers = readers
        self._removed = {name: when for name, when in self._removed.items() if now - when < _ECHO}

    def strays(self) -> list[Any]:
        """What the scene holds that is no other scorer's, and that this run has not sent."""
        return [
            own
            for name, own in self.monitored.world.items()
            if name not in self._sent
            and name not in self._removed
            and own.type.db in ("", self.owner)
        ]

    def rivals(self, name: str, key: str) -> list[Any]:
        """Other scorers' objects of that model. If both have sent one, the first name wins."""
        return [
            own
            for own in self.monitored.world.values()
            if own.type.key == key
            and own.type.db.startswith(_OWNER)
            and (own.type.db < self.owner if name in self._sent else own.type.db != self.owner)
        ]
