"""Calibrations as their tools write them, and as EXIF turns them."""

import json
import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import (
    camera_records,
    detections_in,
    write_bag,
    write_camera,
    write_images,
    write_poses,
)
from PIL import Image

import gam_recognition as gam
from gam_recognition.geometry.orientation import Orientation
from gam_recognition.geometry.transforms import difference
from gam_recognition.io.topics import is_rectified
from gam_recognition.io.video import VideoWriter, open_video, orientation_of
from gam_recognition.synthetic.render import sensed_depth

K = [[600, 0, 322], [0, 601, 238], [0, 0, 1]]
FLAT = "600, 0, 322, 0, 601, 238, 0, 0, 1"
D = [0.1, -0.2, 0.001, 0.002]
ECHO = (
    "height: 480\nwidth: 640\ndistortion_model: plumb_bob\n{}: [0.1, -0.2, 0.001, 0.002, 0]\n"
    f"{{}}: [{FLAT}]\n{{}}: [600, 0, 322, 0, 0, 601, 238, 0, 0, 0, 1, 0]\nbinning_x: 0\n"
    "binning_y: 0\nroi:\n  x_offset: 0\n  y_offset: 0\n  height: 0\n  width: 0\n---\n"
)
KALIBR = (
    f"cam0:\n  camera_model: pinhole\n  distortion_coeffs: {D}\n  distortion_model: radtan\n"
    "  intrinsics: [600, 601, 322, 238]\n  resolution: [640, 480]\n"
)
MATRIX_NODE = (
    '<{0} type_id="opencv-matrix"><rows>{1}</rows><cols>{2}</cols><dt>d</dt><data>{3}</data></{0}>'
)
DISTORTED = {
    "ros1 echo": ECHO.format(*"DKP"),
    "ros2 echo": 2 * ECHO.format(*"dkp"),
    "kalibr": KALIBR,
    "python": f"camera_matrix: {K}\ndist_coeff: [{D}]",
    "ost": "# oST\n[image]\n\nwidth\n640\n\nheight\n480\n\n[narrow_stereo]\n\ncamera matrix\n"
    "600 0 322\n0 601 238\n0 0 1\n\ndistortion\n0.1 -0.2 1e-3 0.002 0\n\nrectification\n1 0 0\n",
    "xml": '<?xml version="1.0"?>\n<opencv_storage><image_width>640</image_width>'
    "<image_height>480</image_height>"
    + MATRIX_NODE.format("camera_matrix", 3, 3, FLAT.replace(",", ""))
    + MATRIX_NODE.format("distortion_coefficients", 4, 1, "0.1 -0.2 0.001 0.002")
    + "</opencv_storage>",
}
SIZE = {"width": 640, "height": 480}
IDEAL = {
    "matrix": "600 0 322\n0 601 238\n\n0 0 1\n",
    "spreadsheet": "600,0;0;322\n0;601;238\n0;0;1\n",
    "printed": str(np.array(K, float)),
    "open3d": json.dumps(SIZE | {"intrinsic_matrix": np.ravel(K, "F").tolist()}),
    "realsense": json.dumps(SIZE | {"fx": 600, "fy": 601, "ppx": 322, "ppy": 238}),
    "bop": json.dumps({"3": {"cam_K": np.ravel(K).tolist(), "depth_scale": 0.1}}),
}


@pytest.mark.parametrize("name", DISTORTED | IDEAL)
def test_every_format_gives_the_same_camera(tmp_path, name):
    (tmp_path / "camera").write_text((DISTORTED | IDEAL)[name])
    camera = gam.read_camera(tmp_path / "camera")
    assert camera.matrix.tolist() == K
    assert camera.distortion[:4].tolist() == (D if name in DISTORTED else [0] * 4)
    assert not camera.mismatch((640, 480))
    assert camera.mismatch((1280, 720))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((text, "Kalibr's camchain") for text in ("", "hello", "1 2\n3 4", "<a>", "{}", "a: [")),
        (KALIBR + KALIBR.replace("cam0", "cam1"), "cam0, cam1"),
        (KALIBR.replace("pinhole", "omni"), "omni"),
        (KALIBR.replace("640, 480", "1280, 960"), "binned or scaled"),
    ],
)
def test_a_refusal_names_the_cause(tmp_path, text, cause):
    (tmp_path / "camera").write_text(text)
    with pytest.raises(gam.InputError, match=cause):
        gam.read_camera(tmp_path / "camera")


def test_a_camera_info_that_is_binned_twice_gives_no_pose(gamrec, tmp_path, sweep, model_folder):
    twice = {"width": 1280, "height": 960, "binning_x": 2, "binning_y": 2}
    records = [
        (topic, kind, stamp, fields | twice if "Info" in kind else fields)
        for topic, kind, stamp, fields in camera_records(sweep[:1])
    ]
    bag = write_bag(tmp_path / "bag", records)
    _, output, errors = gamrec("detect", bag, "--models", model_folder, "--json")
    assert [found["pose"] for found in detections_in(output)[0]] == [None] * 3
    assert "CameraInfo" in errors


@pytest.mark.parametrize(
    ("topic", "projection", "rectified"),
    [
        ("/d405/color/image_rect_raw", 600, False),
        ("/stereo/image_rect_raw/compressed", 550, True),
        ("/cam/image_rect_color", 600, True),
        ("/cam/image_raw", 550, False),
    ],
)
def test_the_camera_info_says_whether_a_raw_topic_is_rectified(topic, projection, rectified):
    p = np.column_stack([K, np.zeros(3)])
    p[0, 0] = projection
    assert is_rectified(topic, SimpleNamespace(k=K, d=D, p=p)) == rectified


def save_turned(path, stored, tag):
    exif = Image.Exif()
    exif[0x0112] = tag
    Image.fromarray(stored[..., ::-1]).save(path, exif=exif)


@pytest.mark.parametrize("tag", range(1, 9))
def test_depth_and_calibration_follow_the_exif_turn(tmp_path, tag):
    camera = gam.Camera((640, 480), np.array(K), np.array([*D, 0]))
    stored, depth = np.zeros((480, 640, 3), np.uint8), np.zeros((480, 640), np.uint16)
    stored[40, 100], depth[40, 100] = 255, 700
    save_turned(tmp_path / "a.png", stored, tag)
    cv2.imwrite(str(tmp_path / "d.png"), depth)
    frame = gam.read_frame(
        tmp_path / "a.png", write_camera(tmp_path / "c", camera), tmp_path / "d.png"
    )
    ((y, x),) = np.argwhere(frame.image[..., 0])
    assert frame.depth[y, x] == 700
    ray, turned = camera.rays(np.array([100, 40]))[0], frame.camera.rays(np.array([x, y]))[0]
    assert np.allclose(abs(turned), abs(ray[::-1] if tag > 4 else ray), atol=1e-6)


def test_photos_that_are_turned_in_different_ways_teach_one_model(gamrec, tmp_path, photos, sweep):
    folder = write_images(tmp_path / "photos", [photo.image for photo in photos])
    for index, tag in ((1, 6), (2, 3), (5, 8)):
        save_turned(folder / f"{index:02}.png", photos[index].image, tag)
    write_images(tmp_path / "depth", map(sensed_depth, photos))
    write_camera(tmp_path / "camera", photos[0].camera)
    write_poses(tmp_path / "poses", photos)
    command = "teach box photos --models m --camera camera --depth depth --poses poses"
    assert "0.13" in gamrec(*command.split())[1]
    (found,) = gam.Recognizer("m").detect(sweep[0].image, sweep[0].camera).detections
    assert difference(found.pose.matrix, sweep[0].poses[0])[0] < 0.004


def test_a_portrait_video_is_upright(tmp_path, sweep):
    writer = VideoWriter(path := tmp_path / "phone.mp4")
    writer.write(sweep[0].image)
    writer.close()
    data = bytearray(path.read_bytes())
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, 0, 1 << 16, 0, -(1 << 16), 0)
    path.write_bytes(data)
    upright = cv2.rotate(sweep[0].image, cv2.ROTATE_90_CLOCKWISE)
    assert cv2.absdiff(next(open_video(path, print).frames()).image, upright).mean() < 8
    assert orientation_of(270, "4.6.0") == orientation_of(90, "4.5.4") == Orientation.from_exif(6)
