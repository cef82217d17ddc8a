"""Which detection is which label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gam_recognition.base.pixels import Array, Size
from gam_recognition.evaluation.labels import Label
from gam_recognition.model.result import Detection


@dataclass(frozen=True, eq=False)
class Verdict:
    detection: Detection
    label: Label | None
    """None for a false alarm."""
    overlap: float | None = None


def box_overlap(first: Sequence[float], second: Sequence[float], *, of_first: bool) -> float:
    sides = [
        max(min(first[k] + first[k + 2], second[k] + second[k + 2]) - max(first[k], second[k]), 0)
        for k in (0, 1)
    ]
    common, area = sides[0] * sides[1], first[2] * first[3]
    return common / max(area if of_first else area + second[2] * second[3] - common, 1e-9)


def _overlap(detection: Detection, label: Label, mask: Array | None, size: Size) -> float | None:
    if mask is not None:
        own = detection.mask(size)
        return float(
            int(np.count_nonzero(own & mask))
            / max(int(np.count_nonzero(own if label.crowd else own | mask)), 1)
        )
    return (
        None
        if label.bbox is None
        else box_overlap(detection.bbox, label.bbox, of_first=label.crowd)
    )


def assign(
    detections: Sequence[Detection], labels: Sequence[Label], size: Size, min_overlap: float
) -> list[Verdict]:
    """As COCO does it: best score first, each takes the free label that it overlaps most.

    A label without a box or mask goes to any detection of its object, the nearest if both have
    a pose. Detections in a crowd get no verdict.
    """
    masks = {label: label.mask(size) for label in labels if label.mask}
    free, verdicts = list(labels), []
    for detection in sorted(detections, key=lambda found: -found.score):
        options = []
        for label in (label for label in free if label.object == detection.object):
            overlap = _overlap(detection, label, masks.get(label), size)
            if overlap is None or overlap >= min_overlap:
                apart = 0.0
                if detection.pose and label.pose is not None:
                    apart = float(np.linalg.norm(detection.pose.position - label.pose[:3, 3]))
                options.append(
                    ((not label.crowd, overlap or 0, -apart), Verdict(detection, label, overlap))
                )
        verdict = (
            max(options, key=lambda option: option[0])[1] if options else Verdict(detection, None)
        )
        if verdict.label and verdict.label.crowd:
            continue
        if verdict.label:
            free.remove(verdict.label)
        verdicts.append(verdict)
    return verdicts


def lying_under(
    detection: Detection, labels: Sequence[Label], size: Size, min_overlap: float
) -> Label | None:
    """The label of any object that a detection overlaps most."""
    overlaps = {
        label: _overlap(detection, label, label.mask and label.mask(size), size) or 0
        for label in labels
    }
    best = max(labels, key=overlaps.__getitem__, default=None)
    return best if best and overlaps[best] >= min_overlap and overlaps[best] else None
