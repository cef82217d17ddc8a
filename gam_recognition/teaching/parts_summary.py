"""A shape model in words."""

import numpy as np

from gam_recognition.geometry.planar import move
from gam_recognition.model.joints import REVOLUTE, Joint
from gam_recognition.model.model import Model
from gam_recognition.parts.relations import Hierarchy


def describe_parts(model: Model) -> list[str]:
    names = [part.name for part in model.parts]
    how = "in space" if model.is_spatial else f"{len(model.mechanism.examples)} example(s)"
    lines = [f"{model.name}: {len(names)} part(s), {len(model.joints)} joint(s), {how}"]
    for name, shape in zip(names, model.shapes, strict=False):
        x, y = shape.reference
        lines.append(
            f"  {name}: {len(shape.points)} edge points around {x:.1f},{y:.1f}, "
            f"{shape.core.levels} pyramid level(s)"
        )
    lines += [
        "  {}: {:.3f} x {:.3f} x {:.3f} m".format(part.name, *part.surface.size)
        for part in model.parts
        if part.surface
    ]
    lines += [
        f"  {j.name}: {j.type}, {names[j.parent]} to {names[j.child]}, "
        f"{_axis(model, j)}; {_range(j)}"
        for j in model.joints
    ]
    if len(model.shapes) > 1:
        hierarchy = Hierarchy(model)
        tree = hierarchy.trees[hierarchy.roots[0]]
        lines.append("Roots, cheapest first: " + ", ".join(names[root] for root in hierarchy.roots))
        lines.append("Search tree: " + ", ".join(f"{names[a]} > {names[b]}" for a, b in tree))
    elif model.shapes and (order := model.shapes[0].symmetry[0]) != 1:
        lines.append(f"Symmetric under {f'{360 / order:.3g} degrees' if order else 'any turn'}.")
    return lines


def _axis(model: Model, joint: Joint) -> str:
    if joint.line:
        along = "along {:.3f},{:.3f},{:.3f}".format(*joint.line.direction)
        through = " through {:.3f},{:.3f},{:.3f}".format(*joint.line.point)
        return along + through * (joint.type == REVOLUTE)
    if joint.type == REVOLUTE:
        pivot = move(np.linalg.inv(model.mechanism.plane), np.array(joint.axis))
        return "about {:.1f},{:.1f}".format(*pivot)
    return "along {:.3f},{:.3f}".format(*joint.axis)


def _range(joint: Joint) -> str:
    factor, unit = (1000.0, "mm") if joint.line else (1, "px")
    factor, unit = (180 / np.pi, "degrees") if joint.type == REVOLUTE else (factor, unit)
    low, high, first, last = np.multiply(factor, (*joint.observed, *joint.limits))
    text = f"seen {low:.0f} to {high:.0f} {unit}, searched {first:.0f} to {last:.0f}"
    if own := joint.reading:
        text += f"; reads {own.at(0):.4g} {own.unit}".rstrip() + " in the model image"
    return text
