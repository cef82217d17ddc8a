"""Recognition in real photos"""

from collections import defaultdict
from collections.abc import Sequence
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
    _counts("ETHZ Toys", evaluate(ours, data.toy_scenes)["overall"], 42, 0)
    for name, change in VARIANTS.items():
        scenes = [(change(image), labels, None) for image, labels, _ in data.toy_scenes]
        _counts(f"ETHZ Toys, {name}", evaluate(ours, scenes)["overall"], 38, 1)
    figure(
        "negatives: false detections", evaluate(ours, data.negatives)["overall"]["false"], most=0
    )
    _counts(
        "ycb", evaluate(gam.Recognizer(data.ycb), data.ycb_scenes, YCB_OVERLAP)["overall"], 19, 0
    )
    _race(data, ours)
    _ablation(ours, [*data.toy_scenes, *data.negatives])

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
        (FindObjectRecipe(views), "find_object recipe", 0.5),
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


def _ablation(ours: gam.Recognizer, scenes: Sequence[Scene]) -> None:
    """The same matches, scored in four ways, for each pair of object and scene."""
    scores: dict[tuple[str, bool], list[float]] = defaultdict(list)
    for image, labels, _ in scenes:
        result = ours.detect(image)
        for name in ours.objects:
            views: dict[int, float] = defaultdict(float)
            for group in (group for group in result.gams if group.object == name):
                views[group.view] += group.size
            own = [c for c in result.configurations if c.object == name]
            for method, score in (
                ("best single view", max(views.values(), default=0)),
                ("sum over views", sum(views.values())),
                ("configuration score, equation 2", max((c.score for c in own), default=0)),
                ("configuration score, each place once", max((c.evidence for c in own), default=0)),
            ):
                scores[method, any(label.object == name for label in labels)].append(score)
    for method in dict.fromkeys(method for method, _ in scores):
        true, false = np.array(scores[method, True]), max(scores[method, False])
        note = f"{(true > false).sum()} of {len(true)} above the best false score, {false:.1f}"
        figure(f"gap, {method}", float(np.percentile(true, 10)) / false, note=note)
