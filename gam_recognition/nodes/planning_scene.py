"""MoveIt collision objects that come, move and go with the detections."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject
from shape_msgs.msg import SolidPrimitive

from gam_recognition.base.names import frame_name
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import difference
from gam_recognition.io import messages
from gam_recognition.model.result import Box, Detection, Result
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.outputs import Output, id_prefix
from gam_recognition.srv import HoldObject

_PERIOD = 0.2
"""Seconds between updates of one object. Each makes MoveIt rebuild its collision world."""

_STILL_METRES, _STILL_DEGREES = 0.002, 1.0
_MIN_SIDE = 0.002


@dataclass
class _Entry:
    object: str
    header: Any
    pose: Array
    geometry: Array
    """The box's size and the subframes' positions, to tell when a move is not enough."""
    sent: float
    seen: float
    held: bool = False


class PlanningScene:
    def __init__(self, node: ManagedNode) -> None:
        self._node = node
        self._output = Output(node, CollisionObject, "collision_object", 100)
        self._entries: dict[str, _Entry] = {}
        self._readers = 0
        node.subscription(AttachedCollisionObject, "attached_collision_object", self._attached)
        node.service(HoldObject, "hold_object", self._hold)
        node.while_active.callback(self.expire, 0)

    def update(self, header: Any, result: Result) -> None:
        readers = self._output.readers
        if readers > self._readers:  # Whoever has just joined needs the shapes too.
            for entry in self._entries.values():
                entry.geometry, entry.sent = np.zeros(0), 0
        self._readers = readers
        # A held object that is seen again under a new id would collide with the gripper.
        in_hand = {entry.object for entry in self._entries.values() if entry.held}
        for detection in result.detections:
            name = messages.instance_id(detection, id_prefix(self._node))
            known = self._entries.get(name)
            if detection.box and not (known.held if known else detection.object in in_hand):
                self._update(name, header, detection, detection.box)

    def _update(self, name: str, header: Any, detection: Detection, box: Box) -> None:
        now, entry = time.monotonic(), self._entries.get(name)
        if entry:
            entry.seen = now
            if now - entry.sent < _PERIOD:
                return
        pose = detection.pose.matrix if detection.pose else box.frame
        back = np.linalg.inv(pose)
        subframes = {
            frame_name(p.name): back @ p.frame
            for p in detection.grasp_points
            if p.frame is not None
        }
        geometry = np.concatenate(
            [box.size, (back @ box.frame)[:3, 3], *(frame[:3, 3] for frame in subframes.values())]
        )
        fields = {
            "header": header,
            "id": name,
            "pose": messages.pose(pose),
            "operation": CollisionObject.MOVE,
        }
        if (
            entry
            and geometry.shape == entry.geometry.shape
            and abs(geometry - entry.geometry).max() < _STILL_METRES
        ):
            metres, degrees = difference(pose, entry.pose)
            if metres < _STILL_METRES and degrees < _STILL_DEGREES:
                return
            geometry = entry.geometry
        else:
            fields |= {
                "operation": CollisionObject.ADD,
                "type": {"key": detection.object},
                "primitives": [
                    {"type": SolidPrimitive.BOX, "dimensions": np.maximum(box.size, _MIN_SIDE)}
                ],
                "primitive_poses": [messages.pose(back @ box.frame)],
                "subframe_names": list(subframes),
                "subframe_poses": [messages.pose(frame) for frame in subframes.values()],
            }
        self._output.send(fields)
        self._entries[name] = _Entry(detection.object, header, pose, geometry, now, now)

    def expire(self, seconds: float) -> None:
        for name, entry in list(self._entries.items()):
            if not entry.held and time.monotonic() - entry.seen >= seconds:
                self._output.send(
                    {"header": entry.header, "id": name, "operation": CollisionObject.REMOVE}
                )
                del self._entries[name]

    def _set_held(self, name: str, held: bool) -> bool:
        if entry := self._entries.get(name):
            entry.held, entry.seen, entry.geometry = held, time.monotonic(), np.zeros(0)
        return entry is not None

    def _attached(self, message: Any) -> None:
        held = message.object.operation != CollisionObject.REMOVE
        # To MoveIt, detaching without an id means detaching everything.
        for name in [message.object.id] if message.object.id or held else list(self._entries):
            self._set_held(name, held)

    def _hold(self, request: Any, response: Any) -> Any:
        response.success = self._set_held(request.id, request.held)
        if not response.success:
            response.message = (
                f"no collision object {request.id}; there are: {', '.join(self._entries) or 'none'}"
            )
        return response
