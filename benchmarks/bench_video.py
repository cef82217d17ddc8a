"""Tracking in video"""

from collections import Counter

import cv2
import numpy as np
from peers import FindObjectRecipe, FlowTracker
from photo_sets import PhotoSets
from rendered_truth import labels_of, product_models
from report import figure, timed

import gam_recognition as gam
from gam_recognition.evaluation.metrics import Evaluation
from gam_recognition.io.video import open_video
from gam_recognition.synthetic.scenes import crossing, passing_by, products


def run(data: PhotoSets) -> None:
    _box_video(data)
    ours, cereal = gam.Recognizer(product_models()), products()[0]
    shown, found = [], []
    for rendering in passing_by(80):
        shown.append(np.count_nonzero(rendering.labels == 0))
        found.append(any(d.object == cereal.name for d in ours.track(rendering.image).detections))
    entered = int(np.flatnonzero(shown)[0])
    figure(
        "frames from an object's first pixel to its detection", found.index(True) - entered, most=10
    )
    figure(
        "frames that report it while it is out of view",
        sum(f and not s for f, s in zip(found, shown, strict=True)),
        most=0,
    )

    ours, evaluation = (
        gam.Recognizer(product_models()),
        Evaluation([shape.name for shape in products()], min_overlap=0.2),
    )
    for rendering in crossing(60):
        evaluation.add(
            ours.track(rendering.image), labels_of(rendering, [cereal] * 2), tracked=True
        )
    overall = evaluation.summary()["overall"]
    figure(
        "id switches as two copies pass",
        overall["id_switches"],
        most=0,
        note=f"{overall['found']} of {overall['present']} found, {overall['false']} false",
    )


def _box_video(data: PhotoSets) -> None:
    model = gam.teach("box", data.images("box-video/views"), data.images("box-video/masks"))
    ours, peer = gam.Recognizer([model]), FindObjectRecipe(data.masked_views([model]))
    frames = [frame.image for frame in open_video(data.root / "box-video/box.mp4", print).frames()]
    results, times = zip(*(timed(ours.track, image) for image in frames), strict=True)
    theirs, their_times = zip(*(timed(peer.detect, image) for image in frames), strict=True)
    ids = Counter(r.detections[0].instance for r in results if len(r.detections) == 1)
    figure(
        "box-video: share of frames with one detection, one id",
        max(ids.values()) / len(frames),
        least=0.99,
    )
    figure("box-video: the recipe's share of frames", np.mean([bool(names) for names in theirs]))
    own, other = float(np.mean(times)), float(np.mean(their_times))
    figure(
        "box-video: time a frame over the recipe's",
        own / other,
        most=0.05,
        note=f"{own:.1f} ms against {other:.0f} ms",
    )
    flow = FlowTracker(data.masked_views([model]))
    points, flow_times = zip(*(timed(flow.track, image) for image in frames), strict=True)
    # The video has no truth. Our outline stands in for it, which can only flatter us.
    on_the_box = [
        corners is not None
        and bool(result.detections)
        and cv2.pointPolygonTest(
            cv2.convexHull(np.concatenate(result.detections[0].outline)),
            np.median(corners.reshape(-1, 2), axis=0).tolist(),
            False,
        )
        >= 0
        for corners, result in zip(points, results, strict=True)
    ]
    figure("box-video: the recipe with optical flow, share of frames", np.mean(on_the_box))
    figure(
        "box-video: time a frame over the recipe with optical flow",
        own / np.mean(flow_times),
        note=f"it takes {np.mean(flow_times):.1f} ms",
    )
