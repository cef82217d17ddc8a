"""What MoveIt says that its planning scene holds."""

import time
from collections.abc import Callable
from typing import Any

from moveit_msgs.msg import (
    AttachedCollisionObject,
    CollisionObject,
    PlanningScene,
    PlanningSceneComponents,
)
from moveit_msgs.srv import GetPlanningScene

from gam_recognition.nodes.managed import ManagedNode

_PATIENCE = 3.0
"""Seconds of real time that move_group may take to answer."""
_TOPIC = "/monitored_planning_scene"


class MonitoredScene:
    """The topic tells of changes only, so the whole scene is asked for when move_group appears."""

    def __init__(self, node: ManagedNode, released: Callable[[str], None]) -> None:
        """`released` gets the id of what the robot lets go, or "" for everything."""
        self._node, self._released = node, released
        self.world: dict[str, Any] = {}
        self.attached: dict[str, Any] = {}
        """Both hold CollisionObjects by their ids."""
        self.is_followed = False
        self._client = node.create_client(GetPlanningScene, "/get_planning_scene")
        node.while_active.callback(node.destroy_client, self._client)
        self._publishers: set[bytes] = set()
        self._appeared = self._asked = 0.0
        self._is_whole = False
        node.subscription(PlanningScene, _TOPIC, self._receive, 100)
        node.subscription(AttachedCollisionObject, "/attached_collision_object", self._overhear)

    @property
    def is_awaited(self) -> bool:
        """Whether move_group is there, but has yet to say what it holds."""
        is_new = time.monotonic() - self._appeared < _PATIENCE
        return bool(self._publishers) and is_new and not self._is_whole

    def follow(self) -> None:
        now, topic = time.monotonic(), self._node.resolve_topic_name(_TOPIC)
        publishers = {
            bytes(own.endpoint_gid) for own in self._node.get_publishers_info_by_topic(topic)
        }
        if publishers - self._publishers:
            self._appeared, self._asked, self._is_whole = now, 0.0, False
        self._publishers = publishers
        self.is_followed &= bool(publishers)
        is_due = publishers and not self._is_whole and now - self._asked > _PATIENCE / 3
        if is_due and self._client.service_is_ready():
            wanted = PlanningSceneComponents(
                components=PlanningSceneComponents.WORLD_OBJECT_GEOMETRY
                | PlanningSceneComponents.ROBOT_STATE_ATTACHED_OBJECTS
            )
            answer = self._client.call_async(GetPlanningScene.Request(components=wanted))
            answer.add_done_callback(self._answered)
            self._asked = now

    def _answered(self, answer: Any) -> None:
        if (response := answer.result()) and not self._is_whole:
            response.scene.is_diff = False
            self._receive(response.scene)

    def _receive(self, scene: Any) -> None:
        self.is_followed = True
        if not scene.is_diff:
            self.world, self._is_whole = {}, True
        # The state of a diff is empty if the robot has not changed.
        state = scene.robot_state
        if not scene.is_diff or (not state.is_diff and state.joint_state.name):
            self.attached = {}
        for own in scene.world.collision_objects:
            self.attached.pop(own.id, None)
            if own.operation == CollisionObject.ADD:
                self.world[own.id] = own
            elif own.operation == CollisionObject.REMOVE:
                self.world = {
                    name: old for name, old in self.world.items() if own.id not in ("", name)
                }
        for own in state.attached_collision_objects:
            self._attach(own)

    def _overhear(self, request: Any) -> None:
        """Without a monitored scene, a request to attach is the best that is known."""
        if request.object.operation == CollisionObject.REMOVE:
            self._released(request.object.id)
        if not self.is_followed:
            self._attach(request)

    def _attach(self, attached: Any) -> None:
        own = attached.object
        if own.operation != CollisionObject.REMOVE:
            self.attached[own.id] = own
            self.world.pop(own.id, None)
        elif own.id:
            self.attached.pop(own.id, None)
        else:
            self.attached = {}
