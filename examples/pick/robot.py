"""The robot's side of ROS: a camera driver, and a client of `teach` and `find_object`."""

import time
from typing import Any

import numpy as np
import rclpy
from cell import CAMERA, with_noise
from rclpy.action import ActionClient
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from gam_recognition.action import FindObject, Teach
from gam_recognition.base.pixels import Array
from gam_recognition.io import messages
from gam_recognition.msg import Detections
from gam_recognition.nodes.conversions import to_message

BASE = "base_link"
_OPTICAL = "camera_optical_frame"
_PATIENCE = 120.0


class Robot:
    def __init__(self) -> None:
        self._node = node = rclpy.create_node("robot")
        self._topics = {"image": Image, "depth": Image, "camera_info": CameraInfo, "/tf": TFMessage}
        self._publishers = {
            topic: node.create_publisher(kind, topic, 10) for topic, kind in self._topics.items()
        }
        self._teach = ActionClient(node, Teach, "teach")
        self._find = ActionClient(node, FindObject, "find_object")
        self._greeted: set[Any] = set()
        self._scored: list[Any] = []
        node.create_subscription(Detections, "detections", self._scored.append, 10)
        self.depth = np.zeros(0)
        """Of the last frame."""

    def _spin_until(self, condition: Any, seconds: float = _PATIENCE) -> bool:
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            rclpy.spin_once(self._node, timeout_sec=0.02)
        return bool(condition())

    def _greet(self, client: Any, empty_goal: Any) -> None:
        """Until an answer comes back.

        A node that has not discovered us yet carries a goal out, but loses its answers. So only
        a goal that does nothing may be repeated.
        """
        deadline = time.monotonic() + _PATIENCE
        while client.wait_for_server(_PATIENCE) and time.monotonic() < deadline:
            sent = client.send_goal_async(empty_goal)
            accepted = self._spin_until(sent.done, 5) and sent.result().accepted
            if accepted and self._spin_until(sent.result().get_result_async().done, 5):
                self._greeted.add(client)
                return
            time.sleep(0.2)
        raise TimeoutError("the nodes do not answer")

    def _send(self, client: Any, goal: Any, empty_goal: Any) -> Any:
        """The accepted goal."""
        if client not in self._greeted:
            self._greet(client, empty_goal)
        sent = client.send_goal_async(goal)
        if not (self._spin_until(sent.done) and sent.result().accepted):
            raise TimeoutError("the nodes take no goal")
        return sent.result()

    def teach(self, **fields: Any) -> Any:
        answer = self._send(self._teach, Teach.Goal(**fields), Teach.Goal()).get_result_async()
        if not self._spin_until(answer.done, 600):
            raise TimeoutError("model_builder does not answer")
        return answer.result().result

    def _shoot(self, view: tuple[Array, Array], camera: Array, random: np.random.Generator) -> None:
        image, self.depth = with_noise(view, random)
        stamp = self._node.get_clock().now().nanoseconds
        head = messages.header(stamp, _OPTICAL)
        mount = messages.transform(messages.header(stamp, BASE), _OPTICAL, camera)
        for topic, fields in (
            ("/tf", {"transforms": [mount]}),
            ("camera_info", messages.camera_info(head, CAMERA)),
            ("depth", messages.image(head, self.depth)),
            ("image", messages.image(head, image)),
        ):
            self._publishers[topic].publish(to_message(self._topics[topic], fields))

    def wait_for(self, names: list[str], view: tuple[Array, Array], camera: Array) -> None:
        """Until the nodes have loaded those models, and frames get through."""
        deadline, random = time.monotonic() + 5 * _PATIENCE, np.random.default_rng(0)
        while not any(
            set(names) <= {*m.searched} and m.header.frame_id == BASE for m in self._scored
        ):
            if time.monotonic() > deadline:
                raise TimeoutError("no frame is scored; see /diagnostics")
            self._scored.clear()
            self._shoot(view, camera, random)
            self._spin_until(lambda: self._scored, 5)

    def find(
        self, name: str, view: tuple[Array, Array], camera: Array, frames: int, seed: int
    ) -> tuple[Any, list[Any]]:
        """The action's result, and the object's detections in the last frame.

        The camera is triggered once the last frame is through, so that a slow computer drops
        none.
        """
        random = np.random.default_rng(seed)
        request = FindObject.Goal(object=name, need_grasp=True, timeout=600.0)
        goal = self._send(self._find, request, FindObject.Goal(timeout=0.0))
        answer = goal.get_result_async()
        self._spin_until(answer.done, 0.15)  # The scorer first checks that its models are current.
        for _ in range(frames):
            self._scored.clear()
            self._shoot(view, camera, random)
            self._spin_until(lambda: self._scored, 30)
            found = [d for m in self._scored for d in m.detections if d.object == name]
            if self._spin_until(answer.done, 5 if any(d.grasps for d in found) else 0):
                break
        else:
            goal.cancel_goal_async()
            self._spin_until(answer.done)
        return answer.result().result, found
