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
from rclpy.exceptions import InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.validate_topic_name import validate_topic_name

from gam_recognition.base.errors import InputError
from gam_recognition.io.frame import SourceFrame
from gam_recognition.model.result import Detection
from gam_recognition.nodes.live_watch import STALE, Watch
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.runner import ros_context

_Done = TypeVar("_Done")

_LINGER, _PATIENCE = 5.0, 5.0
"""Seconds for which the camera is read after the last look, and that a capture waits."""


@dataclass(frozen=True)
class NodeReport:
    name: str
    level: str
    """One of "ok", "warning" and "error"."""
    message: str
    values: dict[str, str]


class LiveView(ManagedNode):
    """It reads the camera only while somebody looks. Its methods may be called from any thread."""

    def __init__(self) -> None:
        # It reads the camera as model_builder does, with its parameters, under another name.
        super().__init__("model_builder")
        self._calls: SimpleQueue[tuple[Callable[[Watch], Any], Future[Any]]] = SimpleQueue()
        self._wake = self.create_guard_condition(self._answer_calls)
        self._statuses: dict[str, tuple[float, Any]] = {}
        self._watch: Watch | None = None
        self._looked = 0.0

    def activate(self) -> None:
        self.subscription(DiagnosticArray, "/diagnostics", self._diagnosed, 20)

    def tick(self) -> None:
        if self._watch and time.monotonic() - self._looked > _LINGER:
            self._watch.close()
            self._watch = None
        if self._watch:
            self._watch.follow()

    def look(self) -> tuple[SourceFrame, tuple[Detection, ...] | None, bool]:
        """A frame, what the nodes found in it, and whether they skip frames."""
        return self._in_executor(lambda watch: (*watch.answered_frame(), watch.nodes_are_busy()))

    def capture(self) -> SourceFrame:
        """A frame of this moment, with its calibration and depth."""
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            with suppress(InputError):
                if frame := self._in_executor(Watch.whole_frame):
                    return frame
            time.sleep(0.01)
        return self._in_executor(Watch.answered_frame)[0]

    def reports(self) -> list[NodeReport]:
        """Of the package's nodes in this namespace that still report."""
        levels = {DiagnosticStatus.OK: "ok", DiagnosticStatus.WARN: "warning"}
        return [
            NodeReport(name, levels.get(status.level, "error"), status.message, values)
            for name, (heard, status) in sorted(self._statuses.copy().items())
            if time.monotonic() - heard < STALE
            and "state" in (values := {entry.key: entry.value for entry in status.values})
        ]

    def _diagnosed(self, message: Any) -> None:
        for status in message.status:
            space, _, name = status.name.rpartition("/")
            if space == self.get_namespace().rstrip("/") and name != self.get_name():
                self._statuses[name] = time.monotonic(), status

    def _in_executor(self, call: Callable[[Watch], _Done]) -> _Done:
        """Only its thread touches the subscriptions and their buffers."""
        outcome: Future[_Done] = Future()
        self._calls.put((call, outcome))
        self._wake.trigger()
        return outcome.result()

    def _answer_calls(self) -> None:
        while not self._calls.empty():
            call, outcome = self._calls.get()
            try:
                self._watch, self._looked = self._watch or Watch(self), time.monotonic()
                outcome.set_result(call(self._watch))
            except Exception as error:  # It is raised again in the thread that asked.
                outcome.set_exception(error)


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
    _check_topics(image, camera_info, depth, namespace)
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


def _check_topics(*names: str | None) -> None:
    for name in filter(None, names):
        try:
            validate_topic_name(name)
        except InvalidTopicNameException:
            raise InputError(f"{name!r} is no valid name in ROS") from None
