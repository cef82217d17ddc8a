"""The gam_scorer node: region matches in; detections, poses and frames out."""

import time
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from sensor_msgs.msg import Image, PointCloud2
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

from gam_recognition.io import messages
from gam_recognition.io.model_file import AnyModel
from gam_recognition.model.model import Model
from gam_recognition.model.result import Result
from gam_recognition.msg import Configurations, Detections, ViewMatches
from gam_recognition.nodes import conversions, markers
from gam_recognition.nodes.finder import Finder
from gam_recognition.nodes.frame_input import age_of
from gam_recognition.nodes.health import Fault, Health, Meter
from gam_recognition.nodes.library import Library
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.merger import Merger
from gam_recognition.nodes.outputs import Output, TfOutput, id_prefix
from gam_recognition.nodes.overlay_output import OverlayOutput
from gam_recognition.nodes.runner import run_node
from gam_recognition.nodes.sensor_input import DEPTH_WAIT, SensorInput
from gam_recognition.scoring.identities import Identities
from gam_recognition.scoring.scorer import Scorer


class GamScorerNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("gam_scorer")
        self._identities = Identities()
        self._finder = Finder(self, lambda: self._library)

    def configure(self) -> None:
        self._library = Library(self, self._build, ("min_score",))

    def activate(self) -> None:
        self._detections = Output(self, Detections, "detections")
        self._detections_2d = Output(self, Detection2DArray, "detections_2d")
        self._detections_3d = Output(self, Detection3DArray, "detections_3d")
        self._configurations = Output(self, Configurations, "configurations")
        self._mask = Output(self, Image, "instance_mask", 1)
        self._markers = Output(self, MarkerArray, "markers")
        self._cloud = Output(self, PointCloud2, "object_cloud", 1)
        self._tf, self._overlay, self._sensors = (
            TfOutput(self),
            OverlayOutput(self),
            SensorInput(self),
        )
        self._scene = None
        if find_spec("moveit_msgs"):
            from gam_recognition.nodes.planning_scene import PlanningScene

            self._scene = PlanningScene(self)
        self._merger, self._meter, self._fault, self._mismatch = Merger(), Meter(), Fault(), Fault()
        self._dropped, self._queue = 0, 0
        self._input: Any = None
        self.while_active.callback(lambda: self._input and self.destroy_subscription(self._input))
        self.subscription(Detections, "parts", self._finder.offer)
        self._retry = self.timer(0.005, self._release)
        self._retry.cancel()

    def _build(self, models: Sequence[AnyModel]) -> Scorer:
        textured = [model for model in models if isinstance(model, Model)]
        return Scorer(textured, min_score=self.setting("min_score"), identities=self._identities)

    @property
    def _models(self) -> list[Model]:
        return [m for m in (self._library.current or ((),))[0] if isinstance(m, Model)]

    def tick(self) -> None:
        self._sensors.follow()
        self._overlay.follow()
        if self._scene:
            self._scene.expire(self.setting("collision_timeout"))
        # Two messages a matcher: enough to lose none of a frame, too few to fall behind.
        queue = 2 * max(self.count_publishers(self.resolve_topic_name("view_matches")), 1)
        if self._library.current and queue > self._queue:
            if self._input:
                self.destroy_subscription(self._input)
            self._input, self._queue = (
                self.create_subscription(ViewMatches, "view_matches", self._receive, queue),
                queue,
            )

    def _receive(self, message: Any) -> None:
        self._merger.add(message, time.monotonic())
        self._release()

    def _release(self) -> None:
        now, pending, ready = time.monotonic(), self._merger.pending, []
        while pending and self._merger.is_complete(pending[0], now):
            if now - pending[0].arrived < DEPTH_WAIT and self._sensors.awaits_depth(
                pending[0].messages[0].header
            ):
                break
            ready.append(pending.pop(0).messages)
        for index, parts in enumerate(ready):
            newer = {part.matcher for later in ready[index + 1 :] for part in later}
            if newer >= {part.matcher for part in parts}:
                self._dropped += 1
            else:
                self._score(parts)
        if pending:
            self._retry.reset()
        else:
            self._retry.cancel()

    def _score(self, parts: list[Any]) -> None:
        assert self._library.current
        start, header = time.monotonic(), parts[0].header
        models, scorer = self._library.current
        try:
            frame = conversions.frame_matches(parts)
            sensors = self._sensors.at(header, frame.image_size)
            result = scorer.score(
                frame, track=parts[0].tracked, camera=sensors.camera, depth=sensors.depth
            )
        except ValueError as error:
            self._fault.set(f"refused view matches: {error}")
            return
        versions = {model.name: model.version for model in models}
        stale = {found.name for found in frame.objects if versions.get(found.name) != found.version}
        if stale:
            self._mismatch.set(f"a matcher has another version of {', '.join(sorted(stale))}")
        searched = sorted(
            {name for part in parts for name in part.searched} & versions.keys() - stale
        )
        self._publish(header, result, searched, models)
        self._meter.add(age_of(self, header), time.monotonic() - start)

    def _publish(
        self, header: Any, result: Result, searched: list[str], models: Sequence[AnyModel]
    ) -> None:
        prefix = id_prefix(self)
        self._tf.publish(header, result)
        if self._scene and self.setting("collision_objects"):
            self._scene.update(header, result)
        self._finder.offer(
            self._detections.send(conversions.detections(header, result, searched, prefix))
        )
        self._detections_2d.offer(lambda: messages.detections_2d(header, result, prefix))
        self._detections_3d.offer(lambda: messages.detections_3d(header, result, prefix))
        self._configurations.offer(lambda: conversions.configurations(header, result))
        self._mask.offer(lambda: messages.image(header, result.instance_mask()))
        self._markers.offer(lambda: markers.markers(header, result, prefix))
        surfaces = {m.name: m.surface for m in models if isinstance(m, Model) and m.surface}
        self._cloud.offer(lambda: markers.cloud(header, result, surfaces))
        self._overlay.add_result(header, result)

    def report(self, health: Health) -> None:
        self._library.report(health, Model)
        self._meter.report(health)
        self._finder.clock.report(health)
        self._sensors.report(health, poses_expected=any(model.surface for model in self._models))
        self._fault.add_to(health.errors)
        self._mismatch.add_to(health.warnings)
        live, topic = self._merger.live(time.monotonic()), self.resolve_topic_name("view_matches")
        health.values |= {"dropped_frames": self._dropped, "matchers": ", ".join(sorted(live))}
        searched = {name for names in live.values() for name in names}
        if not self.count_publishers(topic):
            health.errors.append(f"no view_matcher publishes {topic}")
        elif not live:
            health.errors.append("no matches arrive; see the view_matcher's diagnostics")
        elif missing := [model.name for model in self._models if model.name not in searched]:
            health.warnings.append(f"no view_matcher looks for {', '.join(missing)}")


def main() -> int:
    return run_node(GamScorerNode)
