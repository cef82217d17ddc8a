"""A model as the page shows it."""

import math
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gam_recognition.base.pixels import size_of
from gam_recognition.grasping.points import anchors_of
from gam_recognition.model.joints import REVOLUTE, Joint
from gam_recognition.model.model import Model
from gam_recognition.studio.errors import reworded
from gam_recognition.studio.shelf import Item
from gam_recognition.teaching.summary import summarise

_MESHES = ("ply", "stl", "obj", "glb")

_known: WeakKeyDictionary[Model, dict[str, Any]] = WeakKeyDictionary()
"""The page asks every second, and a summary takes a tenth of one."""


def describe(item: Item) -> dict[str, Any]:
    common = {"name": item.name, "version": item.version}
    if isinstance(item.content, str):
        return common | {"problem": item.content}
    if item.model not in _known:
        _known[item.model] = _facts(item.model)
    return common | {"problem": "", "model": _known[item.model]}


def _facts(model: Model) -> dict[str, Any]:
    summary, anchors = summarise(model), anchors_of(model)
    surface = None if model.has_parts else model.root.surface
    photos = [index for index, view in enumerate(model.views) if not view.rendered]
    return {
        "verdict": summary.verdict,
        "warnings": [reworded(warning) for warning in summary.warnings],
        "unseen": summary.unseen,
        "size": surface and surface.size.tolist(),
        "source": surface and surface.source,
        "hasParts": model.has_parts,
        "exports": ["gam", *_MESHES * bool(surface), *["urdf"] * model.is_spatial],
        "cover": photos[0] if photos else int(np.argmax([v.mask.mean() for v in model.views])),
        "views": [
            {
                "name": view.name,
                "size": size_of(view.mask),
                "rendered": view.rendered,
                "marks": [
                    {"name": own.name, "pixel": own.places[index][0].tolist()}
                    for own in anchors
                    if index in own.places
                ],
            }
            for index, view in enumerate(model.views)
        ],
        "marks": summary.grasp_points,
        "parts": [part.name for part in model.parts] if model.has_parts else [],
        "joints": [{"name": own.name, "text": _joint(model, own)} for own in model.joints],
    }


def _joint(model: Model, joint: Joint) -> str:
    parent, child = model.parts[joint.parent].name, model.parts[joint.child].name
    span = joint.observed[1] - joint.observed[0]
    if joint.type == REVOLUTE:
        return f"{child} turns on {parent}; seen over {math.degrees(span):.0f}°"
    return f"{child} slides on {parent}"
