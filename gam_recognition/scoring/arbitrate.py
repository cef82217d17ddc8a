"""One owner for each place in the image, whichever cue found it."""

from collections.abc import Sequence

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.model.result import bounds_of
from gam_recognition.scoring.hypothesis import Hypothesis

_COVERED = 0.7


def arbitrate(hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    """The instances, best first.

    Configurations have shared out their regions already, and placements their edges. What is left
    is a shape whose edges are those of a printed object, which also explains what lies between
    them. A mechanism stays beside its printed face, since only it tells the joints.
    """
    believed = [hypothesis for hypothesis in hypotheses if hypothesis.believed]
    rivals = [own for own in believed if own.matches is not None or own.silhouette]
    believed = [own for own in believed if not any(_yields(own, other) for other in rivals)]
    printed = [h.outline for h in believed if h.matches is not None or h.silhouette]
    kept = [
        hypothesis
        for hypothesis in believed
        if hypothesis.matches is not None
        or hypothesis.silhouette
        or hypothesis.has_moving_parts
        or share_covered(hypothesis.outline, printed) < _COVERED
    ]
    return sorted(kept, key=lambda hypothesis: -hypothesis.score)


def _yields(own: Hypothesis, other: Hypothesis) -> bool:
    """Between a silhouette and bare region matches, the one that lies inside the other yields.

    Matches keep their own object's place, as it may be bent, and they keep what they fill of
    another's, unless that is the surer one: its print may be shared, but not its colours.
    """
    if own.silhouette and other.matches is not None and not other.silhouette:
        return share_covered(own.outline, [other.outline]) > _COVERED and (
            own.score < other.score or (own.matches is None and _is_part(own, other))
        )
    if other.silhouette and own.matches is not None and not own.silhouette:
        is_inside = share_covered(own.outline, [other.outline]) > _COVERED
        return is_inside and (
            own.score <= other.score or (own.model is other.model and not _yields(other, own))
        )
    return False


def _is_part(own: Hypothesis, other: Hypothesis) -> bool:
    return share_covered(other.outline, [own.outline]) < 1 - _COVERED


def share_covered(outline: tuple[Array, ...], others: Sequence[tuple[Array, ...]]) -> float:
    if not others:
        return 0.0
    x, y, width, height = bounds_of(outline)
    own, covered = np.zeros((2, height, width), np.uint8)
    cv2.fillPoly(own, list(outline), (1,), offset=(-x, -y))
    for other in others:
        cv2.fillPoly(covered, list(other), (1,), offset=(-x, -y))
    return cv2.countNonZero(own & covered) / max(cv2.countNonZero(own), 1)
