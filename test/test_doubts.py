"""What looks like a taught object at first, and poses that must admit their error."""

import cv2
import numpy as np
import pytest
from helpers import names

import gam_recognition as gam
from gam_recognition.geometry.transforms import difference
from gam_recognition.scoring.print_check import PrintOptions
from gam_recognition.synthetic import scenes
from gam_recognition.synthetic.lookalikes import lookalikes, with_logo
from gam_recognition.synthetic.render import Placed, Viewpoint, render, sensed_depth
from gam_recognition.synthetic.textures import page, tablecloth

CEREAL = scenes.products()[0]
UNCHECKED = PrintOptions(-9, -9, -9, -9, 9, 9, 9, 9)


def facing(shape):
    return render([Placed(shape, yaw=20), scenes.table()], Viewpoint())


def test_another_page_in_the_same_font_is_not_the_taught_one():
    def on_table(sheet):
        warp = cv2.getRotationMatrix2D((210, 280), 25, 0.8) + [[0, 0, 150], [0, 0, 20]]
        table = tablecloth(0)[:640, :720].copy()
        return cv2.warpAffine(sheet, warp, (720, 640), table, borderMode=cv2.BORDER_TRANSPARENT)

    model = gam.teach("page", [page(0)], "none")
    assert names(gam.Recognizer(model).detect(on_table(page(0)))) == ["page"]
    assert gam.Recognizer(model, print_check=UNCHECKED).detect(on_table(page(1))).detections
    assert not gam.Recognizer(model).detect(on_table(page(1))).detections


@pytest.mark.parametrize(
    "stranger", [with_logo(CEREAL, 0), lookalikes(CEREAL)[0]], ids=["a patch", "the upper part"]
)
def test_a_stranger_with_a_taught_logo_gets_no_pose_and_no_grasp(models, stranger):
    scene = facing(stranger)
    frame = scene.image, scene.camera, sensed_depth(scene)
    (fooled,) = gam.Recognizer(models["cereal"], print_check=UNCHECKED).detect(*frame).detections
    assert fooled.pose
    recognizer = gam.Recognizer(models["cereal"])
    for found in (own for _ in range(3) for own in recognizer.track(*frame).detections):
        assert "may be another object" in found.no_pose_reason
        assert (found.pose, found.box, found.grasp_points[0].frame) == (None, None, None)


def test_depth_refutes_strangers_whose_rim_is_faint(models):
    recognizer, by_colour, with_depth = gam.Recognizer(models["cereal"]), 0, 0
    for scene in (scenes.cluttered([lookalikes(CEREAL)[0]], seed) for seed in range(8, 13)):
        frame = scene.image, scene.camera, sensed_depth(scene)
        by_colour += any(own.pose for own in recognizer.detect(*frame[:2]).detections)
        with_depth += any(own.pose for own in recognizer.detect(*frame).detections)
    assert with_depth == 0 < by_colour


def test_a_rolling_shutter_widens_the_covariance(models):
    scene, recognizer = facing(CEREAL), gam.Recognizer(models["cereal"])
    stated = []
    for shear in (0, 0.05):
        image = cv2.warpAffine(scene.image, np.array([[1, shear, -240 * shear], [0, 1.0, 0]]), None)
        pose = recognizer.detect(image, scene.camera).detections[0].pose
        stated.append(np.degrees(np.linalg.eigvalsh(pose.covariance[3:, 3:])[-1] ** 0.5))
        assert difference(pose.matrix, scene.poses[0])[1] < 2.5 * stated[-1]
    assert stated[0] < 1 < stated[1]


def test_a_posed_outline_ends_where_the_object_does(products):
    recognizer = gam.Recognizer(products[0])
    for seed in range(4):
        scene = scenes.cluttered([CEREAL], seed)
        (found,) = recognizer.detect(scene.image, scene.camera).detections
        beyond = cv2.distanceTransform((scene.labels != 0).astype(np.uint8), cv2.DIST_L2, 3)
        on_table = found.mask(scene.camera.size) & (scene.labels == scene.labels.max())
        assert beyond[on_table].max(initial=0) < 5
