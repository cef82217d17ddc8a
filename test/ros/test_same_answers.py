"""The nodes and the library are one pipeline."""

import signal
import subprocess

import pytest
from helpers import camera_records, write_bag

import gam_recognition as gam
from gam_recognition.io.frame import SourceFrame
from gam_recognition.nodes.graph import NodeGraph
from gam_recognition.nodes.player import Player
from gam_recognition.synthetic.demo import with_plain_objects
from gam_recognition.synthetic.render import sensed_depth


def assert_same(message, result):
    assert len(message.detections) == len(result.detections)
    for theirs, ours in zip(message.detections, result.detections, strict=True):
        assert (theirs.object, theirs.instance, tuple(theirs.bbox), theirs.score) == (
            ours.object,
            ours.instance,
            ours.bbox,
            pytest.approx(ours.score),
        )
        assert [list(polygon.points) for polygon in theirs.outline] == [
            polygon.ravel().tolist() for polygon in ours.outline
        ]
        assert theirs.pose.pose.position.z == pytest.approx(
            ours.pose.position[2] if ours.pose else 0, abs=1e-9
        )


def test_real_photos_through_three_nodes(context, data, tmp_path):
    for model in data.toys:
        gam.save_model(model, tmp_path)
    recognizer, found = gam.Recognizer(tmp_path), 0
    # The matcher and the scorer get their models from the builder.
    with (
        NodeGraph({"models": tmp_path}, nodes=["model_builder"]),
        NodeGraph({"track": False}, nodes=["view_matcher", "gam_scorer"]),
    ):
        player = Player()
        for index, (image, _, _) in enumerate(data.toy_scenes):
            message = player.play(SourceFrame("ethz", index, str(index), image))["detections"]
            assert_same(message, recognizer.detect(image))
            found += len(message.detections)
        player.destroy_node()
    assert found >= 42


def test_a_bag_replayed_losslessly_through_gamrec_run(robot, model_folder, sweep, tmp_path):
    depths = [sensed_depth(rendering) for rendering in sweep]
    bag = write_bag(tmp_path / "bag", camera_records(sweep, depths=depths))
    graph = subprocess.Popen(
        [
            "gamrec",
            "run",
            "--models",
            model_folder,
            "--namespace",
            robot.namespace,
            "-p",
            "use_sim_time:=true",
        ]
    )
    robot.callback(graph.kill)
    player = subprocess.Popen(
        ["gamrec", "replay", bag, "--ros-args", "-r", f"__ns:=/{robot.namespace}"]
    )
    robot.callback(player.kill)
    robot.until(lambda: player.poll() is not None and len(robot.heard["detections"]) >= len(sweep))
    recognizer = gam.Recognizer(model_folder)
    for message, rendering, depth in zip(robot.heard["detections"], sweep, depths, strict=True):
        assert_same(message, recognizer.track(rendering.image, rendering.camera, depth))
    graph.send_signal(signal.SIGINT)
    assert (player.returncode, graph.wait(20)) == (0, 0)


def test_plain_objects_are_tracked_through_the_nodes(context, plain, sweep, tmp_path):
    for model in plain.values():
        gam.save_model(model, tmp_path)
    recognizer = gam.Recognizer(tmp_path)
    with NodeGraph({"models": tmp_path}, nodes=["view_matcher", "gam_scorer"]):
        player = Player()
        for index, scene in enumerate(map(with_plain_objects, sweep)):
            frame = SourceFrame("sweep", index, str(index), scene.image, camera=scene.camera)
            message = player.play(frame)["detections"]
            assert_same(message, recognizer.track(scene.image, scene.camera))
            assert len(message.detections) == 2
        player.destroy_node()


def test_the_demo(tmp_path):
    output = subprocess.run(
        ["gamrec", "demo", "--frames", "4"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    assert output.count("in 4 of 4 frames") == 6
    assert gam.read_image(tmp_path / "demo/demo.jpg").shape == (480, 940, 3)
