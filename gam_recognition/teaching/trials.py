"""Trying a model on its own photos: with a view left out, and with the object painted out."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.symmetry import EqualPoses
from gam_recognition.geometry.transforms import apply
from gam_recognition.matching.regions import RegionMatcher
from gam_recognition.model.frame import Frame
from gam_recognition.model.model import Model, Part
from gam_recognition.model.result import Result
from gam_recognition.model.view import View
from gam_recognition.pipeline.matcher import Matcher
from gam_recognition.pipeline.options import Options
from gam_recognition.pipeline.pipeline import Pipeline
from gam_recognition.teaching.ghosts import ghost_matches
from gam_recognition.teaching.pairs import degrees_apart
from gam_recognition.teaching.shots import Shot

_TRIALS, _MOST_VIEWS = 3, 24
_NEIGHBOUR_DEGREES = 46
_MAX_DEGREES, _MAX_SHIFT = 12, 0.06
"""For a pose that is right. The shift is a share of the distance."""


def try_on_photos(model: Model, shots: Mapping[View, Shot], threads: int) -> list[str]:
    """What went wrong, in words."""
    part, options = model.root, Options(threads=threads, near_misses=True)
    tried = _spread(
        [n for n, view in enumerate(part.views) if view in shots and not view.mask.all()]
    )
    left_out = _left_out(part, shots)
    kept = np.ones(len(part.views), bool)
    kept[left_out] = False
    # Of many views, some are enough to tell.
    kept &= np.arange(len(kept)) % -(-len(kept) // (2 * _MOST_VIEWS)) == 0
    models = [replace(model, parts=(only_views(part, kept),))]
    scene, problems = options.outline_scene(), []
    matcher = Matcher(models, options, scene) if left_out else None
    if matcher:
        pipeline, outcomes = Pipeline(models, options, scene=scene), []
        for index in left_out:
            shot = shots[part.views[index]]
            frame = Frame.of(shot.image, shot.camera, shot.depth)
            outcomes.append(_outcome(part, index, pipeline.run(frame, matcher, track=False)))
        names = ", ".join(part.views[index].name for index in left_out)
        if "wrong" in outcomes or outcomes.count("off") > 1:
            name = part.views[
                left_out[outcomes.index("wrong" if "wrong" in outcomes else "off")]
            ].name
            problems.append(
                f"taught without {name}, the model gives another pose for that photo. The object "
                "may look alike from several sides; check its poses before a robot uses them."
            )
        elif set(outcomes) == {"missed"}:
            problems.append(
                f"taught without {names}, the model does not find the object there. Check the "
                "masks, and add photos in between."
            )
    if tried and part.has_print:
        regions = (
            matcher.regions
            if matcher
            else RegionMatcher(models, threads, options.max_size, options.match)
        )
        for view in (part.views[index] for index in tried if regions.models):
            if ghost_matches(regions, shots[view], view, options.min_score) is not None:
                problems.append(
                    f"the model is found in {view.name} with the object painted out, so the masks "
                    "hold background. Give a --box in each photo, --mask learned, or masks."
                )
                break
    return problems


def only_views(part: Part, kept: Array) -> Part:
    surface = part.surface and replace(
        part.surface,
        maps=tuple(own for own, keep in zip(part.surface.maps, kept, strict=True) if keep),
        view_poses=part.surface.view_poses[kept],
    )
    views = tuple(view for view, keep in zip(part.views, kept, strict=True) if keep)
    return replace(part, views=views, tracks=part.tracks.of_views(kept), surface=surface)


def _spread(numbers: list[int]) -> list[int]:
    return numbers[len(numbers) // (2 * _TRIALS) :: max(-(-len(numbers) // _TRIALS), 1)]


def _left_out(part: Part, shots: Mapping[View, Shot]) -> list[int]:
    """Views that the rest must be able to find, as near ones stay."""
    surface = part.surface
    if not surface or (part.mesh and not part.mesh.is_hull):
        return []
    is_near = degrees_apart(surface.view_poses, surface.centre) < _NEIGHBOUR_DEGREES
    np.fill_diagonal(is_near, False)
    chosen: list[int] = []
    able = [
        n for n, view in enumerate(part.views) if view in shots and (part.mesh or view.is_printed)
    ]
    for index in _spread([n for n in able if is_near[n].sum() > 1]):
        if np.delete(is_near[[*chosen, index]], [*chosen, index], axis=1).any(axis=1).all():
            chosen.append(index)
    return chosen


def _outcome(part: Part, index: int, result: Result) -> str:
    assert part.surface
    truth, centre = np.linalg.inv(part.surface.view_poses[index]), part.surface.centre
    equal, place = (
        EqualPoses(part.mesh.symmetries if part.mesh else (), centre),
        apply(truth, centre),
    )
    for pose in (own.pose.matrix for own in result.detections if own.pose):
        shift = apply(pose, centre) - place
        # Farther aside, it is something else in the photo.
        if np.linalg.norm(np.cross(shift, place)) < part.surface.size.max() / 2 * np.linalg.norm(
            place
        ):
            is_right = np.linalg.norm(shift) < _MAX_SHIFT * np.linalg.norm(place)
            degrees = equal.degrees_from(pose[None], truth[:3, :3])[0]
            if degrees > 3 * _MAX_DEGREES:
                return "wrong"
            return "found" if is_right and degrees < _MAX_DEGREES else "off"
    is_near = any(own.score > 0.2 for own in result.near_misses)
    return "found" if result.detections or is_near else "missed"
