"""What speaks against region matches. They only tell what agrees, and each on its own."""

from dataclasses import dataclass
from statistics import fmean

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.depth import depth_at, depth_noise
from gam_recognition.scoring.view_warp import ViewWarp, tones_of

_WINDOW = (11, 11)
_PATCH, _SEARCH = 14, 12
_TURNS = np.array([cv2.getRotationMatrix2D((0, 0), 45 * step, 1)[:, :2] for step in range(8)])
_RIM_OFFSETS = np.arange(-8, 9) / 2


@dataclass(frozen=True, eq=False)
class Detail:
    """For each pixel, along the direction in which the view changes least there.

    Lines and borders agree with many others. What lies along them does not.
    """

    correlation: Array
    taught: Array
    """From 0 where the view has no such detail, towards 1."""
    seen: Array

    @staticmethod
    def of(warp: ViewWarp) -> "Detail":
        def summed(values: Array) -> Array:
            return cv2.blur(values * warp.inner, _WINDOW)

        (x, y), (seen_x, seen_y) = _gradients(warp.taught), _gradients(warp.seen)
        angle = np.arctan2(2 * summed(x * y), summed(x * x - y * y)) / 2
        cosine, sine = np.cos(angle), np.sin(angle)
        taught, seen = cosine * y - sine * x, cosine * seen_y - sine * seen_x
        first, second = summed(taught**2), summed(seen**2)
        correlation = summed(taught * seen) / np.sqrt((first + 1e-5) * (second + 1e-5))
        return Detail(correlation, first / (first + 3e-4), second / (second + 3e-4))

    def agreement(self, matched: Array) -> float:
        """Little detail tells nothing, and so agrees."""
        weights, unknown = self.taught[matched], 150
        return float((self.correlation[matched] @ weights + unknown) / (weights.sum() + unknown))


def _gradients(tones: Array) -> tuple[Array, Array]:
    grey = cv2.GaussianBlur(tones[..., 0], (5, 5), 0.8) / 8
    return cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)


def hue_turn(warp: ViewWarp, matched: Array) -> float:
    """The sine by which the colours are turned about their mean, which no light does."""
    pixels = np.flatnonzero(matched)

    def hues(tones: Array) -> Array:
        _, red, blue = cv2.blur(tones, (3, 3)).reshape(-1, 3).take(pixels, axis=0).T
        return red - red.mean() + 1j * (blue - blue.mean())

    products = hues(warp.taught).conjugate() * hues(warp.seen)
    return float(abs(products.sum().imag) / (abs(products).sum() + 0.03 * len(pixels)))


def surrounded(warp: ViewWarp, matched: Array) -> float:
    """The share of the matches' border beyond which the frame shows something else.

    What hides an object comes from one side or two, and so leaves some of its rim free.
    """
    ring = (cv2.dilate(matched.astype(np.uint8), np.ones((7, 7))) > 0) & ~matched
    return float((ring & warp.in_frame).sum() / (ring.sum() + 10))


def mirror_lead(warp: ViewWarp, matched: Array) -> float:
    """By how much patches of the view correlate better with the frame's mirror image."""
    corners = cv2.goodFeaturesToTrack(warp.taught[..., 0], 16, 0.05, 6, mask=matched.view(np.uint8))
    if corners is None or len(corners) < 4:
        return 0.0
    taught, seen = (
        tones[..., 0] - cv2.GaussianBlur(tones[..., 0], (0, 0), 2)
        for tones in (warp.taught, warp.seen)
    )
    patches = [(x, y, cv2.getRectSubPix(taught, (_PATCH,) * 2, (x, y))) for x, y in corners[:, 0]]

    def likeness(image: Array) -> float:
        side = (_PATCH + 2 * _SEARCH,) * 2
        windows = ((cv2.getRectSubPix(image, side, (x, y)), patch) for x, y, patch in patches)
        return fmean(cv2.matchTemplate(*own, cv2.TM_CCOEFF_NORMED).max() for own in windows)

    def best(maps: Array) -> float:
        warps = (np.column_stack([own, middle - own @ middle]) for own in maps)
        return max(likeness(cv2.warpAffine(seen, own, warp.size)) for own in warps)

    middle = np.argwhere(matched).mean(axis=0)[::-1]
    mirrored, straight = best(_TURNS * (-1, 1)), likeness(seen)
    # The best of many tries is good by chance, so the straight image gets as many if it trails.
    return mirrored - (straight if straight > mirrored else best(_TURNS))


def _other_print(warp: ViewWarp, detail: Detail, matched: Array) -> Array:
    differs = (detail.correlation < 0.25) & (np.minimum(detail.taught, detail.seen) > 0.4)
    return differs & warp.in_frame & ~matched


def open_surface(warp: ViewWarp, detail: Detail, matched: Array, depth: Array) -> float:
    """The share of the view that has other print, though depth shows nothing in front of it."""
    x, y = warp.anchors.T
    is_bare = abs(depth_at(depth, warp.pixels[y, x]) - warp.depths) < depth_noise(warp.depths)
    return float((is_bare & _other_print(warp, detail, matched)[y, x]).mean())


def open_rim(warp: ViewWarp, detail: Detail, matched: Array) -> float:
    """The share of the view's rim that shows as an edge beside other print than the view's.

    If that print were of something in front, it would hide the rim too.
    """
    differs = _other_print(warp, detail, matched)
    if not differs.any():
        return 0.0
    rim = max(cv2.findContours(warp.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
    x, y = rim[:, 0].T
    touched = cv2.dilate(differs.view(np.uint8), np.ones((7, 7)))[y, x] > 0
    points = _blurred_around(warp.pixels[y, x], 1.5)
    along = (np.roll(points, 2, axis=0) - np.roll(points, -2, axis=0)) / 4
    lengths = np.hypot(*along.T)[:, None] + 1e-6
    across = along[:, ::-1] * (1, -1) * lengths.mean() / lengths
    lines = (points[:, None] + _RIM_OFFSETS[:, None] * across[:, None]).astype(np.float32)
    seen = cv2.remap(warp.image, lines, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    # Along the rim, print averages out and a step does not.
    tones = _blurred_around(tones_of(seen), 4)[touched]
    steps = np.linalg.norm(tones[:, 2:] - tones[:, :-2], axis=2)
    beside = np.hstack([steps[:, :3], steps[:, -3:]]).max(axis=1)
    return float((steps[:, 4:-4].max(axis=1) > 1.5 * (beside + 0.02)).sum() / len(rim))


def _blurred_around(ring: Array, sigma: float) -> Array:
    """Along the first axis, whose ends meet."""
    reach = round(4 * sigma)
    padded = ring.take(np.arange(-reach, len(ring) + reach), axis=0, mode="wrap")
    return cv2.GaussianBlur(padded, (1, 2 * reach + 1), 0, sigmaY=sigma)[reach:-reach]
