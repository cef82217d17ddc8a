"""A camera, listeners and clients around real node processes."""

import time
from collections import defaultdict
from contextlib import ExitStack

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from gam_recognition.geometry.frames import nanoseconds
from gam_recognition.io import messages
from gam_recognition.msg import Detections
from gam_recognition.nodes.conversions import to_message
from gam_recognition.nodes.graph import NodeGraph

PATIENCE = 90
MOVEIT_TOPICS = ("collision_object", "attached_collision_object", "monitored_planning_scene")


def objects(message):
    return sorted(detection.object for detection in message.detections)


class Robot(ExitStack):
    """While it waits for anything, its camera publishes `self.frame` ten times a second."""

    def __init__(self, namespace):
        super().__init__()
        self.namespace = namespace
        self.node = rclpy.create_node("test", namespace=namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.callback(self.node.destroy_node)
        self.heard, self.publishers, self.status = defaultdict(list), {}, {}
        self.frame = self.depth = self.camera_pose = None
        self.calibrated, self.compressed, self.clock_offset, self.stamp = True, False, 0, 0
        self.tamper = lambda fields: fields
        self.node.create_timer(0.1, self.shoot)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._diagnosed, 50)
        self.listen(Detections, "detections")

    def start(self, *nodes, name=None, remappings=(), shared_scene=False, **parameters):
        """Without `shared_scene`, MoveIt's topics lie in this robot's namespace too."""
        if not shared_scene:
            remappings = {f"/{topic}": topic for topic in MOVEIT_TOPICS} | dict(remappings)
        remappings = {"__ns": f"/{self.namespace}", "image": "cam/image", **dict(remappings)} | (
            {"__node": name} if name else {}
        )
        return self.enter_context(NodeGraph(parameters, remappings, nodes))

    def _diagnosed(self, message):
        for status in message.status:
            if status.name.startswith(f"/{self.namespace}/"):
                self.status[status.name.rpartition("/")[2]] = status

    def listen(self, kind, topic, qos=10):
        return self.node.create_subscription(kind, topic, self.heard[topic].append, qos)

    def publish(self, kind, topic, fields, qos=qos_profile_sensor_data):
        if topic not in self.publishers:
            self.publishers[topic] = self.node.create_publisher(kind, topic, qos)
        self.publishers[topic].publish(to_message(kind, fields))

    def unplug(self):
        self.frame = None
        for topic in [topic for topic in self.publishers if topic.startswith("cam/")]:
            self.node.destroy_publisher(self.publishers.pop(topic))

    def shoot(self):
        if self.frame is None:
            return
        self.stamp = time.time_ns() + self.clock_offset
        head = messages.header(self.stamp, f"{self.namespace}_camera")
        if self.camera_pose is not None:
            base = messages.header(self.stamp, "base")
            mount = messages.transform(base, head["frame_id"], self.camera_pose)
            self.publish(TFMessage, "/tf", {"transforms": [mount]}, 100)
        if self.calibrated:
            self.publish(
                CameraInfo, "cam/camera_info", messages.camera_info(head, self.frame.camera)
            )
        if self.compressed:
            self.publish(
                CompressedImage, "cam/image/compressed", messages.jpeg(head, self.frame.image)
            )
        elif fields := self.tamper(messages.image(head, self.frame.image)):
            self.publish(Image, "cam/image", fields)
        if self.depth is not None:
            self.publish(
                Image,
                "depth",
                messages.image(
                    messages.header(self.stamp + 5 * 10**6, head["frame_id"]), self.depth
                ),
            )

    def until(self, condition, what="", seconds=PATIENCE):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, (
                f"{what or 'timed out'}: { {name: s.message for name, s in self.status.items()} }"
            )
            self.executor.spin_once(timeout_sec=0.02)
        return value

    def next(self, topic="detections", condition=lambda message: True):
        """The first message from now on that meets the condition."""
        self.heard[topic].clear()
        return self.until(
            lambda: next(filter(condition, self.heard[topic]), None), f"nothing fitting on {topic}"
        )

    def sees(self, names, topic="detections"):
        """Waits for exactly these objects in a frame that is taken from now on."""
        after = time.time_ns() + self.clock_offset
        return self.next(
            topic,
            lambda m: (
                0 < nanoseconds(m.header.stamp) - after < 10**11 and objects(m) == sorted(names)
            ),
        )

    def diagnoses(self, node, text):
        self.status.pop(node, None)
        return self.until(
            lambda: node in self.status and text in self.status[node].message and self.status[node],
            f"{node} never said {text!r}",
        )

    def finish(self, future):
        self.until(future.done)
        return future.result()

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready, f"no service {service}")
        return self.finish(client.call_async(kind.Request(**fields)))

    def set(self, node, **values):
        changes = [
            Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
        ]
        return self.call(SetParameters, f"{node}/set_parameters", parameters=changes).results[0]

    def send(self, kind, action, **fields):
        """The accepted goal. Its feedback goes to `heard[action]`."""
        client = ActionClient(self.node, kind, action)
        self.until(client.server_is_ready, f"no action {action}")
        self.heard[action].clear()
        return self.finish(
            client.send_goal_async(
                kind.Goal(**fields), lambda m: self.heard[action].append(m.feedback)
            )
        )

    def act(self, kind, action, **fields):
        return self.finish(self.send(kind, action, **fields).get_result_async()).result
