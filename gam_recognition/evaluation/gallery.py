"""The worst misses and false alarms, with pictures and the stage at which each went wrong."""

import base64
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from gam_recognition.base.pixels import shrink
from gam_recognition.drawing.overlay import draw_overlay
from gam_recognition.drawing.pen import RED, Pen
from gam_recognition.evaluation.assignment import box_overlap
from gam_recognition.evaluation.labels import Label
from gam_recognition.evaluation.metrics import Mistakes
from gam_recognition.evaluation.stages import Loss, lost_at
from gam_recognition.io.frame import SourceFrame
from gam_recognition.model.result import Detection, Result

_SIZE = 12
_PICTURE_SIDE = 560
_SAME_MOMENT = 15
"""Frames of a stream within which one mistake stands for all."""
_UNTAUGHT = "not taught"


@dataclass(frozen=True)
class Exhibit:
    frame: str
    position: tuple[str, int]
    object: str
    severity: float
    stage: str
    reason: str
    picture: str = ""
    """A JPEG in base64."""

    @property
    def rank(self) -> tuple[float, int]:
        """Equal ones are drawn from all over the recording, and not from its start."""
        return self.severity, zlib.crc32(ascii(self.frame).encode())

    def is_beside(self, other: "Exhibit") -> bool:
        (source, index), (other_source, other_index) = self.position, other.position
        return source == other_source and abs(index - other_index) < _SAME_MOMENT


class Exhibits:
    """The worst of each stage, in bounded memory."""

    def __init__(self) -> None:
        self._kept: list[Exhibit] = []

    def offer(
        self, new: Exhibit, frame: SourceFrame, result: Result, box: Sequence[float] | None
    ) -> None:
        of_stage = [own for own in self._kept if own.stage == new.stage]
        twins = [own for own in of_stage if own.object == new.object and own.is_beside(new)]
        dropped = twins or _varied([*of_stage, new])[_SIZE:]
        if new in dropped or any(own.rank >= new.rank for own in twins):
            return
        self._kept = [own for own in self._kept if own not in dropped]
        self._kept.append(replace(new, picture=_picture(frame, result, box)))

    def worst(self) -> list[Exhibit]:
        return _varied(self._kept)[:_SIZE]


def _varied(exhibits: Sequence[Exhibit]) -> list[Exhibit]:
    """Worst first, but each stage and each object gets its turn before any gets another."""
    left, chosen = sorted(exhibits, key=lambda own: own.rank, reverse=True), list[Exhibit]()
    while left:
        stages, objects = (
            Counter(getattr(own, key) for own in chosen) for key in ("stage", "object")
        )
        chosen.append(min(left, key=lambda own: (stages[own.stage], objects[own.object])))
        left.remove(chosen[-1])
    return chosen


def _picture(frame: SourceFrame, result: Result, box: Sequence[float] | None) -> str:
    pen = Pen(draw_overlay(frame.image, result))
    if box:
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * box[2:] + box[:2]
        pen.line(corners, RED, 3, closed=True)
    small = shrink(pen.canvas, _PICTURE_SIDE / max(pen.canvas.shape))
    return base64.b64encode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]).decode()


class Gallery:
    def __init__(self, taught: Collection[str]) -> None:
        self.misses, self.false_alarms = Exhibits(), Exhibits()
        self._taught, self._stages = taught, Counter[str]()

    def add(self, frame: SourceFrame, result: Result, mistakes: Mistakes) -> None:
        where = frame.name, (frame.source, frame.index)
        for label in mistakes.misses:
            if label.object not in self._taught:
                self._stages[_UNTAUGHT] += 1
                continue
            loss = lost_at(label.object, label.bbox, result, mistakes.false_alarms)
            self._stages[loss.stage] += 1
            severity = _severity(label, loss, result)
            exhibit = Exhibit(*where, label.object, severity, loss.stage, loss.reason)
            self.misses.offer(exhibit, frame, result, label.bbox)
        for alarm in mistakes.false_alarms:
            stage, cause = _cause(alarm, result, mistakes)
            reason = f"{cause}, with a score of {alarm.score:.2f}."
            exhibit = Exhibit(*where, alarm.object, alarm.score, stage, reason)
            self.false_alarms.offer(exhibit, frame, result, alarm.bbox)

    def stage_rows(self) -> list[list[str]]:
        return [["stage", "misses"], *([name, str(n)] for name, n in self._stages.most_common())]


def _severity(label: Label, loss: Loss, result: Result) -> float:
    """A confident wrong name is worst; and then a large object that came nowhere near."""
    score = loss.candidate.score if loss.candidate else 0
    if loss.stage == "name":
        return 1 + score
    share = np.prod(label.bbox[2:]) / np.prod(result.image_size) if label.bbox else 1
    return float((1 - score) * share)


def _cause(alarm: Detection, result: Result, mistakes: Mistakes) -> tuple[str, str]:
    if true := mistakes.confused.get(alarm):
        return "name", f"It is {true}, and was given this name"
    boxes = [own.bbox for own in mistakes.misses if own.object == alarm.object and own.bbox]
    if any(box_overlap(alarm.bbox, box, of_first=True) > 0.5 for box in boxes):
        return "outline", "It overlaps its label too little"
    if sum(found.object == alarm.object for found in result.detections) > 1:
        return "instances", "One instance too many"
    return "score", "It matched where it is not labelled"
