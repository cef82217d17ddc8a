"""The accuracy figures of docs/figures.md that are quick to take."""

from itertools import islice

import numpy as np
import pytest
from photo_sets import VARIANTS, evaluate, untaught

import gam_recognition as gam
from gam_recognition.io.images import list_images
from gam_recognition.io.video import open_video


@pytest.fixture(scope="module")
def toys(data):
    return gam.Recognizer(data.toys)


def test_ethz_toys_and_negatives(data, toys):
    overall = evaluate(toys, data.toy_scenes + data.negatives)["overall"]
    assert overall["found"] >= 42
    assert overall["false"] == 0


@pytest.mark.parametrize("variant", VARIANTS)
def test_ethz_toys_in_worse_conditions(data, toys, variant):
    overall = evaluate(
        toys, [(VARIANTS[variant](image), labels, None) for image, labels, _ in data.toy_scenes]
    )["overall"]
    assert overall["found"] >= 38
    assert overall["false"] <= 1


def test_ycb_has_no_false_detection_and_no_wrong_pose(data):
    overall = evaluate(gam.Recognizer(data.ycb), data.ycb_scenes, 0.2)["overall"]
    assert overall["found"] >= 19
    assert overall["poses"] >= 15
    assert overall["false"] == overall["wrong_poses"] == 0


def test_box_video_is_followed_under_one_id(data):
    recognizer = gam.Recognizer(
        [gam.teach("box", data.images("box-video/views"), data.images("box-video/masks"))]
    )
    frames = islice(open_video(data.root / "box-video/box.mp4", print).frames(), 200)
    assert {
        tuple(d.instance for d in recognizer.track(frame.image).detections) for frame in frames
    } == {(0,)}


def test_the_gauge_reads_linearly(data):
    images = data.images("parts/pressure-gauge")
    model = gam.teach_parts("gauge", images[0], images[5::5])
    assert (len(model.parts), [joint.type for joint in model.joints]) == (2, ["revolute"])
    recognizer, images = gam.Recognizer([model]), untaught(images, 0, 5)
    angles = np.degrees(
        [recognizer.detect(image).detections[0].joints[0].position for image in images]
    )
    paths = untaught(list_images(data.root / "parts/pressure-gauge"), 0, 5)
    readings = [float(path.name[6:10]) for path in paths]
    assert np.std(np.polyval(np.polyfit(readings, angles, 1), readings) - angles) < 0.4


def test_rigid_shapes(data):
    picks = data.images("shapes/guitar-pick")
    assert len(gam.teach_parts("pick", picks[0], picks[1:]).parts) == 1
    *scenes, template = data.images("shapes/clips")
    clips = gam.Recognizer([gam.teach_parts("clip", template)])
    assert [len(clips.detect(scene).detections) for scene in scenes] == [3, 4]
