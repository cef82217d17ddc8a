import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from helpers import (
    PERIOD,
    START,
    camera_records,
    detections_in,
    write_bag,
    write_camera,
    write_images,
)
from rosbags.highlevel import AnyReader

import gam_recognition as gam
from gam_recognition.io.sources import SourceOptions, open_sources
from gam_recognition.synthetic import scenes
from gam_recognition.synthetic.render import sensed_depth


def frames_of(path, warnings=None, **options):
    (source,) = open_sources(
        path, SourceOptions(**options), [].append if warnings is None else warnings.append
    )
    return list(source.frames())


def split_bag(path, records):
    halves = [
        write_bag(path.with_name(f"half_{i}"), part)
        for i, part in enumerate((records[:6], records[6:]))
    ]
    shutil.copytree(halves[0], path)
    shutil.copy(halves[1] / "half_1.mcap", path)
    metadata = yaml.safe_load((path / "metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"]["relative_file_paths"].append("half_1.mcap")
    (path / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    return path


def test_every_kind_of_bag_gives_what_the_files_give(gamrec, model_folder, sweep, tmp_path):
    depths = [sensed_depth(rendering) for rendering in sweep[:4]]
    records = list(camera_records(sweep[:4], depths=depths))
    files = [
        write_images(tmp_path / "files", [r.image for r in sweep[:4]]),
        "--track",
        "--depth",
        write_images(tmp_path / "depth", depths),
    ]
    _, output, _ = gamrec(
        "detect",
        *files,
        "--camera",
        write_camera(tmp_path / "c.yaml", sweep[0].camera),
        "--models",
        model_folder,
        "--json",
    )
    expected = detections_in(output)
    assert [sum(d["pose"] is not None for d in frame) for frame in expected] == [2] * 4
    for bag in (
        write_bag(tmp_path / "mcap", records),
        write_bag(tmp_path / "sqlite", records, "SQLITE3"),
        write_bag(tmp_path / "by_file", records, "SQLITE3", "FILE"),
        write_bag(tmp_path / "by_message", records, "MCAP", "MESSAGE"),
        write_bag(tmp_path / "by_chunk", records, "MCAP", "STORAGE"),
        write_bag(tmp_path / "old.bag", records),
        split_bag(tmp_path / "split", records),
        tmp_path / "sqlite/sqlite.db3",
        shutil.copy(tmp_path / "mcap/mcap.mcap", tmp_path / "BARE.MCAP"),
    ):
        status, output, errors = gamrec("detect", bag, "--models", model_folder, "--json")
        assert (status, errors) == (0, ""), bag
        assert detections_in(output) == expected, bag
        assert json.loads(output.splitlines()[1])["stamp"] == pytest.approx((START + PERIOD) / 1e9)


@pytest.mark.parametrize(("name", "storage"), [("a", "MCAP"), ("a", "SQLITE3"), ("a.bag", None)])
def test_a_bag_that_was_cut_off_gives_what_it_has(sweep, tmp_path, name, storage):
    bag = write_bag(tmp_path / name, camera_records(sweep), storage)
    if bag.is_dir():
        (bag / "metadata.yaml").unlink()
    file = next(bag.iterdir()) if bag.is_dir() else bag
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 6 // 10])
    warnings = []
    frames = frames_of(bag, warnings)
    assert 4 <= len(frames) < 12
    assert all(
        np.array_equal(frame.image, rendering.image)
        for frame, rendering in zip(frames, sweep, strict=False)
    )
    assert "cut off" in warnings[0]


def test_several_cameras_are_listed(sweep, tmp_path):
    bag = write_bag(
        tmp_path / "two",
        [*camera_records(sweep[:1], "/left/image"), *camera_records(sweep[1:3], "/right/image")],
    )
    with pytest.raises(gam.InputError, match="--topic: /left/image, /right/image"):
        frames_of(bag)
    assert len(frames_of(bag, topic="right/image")) == 2


def test_the_real_ros_1_bag_opens(data):
    (frame,) = frames_of(data.root / "ros1-bag/aruco_images.bag")
    assert frame.camera.size == frame.image.shape[1::-1]


def test_teaching_from_a_bag_takes_key_views_and_poses_from_tf(gamrec, tmp_path):
    bag = write_bag(
        tmp_path / "wrist",
        camera_records(scenes.photograph(scenes.products()[1], 12), tf={"table": 0}),
    )
    status, _, errors = gamrec("teach", "soup", bag, "--models", "m", "--pose-frame", "table")
    assert (status, errors) == (0, "")
    surface = gam.load_model("m/soup.gam").root.surface
    assert np.allclose(
        [surface.centre, surface.size], [(0, 0, 0.07), (0.096, 0.096, 0.14)], atol=0.005
    )


def test_evaluation_against_tf_and_results_as_a_bag_and_video(
    gamrec, model_folder, sweep, tmp_path
):
    bag = write_bag(
        tmp_path / "in",
        camera_records(sweep[:5], tf={"true_cereal": 0, "true_soup": 1, "true_leaflet": 2}),
    )
    status, output, _ = gamrec(
        "eval",
        bag,
        "--models",
        model_folder,
        "--truth",
        "tf:true_",
        "--json",
        "--bag",
        "out",
        "--video",
        "out.mp4",
    )
    overall = json.loads(output)["overall"]
    assert (status, overall["found"], overall["good_poses"], overall["id_switches"]) == (
        0,
        15,
        10,
        0,
    )
    assert len(frames_of(tmp_path / "out.mp4")) == len(frames_of(tmp_path / "out")) == 5
    with AnyReader([tmp_path / "out"]) as reader:  # It knows only the schemas in the bag.
        last = {c.topic: reader.deserialize(raw, c.msgtype) for c, _, raw in reader.messages()}
    assert {d.results[0].hypothesis.class_id for d in last["/detections_2d"].detections} == {
        "cereal",
        "soup",
        "leaflet",
    }
    assert len(last["/detections_3d"].detections) == 2
    assert any(t.child_frame_id.endswith("/front") for t in last["/tf"].transforms)


def test_a_grey_16_bit_camera_with_a_zstd_copy_in_an_oddly_named_file(
    gamrec, tmp_path, sweep, model_folder
):
    grey = cv2.cvtColor(sweep[0].image, cv2.COLOR_BGR2GRAY).astype(np.uint16) << 2
    records = list(camera_records([replace(sweep[0], image=grey)]))
    copy = {"header": records[0][3]["header"], "format": "zstd", "data": np.zeros(9, np.uint8)}
    records.append(("/cam/image_raw/zstd", "sensor_msgs/msg/CompressedImage", records[0][2], copy))
    (file,) = write_bag(tmp_path / "bag", records).glob("*.mcap")
    file = file.rename(tmp_path / "run.bag.mcap")
    arguments = ("detect", file, "--models", model_folder, "--json", "--topic", "/cam/image_raw")
    status, output, errors = gamrec(*arguments)
    assert (status, errors, len(detections_in(output)[0])) == (0, "", 3)
    records[0] = next(camera_records(sweep))
    assert (
        gamrec("detect", write_bag(tmp_path / "colour", records), "--models", model_folder)[0] == 0
    )
