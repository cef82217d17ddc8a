"""The last step of every mask: colours and edges settle what the other cues leave open."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage

from gam_recognition.base.pixels import Array, size_of
from gam_recognition.teaching.shots import Shot

SURE = 1e3
"""Log odds that no colour or edge outweighs."""
RIM = 3.0
"""Pixels of a shot by which depth, or a pose, may miss the edges in the image."""

_BINS = (20, 32, 32)
_BIN_OF = np.dstack(
    [np.arange(256) * _BINS[0] // 256, *2 * [((np.arange(256) - 66) // 4).clip(0, 31)]]
).astype(np.uint8)
"""For 8-bit Lab. The few colours that are stronger than the last bin share it."""
_SMOOTHNESS = 0.07
"""The cost of a pixel of outline where there is no edge, for each pixel of the object's width."""
_LEVELS = ((2500, 200), (10_000, 80), (40_000, 40), (160_000, 20))
"""The most pixels and the iterations of each level of the cut."""


def colour_bins(image: Array) -> Array:
    bins = cv2.LUT(cv2.cvtColor(image, cv2.COLOR_BGR2Lab), _BIN_OF).astype(np.uint16)
    return (bins[..., 0] * _BINS[1] + bins[..., 1]) * _BINS[2] + bins[..., 2]


def palette(bins: Array, weights: Array) -> Array:
    """The share of each colour among the weighted pixels."""
    chosen = weights > 0
    counts = np.bincount(bins[chosen], weights[chosen], int(np.prod(_BINS)))
    counts = ndimage.gaussian_filter(counts.reshape(_BINS).astype(np.float32), 0.7, truncate=3)
    return counts.ravel() / max(counts.sum(), 1e-9)


def shared(palettes: Sequence[Array]) -> list[Array]:
    """For each photo, half its own colours and half those of all."""
    mean = np.mean(palettes, axis=0)
    return [(own + mean) / 2 for own in palettes]


def colour_odds(bins: Array, of_object: Array, of_background: Array) -> Array:
    floor = 0.3 / len(of_object)
    return np.log((of_object + floor) / (of_background + floor)).clip(-4, 4)[bins]


def grown(mask: Array, pixels: float) -> Array:
    """Shrunk, if `pixels` is negative. The photo's edge is no edge of the mask."""
    if pixels < 0:
        return ~grown(~mask, -pixels)
    return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3) <= pixels


def convex(mask: Array) -> Array:
    filled = np.zeros(mask.shape, np.uint8)
    cv2.fillConvexPoly(filled, cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8))), (1,))
    return filled > 0


def width_of(mask: Array) -> float:
    return float(np.count_nonzero(mask)) ** 0.5


def cut(image: Array, odds: Array) -> Array:
    """The mask that best trades each pixel's log odds against an outline that follows edges."""
    mask = np.zeros(odds.shape, bool)
    x, y, width, height = cv2.boundingRect((odds > -SURE / 2).astype(np.uint8))
    if min(width, height) < 3:
        return odds > 0
    window = np.s_[max(y - 2, 0) : y + height + 2, max(x - 2, 0) : x + width + 2]
    image, odds = image[window], odds[window].astype(np.float32)
    smoothness = _SMOOTHNESS * width_of(odds > 0) + 1
    # Larger odds would decide the same, but would outvote their neighbours in a coarse pixel.
    odds, state = odds.clip(-4 * smoothness, 4 * smoothness), None
    for pixels, iterations in _LEVELS:
        scale = min((pixels / odds.size) ** 0.5, 1)
        size = [max(round(side * scale), 2) for side in size_of(odds)]
        small = [cv2.resize(own, size, interpolation=cv2.INTER_AREA) for own in (image, odds)]
        state = relax(small[0], small[1] / (smoothness * scale), state, iterations)
        if scale == 1:
            break
    assert state is not None
    mask[window] = cv2.resize(state[0], size_of(odds)) > 0.5
    return mask


def cut_near(shot: Shot, rough: Array, colours: Array, unknown: Array | None = None) -> Array:
    """Mend the rim of a rough mask. It may also spread over pixels that are `unknown`."""
    width, bins = width_of(rough), colour_bins(shot.image)
    inward, outward = (
        cv2.distanceTransform(own.astype(np.uint8), cv2.DIST_L2, 3) for own in (rough, ~rough)
    )
    holes = np.zeros_like(rough) if unknown is None else unknown & ~rough
    odds = np.where(holes, -0.3 - 1.5 * outward / width, (inward - outward) / RIM)
    is_open = np.where(holes, outward < width, outward < 4 * RIM) & shot.in_box
    beside = (outward > 1.5 * RIM) & (outward < width / 2 + 20) & ~holes
    odds += 0.6 * colour_odds(bins, colours, palette(bins, beside))
    return main_piece(cut(shot.image, np.where(is_open, odds, -SURE)), rough)


def relax(image: Array, odds: Array, start: Array | None, iterations: int) -> Array:
    """A graph cut as a continuous flow, by the primal-dual steps of Chambolle and Pock.

    The state holds each pixel's share in the object, and its flows down and to the right.
    """
    colours = np.sqrt(image, dtype=np.float32)
    steps = np.zeros((2, *odds.shape), np.float32)
    steps[0, :-1] = np.square(colours[1:] - colours[:-1]).sum(axis=2)
    steps[1, :, :-1] = np.square(colours[:, 1:] - colours[:, :-1]).sum(axis=2)
    capacity = 0.05 + np.exp(-steps / (steps.mean() + 0.02))
    capacity[0, -1] = capacity[1, :, -1] = 0
    state = np.zeros((3, *odds.shape), np.float32)
    if start is not None:
        state[:] = [cv2.resize(own, size_of(odds)) for own in start]
    # Flat, since the capacities at the ends of the rows are 0.
    share, flows, width = state[0].ravel(), state[1:].reshape(2, -1), odds.shape[1]
    capacity, pull, ahead = capacity.reshape(2, -1), odds.ravel(), share.copy()
    least = -capacity
    for _ in range(iterations):
        ahead *= 0.5
        flows[0, :-width] += ahead[width:] - ahead[:-width]
        flows[1, :-1] += ahead[1:] - ahead[:-1]
        np.minimum(np.maximum(flows, least, out=flows), capacity, out=flows)
        gain = pull + flows[0] + flows[1]
        gain[width:] -= flows[0, :-width]
        gain[1:] -= flows[1, :-1]
        moved = (share + 0.25 * gain).clip(0, 1)
        ahead, share[:] = 2 * moved - share, moved
    return state


def main_piece(mask: Array, weights: Array) -> Array:
    """The connected piece with the most weight."""
    count, labels = cv2.connectedComponents(mask.astype(np.uint8))
    sums = np.bincount(labels[mask], weights[mask], count)
    return labels == 1 + np.argmax(sums[1:]) if count > 1 else mask
