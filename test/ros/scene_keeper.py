"""A planning scene that follows the rules of MoveIt's PlanningSceneMonitor. It is not MoveIt."""

from copy import copy

import numpy as np
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject, PlanningScene
from moveit_msgs.srv import GetPlanningScene
from tf2_msgs.msg import TFMessage

from gam_recognition.geometry.transforms import from_quaternion
from gam_recognition.io import messages
from gam_recognition.nodes.conversions import matrix_from, to_message, xyz
from gam_recognition.nodes.qos import STATIC_TF

PLANNING_FRAME = "base"


class SceneKeeper:
    """On the names that move_group has outside any namespace."""

    def __init__(self, node):
        self.world, self.attached = {}, {}
        self.received, self.refused, self.changes = [], [], 0
        self.frames = {PLANNING_FRAME: from_quaternion((0, 0, 0), (0, 0, 0, 1))}
        """The newest pose of each that hangs on the planning frame. None is ever forgotten."""
        self._monitor = node.create_publisher(PlanningScene, "/monitored_planning_scene", 100)
        node.create_subscription(CollisionObject, "/collision_object", self._process, 1024)
        node.create_subscription(TFMessage, "/tf", self._transforms, 100)
        node.create_subscription(TFMessage, "/tf_static", self._transforms, STATIC_TF)
        node.create_service(GetPlanningScene, "/get_planning_scene", self._answer)

    def _transforms(self, message):
        for own in message.transforms:
            if own.header.frame_id == PLANNING_FRAME:
                q = own.transform.rotation
                pose = from_quaternion(xyz(own.transform.translation), (q.x, q.y, q.z, q.w))
                self.frames[own.child_frame_id] = pose

    def pose(self, name):
        return matrix_from(self.world[name].pose)

    def of(self, key):
        return sorted(name for name, own in self.world.items() if own.type.key == key)

    def _process(self, request):
        self.received.append(request)
        if request.operation == CollisionObject.REMOVE:
            if self.world.pop(request.id, None):
                self._tell([request])
            return
        own = request if request.operation == CollisionObject.ADD else self.world.get(request.id)
        if own is None or request.header.frame_id not in self.frames:
            self.refused.append(request)
            return
        # The message's stamp is ignored.
        self._place(own, self.frames[request.header.frame_id] @ matrix_from(request.pose))

    def _place(self, own, pose):
        own = self.world[own.id] = _posed(own, PLANNING_FRAME, pose)
        self._tell([own])

    def _tell(self, changed):
        """Each of these makes MoveIt check its running trajectory again."""
        self.changes += 1
        scene = PlanningScene(is_diff=True)
        scene.robot_state.is_diff, scene.world.collision_objects = True, changed
        self._monitor.publish(scene)

    def _whole(self):
        scene = PlanningScene()
        scene.world.collision_objects = list(self.world.values())
        scene.robot_state.attached_collision_objects = list(self.attached.values())
        return scene

    def _answer(self, request, response):
        response.scene = self._whole()
        return response

    def attach(self, name, link):
        """As apply_planning_scene does: nothing passes on attached_collision_object."""
        pose = np.linalg.inv(self.frames[link]) @ self.pose(name)
        own = _posed(self.world.pop(name), link, pose)
        own.type.key = own.type.db = ""
        self.attached[name] = AttachedCollisionObject(link_name=link, object=own)
        self._monitor.publish(self._whole())

    def detach(self, name):
        own = self.attached.pop(name)
        self._place(own.object, self.frames[own.link_name] @ matrix_from(own.object.pose))

    def clear(self):
        self.world.clear()
        self._monitor.publish(self._whole())


def _posed(message, frame, pose):
    own = copy(message)
    place = to_message(
        CollisionObject, {"header": {"frame_id": frame}, "pose": messages.pose(pose)}
    )
    own.header, own.pose, own.type = place.header, place.pose, copy(message.type)
    return own
