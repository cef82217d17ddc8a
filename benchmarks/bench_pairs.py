"""The two-view filter"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure
from photo_sets import PhotoSets
from report import OUTPUT, figure, timed

import gam_recognition as gam
from gam_recognition.base.pixels import Array, Size, size_of, to_grey

_SHARES = (0.2, 0.5, 0.7, 0.8, 0.9, 0.93, 0.96)
_CORRECT = 80
"""With 96% mismatches, that makes 2,000 matches."""


@dataclass(frozen=True, eq=False)
class Pair:
    """Keypoints are rows of x, y, size and angle. `second` holds each one's nearest neighbour."""

    name: str
    sizes: tuple[Size, Size]
    first: Array
    second: Array
    distinctive: Array
    errors: Array


def _epipolar_errors(fundamental: Array, first: Array, second: Array) -> Array:
    sides = ((first, second, 1), (second, first, 2))
    lines = [
        (cv2.computeCorrespondEpilines(a.copy(), which, fundamental)[:, 0], b)
        for a, b, which in sides
    ]
    return np.sqrt(
        np.mean([(np.sum(line[:, :2] * b, axis=1) + line[:, 2]) ** 2 for line, b in lines], axis=0)
    )


def _pair(name: str, paths: tuple[Path, Path], truth: Array) -> Pair:
    images = [to_grey(gam.read_image(path)) for path in paths]
    (ours, described), (theirs, others) = (
        cv2.SIFT_create(3000).detectAndCompute(image, None) for image in images
    )
    nearest, back = (
        cv2.BFMatcher().knnMatch(described, others, 2),
        cv2.BFMatcher().match(others, described),
    )
    first, second = (
        np.array([(*k.pt, k.size, k.angle) for k in side])
        for side in (ours, [theirs[a.trainIdx] for a, _ in nearest])
    )
    distinctive = np.array(
        [
            a.distance < 0.8 * b.distance and back[a.trainIdx].trainIdx == a.queryIdx
            for a, b in nearest
        ]
    )
    if truth.shape == (3, 3):
        errors = np.linalg.norm(
            cv2.perspectiveTransform(first[None, :, :2], truth)[0] - second[:, :2], axis=1
        )
    else:  # A dozen marked points give only a rough geometry, so the matches near it sharpen it.
        rough = cv2.findFundamentalMat(truth[:, :2], truth[:, 2:], cv2.FM_8POINT)[0]
        near = distinctive & (_epipolar_errors(rough, first[:, :2], second[:, :2]) < 4)
        both = np.vstack([np.hstack([first[near, :2], second[near, :2]]), *[truth] * 3])
        sharp = cv2.findFundamentalMat(
            both[:, :2].copy(), both[:, 2:].copy(), cv2.USAC_MAGSAC, 1, 0.9999, 5000
        )[0]
        errors = _epipolar_errors(sharp, first[:, :2], second[:, :2])
    return Pair(name, (size_of(images[0]), size_of(images[1])), first, second, distinctive, errors)


def load_pairs(root: Path) -> Iterator[Pair]:
    for number in range(2, 7):
        first, second = (next((root / "graf").glob(f"img{n}.*")) for n in (1, number))
        yield _pair(f"graf 1-{number}", (first, second), np.loadtxt(root / f"graf/H1to{number}p"))
    for points in sorted((root / "kusvod2").glob("*_points.txt")):
        name = points.name.removesuffix("_points.txt")
        first, second = (next(points.parent.glob(f"{name}{side}.*")) for side in "AB")
        yield _pair(name, (first, second), np.loadtxt(points))


def contaminated(pair: Pair, share: float, seed: int) -> tuple[Array, Array, Array]:
    """Correct matches among random pairs of the images' keypoints, and which are correct."""
    random = np.random.default_rng(seed)
    correct = random.permutation(np.flatnonzero(pair.distinctive & (pair.errors < 2)))[:_CORRECT]
    wrong = round(len(correct) * share / (1 - share))
    order = random.permutation(len(correct) + wrong)
    first, second = (
        np.vstack([side[correct], side[random.integers(len(side), size=wrong)]])[order]
        for side in (pair.first, pair.second)
    )
    return first, second, order < len(correct)


def ours(first: Array, second: Array, sizes: Any = None) -> Array:
    turn = second[:, 2] / first[:, 2] * np.exp(1j * np.radians(second[:, 3] - first[:, 3]))
    linears = np.column_stack([turn.real, -turn.imag, turn.imag, turn.real]).reshape(-1, 2, 2)
    return gam.filter_affine_matches(first[:, :2], second[:, :2], linears).inliers


def _opencv(method: int, iterations: int) -> Callable[..., Array]:
    def keep(first: Array, second: Array, _: Any) -> Array:
        mask = cv2.findFundamentalMat(
            first[:, :2].copy(), second[:, :2].copy(), method, 3, 0.99, iterations
        )[1]
        return np.zeros(len(first), bool) if mask is None else mask.ravel() > 0

    return keep


def _gms(first: Array, second: Array, sizes: tuple[Size, Size]) -> Array:
    keypoints = [[cv2.KeyPoint(*row) for row in side.tolist()] for side in (first, second)]
    matches = [cv2.DMatch(i, i, 0) for i in range(len(first))]
    kept = cv2.xfeatures2d.matchGMS(*sizes, *keypoints, matches, withRotation=True, withScale=True)
    return np.isin(np.arange(len(first)), [match.queryIdx for match in kept])


def _adalam(first: Array, second: Array, sizes: tuple[Size, Size]) -> Array:
    import torch
    from kornia.feature.adalam import AdalamFilter

    a, b = (torch.tensor(side, dtype=torch.float32) for side in (first, second))
    # The test has no descriptor distances, so all matches are equally sure.
    kept = AdalamFilter({"device": torch.device("cpu"), "force_seed_mnn": False}).filter_matches(
        a[:, :2],
        b[:, :2],
        torch.arange(len(a)),
        torch.linspace(0.3, 0.31, len(a)),
        None,
        sizes[0][::-1],
        sizes[1][::-1],
        a[:, 3],
        b[:, 3],
        a[:, 2],
        b[:, 2],
    )
    return np.isin(np.arange(len(first)), kept[:, 0].numpy())


def _methods() -> dict[str, Callable[..., Array]]:
    methods: dict[str, Callable[..., Array]] = {
        "GAM": ours,
        # 1,000 iterations are OpenCV's default, and give MAGSAC++ about our time.
        "RANSAC": _opencv(cv2.FM_RANSAC, 1000),
        "MAGSAC++": _opencv(cv2.USAC_MAGSAC, 1000),
        "MAGSAC++, 100,000 iterations": _opencv(cv2.USAC_MAGSAC, 100_000),
    }
    for name, method, package in (
        ("GMS", _gms, "opencv-contrib-python-headless"),
        ("AdaLAM", _adalam, "kornia"),
    ):
        if hasattr(cv2, "xfeatures2d") if name == "GMS" else find_spec("kornia"):
            methods[name] = method
        else:
            print(f"  {name} is left out; it needs {package}")
    return methods


def run(data: PhotoSets) -> None:
    pairs, methods = list(load_pairs(data.root / "pairs")), _methods()
    usable = [pair for pair in pairs if (pair.distinctive & (pair.errors < 2)).sum() >= 20]
    trials: dict[tuple[str, float], list[tuple[float, ...]]] = defaultdict(list)
    for pair, share, seed in product(usable, _SHARES, range(3)):
        first, second, correct = contaminated(pair, share, seed)
        for name, method in methods.items():
            kept, ms = timed(method, first, second, pair.sizes)
            trials[name, share].append(
                (
                    kept[correct].sum(),
                    correct.sum(),
                    kept[~correct].sum(),
                    (~correct).sum(),
                    ms,
                    len(first),
                )
            )
    curves = {}
    for name in methods:
        sums = np.array([np.sum(trials[name, share], axis=0) for share in _SHARES])
        times = [
            np.median([trial[4] for trial in trials[name, share] if trial[1] == _CORRECT])
            for share in _SHARES
        ]
        curves[name] = np.array([sums[:, 0] / sums[:, 1], sums[:, 2] / sums[:, 3], times])
        kept, accepted, ms = curves[name][:, -1]
        figure(
            f"96% mismatches, {name}: correct matches kept",
            kept,
            least=0.98 if name == "GAM" else None,
            note=f"{accepted:.1%} of mismatches accepted, {ms:.1f} ms",
        )
    figure("GAM: most mismatches accepted at any share", curves["GAM"][1].max(), most=0.025)
    figure(
        "2,000 matches: time over MAGSAC++'s",
        curves["GAM"][2, -1] / curves["MAGSAC++"][2, -1],
        most=1,
    )
    _plot(curves)

    print(
        "  Nearest neighbours without a ratio test: share kept of those within 2 px / beyond 6 px"
    )
    for pair in pairs:
        shares = {
            name: method(pair.first, pair.second, pair.sizes) for name, method in methods.items()
        }
        cells = [
            f"{name} {kept[pair.errors < 2].mean():.2f}/{kept[pair.errors > 6].mean():.3f}"
            for name, kept in shares.items()
        ]
        print(
            f"  {pair.name:<10}{np.mean(pair.errors < 2):4.0%} near the truth  " + "  ".join(cells)
        )


def _plot(curves: dict[str, Array]) -> None:
    chart = Figure(figsize=(12, 3.6), layout="constrained")
    for row, (axes, title) in enumerate(
        zip(
            chart.subplots(1, 3),
            ("Correct matches kept, %", "Mismatches accepted, %", "Time, ms"),
            strict=True,
        )
    ):
        for name, curve in curves.items():
            axes.plot(
                100 * np.array(_SHARES),
                curve[row] * (100 if row < 2 else 1),
                marker=".",
                label=name,
            )
        axes.set(title=title, xlabel="Mismatches, %", yscale="log" if row == 2 else "linear")
    chart.axes[0].legend()
    OUTPUT.mkdir(parents=True, exist_ok=True)
    chart.savefig(OUTPUT / "two_view.png", dpi=90)
    print(f"  Plot: {OUTPUT / 'two_view.png'}")
