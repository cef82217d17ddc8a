"""The part_tracker node: images in; part poses and joint positions out."""

from collections.abc import Sequence
from typing import Any

from sensor_msgs.msg import Image

from gam_recognition.base.errors import InputError
from gam_recognition.drawing.overlay import draw_overlay
from gam_recognition.io import messages
from gam_recognition.model.frame import Frame
from gam_recognition.model.model import Model
from gam_recognition.msg import Detections
from gam_recognition.nodes import conversions
from gam_recognition.nodes.backlog import Backlog
from gam_recognition.nodes.frame_input import FrameInput
from gam_recognition.nodes.health import Fault, Health
from gam_recognition.nodes.joint_states import JointStates
from gam_recognition.nodes.library import Library, listed
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.merger import PendingFrame
from gam_recognition.nodes.outputs import Output, TfOutput, id_prefix
from gam_recognition.nodes.runner import run_node
from gam_recognition.nodes.sensor_input import SensorInput
from gam_recognition.parts.frames import parse_plane
from gam_recognition.pipeline.matcher import Matcher
from gam_recognition.pipeline.options import Options
from gam_recognition.pipeline.pipeline import Pipeline, StreamState


class PartTrackerNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("part_tracker")
        self._stream = StreamState()

    def check(self, name: str, value: Any) -> None:
        if name == "work_plane" and value:
            parse_plane(value)

    def configure(self) -> None:
        settings = ("threads", "min_score", "work_plane")
        self._library = Library(self, self._build, settings, self._selected)

    def activate(self) -> None:
        self._parts = Output(self, Detections, "parts")
        self._overlay = Output(self, Image, "parts/overlay", 1)
        self._joints, self._tf = JointStates(self), TfOutput(self)
        self._sensors, self._fault = SensorInput(self), Fault()
        self._backlog = Backlog(self, self._sensors.awaits_depth, self._process)
        self._frames = FrameInput(self, lambda head, image: self._backlog.add("", head, [], image))

    def _selected(self, names: list[str]) -> list[str]:
        return listed(self.setting("objects")) or names

    def _build(self, models: Sequence[Model]) -> tuple[Pipeline, Matcher]:
        plane, own = self.setting("work_plane"), [model for model in models if model.has_parts]
        options = Options(
            self.setting("min_score"),
            threads=self.setting("threads"),
            work_plane=parse_plane(plane) if plane else None,
        )
        return Pipeline(own, options, self._stream), Matcher(own, options)

    @property
    def _objects(self) -> list[str]:
        return self._library.current[1][1].objects if self._library.current else []

    def tick(self) -> None:
        self._frames.images.follow(bool(self._objects))
        self._sensors.follow(bool(self._objects))

    def _process(self, pending: PendingFrame) -> None:
        assert self._library.current
        pipeline, matcher = self._library.current[1]
        header, image, track = pending.header, pending.parts[""], self.setting("track")
        try:
            frame = self._sensors.complete(Frame.of(image), header)
            result = pipeline.run(frame, matcher, track=track)
        except InputError as error:
            self._fault.set(str(error))
            return
        self._sensors.note(result)
        self._tf.publish(header, result.detections)
        self._parts.send(conversions.detections(header, result, matcher.objects, id_prefix(self)))
        self._joints.publish(header, result, tracked=track)
        self._overlay.offer(lambda: messages.image(header, draw_overlay(image, result)))

    def report(self, health: Health) -> None:
        self._library.report(health, self._objects)
        self._frames.report(health, wanted=bool(self._objects))
        self._fault.add_to(health.errors)
        self._joints.no_scale.add_to(health.warnings)
        if self._objects:
            assert self._library.current
            spatial = self._library.current[1][1].need_depth
            self._sensors.report(health, poses_expected=bool(spatial or self.setting("work_plane")))
            if spatial and not self._sensors.depth.connected:
                health.warnings.append(f"without depth, {', '.join(spatial)} cannot be found")


def main() -> int:
    return run_node(PartTrackerNode)
