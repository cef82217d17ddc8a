"""Precision and recall over all thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gam_recognition.base.pixels import Array


@dataclass(frozen=True, eq=False)
class Curve:
    """One point for each candidate, best score first."""

    scores: Array
    precision: Array
    recall: Array

    @staticmethod
    def of(scores: Sequence[float], correct: Sequence[float], positives: int) -> "Curve":
        order = np.argsort(-np.asarray(scores), kind="stable")
        hits = np.cumsum(np.asarray(correct)[order])
        return Curve(
            np.asarray(scores)[order], hits / np.arange(1, len(hits) + 1), hits / max(positives, 1)
        )

    @property
    def average_precision(self) -> float:
        """COCO's: the best precision at or beyond each of 101 recalls, averaged."""
        envelope = np.append(np.maximum.accumulate(self.precision[::-1])[::-1], 0)
        return float(envelope[np.searchsorted(self.recall, np.linspace(0, 1, 101))].mean())

    @property
    def best_threshold(self) -> float | None:
        """Midway in the gap below the score that gives the best F1."""
        if not len(self.scores) or not self.recall[-1]:
            return None
        below = np.append(self.scores[1:], 0)
        f1 = 2 * self.precision * self.recall / (self.precision + self.recall + 1e-12)
        best = int(np.argmax(np.where(self.scores > below, f1, -1)))
        return float(self.scores[best] + below[best]) / 2
