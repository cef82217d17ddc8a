"""Where a suction cup seals, on a mesh's samples or on measured points alike."""

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.grasping.candidates import MARGIN, Candidates, across, axes_of
from gam_recognition.grasping.grippers import SuctionCup

_SECTORS = 8
_DIRECTIONS = np.array([(np.cos(a), np.sin(a)) for a in np.linspace(0, 2 * np.pi, 48, False)])


def seals(
    points: Array,
    contacts: Array,
    approaches: Array,
    cup: SuctionCup,
    area: float,
    noise: float = 0,
) -> Candidates:
    """Those of the contacts at which the lip lies on the surface all around.

    Each point stands for that `area`, and may be off by the `noise`.
    """
    axes = axes_of(across(approaches), approaches)
    x, y, z = (
        (axes[:, k] @ points.T - np.sum(axes[:, k] * contacts, axis=1)[:, None]).astype(np.float32)
        for k in range(3)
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

    # A ring is wide enough for each sector to hold a few points.
    ring = max(MARGIN, 3 * area * _SECTORS / (np.pi * cup.diameter))
    rim = 0.9 * radius + noise
    lip, sag = closed(rim, rim + ring)
    room, _ = closed(rim + ring, rim + 2 * ring + MARGIN)
    quality = (1 - 0.5 * sag / give) * (0.4 + 0.6 * room**2)
    widths = np.full(len(contacts), cup.diameter)
    found = Candidates(axes, contacts, widths, 0 * widths, 0 * widths, quality)
    is_good = (lip == 1) & ~in_the_way.any(axis=1)
    # Each sector may hold a point although the lip hangs over a straight edge.
    for row in np.flatnonzero(is_good):
        under = (radii[row] < rim + 2 * ring) & (abs(z[row]) < give)
        reaches = (_DIRECTIONS @ [x[row, under], y[row, under]]).max(axis=1)
        is_good[row] = reaches.min() > radius
    return found[is_good]
