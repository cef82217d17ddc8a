"""Grasps on what depth shows of an object that has no mesh or no pose."""

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.depth import depth_noise
from gam_recognition.grasping.candidates import (
    FULL_BITE,
    MARGIN,
    Candidates,
    across,
    axes_of,
    openings,
    spread_out,
)
from gam_recognition.grasping.grippers import Gripper, ParallelGripper, SuctionCup
from gam_recognition.grasping.suction import seals

_TURNS, _STRIPS, _CUPS = 18, 9, 24
_MAX_SLOPE = 0.45
"""Of the outline against a finger. Beyond it, the object slips out."""
_TRUST = 0.8
"""The far sides are a guess."""


def candidates_in(points: Array, up: Array, gripper: Gripper) -> Candidates:
    """The points are in the optical frame."""
    if isinstance(gripper, SuctionCup):
        return _cups(points[:: 1 + len(points) // 2500], gripper)
    return _pinches(points[:: 1 + len(points) // 1000], up, gripper)


def _cups(points: Array, cup: SuctionCup) -> Candidates:
    inner = points[np.argsort(np.square(points - points.mean(axis=0)).sum(axis=1))[::3]]
    seeds = inner[spread_out(inner, cup.diameter / 3, _CUPS)]
    squares = np.square(points).sum(axis=1) + np.square(seeds).sum(axis=1)[:, None]
    near = (squares - 2 * seeds @ points.T < (cup.diameter / 2 + 2 * MARGIN) ** 2).astype(float)
    near /= near.sum(axis=1, keepdims=True)
    means = near @ points
    moments = (near @ (points[:, :, None] * points[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
    normals = np.linalg.eigh(moments - means[:, :, None] * means[:, None])[1][..., 0]
    normals *= np.copysign(1, np.sum(normals * means, axis=1))[:, None]
    return seals(points, means, normals, cup, float(depth_noise(means[:, 2].mean())) / 2)


def _pinches(points: Array, up: Array, gripper: ParallelGripper) -> Candidates:
    """From above, across strips of a finger's width. The sides are taken to drop straight down."""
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
    turn, strip = np.nonzero(
        is_filled[:, 1:]
        & is_filled[:, :-1]
        & (slopes < _MAX_SLOPE)
        & (low + high < gripper.opening - 2 * MARGIN)
    )
    low, high, slopes = low[turn, strip], high[turn, strip], slopes[turn, strip]
    heights = offsets @ up
    under = inside[turn, strip] | inside[turn, strip + 1]
    tops = np.where(under, heights, -1).max(axis=1)
    # The top may be a ridge, so the fingers must reach the height at which the object is widest.
    rims = [
        np.where(under & (s * y[turn] > end[:, None] - MARGIN), heights, -1).max(axis=1)
        for s, end in ((-1, low), (1, high))
    ]
    levels = np.minimum(np.minimum(*rims), tops - MARGIN)
    local = np.column_stack([middles[strip], (high - low) / 2, -levels])
    contacts = centre + np.einsum("nk,nkc->nc", local, axes[turn])
    bites = np.minimum(levels - heights.max() + gripper.reach - 2 * MARGIN, FULL_BITE)
    quality = _TRUST * (1 - 0.6 * slopes / _MAX_SLOPE)
    widths = (low + high).astype(float)
    return Candidates(axes[turn], contacts, widths, openings(gripper, widths), bites, quality)
