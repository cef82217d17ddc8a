"""The stage at which an object was lost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gam_recognition.evaluation.assignment import box_overlap
from gam_recognition.model.result import Detection, Gam, Result

_SAME_PLACE, _NEAR = 0.5, 0.1
"""Overlaps of two boxes."""
_SMALL = 48
"""Pixels. Narrower objects show too little for either kind of search."""


@dataclass(frozen=True)
class Loss:
    stage: str
    reason: str
    candidate: Detection | None = None
    """What was found in its place, or nearly found."""


def lost_at(
    name: str,
    box: Sequence[float] | None,
    result: Result,
    wrong: Sequence[Detection],
    *,
    has_parts: bool = False,
) -> Loss:
    """`box` is where the object is, if that is known. `wrong` are the false detections."""

    def overlap(found: Detection) -> float:
        return 1 if box is None else box_overlap(found.bbox, box, of_first=False)

    if own := [found for found in wrong if found.object == name and overlap(found) > _NEAR]:
        best = max(own, key=overlap)
        reason = "It was detected, but its outline overlaps the truth too little."
        return Loss("outline", reason, best)
    if others := [found for found in wrong if overlap(found) > _SAME_PLACE]:
        best = max(others, key=overlap)
        taken = "It was taken for" if box else "It may have been taken for"
        return Loss("name", f"{taken} {best.object}, with a score of {best.score:.2f}.", best)
    matches = {n: count for n, gam in enumerate(result.gams) if (count := _count(gam, name, box))}
    if any(
        own.evidence == 0 and own.score > 5 and matches.keys() & own.gams
        for own in result.configurations
    ):
        return Loss("arbitration", "It matched, but another instance explained that place better.")
    if weak := [own for own in result.near_misses if own.object == name and overlap(own) > _NEAR]:
        return Loss("score", f"Its best candidate scored only {weak[0].score:.2f}.", weak[0])
    if has_parts or ("shapes" in result.stage_ms and "grouping" not in result.stage_ms):
        return Loss("shape search", "Too few of its edges were found.")
    used = {gam for own in result.configurations if own.instance is not None for gam in own.gams}
    if spare := sum(count for number, count in matches.items() if number not in used):
        return Loss("grouping", f"{spare} region(s) matched, but formed no group worth scoring.")
    reason = "No model view matched there." if box else "No model view matched."
    if box and min(box[2:]) < _SMALL:
        reason += " It is only {:.0f} by {:.0f} pixels.".format(*box[2:])
    return Loss("matching", reason)


def _count(gam: Gam, name: str, box: Sequence[float] | None) -> int:
    """Its matches of that object within the box."""
    if gam.object != name:
        return 0
    if box is None:
        return len(gam.matches)
    offsets = gam.matches["frame_point"] - np.array(box[:2])
    return int(((offsets >= 0) & (offsets <= box[2:])).all(axis=1).sum())
