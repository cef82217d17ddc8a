"""Teaching from real captures: sizes, poses, masks and cost"""

import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from captures import BOARD, Capture, errors_at, view_poses
from photo_sets import PhotoSets
from report import figure, resident_megabytes, timed

import gam_recognition as gam
from gam_recognition.base.pixels import Array, size_of
from gam_recognition.geometry.transforms import apply, inverses
from gam_recognition.synthetic.render import Placed, Viewpoint, render, sensed_depth
from gam_recognition.synthetic.scenes import products, table
from gam_recognition.teaching.masks.cut import grown

SIDES = {
    "turned-carton": (0.25, 0.115, 0.07),
    "turned-figure": (0.41, 0.17),
    "board-box": (0.08, 0.07, 0.03),
}
"""Longest first, and model-labelled."""


def run(data: PhotoSets) -> None:
    for folder in sorted((data.root / "scans").iterdir()):
        capture = Capture.read(folder)
        scan(folder, capture, folder.name)
        if capture.depths is None:
            bare = replace(capture, camera=None, poses=None, board=BOARD)
            scan(folder, capture, f"{folder.name}, by its board alone", bare)
    phone_photos(data.root / "phone-photos")
    cost()


def size_error(folder: Path, model: gam.Model) -> float:
    """Of the worst side, in tolerances of 8 mm or 5%."""
    if not (surface := model.root.surface):
        return np.inf
    if folder.name in SIDES:
        truth, sides = np.array(SIDES[folder.name]), np.sort(surface.size)[::-1]
    else:
        # Its box lies along the axes of the given poses, and starts 2 cm above the table at z = 0.
        assert surface.anchor is not None
        low, high = np.loadtxt(folder / "box.txt").reshape(2, 3)
        truth, sides = high - low * (1, 1, 0), np.ptp(apply(surface.anchor, surface.cloud), axis=0)
    return float((abs(sides[: len(truth)] - truth) / np.maximum(0.008, 0.05 * truth)).max())


def scan(folder: Path, capture: Capture, name: str, given: Capture | None = None) -> None:
    model, ms = timed((given or capture).teach)
    surface, count = model.root.surface, len(capture.images)
    note = f"{surface and surface.size.round(3)}, {gam.summarise(model).verdict}, {ms / 1000:.1f} s"
    figure(f"{name}: worst side, in tolerances", size_error(folder, model), most=1, note=note)
    half = (given or capture)[::2].teach()
    poses, recognizer = np.full((count, 4, 4), np.nan), gam.Recognizer(half)
    for index in range(1, count, 2):
        depth = capture.depths[index] if capture.depths else None
        result = recognizer.detect(capture.images[index], capture.camera, depth)
        poses[index] = next((d.pose.matrix for d in result.detections if d.pose), np.nan)
    poses = inverses(poses)
    poses[::2] = view_poses(half, len(poses[::2]))
    if not (surface and half.root.surface):
        figure(f"{name}: right poses in the other half", 0, least=0.9)
        return
    # Where none are given, those of the model from all views stand in.
    reference, centre = view_poses(model, count), surface.centre
    if capture.poses and surface.anchor is not None:
        reference, centre = np.array(capture.poses), apply(surface.anchor, centre)
    errors = errors_at(centre, reference, poses, np.s_[::2])[1::2]
    note = "median {:.1f} mm, {:.1f} degrees".format(*np.nanmedian(errors, axis=0) * (1000, 1))
    right = (errors < (0.01, 5)).all(axis=1).mean()
    figure(f"{name}: right poses in the other half", right, least=0.9, note=note)


def phone_photos(root: Path) -> None:
    sets = [
        (
            Capture.read(folder, "photos"),
            [*json.loads((folder / "boxes.json").read_text()).values()],
        )
        for folder in sorted(root.iterdir())
    ]
    for name, method, boxed, least in (
        ("a box in each photo", "auto", np.s_[:], 0.85),
        ("one box", "auto", np.s_[:1], None),
        ("no box", "auto", np.s_[:0], 0.85),
        ("learned, one box", "learned", np.s_[:1], 0.95),
    ):
        if method == "learned" and not find_spec("transformers"):
            print("  install torch and transformers for learned masks")
            continue
        overlaps, ghosts, verdicts = [], 0, []
        for capture, boxes in sets:
            try:
                model = gam.teach("a", capture.images, method, boxes=dict(enumerate(boxes[boxed])))
            except gam.InputError:
                verdicts.append("refused")
                continue
            verdicts.append(f"{gam.summarise(model).verdict} with {len(model.views)} views")
            overlaps += _overlaps(model, capture)
            ghosts += _found_without_it(model, capture)
        note, name = ", ".join(verdicts), f"phone-photos, {name}"
        if overlaps:
            figure(f"{name}: median IoU", np.median(overlaps), least=least, note=note)
        figure(f"{name}: found when painted out", ghosts, most=0, note="" if overlaps else note)


def _overlaps(model: gam.Model, capture: Capture) -> list[float]:
    assert capture.masks
    truths = [_true_mask(capture.masks[int(view.name[5:])]) for view in model.views]
    masks = [view.mask_at(view.photo_size) > 0 for view in model.views]
    return [(a & b).sum() / (a | b).sum() for a, b in zip(masks, truths, strict=True)]


def _true_mask(image: Array) -> Array:
    return np.atleast_3d(image)[..., 0] > 127


def _found_without_it(model: gam.Model, capture: Capture) -> int:
    assert capture.masks
    recognizer, count = gam.Recognizer(model), 0
    for image, mask in zip(capture.images, capture.masks, strict=True):
        hole = grown(_true_mask(mask), 0.01 * max(size_of(image))).astype(np.uint8)
        count += bool(recognizer.detect(cv2.inpaint(image, hole, 3, cv2.INPAINT_TELEA)).detections)
    return count


def _teach_orbit(count: int, options: dict[str, Any]) -> tuple[float, float, str]:
    """Seconds, the process's peak gigabytes, and the verdict."""
    images, depths = [], []
    for index in range(count):
        seen = render([Placed(products()[0]), table()], Viewpoint(360 * index / count, 30, 0.5))
        images.append(seen.image)
        depths.append(sensed_depth(seen, index))
    options = options or {"depths": depths}
    model, ms = timed(lambda: gam.teach("a", images, camera=seen.camera, **options))
    peak = resident_megabytes(peak=True) / 1024
    return ms / 1000, peak, gam.summarise(model).verdict


def cost() -> None:
    for name, options in (("RGB-D", dict[str, Any]()), ("colour and a size", {"size": 0.18})):
        results = {}
        for count in (20, 200) if options else (20, 24, 200):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                results[count] = process.submit(_teach_orbit, count, options).result()
        if not options:
            figure("24 rendered RGB-D views, s", results[24][0], most=15, note=results[24][2])
        note = "{:.0f} s, {:.1f} GB, {}".format(*results[200])
        figure(f"{name}: 200 views over 20", results[200][0] / results[20][0], most=12, note=note)
        figure(f"{name}: 200 views, GB with the photos", results[200][1], most=2)
