"""Where a suction cup seals, on a mesh's samples or on measured points alike."""

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.grasping.candidates import MARGIN, Candidates, across, axes_of
from gam_recognition.grasping.grippers import SuctionCup

_SECTORS = 8


def seals(
    points: Array, contacts: Array, approaches: Array, cup: SuctionCup, noise: float = 0
) -> Candidates:
    """Those of the contacts at which the lip lies on the surface all around."""
    axes = axes_of(across(approaches), approaches)
    x, y, z = (
        (axes[:, k] @ points.T - np.sum(axes[:, k] * contacts, axis=1)[:, None]) for k in range(3)
    )
    radii, radius, give = np.sqrt(x * x + y * y), cup.diameter / 2, cup.give + noise
    in_the_way = (radii < radius + MARGIN) & (z < -give)
    in_the_way |= (radii < cup.palm[0] / 2 + MARGIN) & (z < MARGIN - cup.reach)

    def closed(inner: float, outer: float) -> tuple[Array, Array]:
        """The share of a ring that has surface under it, and that surface's mean distance."""
        row, column = np.nonzero((radii > inner) & (radii < outer) & (abs(z) < give))
        turns = np.arctan2(y[row, column], x[row, column]) / (2 * np.pi) % 1
        filled = np.zeros((len(contacts), _SECTORS + 1), bool)
        filled[row, (turns * _SECTORS).astype(int)] = True
        sums = np.bincount(row, abs(z[row, column]), len(contacts))
        counts = np.bincount(row, minlength=len(contacts))
        return filled[:, :_SECTORS].mean(axis=1), sums / np.maximum(counts, 1)

    lip, sag = closed(0.8 * radius, radius + MARGIN)
    room, _ = closed(radius + MARGIN, radius + 3 * MARGIN)
    quality = (1 - 0.5 * sag / give) * (0.4 + 0.6 * room**2)
    widths = np.full(len(contacts), cup.diameter)
    found = Candidates(axes, contacts, widths, 0 * widths, 0 * widths, quality)
    return found[(lip == 1) & ~in_the_way.any(axis=1)]
