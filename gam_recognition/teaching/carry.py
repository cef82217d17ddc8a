"""Carrying grasp points, names and widened ranges from a model to the one that replaces it."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from scipy.spatial import cKDTree

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import to_grey
from gam_recognition.geometry.planar import motion_of, move
from gam_recognition.geometry.transforms import apply
from gam_recognition.grasping.points import mark_point
from gam_recognition.model.frame import Frame
from gam_recognition.model.joints import REVOLUTE, Joint
from gam_recognition.model.model import Mark, Model, Part
from gam_recognition.model.result import Detection
from gam_recognition.model.view import View
from gam_recognition.pipeline.matcher import Matcher
from gam_recognition.pipeline.options import Options
from gam_recognition.pipeline.pipeline import Pipeline

_Sightings = Callable[[], list[tuple[int, Detection]]]
"""The old model's best detection in each new view, best first."""

_TIP = "/x"
"""Ends the name of a helper point that lies along a grasp point's x axis."""


def carry_over(old: Model, new: Model) -> tuple[Model, list[str]]:
    """The new model with the user's additions to the old one, and what was lost, in words."""
    sightings = cache(lambda: _find(old, new))
    named, lost = _carry_names(old, new, sightings)
    for mark in old.marks:
        if any(own.name == mark.name for own in named.marks):
            continue
        for view, x, y, angle in _places(old, new, mark, sightings):
            with suppress(InputError):
                named = mark_point(named, mark.name, view, x, y, angle)
                break
        else:
            lost.append(
                f"the grasp point {mark.name} is in none of the new views; it was at "
                f"{mark.x:g},{mark.y:g} in {old.views[mark.view].name}"
            )
    return named, lost


def _find(old: Model, new: Model) -> list[tuple[int, Detection]]:
    tips = []
    for mark in old.marks:
        x, y = (mark.x, mark.y) + mark.direction * 0.01 * max(old.views[mark.view].crop[2:])
        tips.append(replace(mark, name=mark.name + _TIP, x=x, y=y))
    models, options = [replace(old, marks=(*old.marks, *tips))], Options()
    pipeline, matcher = Pipeline(models, options), Matcher(models, options)
    results = (pipeline.run(Frame.of(view.image), matcher, track=False) for view in new.views)
    found = [(view, r.detections[0]) for view, r in enumerate(results) if r.detections]
    return sorted(found, key=lambda entry: -entry[1].score)


def _places(
    old: Model, new: Model, mark: Mark, sightings: _Sightings
) -> Iterator[tuple[int, float, float, float]]:
    """The view, pixel and angle at which the mark may lie, surest first."""
    for index, view in enumerate(new.views):
        if _same_photo(old.views[mark.view], view):
            yield index, mark.x, mark.y, mark.angle
    for index, detection in sightings():
        pixels = {p.name: p.pixel for p in detection.grasp_points if p.visible}
        if mark.name in pixels and mark.name + _TIP in pixels:
            ends = np.array([pixels[mark.name], pixels[mark.name + _TIP]])
            (x, y), (tip_x, tip_y) = new.views[index].to_photo(ends)
            yield index, x, y, math.atan2(tip_y - y, tip_x - x)


def _same_photo(first: View, second: View) -> bool:
    if first.photo_size != second.photo_size:
        return False
    here = np.argwhere(first.mask)[::7, ::-1]
    there = np.rint(second.from_photo(first.to_photo(here))).astype(int)
    shared = ((there >= 0) & (there < second.mask.shape[::-1])).all(axis=1)
    greys = [
        cv2.blur(to_grey(view.image), (3, 3))[tuple(pixels[shared, ::-1].T)].astype(int)
        for view, pixels in ((first, here), (second, there))
    ]
    return bool(shared.mean() > 0.5 and np.percentile(abs(greys[0] - greys[1]), 99) < 12)


def _is_given(name: str) -> bool:
    return not re.fullmatch(r"(part|joint)_\d+", name)


def _carry_names(old: Model, new: Model, sightings: _Sightings) -> tuple[Model, list[str]]:
    parts = [(index, p) for index, p in enumerate(old.parts) if _is_given(p.name) or any(p.margin)]
    joints = [
        joint for joint in old.joints if _is_given(joint.name) or _widening(joint) or joint.reading
    ]
    if not parts and not joints:
        return new, []
    twins, lost = _twins(old, new, sightings), []
    for index, part in parts:
        if index not in twins:
            lost.append(f"the part {part.name} matches no new part")
            continue
        twin = new.parts[twins[index]]
        pixels, angle = np.maximum(np.subtract(part.margin, twin.margin), 0)
        new = new.widened(twin.name, pixels=pixels, degrees=math.degrees(angle))
        new = _renamed(new, twin.name, part.name)
    for joint in joints:
        ends = {twins.get(joint.parent), twins.get(joint.child)}
        same = [j for j in new.joints if {j.parent, j.child} == ends and j.type == joint.type]
        if not same:
            lost.append(f"the joint {joint.name} matches no new joint")
            continue
        more = max(_widening(joint) - _widening(same[0]), 0)
        amount = (
            {"degrees": math.degrees(more)}
            if joint.type == REVOLUTE
            else {"metres" if joint.line else "pixels": more}
        )
        if joint.reading and not same[0].reading:
            if _same_photo(old.views[0], new.views[0]) and twins.get(joint.child) == same[0].child:
                new = new.with_reading(same[0].name, joint.reading)
            else:
                lost.append(f"the reading of {joint.name} does not hold for another model image")
        new = _renamed(new.widened(same[0].name, **amount), same[0].name, joint.name)
    return new, lost


def _widening(joint: Joint) -> float:
    return max(round(joint.limits[1] - joint.observed[1] - joint.usual_margin, 9), 0)


def _renamed(model: Model, name: str, given: str) -> Model:
    """Unless the user has named it anew."""
    taken = given in (*model.names, *(mark.name for mark in model.marks))
    return model if taken or _is_given(name) or not _is_given(given) else model.renamed(name, given)


def _overlap(first: Part, second: Part) -> float:
    """The share of the first that lies on the second, as their first views have them."""
    assert first.surface and second.surface
    ours, theirs = (
        apply(np.linalg.inv(own.view_poses[0]), own.cloud)
        for own in (first.surface, second.surface)
    )
    return float(np.mean(cKDTree(theirs).query(ours[:500])[0] < 0.01))


def _twins(old: Model, new: Model, sightings: _Sightings) -> dict[int, int]:
    """For the old parts, the new part that has most of the same edges."""
    twins: dict[int, int] = {}
    if old.is_spatial and new.is_spatial and _same_photo(old.views[0], new.views[0]):
        for index, part in enumerate(old.parts):
            shares = [_overlap(part, other) for other in new.parts]
            if max(shares) > 0.5:
                twins[index] = int(np.argmax(shares))
    if not (old.shapes and new.shapes and sightings()):
        return twins
    trees = [cKDTree(shape.points["position"]) for shape in new.shapes]
    for index, (shape, seen) in enumerate(zip(old.shapes, sightings()[0][1].parts, strict=True)):
        moved = move(
            motion_of((seen.x, seen.y, seen.angle, 1), shape.reference), shape.points["position"]
        )
        shares = [np.mean(tree.query(moved)[0] < 2.5) for tree in trees]
        if (
            seen.found
            and max(shares) > 0.5
            and (twin := int(np.argmax(shares))) not in twins.values()
        ):
            twins[index] = twin
    return twins
