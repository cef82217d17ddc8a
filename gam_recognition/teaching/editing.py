"""Merging and deleting the parts of a mechanism."""

from dataclasses import replace

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.records import joined
from gam_recognition.model.joints import Joint
from gam_recognition.model.model import Model
from gam_recognition.teaching.part_bodies import merged_body


def merge_parts(model: Model, kept: str, other: str) -> Model:
    """The other part becomes a piece of the kept one, as it lies in the model image."""
    first, second = _number(model, kept), _number(model, other)
    if first == second:
        raise InputError(f"{kept} cannot be merged with itself")
    ours, theirs = model.parts[first], model.parts[second]
    part = (
        merged_body(ours, theirs)
        if model.is_spatial
        else replace(ours, edges=joined([ours.edges, theirs.edges]))
    )
    # The merged part takes the place of that which is nearer to the root, so the tree stays one.
    first, second = sorted((first, second))
    parts = tuple(part if index == first else own for index, own in enumerate(model.parts))
    return _without(replace(model, parts=parts), second, first)


def delete_part(model: Model, name: str) -> Model:
    number = _number(model, name)
    if len(model.parts) == 1:
        raise InputError(f"{name} is the only part of {model.name}")
    children = [model.parts[j.child].name for j in model.joints if j.parent == number]
    if len(children) > (number == 0):
        raise InputError(f"{name} carries {', '.join(children)}; delete or merge those first")
    return _without(model, number, None)


def _number(model: Model, name: str) -> int:
    names = [part.name for part in model.parts] if model.has_parts else []
    if name not in names:
        raise InputError(f"{model.name} has no part {name}; it has {', '.join(names) or 'none'}")
    return names.index(name)


def _without(model: Model, number: int, heir: int | None) -> Model:
    """The heir takes over the joints to its children."""

    def renumbered(joint: Joint) -> Joint:
        parent = heir if joint.parent == number and heir is not None else joint.parent
        return replace(
            joint, parent=parent - (parent > number), child=joint.child - (joint.child > number)
        )

    joints = [
        j for j in model.joints if j.child != number and (j.parent != number or heir is not None)
    ]
    mechanism = replace(model.mechanism, motions=np.delete(model.mechanism.motions, number, axis=1))
    parts = model.parts[:number] + model.parts[number + 1 :]
    return replace(model, parts=parts, joints=tuple(map(renumbered, joints)), mechanism=mechanism)
