"""From a frame to a result."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from gam_recognition.base import deferred
from gam_recognition.base.pixels import Array
from gam_recognition.base.stopwatch import Stopwatch
from gam_recognition.grasping.planner import GraspPlanner
from gam_recognition.matching.outline_scene import OutlineScene
from gam_recognition.model.frame import Frame
from gam_recognition.model.matches import FrameMatches
from gam_recognition.model.model import Model
from gam_recognition.model.result import Detection, Result, bounds_of, check_min_score
from gam_recognition.parts.frames import check_plane
from gam_recognition.pipeline.describe import Describer
from gam_recognition.pipeline.options import Options
from gam_recognition.scoring.arbitrate import arbitrate
from gam_recognition.scoring.fit import fit_rigid
from gam_recognition.scoring.group import Grouping, evidence_of, group, of_detection
from gam_recognition.scoring.hypothesis import Hypothesis
from gam_recognition.scoring.identities import Identities
from gam_recognition.scoring.outline_stage import OutlineStage
from gam_recognition.scoring.outline_tracks import OutlineTracks
from gam_recognition.scoring.print_check import PrintCheck
from gam_recognition.scoring.repeats import join_repeats
from gam_recognition.scoring.verify import DepthUnit, verify

_NEAR_MISSES = 10


class Match(Protocol):
    """A Matcher, or what hands over the matches of one in another process."""

    def __call__(self, frame: Frame, *, track: bool) -> FrameMatches: ...


@dataclass(eq=False)
class StreamState:
    """What is remembered of a stream. It outlives changes of the models and the options."""

    identities: Identities = field(default_factory=Identities)
    depth_unit: DepthUnit = field(default_factory=DepthUnit)
    outlines: OutlineTracks = field(default_factory=OutlineTracks)

    def reset(self) -> None:
        self.identities.reset()
        self.outlines.reset()
        self.depth_unit.factor = None


class Pipeline:
    def __init__(
        self,
        models: Sequence[Model],
        options: Options,
        state: StreamState | None = None,
        scene: OutlineScene | None = None,
    ) -> None:
        options.group.min_evidence = evidence_of(check_min_score(options.min_score))
        plane = options.work_plane and check_plane(options.work_plane)
        self._models = {model.name: model for model in models}
        self._describers = {model.name: Describer(model, plane) for model in models}
        self._options, self._state = options, state or StreamState()
        self._print_check = PrintCheck(options.min_score, options.print_check)
        self._outlines = OutlineStage(
            self._models, scene or options.outline_scene(), options.min_score, options.rivals
        )
        self._grasps = options.gripper and GraspPlanner(models, options.gripper, options.prefer)

    def run(
        self,
        frame: Frame,
        match: Match,
        *,
        track: bool,
        reported: Sequence[Detection] = (),
        target_from_camera: Array | None = None,
        to_grasp: Collection[str] | None = None,
    ) -> Result:
        """With `track`, the frame follows the last. `reported` is what part_tracker found in it.

        `target_from_camera` is the camera's pose in a fixed frame. If there is a gripper, the
        objects `to_grasp` get grasps, or else all.
        """
        if track:
            deferred.import_all()
        else:
            self._state.reset()
        self._state.identities.look_from(frame.camera, target_from_camera)
        matches = match(frame, track=track)
        watch = Stopwatch()
        grouping = self._group(matches, reported)
        watch.lap("outlines", grouping.ms)
        self._fit(grouping.hypotheses, frame)
        watch.lap("poses")
        self._print_check.of_matches(grouping.hypotheses, frame, track=track)
        watch.lap("print_check")
        grouping.hypotheses = self._outlines.run(
            grouping.hypotheses, matches.outlines, frame, self._state.outlines, track=track
        )
        watch.lap("outline_rivals")
        self._print_check.of_poses(grouping.hypotheses, frame)
        watch.lap("print_check")
        trusted = verify(grouping.hypotheses, frame, self._state.depth_unit, self._options.verify)
        winners = arbitrate(grouping.hypotheses)
        detections = self._follow(winners, trusted)
        watch.lap("poses")
        if self._grasps and (to_grasp is None or to_grasp):
            detections = self._grasps(detections, trusted, to_grasp)
            watch.lap("grasps")
        found = dict(zip(winners, detections, strict=True))
        return _result(trusted, matches, grouping, found, watch, self._options.near_misses)

    def _group(self, matches: FrameMatches, reported: Sequence[Detection]) -> Grouping:
        # A few weak matches are a good start for an outline.
        near_misses = _NEAR_MISSES * (self._options.near_misses or bool(self._outlines.plain))
        grouping = group(matches, self._models, self._options.group, near_misses)
        grouping.hypotheses += [
            of_detection(self._models[found.object], found)
            for found in reported
            if found.object in self._models
        ]
        return grouping

    def _fit(self, hypotheses: Sequence[Hypothesis], frame: Frame) -> None:
        for hypothesis in hypotheses:
            model, matches = hypothesis.model, hypothesis.matches
            wanted = hypothesis.believed or model.root.mesh
            if wanted and frame.camera and model.root.surface and matches is not None:
                last = self._state.identities.last_poses(model.name, model.version)
                hypothesis.fit = fit_rigid(
                    model.root.surface, matches, frame.camera, frame.depth, last, self._options.fit
                )
        join_repeats(hypotheses, frame)

    def _follow(self, winners: Sequence[Hypothesis], frame: Frame) -> list[Detection]:
        """Give each its id, and carry its state on."""
        own = [winner for winner in winners if not winner.reported]
        instances = iter(self._state.identities.assign([winner.sighting for winner in own]))
        detections = [
            winner.reported or self._describers[winner.model.name](winner, next(instances), frame)
            for winner in winners
        ]
        self._state.identities.settle(detections)
        return detections


def _result(
    frame: Frame,
    matches: FrameMatches,
    grouping: Grouping,
    detections: dict[Hypothesis, Detection],
    watch: Stopwatch,
    with_near_misses: bool,
) -> Result:
    configurations = grouping.configurations
    for hypothesis, detection in detections.items():
        if (index := hypothesis.configuration) is not None:
            configurations[index] = replace(configurations[index], instance=detection.instance)
    near_misses = tuple(
        Detection(h.model.name, -1, h.score, bounds_of(h.outline), h.outline)
        for h in sorted(grouping.hypotheses, key=lambda h: -h.score)
        if with_near_misses and not h.believed
    )
    return Result(
        tuple(detections.values()),
        frame.size,
        grouping.gams,
        tuple(configurations),
        matches.ms | watch.ms,
        matches.counts | grouping.counts,
        frame.camera,
        near_misses,
        frame.problem,
    )
