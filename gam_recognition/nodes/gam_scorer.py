"""The gam_scorer node: matches in; detections, poses and frames out."""

import time
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from sensor_msgs.msg import Image, PointCloud2
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

from gam_recognition.base.errors import InputError
from gam_recognition.drawing.overlay import draw_overlay
from gam_recognition.grasping.planner import check_preferred
from gam_recognition.io import messages
from gam_recognition.io.grippers import read_gripper
from gam_recognition.io.stamps import StampBuffer
from gam_recognition.model.frame import Frame
from gam_recognition.model.model import Model
from gam_recognition.model.result import Result
from gam_recognition.msg import Configurations, Detections, ViewMatches
from gam_recognition.nodes import conversions, markers
from gam_recognition.nodes.backlog import Backlog
from gam_recognition.nodes.finder import Finder
from gam_recognition.nodes.frame_input import age_of
from gam_recognition.nodes.health import Fault, Health, Meter
from gam_recognition.nodes.library import Library
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.merger import PendingFrame
from gam_recognition.nodes.outputs import Output, TfOutput, id_prefix
from gam_recognition.nodes.runner import run_node
from gam_recognition.nodes.scorer_images import ScorerImages
from gam_recognition.nodes.search_settings import (
    SEARCH_SETTINGS,
    check_search_setting,
    search_options,
)
from gam_recognition.nodes.sensor_input import SensorInput
from gam_recognition.nodes.target_frame import TargetFrame, Viewpoint
from gam_recognition.pipeline.pipeline import Pipeline, StreamState

_PART_TRACKER = "part_tracker"


class GamScorerNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("gam_scorer")
        self._stream = StreamState()
        self._finder = Finder(self, lambda: self._library)

    def check(self, name: str, value: Any) -> None:
        check_search_setting(self, name, value)
        if name == "gripper" and value:
            read_gripper(value)

    def configure(self) -> None:
        settings = ("min_score", "gripper", "prefer", *SEARCH_SETTINGS)
        self._library = Library(self, self._build, settings)

    def activate(self) -> None:
        self._detections = Output(self, Detections, "detections")
        self._detections_2d = Output(self, Detection2DArray, "detections_2d")
        self._detections_3d = Output(self, Detection3DArray, "detections_3d")
        self._configurations = Output(self, Configurations, "configurations")
        self._mask = Output(self, Image, "instance_mask", 1)
        self._markers = Output(self, MarkerArray, "markers")
        self._cloud = Output(self, PointCloud2, "object_cloud", 1)
        self._overlay = Output(self, Image, "overlay", 1)
        self._tf = TfOutput(self)
        self._images = ScorerImages(self)
        self._sensors = SensorInput(self)
        self._scene, self._target = None, TargetFrame(self)
        if find_spec("moveit_msgs"):
            from gam_recognition.nodes.planning_scene import PlanningScene

            self._scene = PlanningScene(self, self._target, self._stream.identities)
        self._meter, self._fault, self._mismatch = Meter(), Fault(), Fault()
        self._backlog, self._queue = Backlog(self, self._is_due, self._score, self._awaits), 0
        self._parts_missed, self._shapes = False, StampBuffer(100)
        self._input: Any = None
        self.while_active.callback(lambda: self._input and self.destroy_subscription(self._input))
        self.subscription(Detections, "parts", self._receive_parts)

    def _build(self, models: Sequence[Model]) -> Pipeline:
        gripper = self.setting("gripper")
        options = search_options(
            self,
            min_score=self.setting("min_score"),
            gripper=read_gripper(gripper) if gripper else None,
            prefer=self.setting("prefer"),
        )
        return Pipeline(models, options, self._stream)

    def tick(self) -> None:
        self._sensors.follow()
        self._images.input.follow()
        self._target.follow()
        if self._scene:
            self._scene.tick()
        # Two messages a matcher: enough to lose none of a frame, too few to fall behind.
        queue = 2 * max(self.count_publishers(self.resolve_topic_name("view_matches")), 1)
        if self._library.current and queue > self._queue:
            if self._input:
                self.destroy_subscription(self._input)
            self._input = self.create_subscription(
                ViewMatches, "view_matches", self._receive, queue
            )
            self._queue = queue

    def _receive(self, message: Any) -> None:
        self._backlog.add(message.matcher, message.header, list(message.searched), message)

    def _is_due(self, header: Any) -> bool:
        return (
            self._images.awaits(header)
            or self._sensors.awaits_depth(header)
            or self._target.awaits(header)
        )

    def _awaits(self, frame: PendingFrame) -> bool:
        """A stream's first frame must be whole too. An idle part_tracker is awaited only once."""
        if not frame.answered - {_PART_TRACKER}:
            return self.count_publishers(self.resolve_topic_name("view_matches")) > 0
        return (
            _PART_TRACKER not in frame.answered
            and self._shapes.nearest(frame.stamp) is None
            and not self._parts_missed
            and any(model.has_parts for model in self._library.models)
            and self.count_publishers(self.resolve_topic_name("parts")) > 0
        )

    def _receive_parts(self, message: Any) -> None:
        if self._library.current:
            self._shapes.add(message)
            self._backlog.add(_PART_TRACKER, message.header, list(message.searched), message)

    def _score(self, pending: PendingFrame) -> None:
        assert self._library.current
        start, header = time.monotonic(), pending.header
        models, pipeline = self._library.current
        parts = [pending.parts[name] for name in sorted(pending.parts.keys() - {_PART_TRACKER})]
        # A whole search can take so long that the frame's shapes have stopped waiting for it.
        shapes = pending.parts.get(_PART_TRACKER) or self._shapes.nearest(pending.stamp)
        self._parts_missed = shapes is None and _PART_TRACKER not in pending.answered
        if not parts:  # A result without them would make all printed objects flicker.
            if not (self._target.name or self.setting("gripper")):
                self._finder.offer(shapes)
            return
        try:
            matches = conversions.frame_matches(parts)
            image = self._images.of(header, matches.image_size)
            if image is None and not self._images.are_absent:
                self._backlog.dropped += 1  # Without it, plain objects would flicker.
                return
            frame = self._sensors.complete(Frame(matches.image_size, image), header)
            viewpoint = self._target.viewpoint(header)
            if self._scene:
                self._scene.prepare(viewpoint, models)
            shown = any(out.readers for out in (self._detections, self._markers, self._overlay))
            result = pipeline.run(
                frame,
                lambda frame, track: matches,
                track=parts[0].tracked,
                reported=[*map(conversions.detection_from, shapes.detections if shapes else ())],
                target_from_camera=viewpoint.camera_pose,
                to_grasp=None if shown else self._finder.sought,
            )
        except ValueError as error:
            self._fault.set(f"refused view matches: {error}")
            return
        versions = {model.name: model.version for model in models}
        self._sensors.note(result)
        used = [(own.name, own.version) for own in matches.objects]
        used += [(own.name, own.version) for own in matches.outlines]
        stale = {name for name, version in used if versions.get(name) != version}
        if stale:
            self._mismatch.set(f"a matcher has another version of {', '.join(sorted(stale))}")
        searched = sorted(
            {name for part in pending.parts.values() for name in part.searched}
            & versions.keys() - stale
        )
        self._publish(header, viewpoint, result, searched, models)
        if self._scene:
            trusted = frame.without_depth(result.problem) if result.problem else frame
            self._scene.update(viewpoint, trusted, result.detections, models, searched)
        if image is not None:
            self._overlay.offer(lambda: messages.image(header, draw_overlay(image, result)))
        self._meter.add(age_of(self, header), time.monotonic() - start)

    def _publish(
        self,
        optical: Any,
        viewpoint: Viewpoint,
        seen: Result,
        searched: list[str],
        models: Sequence[Model],
    ) -> None:
        prefix, header, result = id_prefix(self), viewpoint.header, viewpoint.placed(seen)
        # part_tracker has sent the frames of its own.
        self._tf.publish(header, [found for found in result.detections if not found.parts])
        self._finder.offer(
            self._detections.send(conversions.detections(header, result, searched, prefix))
        )
        self._detections_2d.offer(lambda: messages.detections_2d(optical, seen, prefix))
        self._detections_3d.offer(lambda: messages.detections_3d(header, result, prefix))
        self._configurations.offer(lambda: conversions.configurations(optical, seen))
        self._mask.offer(lambda: messages.image(optical, seen.instance_mask()))
        self._markers.offer(lambda: markers.markers(header, result, prefix))
        surfaces = {model.name: model.root.surface for model in models if model.root.surface}
        self._cloud.offer(lambda: markers.cloud(header, seen, surfaces, viewpoint.from_camera))

    def report(self, health: Health) -> None:
        models = self._library.models
        self._library.report(health)
        self._meter.report(health)
        self._finder.clock.report(health)
        self._sensors.report(health, poses_expected=any(model.root.surface for model in models))
        self._fault.add_to(health.errors)
        self._mismatch.add_to(health.warnings)
        self._target.fault.add_to(health.warnings)
        try:
            check_preferred(models, self.setting("prefer"))
        except InputError as error:
            health.warnings.append(str(error))
        live = self._backlog.merger.live(time.monotonic())
        topic = self.resolve_topic_name("view_matches")
        health.values |= {
            "dropped_frames": self._backlog.dropped,
            "matchers": ", ".join(sorted(live)),
        }
        searched = {name for names in live.values() for name in names}
        if not self.count_publishers(topic):
            health.errors.append(f"no view_matcher publishes {topic}")
        elif not live.keys() - {_PART_TRACKER}:
            health.errors.append("no matches arrive; see the view_matcher's diagnostics")
        elif self._images.are_absent:
            problem = self._images.input.problem() or "the matches are of other images"
            health.warnings.append(f"{problem}; so no outline is fitted, and no print verified")
        elif missing := [m.name for m in models if m.name not in searched and not m.has_parts]:
            health.warnings.append(f"no view_matcher looks for {', '.join(missing)}")


def main() -> int:
    return run_node(GamScorerNode)
