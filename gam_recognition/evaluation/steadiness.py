"""Jitter, which needs no truth."""

import math
from array import array
from collections import defaultdict

import numpy as np

from gam_recognition.geometry.transforms import difference
from gam_recognition.model.result import Detection, Result


class Steadiness:
    """How far each frame lies from the straight path between its neighbours."""

    def __init__(self) -> None:
        self._recent: list[dict[tuple[str, int], Detection]] = [{}, {}]
        self.samples: dict[tuple[str, str], array[float]] = defaultdict(lambda: array("f"))
        """By object and by the name of the measure."""

    def add(self, result: Result) -> None:
        now = {(detection.object, detection.instance): detection for detection in result.detections}
        for key in now.keys() & self._recent[0].keys() & self._recent[1].keys():
            three = (self._recent[0][key], self._recent[1][key], now[key])
            first, middle, last = (np.add(d.bbox[:2], np.divide(d.bbox[2:], 2)) for d in three)
            self.samples[key[0], "jitter_px"].append(math.dist(middle, (first + last) / 2))
            if len(poses := [d.pose.matrix for d in three if d.pose]) == 3:
                metres, degrees = difference(
                    poses[1] @ np.linalg.inv(poses[0]) @ poses[1], poses[2]
                )
                self.samples[key[0], "jitter_mm"].append(500 * metres)
                self.samples[key[0], "jitter_deg"].append(degrees / 2)
        self._recent = [self._recent[1], now]
