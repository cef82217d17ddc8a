"""The camera, the nodes' detections and their diagnostics, for the studio."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, TypeVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.serialization import deserialize_message

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Gain
from gam_recognition.geometry.frames import nanoseconds
from gam_recognition.io.frame import SourceFrame
from gam_recognition.io.ros_images import decode_image
from gam_recognition.io.stamps import StampBuffer
from gam_recognition.model.frame import Frame
from gam_recognition.model.result import Detection
from gam_recognition.msg import Detections
from gam_recognition.nodes.conversions import detection_from
from gam_recognition.nodes.health import Health
from gam_recognition.nodes.image_input import ImageInput
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.runner import ros_context
from gam_recognition.nodes.sensor_input import SensorInput

_Done = TypeVar("_Done")

_NEAR_FRAME = 0.2
"""Seconds. If the answered frame was not received here, one so near stands in for it."""
_LINGER, _STALE = 4.0, 3.5
"""Seconds for which the camera is read after the last look, and after which a message is old."""
_PATIENCE, _SETTLE = 5.0, 0.6
"""Seconds that a capture waits for a frame, and for the calibration and depth of a first one."""


@dataclass(frozen=True)
class NodeReport:
    name: str
    level: str
    """One of "ok", "warning" and "error"."""
    message: str
    values: dict[str, str]


class LiveView(ManagedNode):
    """It subscribes only while somebody looks, and decodes only the frames that are asked for.

    It never asks for `overlay`, which gam_scorer would have to draw for every frame.
    """

    def __init__(self) -> None:
        # It reads the camera as model_builder does, with its parameters, under another name.
        super().__init__("model_builder")
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
        self._wake = self.create_guard_condition(self._answer_calls)
        self._frames, self._gain = StampBuffer(), Gain()
        self._answer: tuple[float, bytes] | None = None
        self._answers: Any = None
        self._statuses: dict[str, tuple[float, Any]] = {}
        self._looked = self._flowing_since = -_LINGER

    def activate(self) -> None:
        self._images = ImageInput(self, "image", self._receive)
        self._sensors = SensorInput(self)
        self.subscription(DiagnosticArray, "/diagnostics", self._diagnosed, 20)

    @property
    def _is_watched(self) -> bool:
        return time.monotonic() - self._looked < _LINGER

    def tick(self) -> None:
        wanted = self._is_watched
        self._images.follow(wanted)
        self._sensors.follow(wanted)
        if not self._images.flowing:
            self._frames = StampBuffer()
        if wanted and not self._answers:
            self._answers = self.create_subscription(
                Detections, "detections", self._answered, 1, raw=True
            )
        elif self._answers and not wanted:
            self.destroy_subscription(self._answers)
            self._answers = self._answer = None

    def report(self, health: Health) -> None:
        if self._is_watched:
            self._sensors.report(health, poses_expected=False)

    def _receive(self, message: Any) -> None:
        if self._frames.newest < 0:
            self._flowing_since = time.monotonic()
        self._frames.add(message)

    def _answered(self, serialized: bytes) -> None:
        self._answer = time.monotonic(), serialized

    def _diagnosed(self, message: Any) -> None:
        for status in message.status:
            space, _, name = status.name.rpartition("/")
            if space == self.get_namespace().rstrip("/") and name != self.get_name():
                self._statuses[name] = time.monotonic(), status

    def _in_executor(self, call: Callable[[], _Done]) -> _Done:
        """Only its thread touches the buffers, so the web server's threads ask it."""
        outcome: Future[_Done] = Future()
        self._calls.put((call, outcome))
        self._wake.trigger()
        return outcome.result(_PATIENCE)

    def _answer_calls(self) -> None:
        while not self._calls.empty():
            call, outcome = self._calls.get()
            try:
                outcome.set_result(call())
            except Exception as error:  # It is raised again in the thread that asked.
                outcome.set_exception(error)

    def look(self) -> tuple[SourceFrame, tuple[Detection, ...] | None]:
        """The newest frame that the nodes have answered; without an answer, the newest of all."""
        return self._in_executor(self._look)

    def _look(self) -> tuple[SourceFrame, tuple[Detection, ...] | None]:
        message = self._newest()
        if self._answer and time.monotonic() - self._answer[0] < _STALE:
            answer = deserialize_message(self._answer[1], Detections)
            if own := self._frames.nearest(nanoseconds(answer.header.stamp), _NEAR_FRAME):
                return self._decoded(own), tuple(map(detection_from, answer.detections))
        return self._decoded(message), None

    def capture(self) -> SourceFrame:
        """A frame of this moment, with its calibration and depth."""
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            with suppress(InputError):
                if frame := self._in_executor(self._whole_frame):
                    return frame
            time.sleep(0.01)
        return self._in_executor(lambda: self._decoded(self._newest()))

    def _whole_frame(self) -> SourceFrame | None:
        message = self._newest()
        is_first = time.monotonic() - self._flowing_since < _SETTLE
        if is_first or self._sensors.awaits_depth(message.header):
            return None
        return self._decoded(message)

    def _newest(self) -> Any:
        self._looked = time.monotonic()
        if (message := self._frames.nearest(self._frames.newest)) is None:
            problem = self._images.problem() if self._answers else ""
            raise InputError(problem or "waiting for the camera")
        return message

    def _decoded(self, message: Any) -> SourceFrame:
        image, stamp = decode_image(message, self._gain), nanoseconds(message.header.stamp)
        seen = self._sensors.complete(Frame.of(image), message.header)
        return SourceFrame("camera", 0, "camera", image, stamp, seen.camera, seen.depth)

    def reports(self) -> list[NodeReport]:
        """Of the package's nodes in this namespace that still report."""
        levels = {DiagnosticStatus.OK: "ok", DiagnosticStatus.WARN: "warning"}
        return [
            NodeReport(name, levels.get(status.level, "error"), status.message, values)
            for name, (heard, status) in sorted(self._statuses.copy().items())
            if time.monotonic() - heard < _STALE
            and "state" in (values := {entry.key: entry.value for entry in status.values})
        ]


@contextmanager
def live_view(
    image: str, camera_info: str | None, depth: str | None, namespace: str | None
) -> Iterator[LiveView]:
    """The node, spinning in a thread."""
    rules = {
        "__node": "studio",
        "__ns": namespace and "/" + namespace.strip("/"),
        "image": image,
        "camera_info": camera_info,
        "depth": depth,
    }
    words = [word for name, to in rules.items() if to for word in ("-r", f"{name}:={to}")]
    given = sys.argv[sys.argv.index("--ros-args") :] if "--ros-args" in sys.argv else []
    with ros_context(["--ros-args", *words, *given]):
        node, executor, stopping = LiveView(), SingleThreadedExecutor(), threading.Event()
        executor.add_node(node)
        node.begin()

        def spin() -> None:
            while not stopping.is_set():
                executor.spin_once(timeout_sec=0.2)

        thread = threading.Thread(target=spin)
        thread.start()
        try:
            yield node
        finally:
            stopping.set()
            thread.join()
            node.end()
            node.destroy_node()
