"""Grasps on what depth shows of an object that has no mesh or no pose."""

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.depth import depth_noise
from gam_recognition.grasping.candidates import (
    FULL_BITE,
    LEAST_BITE,
    MARGIN,
    Candidates,
    across,
    axes_of,
    joined,
    openings,
    spread_out,
)
from gam_recognition.grasping.depth_view import Body
from gam_recognition.grasping.grippers import Gripper, ParallelGripper, SuctionCup
from gam_recognition.grasping.suction import seals

_TURNS, _STRIPS, _CUPS, _NEAR = 18, 9, 24, 1500
_MAX_SLOPE = 0.45
"""Of the outline against a finger. Beyond it, the object slips out."""
_TOP = 0.03
"""Metres."""
_TRUST = 0.8
"""The far sides are a guess."""


def candidates_in(body: Body, focal: float, gripper: Gripper) -> Candidates:
    """`focal` is of the grid on which the body's points lie."""
    points = body.points
    if isinstance(gripper, SuctionCup):
        return _cups(body, focal, gripper)
    # A tall object may be narrower, or freer, at its top.
    heights = points @ body.up
    floor = heights.max() - _TOP
    layers = [(points, -np.inf), (points[heights > floor], floor)]
    layers = layers[: 1 + (heights.min() < floor - _TOP / 2)]
    return joined([_pinches(own, body.up, low, gripper) for own, low in layers])


def _cups(body: Body, focal: float, cup: SuctionCup) -> Candidates:
    """Over the middle. A few of the other points are enough to keep the palm off them."""
    offsets = body.points - body.centre
    heights = offsets @ body.up
    levers = np.square(offsets).sum(axis=1) - heights**2
    points = body.points[np.argsort(levers + (heights.max() - heights) ** 2 / 9)]
    inner, outer = points[:_NEAR], points[_NEAR:]
    points = np.concatenate([inner, outer[:: 1 + len(outer) // 300]])
    seeds = inner[spread_out(inner, cup.diameter / 2, _CUPS)]
    squares = np.square(points).sum(axis=1) + np.square(seeds).sum(axis=1)[:, None]
    near = (squares - 2 * seeds @ points.T < (cup.diameter / 2 + 2 * MARGIN) ** 2).astype(float)
    near /= near.sum(axis=1, keepdims=True)
    means = near @ points
    moments = (near @ (points[:, :, None] * points[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
    normals = np.linalg.eigh(moments - means[:, :, None] * means[:, None])[1][..., 0]
    normals *= np.copysign(1, np.sum(normals * means, axis=1))[:, None]
    distance = float(body.centre[2])
    area, noise = (distance / focal) ** 2, float(depth_noise(distance)) / 3
    return seals(points, means, normals, cup, area, noise)


def _pinches(points: Array, up: Array, floor: float, gripper: ParallelGripper) -> Candidates:
    """From above, across strips of a finger's width. The sides are taken to drop straight down.

    The tips stay above the `floor`, which is a height along `up`.
    """
    points = points[:: 1 + len(points) // 500]
    centre, first = points.mean(axis=0), across(up)
    angles = np.linspace(0, np.pi, _TURNS, endpoint=False)[:, None]
    closing = np.cos(angles) * first + np.sin(angles) * np.cross(up, first)
    axes = axes_of(closing, np.tile(-up, (_TURNS, 1)))
    offsets = (points - centre).astype(np.float32)
    x, y = (axes[:, k].astype(np.float32) @ offsets.T for k in range(2))
    step = gripper.finger_width / 2
    middles = step * (np.arange(_STRIPS) - _STRIPS // 2)
    # Each strip is two bins, whose ends show how the outline runs under the finger.
    bins = np.floor(x / step + (_STRIPS + 1) / 2).astype(np.int32)
    inside = bins[:, None] == np.arange(_STRIPS + 1)[:, None]
    low, high = (np.where(inside, s * y[:, None], np.float32(-1)).max(axis=2) for s in (-1, 1))
    is_filled = inside.any(axis=2)
    slopes = np.maximum(abs(np.diff(low)), abs(np.diff(high))) / step
    low, high = (np.maximum(ends[:, 1:], ends[:, :-1]) for ends in (low, high))
    # Its far side is hidden. Of a ball, about this much is missing.
    away = (closing @ centre / np.linalg.norm(centre))[:, None]
    missing = 0.25 * (low + high).clip(0) * away
    low, high = low - missing.clip(max=0), high + missing.clip(0)
    turn, strip = np.nonzero(
        is_filled[:, 1:]
        & is_filled[:, :-1]
        & (slopes < _MAX_SLOPE)
        & (low + high < gripper.opening - 2 * MARGIN)
    )
    low, high, slopes, missing = (own[turn, strip] for own in (low, high, slopes, missing))
    heights = offsets @ up
    under = inside[turn, strip] | inside[turn, strip + 1]
    tops = np.where(under, heights, -1).max(axis=1)
    # The top may be a ridge, so the fingers must reach the height at which the object is widest.
    rims = [
        np.where(under & (s * y[turn] > end[:, None] - MARGIN), heights, -1).max(axis=1)
        for s, end in ((-1, low + missing.clip(max=0)), (1, high - missing.clip(0)))
    ]
    levels = np.minimum(np.minimum(*rims), tops - MARGIN)
    local = np.column_stack([middles[strip], (high - low) / 2, -levels])
    contacts = centre + np.einsum("nk,nkc->nc", local, axes[turn])
    lowest = max(heights.max() - gripper.reach + 2 * MARGIN, floor - centre @ up + MARGIN)
    bites = np.minimum(levels - lowest, FULL_BITE)
    quality = _TRUST * (1 - 0.6 * slopes / _MAX_SLOPE) * (1 - 0.7 * abs(away[turn, 0]))
    widths = (low + high).astype(float)
    found = Candidates(axes[turn], contacts, widths, openings(gripper, widths), bites, quality)
    return found[bites >= LEAST_BITE]
