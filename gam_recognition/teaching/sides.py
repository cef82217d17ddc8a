"""Which sides of an object no photo shows."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from gam_recognition.geometry.transforms import sights_from
from gam_recognition.model.model import Part

_SHOWN = np.cos(np.radians(65))
_WORDS = (("right", "left"), ("back", "front"), ("top", "underside"))


def unseen_sides(part: Part) -> tuple[str, ...]:
    """As the first placed photo has them, and by the axes of the frame, such as "back (-z)"."""
    surface = part.surface
    if surface is None or (surface.mesh and not surface.mesh.is_hull) or not surface.placed.any():
        return ()
    directions = surface.upright
    sights = sights_from(surface.view_poses[surface.placed], surface.centre)
    return tuple(
        f"{_WORDS[word][int(sign * directions[axis, word] < 0)]} ({symbol}{'xyz'[axis]})"
        for axis, word in zip(*linear_sum_assignment(-abs(directions)), strict=True)
        for sign, symbol in ((1, "+"), (-1, "-"))
        if (sign * sights[:, axis]).max() < _SHOWN
    )


def is_seen_all_around(unseen: tuple[str, ...]) -> bool:
    return all(side.startswith(_WORDS[2]) for side in unseen)
