"""The worst misses and false alarms, with pictures and the stage at which each went wrong."""

import base64
from dataclasses import dataclass, replace

import cv2
import numpy as np

from gam_recognition.base.pixels import shrink
from gam_recognition.drawing.overlay import draw_overlay
from gam_recognition.evaluation.labels import Label
from gam_recognition.evaluation.metrics import Mistakes
from gam_recognition.io.frame import SourceFrame
from gam_recognition.model.result import Detection, Result

_SIZE = 12
_PICTURE_SIDE = 560
_SAME_MOMENT = 15
"""Frames of a stream within which one mistake stands for all."""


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


def lost_at(label: Label, result: Result, mistakes: Mistakes) -> tuple[str, str, float]:
    """The stage, the reason, and the best score that the object got."""

    def near(detection: Detection) -> bool:
        if label.bbox is None:
            return True
        (x, y, w, h), (left, top, width, height) = detection.bbox, label.bbox
        return x < left + width and left < x + w and y < top + height and top < y + h

    name = label.object
    if wrong := [d for d in mistakes.false_alarms if d.object == name and near(d)]:
        return (
            "outline",
            "It was detected, but its outline overlaps the truth too little.",
            wrong[0].score,
        )
    if any(c.object == name and c.evidence == 0 and c.score > 5 for c in result.configurations):
        return "arbitration", "It matched, but another instance explained that place better.", 0.5
    if weak := [d for d in result.near_misses if d.object == name and near(d)]:
        return "score", f"Its best configuration scored only {weak[0].score:.2f}.", weak[0].score
    if "shapes" in result.stage_ms and "grouping" not in result.stage_ms:
        return "shape search", "Too few of its edges were found.", 0
    used = {gam for c in result.configurations if c.instance is not None for gam in c.gams}
    if label.bbox is None and any(
        gam.object == name and index not in used for index, gam in enumerate(result.gams)
    ):
        return "grouping", "Its matches formed no GAM worth scoring.", 0
    return "matching", "No model view matched there.", 0


class Gallery:
    def __init__(self) -> None:
        self.misses: list[Exhibit] = []
        self.false_alarms: list[Exhibit] = []

    def add(self, frame: SourceFrame, result: Result, mistakes: Mistakes) -> None:
        position = frame.source, frame.index
        for label in mistakes.misses:
            stage, reason, score = lost_at(label, result, mistakes)
            self._keep(
                self.misses,
                Exhibit(frame.name, position, label.object, -score, stage, reason),
                frame,
                result,
                label.bbox,
            )
        for alarm in mistakes.false_alarms:
            twice = sum(d.object == alarm.object for d in result.detections) > 1
            stage, reason = (
                ("instances", "One instance too many")
                if twice
                else ("score", "It matched where it is not labelled")
            )
            exhibit = Exhibit(
                frame.name,
                position,
                alarm.object,
                alarm.score,
                stage,
                f"{reason}, with a score of {alarm.score:.2f}.",
            )
            self._keep(self.false_alarms, exhibit, frame, result, alarm.bbox)

    def _keep(
        self,
        exhibits: list[Exhibit],
        new: Exhibit,
        frame: SourceFrame,
        result: Result,
        box: tuple[float, ...] | None,
    ) -> None:
        rivals = [
            e
            for e in exhibits
            if e.object == new.object
            and e.position[0] == new.position[0]
            and abs(e.position[1] - new.position[1]) < _SAME_MOMENT
        ]
        rivals = rivals or exhibits[_SIZE - 1 :]
        if any(rival.severity >= new.severity for rival in rivals):
            return
        picture = draw_overlay(frame.image, result)
        if box:
            x, y, width, height = np.rint(box).astype(int).tolist()
            cv2.rectangle(
                picture,
                (x, y),
                (x + width, y + height),
                (0, 0, 255),
                max(2, picture.shape[1] // 300),
            )
        jpeg = cv2.imencode(
            ".jpg",
            shrink(picture, _PICTURE_SIDE / max(picture.shape)),
            [cv2.IMWRITE_JPEG_QUALITY, 80],
        )[1]
        exhibits[:] = [e for e in exhibits if e not in rivals] + [
            replace(new, picture=base64.b64encode(jpeg).decode())
        ]
        exhibits.sort(key=lambda exhibit: -exhibit.severity)
