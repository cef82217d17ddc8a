"""The part_tracker node: images in; part poses and joint positions out."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from sensor_msgs.msg import Image, JointState

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, size_of
from gam_recognition.drawing.overlay import draw_overlay
from gam_recognition.io import messages
from gam_recognition.io.model_file import AnyModel
from gam_recognition.model.joints import REVOLUTE
from gam_recognition.model.parts_model import PartsModel
from gam_recognition.model.result import Result
from gam_recognition.msg import Detections
from gam_recognition.nodes import conversions
from gam_recognition.nodes.frame_input import FrameInput
from gam_recognition.nodes.health import Fault, Health
from gam_recognition.nodes.library import Library, listed
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.outputs import Output, TfOutput, id_prefix
from gam_recognition.nodes.runner import run_node
from gam_recognition.nodes.sensor_input import DEPTH_WAIT, SensorInput
from gam_recognition.parts.frames import parse_plane
from gam_recognition.parts.tracker import PartTracker


class PartTrackerNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("part_tracker")

    def check(self, name: str, value: Any) -> None:
        if name == "work_plane" and value:
            parse_plane(str(value))

    def configure(self) -> None:
        self._library = Library(
            self, self._build, ("threads", "min_score", "work_plane"), self._selected
        )

    def activate(self) -> None:
        self._parts = Output(self, Detections, "parts")
        self._joints = Output(self, JointState, "joint_states")
        self._overlay = Output(self, Image, "parts/overlay", 1)
        self._tf, self._sensors, self._frames = (
            TfOutput(self),
            SensorInput(self),
            FrameInput(self, self._receive),
        )
        self._no_scale, self._fault = Fault(), Fault()
        self._waiting: tuple[float, Any, Array] | None = None
        self._retry = self.timer(0.005, self._release)
        self._retry.cancel()

    def _selected(self, names: list[str]) -> list[str]:
        return listed(self.setting("objects")) or names

    def _build(self, models: Sequence[AnyModel]) -> PartTracker:
        plane = self.setting("work_plane")
        return PartTracker(
            [model for model in models if isinstance(model, PartsModel)],
            min_score=self.setting("min_score"),
            threads=self.setting("threads"),
            work_plane=parse_plane(plane) if plane else None,
        )

    @property
    def _wanted(self) -> bool:
        return self._library.current is not None and bool(self._library.current[1].objects)

    def tick(self) -> None:
        self._frames.images.follow(self._wanted)
        self._sensors.follow(self._wanted)

    def _receive(self, header: Any, image: Array) -> None:
        self._release(force=True)
        self._waiting = time.monotonic(), header, image
        self._release()

    def _release(self, *, force: bool = False) -> None:
        self._retry.cancel()
        if self._waiting is None:
            return
        since, header, image = self._waiting
        if (
            not force
            and time.monotonic() - since < DEPTH_WAIT
            and self._sensors.awaits_depth(header)
        ):
            self._retry.reset()
            return
        self._waiting = None
        try:
            self._process(header, image)
        except InputError as error:
            self._fault.set(str(error))

    def _process(self, header: Any, image: Array) -> None:
        assert self._library.current
        tracker, sensors = self._library.current[1], self._sensors.at(header, size_of(image))
        result = tracker.process(
            image, track=self.setting("track"), camera=sensors.camera, depth=sensors.depth
        )
        self._tf.publish(header, result)
        self._parts.send(conversions.detections(header, result, tracker.objects, id_prefix(self)))
        positions = self._positions(result)
        self._joints.offer(
            lambda: {
                "header": header,
                "name": list(positions),
                "position": np.array([*positions.values()]),
            }
        )
        self._overlay.offer(lambda: messages.image(header, draw_overlay(image, result)))

    def _positions(self, result: Result) -> dict[str, float]:
        """Measured joints, in radians and metres. The oldest instance gets a fixed name."""
        positions, named, scale = {}, set(), self.setting("metres_per_pixel")
        for detection in sorted(result.detections, key=lambda found: found.instance):
            owner = (
                messages.instance_id(detection) if detection.object in named else detection.object
            )
            named.add(detection.object)
            for joint in detection.joints:
                position = (
                    joint.position
                    if joint.type == REVOLUTE
                    else scale * joint.position
                    if scale
                    else joint.metres
                )
                if joint.found and position is None:
                    self._no_scale.set(
                        "prismatic joints are not in joint_states without depth, work_plane or "
                        "metres_per_pixel"
                    )
                elif joint.found and position is not None:
                    positions[f"{owner}/{joint.name}"] = position
        return positions

    def report(self, health: Health) -> None:
        self._library.report(health, PartsModel)
        self._frames.report(health, wanted=self._wanted)
        self._fault.add_to(health.errors)
        self._no_scale.add_to(health.warnings)
        if self._wanted:
            self._sensors.report(health, poses_expected=bool(self.setting("work_plane")))


def main() -> int:
    return run_node(PartTrackerNode)
