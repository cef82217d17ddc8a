"""A shape model in words."""

import math

from gam_recognition.model.joints import REVOLUTE, Joint
from gam_recognition.model.model import Model
from gam_recognition.parts.relations import Hierarchy


def describe_parts(model: Model) -> list[str]:
    names = [part.name for part in model.parts]
    hierarchy = Hierarchy(model)
    lines = [
        f"{model.name}: {len(names)} part(s), {len(model.joints)} joint(s), "
        f"{len(model.mechanism.examples)} example(s)"
    ]
    for name, shape in zip(names, model.shapes, strict=True):
        x, y = shape.reference
        lines.append(
            f"  {name}: {len(shape.points)} edge points around {x:.1f},{y:.1f}, "
            f"{shape.core.levels} pyramid level(s)"
        )
    lines += [
        f"  {j.name}: {j.type}, {names[j.parent]} to {names[j.child]}, {_motion(j)}"
        for j in model.joints
    ]
    if len(names) > 1:
        tree = hierarchy.trees[hierarchy.roots[0]]
        lines.append("Roots, cheapest first: " + ", ".join(names[root] for root in hierarchy.roots))
        lines.append("Search tree: " + ", ".join(f"{names[a]} > {names[b]}" for a, b in tree))
    return lines


def _motion(joint: Joint) -> str:
    if joint.type == REVOLUTE:
        ranges = map(math.degrees, (*joint.observed, *joint.limits))
        return (
            "about {:.1f},{:.1f}; seen {:.0f} to {:.0f} degrees, searched {:.0f} to {:.0f}".format(
                *joint.axis, *ranges
            )
        )
    return "along {:.3f},{:.3f}; seen {:.0f} to {:.0f} px, searched {:.0f} to {:.0f}".format(
        *joint.axis, *joint.observed, *joint.limits
    )
