"""A camera that loops over frames at a fixed rate, and times the answers."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image

import gam_recognition as gam
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.frames import nanoseconds
from gam_recognition.io import messages
from gam_recognition.model.model import Model
from gam_recognition.msg import Detections
from gam_recognition.nodes.conversions import to_message
from gam_recognition.nodes.graph import NodeGraph
from gam_recognition.nodes.runner import ros_context, stay_on_this_machine


class LiveCamera:
    def __init__(
        self,
        images: Sequence[Array],
        camera: gam.Camera | None,
        answers: str,
        depths: Sequence[Array],
    ) -> None:
        self._node = rclpy.create_node("camera")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        head = messages.header(0, "camera")
        self._frames = [to_message(Image, messages.image(head, image)) for image in images]
        self._depths = [to_message(Image, messages.image(head, depth)) for depth in depths]
        self._depth: Any = depths and self._node.create_publisher(
            Image, "depth", qos_profile_sensor_data
        )
        self._info = camera and to_message(CameraInfo, messages.camera_info(head, camera))
        self._images = self._node.create_publisher(Image, "image", qos_profile_sensor_data)
        self._infos = self._node.create_publisher(
            CameraInfo, "camera_info", qos_profile_sensor_data
        )
        self._node.create_subscription(Detections, answers, self._answered, 10)
        self._answers: list[tuple[float, int]] = []
        self._sent = 0

    def _answered(self, message: Any) -> None:
        self._answers.append(
            ((time.time_ns() - nanoseconds(message.header.stamp)) / 1e6, len(message.detections))
        )

    def stream(self, seconds: float, rate: float = 30) -> list[tuple[float, int]]:
        """Each answer's delay in milliseconds and its number of detections."""
        self._answers, start = [], time.monotonic()
        for tick in range(round(seconds * rate)):
            frame = self._frames[self._sent % len(self._frames)]
            frame.header.stamp = self._node.get_clock().now().to_msg()
            if self._depth:
                depth = self._depths[self._sent % len(self._depths)]
                depth.header = frame.header
                self._depth.publish(depth)
            self._sent += 1
            if self._info:
                self._info.header = frame.header
                self._infos.publish(self._info)
            self._images.publish(frame)
            while True:
                left = start + (tick + 1) / rate - time.monotonic()
                self._executor.spin_once(timeout_sec=max(left, 0))
                if left <= 0:
                    break
        return self._answers


@contextmanager
def live_graph(
    models: Sequence[Model],
    images: Sequence[Array],
    camera: gam.Camera | None,
    answers: str = "detections",
    depths: Sequence[Array] = (),
) -> Iterator[tuple[NodeGraph, LiveCamera]]:
    """The four nodes and a camera, once answers come."""
    stay_on_this_machine()
    with TemporaryDirectory() as folder:
        for model in models:
            gam.save_model(model, folder)
        with (
            NodeGraph({"models": folder}, extra=["--log-level", "error"]) as graph,
            ros_context([]),
        ):
            source = LiveCamera(images, camera, answers, depths)
            if not any(source.stream(1) for _ in range(60)):
                raise RuntimeError("the nodes gave no answer")
            source.stream(3)
            yield graph, source
