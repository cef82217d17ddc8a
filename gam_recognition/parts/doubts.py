"""What speaks against the match of a shape, beyond the edges that it lacks."""

import math

from gam_recognition import _core
from gam_recognition.model.shape import Shape

_SURE, _FACE_DOWN = 0.96, 0.9
_ENOUGH_PIXELS = 300
"""Of edges. A shape with fewer is matched in part by chance, so what it lacks counts for more."""
_RUNS_ON = 0.7
"""What is left of the score for each edge that runs on past a corner."""
_MIRROR_LEAD, _SAME_CONFUSION = 0.04, 0.08


def verified_score(
    scene: _core.Scene, shape: Shape, fit: _core.ShapeFit, polarity: _core.Polarity, least: float
) -> float:
    """Of an object that is one rigid shape. The checks end once it is under the `least`."""
    scale = fit.pose[3]
    score = 1 - (1 - fit.score) * max(math.sqrt(_ENOUGH_PIXELS / (scale * len(shape.points))), 1)
    if fit.score >= _SURE or score < least:
        return score

    def share_of(points: _core.Points) -> float:
        return scene.fit(points, fit.motion, polarity, 0, tolerance=2.4).score

    # What hides a corner hardly ever goes on in line with the edge before it.
    for onward, corner in shape.ends:
        if share_of(onward) > 0.85 and share_of(corner) < 0.2:
            score *= _RUNS_ON
    if score < least:
        return score
    points, confusions = shape.mirrored
    for _, back in (
        own for own in confusions if own[0] < _SURE and abs(own[0] - fit.score) < _SAME_CONFUSION
    ):
        if scene.fit(points, fit.motion @ back, polarity, 2).score > max(
            fit.score + _MIRROR_LEAD, _FACE_DOWN
        ):
            return 0.0
    return score
