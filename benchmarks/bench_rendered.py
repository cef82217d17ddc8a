"""Rendered scenes, and the genetic algorithm"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from photo_sets import PhotoSets, evaluate
from rendered_truth import five_copies, product_models, tables
from report import figure, timed

import gam_recognition as gam
from gam_recognition import _core
from gam_recognition.synthetic.demo import teach_shape
from gam_recognition.synthetic.lookalikes import lookalikes
from gam_recognition.synthetic.render import Placed, Viewpoint, render
from gam_recognition.synthetic.scenes import products, table
from gam_recognition.synthetic.shapes import Shape


def _tables(
    recognizer: gam.Recognizer, sets: Sequence[Sequence[Shape]], seed: int
) -> dict[str, Any]:
    return evaluate(recognizer, tables(sets, seed), 0.2)["overall"]


def _small_box(ours: gam.Recognizer) -> None:
    for distance in (1.25, 1.8):
        scenes = [
            render([Placed(products()[0], yaw=15 * n), table()], Viewpoint(0, 25, distance), seed=n)
            for n in range(24)
        ]
        width = np.median([np.any(own.labels == 0, axis=0).sum() for own in scenes])
        results = [ours.detect(own.image, own.camera) for own in scenes]
        found = sum(any(own.object == "cereal" for own in r.detections) for r in results)
        figure(f"a printed box, {width:.0f} pixels wide: found of 24", found)


def run(_: PhotoSets) -> None:
    ours, shapes = gam.Recognizer(product_models()), products(bend=100)
    mixed = _tables(ours, [shapes] * 30, 1000)
    figure(
        "outline IoU, median",
        mixed["outline_iou"],
        least=0.85,
        note=f"{mixed['found']} of {mixed['present']} found, {mixed['false']} false",
    )
    copies = evaluate(ours, five_copies(), 0.2)["overall"]
    figure(
        f"five copies: found of {copies['present']}",
        copies["found"],
        least=copies["present"],
        note=f"{copies['false']} false",
    )
    family = [shapes[0], *lookalikes(shapes[0])]
    alike = _tables(gam.Recognizer([teach_shape(shape) for shape in family]), [family] * 20, 3000)
    figure(
        "look-alikes: confused",
        alike["false"],
        most=0,
        note=f"{alike['found']} of {alike['present']} found",
    )

    _small_box(ours)

    random = np.random.default_rng(0)

    def problem(count: int) -> _core.ConfigurationScore:
        upper = np.triu(random.uniform(-1, 1, (count, count)), 1)
        return _core.ConfigurationScore(random.pareto(1.5, count) * 5 + 1, upper + upper.T)

    problems = [problem(count) for count in range(5, 21) for _ in range(10)]
    shares = [p(p.maximise_genetically(1)) / p(p.maximise_exactly()) for p in problems]
    figure("genetic algorithm over exact optimum, worst of 160", min(shares), least=0.99)
    figure(
        "genetic algorithm on 60 GAMs, ms, worst of 20",
        max(timed(problem(60).maximise_genetically, 1)[1] for _ in range(20)),
        most=5,
    )
