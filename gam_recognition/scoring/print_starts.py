"""Fits of outlines that start from region matches."""

from collections.abc import Sequence

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.matching.outline_models import outlines_of
from gam_recognition.matching.outline_scene import OutlineScene
from gam_recognition.scoring.candidates import Candidate, fitted
from gam_recognition.scoring.fit import median
from gam_recognition.scoring.group import evidence_of
from gam_recognition.scoring.hypothesis import Hypothesis
from gam_recognition.scoring.view_warp import best_view

_MAX_ERROR = 0.12
"""Of the object's radius. Matches that lie farther from a fit do not speak for it."""
_OF_RENDERING, _OF_PHOTO = 20, 5
"""Beside an outline, a view's matches count as this few. A photo's share the error of its pose."""


def fit_from_print(hypotheses: Sequence[Hypothesis], scene: OutlineScene) -> list[Candidate]:
    """For the objects that are also sought by their outlines."""
    found = []
    for index, hypothesis in enumerate(hypotheses):
        model, matches = hypothesis.model, hypothesis.matches
        if matches is None or hypothesis.doubt or not outlines_of(model.root).is_searched:
            continue
        own = (
            _of_mesh(hypothesis, matches, scene)
            if model.root.mesh
            else _of_photo(hypothesis, matches, scene)
        )
        if own:
            own.printed = index
            own.support = float(np.log1p(evidence_of(hypothesis.score) / 3))
            found.append(own)
    return found


def _of_mesh(hypothesis: Hypothesis, matches: Array, scene: OutlineScene) -> Candidate | None:
    fit = hypothesis.fit
    if fit is None or fit.matched is None or not fit.camera_from_centre[2, 3] > 0:
        return None
    is_rendered = hypothesis.model.root.views[best_view(matches)].rendered
    cue = fit.matched.cue(2 / scene.pinhole.focal, _OF_RENDERING if is_rendered else _OF_PHOTO)
    (own,) = fitted([(hypothesis.model, fit.camera_from_centre[:3], 0, cue)], scene)
    return own if own and median(fit.matched.errors(own.pose)) < _MAX_ERROR * own.reach else None


def _of_photo(hypothesis: Hypothesis, matches: Array, scene: OutlineScene) -> Candidate | None:
    outlines = outlines_of(hypothesis.model.root)
    view = best_view(matches)
    matches = matches[matches["view"] == view]
    rays, weights = (
        scene.camera.rays(matches["frame_point"]),
        abs(matches["weight"])[:, None] + 0.02,
    )
    local = np.column_stack([matches["view_point"] - outlines.centres[view], np.ones(len(rays))])
    affine, _, rank, _ = np.linalg.lstsq(weights * local, weights * rays, rcond=None)
    if rank < 3 or np.linalg.det(affine[:2]) <= 0:
        return None
    pose = np.zeros((3, 4))
    pose[:2, [0, 1, 3]], pose[2, 3] = affine.T, 1
    (own,) = fitted([(hypothesis.model, pose, view, None)], scene)
    if own is None:
        return None
    errors = np.linalg.norm(outlines.rays_of(own.fit, matches["view_point"]) - rays, axis=1)
    return own if median(errors) < _MAX_ERROR * own.reach else None
