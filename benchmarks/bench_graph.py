"""Through the separate nodes, from a best-effort camera at 30 Hz"""

import furniture
import numpy as np
from live_camera import LiveCamera, live_graph
from photo_sets import PhotoSets
from piles import CAMERA
from rendered_truth import product_models
from report import figure

import gam_recognition as gam
from gam_recognition.nodes.graph import NodeGraph
from gam_recognition.synthetic import mechanisms
from gam_recognition.synthetic.demo import plain_models, teach_mechanism, with_plain_objects
from gam_recognition.synthetic.render import sensed_depth
from gam_recognition.synthetic.scenes import sweep

_SECONDS = 15
_PERIOD = 1000 / 30


def nine_objects(data: PhotoSets) -> list[gam.Model]:
    """The three rendered products, and the six ETHZ toys with the most views."""
    return [*product_models(), *sorted(data.toys, key=lambda model: -len(model.views))[:6]]


def report_stream(
    name: str, camera: LiveCamera, *, rate_counts: bool = True, delays_count: bool = True
) -> None:
    """The flags say which figures have a target."""
    delays, counts = np.transpose(camera.stream(_SECONDS))
    figure(
        f"{name}: results a second",
        len(delays) / _SECONDS,
        least=28 if rate_counts else None,
        note=f"{counts.mean():.2f} detections a frame",
    )
    figure(
        f"{name}: median delay, ms",
        np.median(delays),
        most=round(_PERIOD) if delays_count else None,
    )
    figure(
        f"{name}: 99th percentile of delay, ms",
        np.percentile(delays, 99),
        most=round(3 * _PERIOD) if delays_count else None,
    )


def _recovery(graph: NodeGraph, camera: LiveCamera, name: str) -> float:
    graph.processes[name].kill()
    camera.stream(1)
    graph.respawn()
    return next(
        0.2 * step for step in range(1, 300) if any(count for _, count in camera.stream(0.2))
    )


def run(data: PhotoSets) -> None:
    for size in ((640, 480), (1280, 720)):
        renderings = list(sweep(120, size))
        with live_graph(
            nine_objects(data), [r.image for r in renderings], renderings[0].camera
        ) as (graph, camera):
            report_stream(
                "{}x{}, nine objects, with poses".format(*size),
                camera,
                rate_counts=size[0] == 640,
                delays_count=size[0] == 640,
            )
            if size[0] == 640:
                delays = [delay for delay, _ in camera.stream(10, rate=300)]
                figure(
                    "a camera at 300 Hz: worst delay, ms",
                    max(delays),
                    note=f"{len(delays) / 10:.0f} results a second",
                )
                for name in ("view_matcher", "gam_scorer"):
                    figure(
                        f"{name} killed: seconds until results resume",
                        _recovery(graph, camera, name),
                        most=5,
                    )

    puppet = mechanisms.figure()
    spans = np.array([link.span for link in puppet])
    motions = [
        mechanisms.link_motions(
            puppet, np.eye(3), spans * np.sin(2 * np.pi * i / 60 + np.arange(len(puppet)))
        )
        for i in range(60)
    ]
    images = [
        mechanisms.paint(mechanisms.polygons_of(puppet, own), noise=3, seed=i)
        for i, own in enumerate(motions)
    ]
    with live_graph([teach_mechanism("figure", puppet)], images, None, "parts") as (_, camera):
        report_stream("part_tracker, ten parts", camera)
    in_space()
    five_mixed()


def five_mixed() -> None:
    renderings = [with_plain_objects(own) for own in sweep(120, (1280, 720))]
    images, depths = [r.image for r in renderings], [sensed_depth(r) for r in renderings]
    models = [*product_models(), *plain_models()]
    with live_graph(models, images, renderings[0].camera, depths=depths) as (_, camera):
        report_stream("1280x720 with depth, five mixed objects", camera)


def in_space() -> None:
    for name, printed in (("door", True), ("lamp", False)):
        shots = list(furniture.film(name, 60, printed=printed, teaching=False))
        images, depths = zip(*((own.image, own.depth) for own in shots + shots[::-1]), strict=True)
        model = furniture.taught(name, 40, printed=printed)
        with live_graph([model], images, CAMERA, "parts", depths) as (_, camera):
            report_stream(f"part_tracker, a {name} in depth", camera)
