"""The figures of an evaluation, gathered frame by frame."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gam_recognition.evaluation.assignment import Verdict, assign, lying_under
from gam_recognition.evaluation.curves import Curve
from gam_recognition.evaluation.labels import Label
from gam_recognition.evaluation.pose_errors import PoseMeter
from gam_recognition.evaluation.steadiness import Steadiness
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.transforms import difference
from gam_recognition.model.joints import REVOLUTE
from gam_recognition.model.result import Detection, Result

ABSENT, FOUND, MISSED, FALSE, UNLABELLED = range(5)
"""An object's state in a frame."""

GOOD_POSE = (0.05, 5.0)
WRONG_POSE = (0.10, 20.0)
"""Metres and degrees."""


def _floats() -> "array[float]":
    return array("f")


@dataclass(eq=False)
class Record:
    """Of one object."""

    scores: "array[float]" = field(default_factory=_floats)
    correct: "array[float]" = field(default_factory=_floats)
    timeline: bytearray = field(default_factory=bytearray)
    counts: Counter[str] = field(default_factory=Counter)
    errors: dict[str, "array[float]"] = field(default_factory=lambda: defaultdict(_floats))
    instances: dict[object, int] = field(default_factory=dict)
    """The id that each labelled identity had last."""
    recalls: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """BOP's, summed over the labels with a pose."""

    @property
    def curve(self) -> Curve:
        return Curve.of(self.scores, self.correct, self.counts["present"])


@dataclass(frozen=True, eq=False)
class Mistakes:
    misses: list[Label]
    false_alarms: list[Detection]
    confused: dict[Detection, str] = field(default_factory=dict)
    """For the false alarms that lie on another object, its name."""


class Evaluation:
    """Near misses only shape the curves.

    Labels of objects that were not taught are left out, or with `count_untaught` are misses.
    """

    def __init__(
        self,
        objects: Sequence[str],
        *,
        min_overlap: float = 0.5,
        meters: Mapping[str, PoseMeter] | None = None,
        count_untaught: bool = False,
    ) -> None:
        self.records = {name: Record() for name in objects}
        self._count_untaught = count_untaught
        self._meters = meters or {}
        self._confusions: Counter[tuple[str, str]] = Counter()
        self.frames = self.labelled = 0
        self._min_overlap = min_overlap
        self._untaught: set[str] = set()
        self._times: dict[str, array[float]] = defaultdict(_floats)
        self._steadiness = Steadiness()

    def add(
        self, result: Result, labels: Sequence[Label] | None = None, *, tracked: bool = False
    ) -> Mistakes:
        self.frames += 1
        for stage, ms in (result.stage_ms | {"total": result.ms}).items():
            self._times[stage].append(ms)
        if tracked:
            self._steadiness.add(result)
        seen = {detection.object for detection in result.detections}
        for name, record in self.records.items():
            record.counts["frames_detected"] += name in seen
            record.timeline.append(UNLABELLED if name in seen and labels is None else ABSENT)
        mistakes = Mistakes([], [])
        if labels is not None:
            self.labelled += 1
            untaught = {label.object for label in labels} - self.records.keys()
            self._untaught |= untaught
            for name in sorted(untaught) if self._count_untaught else ():
                self.records[name] = Record(timeline=bytearray([ABSENT] * self.frames))
            self._compare(
                result,
                [label for label in labels if label.object in self.records],
                tracked,
                mistakes,
            )
            for alarm in mistakes.false_alarms:
                others = [label for label in labels if label.object != alarm.object]
                if true := lying_under(alarm, others, result.image_size, self._min_overlap):
                    self._confusions[true.object, alarm.object] += 1
                    mistakes.confused[alarm] = true.object
        return mistakes

    def _compare(
        self, result: Result, labels: list[Label], tracked: bool, mistakes: Mistakes
    ) -> None:
        found = set()
        copies = Counter(label.object for label in labels if not label.crowd)
        for verdict in assign(
            result.detections + result.near_misses, labels, result.image_size, self._min_overlap
        ):
            detection, label = verdict.detection, verdict.label
            record = self.records[detection.object]
            record.scores.append(detection.score)
            record.correct.append(label is not None)
            if detection not in result.detections:
                continue
            record.counts["found" if label else "false"] += 1
            record.timeline[-1] = max(record.timeline[-1], FOUND if label else FALSE)
            if label is None:
                mistakes.false_alarms.append(detection)
                continue
            found.add(label)
            _measure(record, verdict, label)
            _measure_pose(record, detection, label, self._meters.get(label.object), result.camera)
            if tracked and (label.identity is not None or copies[label.object] == 1):
                record.counts["id_switches"] += (
                    record.instances.get(label.identity, detection.instance) != detection.instance
                )
                record.instances[label.identity] = detection.instance
        for label in (label for label in labels if not label.crowd):
            record = self.records[label.object]
            record.counts["present"] += 1
            record.counts["posed"] += label.pose is not None and label.object in self._meters
            if label not in found:
                record.timeline[-1] = max(record.timeline[-1], MISSED)
                mistakes.misses.append(label)

    @property
    def pooled(self) -> Record:
        """All objects as one."""
        total = Record()
        for record in self.records.values():
            total.scores += record.scores
            total.correct += record.correct
            total.counts.update(record.counts)
            for name, values in record.errors.items():
                total.errors[name] += values
            for name, value in record.recalls.items():
                total.recalls[name] += value
        return total

    def summary(self) -> dict[str, Any]:
        objects = {name: self._figures(record) for name, record in self.records.items()}
        for (name, measure), values in self._steadiness.samples.items():
            objects[name][measure] = float(np.median(values))
        overall = self._figures(self.pooled)
        del overall["detection_rate"]
        precisions = [own["ap"] for own in objects.values() if own.get("ap") is not None]
        if self.labelled:
            overall["ap"] = float(np.mean(precisions)) if precisions else None
            if self._count_untaught and self._untaught:
                taught = [objects[name] for name in objects.keys() - self._untaught]
                present = sum(own["present"] for own in taught)
                overall["taught_recall"] = overall["found"] / present if present else None
            overall["suggested_min_score"] = self.pooled.curve.best_threshold
        times = {
            stage: {
                "mean": float(np.mean(ms)),
                "median": float(np.median(ms)),
                "p99": float(np.percentile(ms, 99)),
            }
            for stage, ms in sorted(self._times.items(), key=lambda item: item[0] == "total")
        }
        return {
            "frames": self.frames,
            "labelled_frames": self.labelled,
            "overall": overall,
            "objects": objects,
            "confusions": [
                {"true": true, "called": called, "count": count}
                for (true, called), count in self._confusions.most_common()
            ],
            "ms": times,
            "not_taught": sorted(self._untaught),
        }

    def _figures(self, record: Record) -> dict[str, Any]:
        counts = record.counts
        figures: dict[str, Any] = {
            "detection_rate": counts["frames_detected"] / max(self.frames, 1)
        }
        if self.labelled:
            found, false, present = counts["found"], counts["false"], counts["present"]
            figures |= {
                "present": present,
                "found": found,
                "false": false,
                "precision": found / (found + false) if found + false else None,
                "recall": found / present if present else None,
                "ap": record.curve.average_precision if present else None,
            }
        figures |= {
            name: counts[name]
            for name in ("id_switches", "poses", "good_poses", "wrong_poses")
            if name in counts
        }
        if counts["posed"]:
            figures |= {
                name: record.recalls[name] / counts["posed"]
                for name in ("mssd_recall", "mspd_recall")
            }
        return figures | {name: float(np.median(values)) for name, values in record.errors.items()}


def _measure(record: Record, verdict: Verdict, label: Label) -> None:
    detection = verdict.detection
    if verdict.overlap is not None:
        record.errors["outline_iou" if label.mask else "box_iou"].append(verdict.overlap)
    for joint in detection.joints:
        if joint.found and joint.name in label.joints:
            error = joint.position - label.joints[joint.name]
            if joint.type == REVOLUTE:
                record.errors["joint_error_deg"].append(
                    abs(math.degrees(math.remainder(error, math.tau)))
                )
            else:
                record.errors["joint_error_px"].append(abs(error))


def _measure_pose(
    record: Record,
    detection: Detection,
    label: Label,
    meter: PoseMeter | None,
    camera: Camera | None,
) -> None:
    if detection.pose is None or label.pose is None:
        return
    pose, truth = detection.pose.matrix, label.pose
    if meter and camera:
        errors = meter.errors(pose[None], truth, camera)
        record.recalls["mssd_recall"] += float(errors.mssd_recall[0])
        record.recalls["mspd_recall"] += float(errors.mspd_recall[0])
        truth = meter.nearest(truth, pose)
    metres, degrees = difference(pose, truth)
    record.errors["position_error_mm"].append(1000 * metres)
    record.errors["rotation_error_deg"].append(degrees)
    record.counts["poses"] += 1
    record.counts["good_poses"] += metres <= GOOD_POSE[0] and degrees <= GOOD_POSE[1]
    record.counts["wrong_poses"] += metres > WRONG_POSE[0] or degrees > WRONG_POSE[1]
