"""Recognition in real photos"""

from tempfile import TemporaryDirectory

import numpy as np
from peers import AsiftPeer, FindObjectRecipe
from photo_sets import VARIANTS, PhotoSets, Scene, evaluate
from report import figure, timed

import gam_recognition as gam

YCB_OVERLAP = 0.2
"""YCB's boxes include what is hidden."""


def run(data: PhotoSets) -> None:
    ours = gam.Recognizer(data.toys)
    _counts("ETHZ Toys", evaluate(ours, data.toy_scenes)["overall"], 43, 0)
    for name, change in VARIANTS.items():
        scenes = [(change(image), labels, None) for image, labels, _ in data.toy_scenes]
        _counts(f"ETHZ Toys, {name}", evaluate(ours, scenes)["overall"], 38, 1)
    figure(
        "negatives: false detections", evaluate(ours, data.negatives)["overall"]["false"], most=0
    )
    _counts(
        f"ycb, at an overlap of {YCB_OVERLAP}",
        evaluate(gam.Recognizer(data.ycb), data.ycb_scenes, YCB_OVERLAP)["overall"],
        26,
        0,
    )
    for name, models, others in (
        ("ETHZ models in ycb", data.toys, data.ycb_scenes),
        ("ycb models in ETHZ Toys", data.ycb, data.toy_scenes),
        ("ycb models in negatives", data.ycb, data.negatives),
    ):
        foreign: list[Scene] = [(image, [], camera) for image, _, camera in others]
        false = evaluate(gam.Recognizer(models), foreign)["overall"]["false"]
        figure(f"{name}: detections", false, most=0)
    _race(data, ours)

    _, ms = timed(gam.teach, "Leo", data.toy_photos["Leo"])
    figure("teaching 8 views, s", ms / 1000, most=10)
    with TemporaryDirectory() as folder:
        sizes = [
            gam.save_model(model, folder).stat().st_size / len(model.views) for model in data.toys
        ]
    figure("largest model, MB a view", max(sizes) / 1e6, most=1.5)


def _counts(name: str, overall: dict[str, int], least: int, most: int) -> None:
    figure(f"{name}: found of {overall['present']}", overall["found"], least=least)
    figure(f"{name}: false or duplicate", overall["false"], most=most)


def _race(data: PhotoSets, ours: gam.Recognizer) -> None:
    views = data.masked_views(data.toys)
    for peer, name, limit in (
        (FindObjectRecipe(views), "find_object recipe", 0.15),
        (AsiftPeer(views), "ASIFT peer", 0.05),
    ):
        times, found, false = [], 0, 0
        for image, labels, _ in data.toy_scenes:
            (names, theirs), present = timed(peer.detect, image), {label.object for label in labels}
            times.append((timed(ours.detect, image)[1], theirs))
            found, false = (
                found + len(present.intersection(names)),
                false + len(set(names) - present),
            )
        own, theirs = np.median(times, axis=0)
        figure(f"{name}: found of 43", found, note=f"{false} false")
        figure(
            f"time a scene over the {name}'s",
            own / theirs,
            most=limit,
            note=f"{own:.0f} ms against {theirs:.0f} ms",
        )
    stages = evaluate(ours, data.toy_scenes)["ms"]
    print("  mean ms:", ", ".join(f"{stage} {ms['mean']:.1f}" for stage, ms in stages.items()))
