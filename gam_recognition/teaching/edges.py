"""The edge points of a model image, each in the channel that shows it best."""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from gam_recognition.base.pixels import Array, to_bgr, to_grey, values_at
from gam_recognition.base.records import joined
from gam_recognition.model.shape import OPPONENTS, load_scene
from gam_recognition.teaching.components import MIN_POINTS, connected

MAX_POINTS = 20_000
_SMOOTHING = 1.5
_MIN_HUE_STEP, _HUE_LEAD = 20, 0.6
"""A colour edge needs this step, and this many times that in grey."""
_BESIDE = 2.5


def model_edges(image: Array, mask: Array) -> Array:
    """The clear edges under the mask. The thresholds follow from the contrast found there."""
    # Edges are chosen in a smoothed image, where grain has none, and placed in the sharp one.
    blurred = cv2.GaussianBlur(image, (0, 0), _SMOOTHING)
    channels = [own[values_at(mask, own["position"]) > 0] for own in _all_edges(blurred)]
    channels[1:] = [_of_hue(own, blurred) for own in channels[1:]]
    contrasts = np.concatenate([own["contrast"] * (1 + (own["channel"] > 0)) for own in channels])
    if len(contrasts) < MIN_POINTS:
        return channels[0][:0]
    strong = 0.3 * float(np.percentile(contrasts, 98))
    channels = [_clear(own, strong / (4 if channel else 1)) for channel, own in enumerate(channels)]
    if len(channels) > 1 and len(hues := joined(channels[1:])):
        # Beside a colour, light and dark change with what lies behind it.
        gaps, nearest = cKDTree(hues["position"]).query(channels[0]["position"])
        cosines = np.sum(hues["normal"][nearest] * channels[0]["normal"], axis=1)
        channels[0] = channels[0][(gaps > _BESIDE) | (abs(cosines) < 0.7)]
    points = joined([_placed(*pair) for pair in zip(channels, _all_edges(image), strict=True)])
    return points[np.sort(np.argsort(-points["contrast"], kind="stable")[:MAX_POINTS])]


def _all_edges(image: Array) -> list[Array]:
    found = [load_scene(to_grey(image), 1).edges()]
    for channel in range(1, 3 * (image.ndim == 3)):
        # Cameras blur colour more than grey, so its edges get more gain than in the core.
        plane = image @ OPPONENTS[:, channel]
        gain = min(255 / (float(np.ptp(plane)) + 1), 1)
        found.append(load_scene((gain * (plane - plane.min())).astype(np.uint8), 1).edges())
        found[-1]["channel"], found[-1]["contrast"] = channel, found[-1]["contrast"] / (2 * gain)
    return found


def _sides(points: Array, image: Array, distance: float) -> tuple[Array, Array]:
    """The opponent colours behind the normals, and before them."""
    offsets = distance * points["normal"]
    behind, before = (values_at(image, points["position"] + side * offsets) for side in (-1, 1))
    return behind @ OPPONENTS, before @ OPPONENTS


def _of_hue(points: Array, image: Array) -> Array:
    if not len(points):
        return points
    (behind, before), channel = _sides(points, image, 3), int(points["channel"][0])
    steps = abs(before - behind)
    is_best = steps[:, channel] >= np.maximum(_HUE_LEAD * steps[:, 0], steps[:, 3 - channel])
    return points[is_best & (steps[:, channel] > _MIN_HUE_STEP)]


def _clear(points: Array, strong: float) -> Array:
    points = points[points["contrast"] > 0.6 * strong]
    labels = connected(points)
    keep = (np.bincount(labels, points["contrast"] > strong) >= 4) & (np.bincount(labels) >= 10)
    return points[keep[labels]]


def _placed(smooth: Array, sharp: Array) -> Array:
    if not len(smooth) or not len(sharp):
        return smooth[:0]
    # With the normals as coordinates, only an edge that faces the same way is near.
    sharp_rows, smooth_rows = (np.hstack([e["position"], 2 * e["normal"]]) for e in (sharp, smooth))
    distances, nearest = cKDTree(sharp_rows).query(smooth_rows)
    chosen, first = np.unique(nearest[distances < 1.8], return_index=True)
    points, steady = sharp[chosen], smooth["normal"][distances < 1.8][first]
    noisy = np.sum(points["normal"] * steady, axis=1) < 0.95
    points["normal"][noisy] = steady[noisy]
    return points


def with_insides(points: Array, image: Array, *, deep: bool = True) -> Array:
    """With the object's side of each edge: that which is less like the surroundings."""
    points, colours = points.copy(), cv2.blur(to_bgr(image), (3, 3))
    hull = cv2.convexHull(points["position"].copy())[:, 0]
    rim = np.linspace(hull, np.roll(hull, 1, axis=0), 8).reshape(-1, 2)
    outward = rim - points["position"].mean(axis=0)
    radius = float(np.linalg.norm(outward, axis=1).max())
    ring = rim + 6 * outward / (np.linalg.norm(outward, axis=1, keepdims=True) + 1e-6)
    surroundings = np.median(values_at(colours, ring), axis=0) @ OPPONENTS
    behind, before = _sides(points, colours, _BESIDE)
    lead = np.linalg.norm(before - surroundings, axis=1) - np.linalg.norm(
        behind - surroundings, axis=1
    )
    side = np.where(lead > 0, 1, -1)

    depths = np.arange(_BESIDE, np.clip(0.3 * radius, 3, 14) if deep else 3)
    inward = (side[:, None] * points["normal"])[:, None]
    profiles = (
        values_at(colours, points["position"][:, None] + depths[:, None] * inward) @ OPPONENTS
    )
    step = np.linalg.norm(before - behind, axis=1, keepdims=True)
    is_plain = np.linalg.norm(profiles - profiles[:, :1], axis=2) < 0.25 * step + 4
    deepest = np.maximum(is_plain.cumprod(axis=1).sum(axis=1) - 3, 0)
    inside = profiles[np.arange(len(points)), deepest]
    points["inside"], points["has_hue"] = side * depths[deepest], image.ndim == 3
    points["hue"] = inside[:, 1:] / (inside[:, :1] + 30)
    return points
