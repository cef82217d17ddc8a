"""Nothing metric comes from input that is implausible."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import detections_in, write_camera, write_images, write_poses
from PIL import Image

import gam_recognition as gam
from gam_recognition.base.masks import binary_mask
from gam_recognition.base.pixels import Gain
from gam_recognition.synthetic.render import sensed_depth


@pytest.fixture
def files(gamrec, tmp_path, photos):
    write_images(tmp_path / "photos", [photo.image for photo in photos[:3]])
    write_camera(tmp_path / "camera", photos[0].camera)
    for factor in (1, 5, 10):
        write_images(tmp_path / f"x{factor}", [factor * sensed_depth(p) for p in photos[:3]])
    for name, unit in (("m", 1), ("mm", 0.001), ("cm", 0.01)):
        write_poses(tmp_path / f"{name}.txt", photos[:3], unit)
    return lambda options: gamrec(*f"teach box photos --models m --camera camera {options}".split())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--poses mm.txt", "millimetres"),
        ("--poses cm.txt", "centimetres"),
        ("--poses mm.txt --depth x1", "millimetres"),
        ("--size 180", "millimetres"),
        ("--size 18", "centimetres"),
        ("--depth x10", "depth scale"),
        ("--depth x1 --depth-scale 1", "millimetres"),
        ("--depth x5 --poses m.txt", "5 times"),
    ],
)
def test_teaching_names_the_likely_unit(files, options, cause):
    status, _, errors = files(options)
    assert (status, Path("m").exists()) == (2, False)
    assert cause in errors


def test_a_depth_scale_is_given_or_read_from_bop(files, photos):
    assert "x 0.18" in files("--depth x5 --depth-scale 0.0002")[1]
    entry = {"cam_K": photos[0].camera.matrix.ravel().tolist(), "depth_scale": 0.1}
    Path("scene_camera.json").write_text(json.dumps(dict.fromkeys(range(3), entry)))
    assert "x 0.18" in files("--depth x10 --force")[1]


def test_saturated_depth_is_missing_depth(models, sweep):
    saturated = np.full((480, 640), 65535, np.uint16)
    result = gam.Recognizer(models["cereal"]).detect(sweep[0].image, sweep[0].camera, saturated)
    assert np.allclose(result.detections[0].pose.position, sweep[0].poses[0][:3, 3], atol=0.003)


def test_a_work_plane_in_millimetres_is_refused(gamrec, model_folder):
    errors = gamrec("detect", model_folder, "--models", model_folder, "--work-plane=0,0,1,-500")[2]
    assert "millimetres" in errors


OBJECT = np.pad(np.ones((60, 80), np.uint8), 30)
VOID = cv2.dilate(OBJECT, np.ones((7, 7), np.uint8)) - OBJECT
HALVES = OBJECT * (1 + (np.arange(140) > 70)).astype(np.uint8)
NOISE = np.random.default_rng(0).integers(0, 3, OBJECT.shape, np.uint8)


@pytest.mark.parametrize(
    ("values", "palette"),
    [
        (OBJECT + 255 * VOID, True),
        (OBJECT + 255 * VOID, False),
        (HALVES, True),
        (HALVES, False),
        (HALVES * 127, False),
        (np.where(OBJECT, 255, NOISE).astype(np.uint8), False),
    ],
)
def test_masks_with_labels_and_a_void_border(tmp_path, values, palette):
    image = Image.fromarray(values)
    if palette:
        image.putpalette([0, 0, 0, 128, 0, 0, 0, 64, 0] + 253 * [224, 224, 192])
    image.save(tmp_path / "mask.png")
    assert (binary_mask(gam.read_image(tmp_path / "mask.png"), (140, 120)) == OBJECT).all()


def test_an_inverted_mask_is_refused(photos):
    image, backdrop = photos[0].image, photos[0].labels != 0
    with pytest.raises(gam.InputError, match="inverted"):
        gam.teach("box", [image], [backdrop])
    with pytest.raises(gam.InputError, match="inverted"):
        gam.teach_parts("box", image, mask=backdrop)


def test_a_16_bit_stream_keeps_its_gain_at_a_highlight_and_follows_the_light():
    gain, frame = Gain(), np.full((100, 100), 800, np.uint16)
    glint = frame.copy()
    glint[:20, :20] = 4095
    assert [gain.apply(image)[50, 50] for image in (frame, glint, frame)] == [200] * 3
    assert gain.apply(frame * 4)[50, 50] == 200


@pytest.mark.parametrize("factor", [5, 10])
def test_depth_in_another_unit_feeds_nothing_and_the_pose_stands(
    gamrec, sweep, model_folder, factor
):
    write_images(Path("scenes"), [sweep[0].image])
    write_images(Path("depth"), [factor * sensed_depth(sweep[0])])
    write_camera(Path("camera"), sweep[0].camera)
    command = f"detect scenes --models {model_folder} --camera camera --depth depth --json"
    _, output, errors = gamrec(*command.split())
    found = {detection["object"]: detection for detection in detections_in(output)[0]}
    assert np.allclose(found["cereal"]["pose"]["position"], sweep[0].poses[0][:3, 3], atol=0.003)
    assert (found["leaflet"]["box"], found["leaflet"]["grasp_points"][0]["pose"]) == (None, None)
    assert f"{factor} times too large" in errors
    assert f"{factor} times too large" in json.loads(output)["problem"]
    _, output, errors = gamrec(*command.split(), "--depth-scale", 0.001 / factor)
    assert (errors, all(detection["box"] for detection in detections_in(output)[0])) == ("", True)


def test_depth_that_disagrees_gives_no_box_and_no_grasp_frame(models, sweep):
    result = gam.Recognizer(models["cereal"]).detect(
        sweep[0].image, sweep[0].camera, 2 * sweep[0].depth
    )
    (found,) = result.detections
    assert (found.pose, found.box, found.grasp_points[0].frame) == (None, None, None)
    assert "factor of 2" in found.no_pose_reason


def test_a_model_that_was_saved_in_the_wrong_unit_gives_no_pose(models, sweep):
    root = models["cereal"].root
    surface = replace(root.surface, size=1000 * root.surface.size)
    model = replace(models["cereal"], parts=(replace(root, surface=surface),))
    (found,) = gam.Recognizer(model).detect(sweep[0].image, sweep[0].camera).detections
    assert found.pose is None
    assert "millimetres" in found.no_pose_reason


def test_threads_may_start_the_deferred_imports_at_once():
    code = """
import sys
from gam_recognition.base import deferred, threads
sys.setswitchinterval(1e-5)
uses = {"ndimage": "label", "optimize": "minimize", "spatial": "cKDTree", "special": "expit"}
threads.each(lambda name: getattr(getattr(deferred, name), uses[name]), uses, 4)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
