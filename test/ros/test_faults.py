"""Faults are named in /diagnostics, and results come back when they end."""

import shutil
import signal
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import halved
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from sensor_msgs.msg import Image

import gam_recognition as gam
from gam_recognition.io import messages
from gam_recognition.msg import ViewMatches

ALL = ["cereal", "leaflet", "soup"]


@pytest.fixture(scope="module")
def folder(model_folder, tmp_path_factory):
    return shutil.copytree(model_folder, tmp_path_factory.mktemp("faults") / "models")


@pytest.fixture(scope="module")
def graphs(module_robot, folder):
    """Started in the worst order: each node before the ones that it needs, and the camera last."""
    robot, graphs = module_robot, {}
    for name, parameters, cause in (
        ("gam_scorer", {}, "no view_matcher publishes"),
        ("view_matcher", {}, "no model_builder publishes"),
        ("model_builder", {"models": folder}, "OK"),
    ):
        graphs[name] = robot.start(name, **parameters)
        robot.diagnoses(name, cause)
    return graphs


@pytest.fixture
def robot(module_robot, graphs, sweep):
    module_robot.frame, module_robot.compressed, module_robot.tamper = (
        sweep[0],
        False,
        lambda fields: fields,
    )
    module_robot.sees(ALL)
    return module_robot


def test_a_healthy_graph_reports_its_figures(robot):
    for name in ("view_matcher", "gam_scorer"):
        values = {entry.key: entry.value for entry in robot.diagnoses(name, "OK").values}
        assert (values["state"], values["models"]) == ("active", "cereal, leaflet, soup")
        assert {"rate_hz", "delay_ms", "dropped_frames"} <= values.keys()


@pytest.mark.parametrize("name", ["view_matcher", "gam_scorer", "model_builder"])
def test_a_killed_node_comes_back(robot, graphs, name):
    graphs[name].processes[name].kill()
    graphs[name].processes[name].wait()
    if name == "view_matcher":
        robot.diagnoses("gam_scorer", "no matches arrive")
    elif name == "model_builder":
        robot.sees(ALL)
    graphs[name].respawn()
    robot.diagnoses(name, "OK")
    robot.sees(ALL)


def test_the_camera_stops_is_unplugged_and_returns_compressed(robot, sweep):
    robot.frame = None
    robot.diagnoses("view_matcher", "has a publisher, but no frames arrive")
    robot.heard["detections"].clear()
    robot.unplug()
    robot.publish(
        Image, "elsewhere", messages.image(messages.header(0, ""), sweep[0].image[:20, :20])
    )
    assert (
        f"/{robot.namespace}/elsewhere"
        in robot.diagnoses("view_matcher", "no publisher on").message
    )
    assert not robot.heard["detections"]
    robot.frame, robot.compressed = sweep[0], True
    robot.sees(ALL)
    robot.unplug()


def test_the_camera_changes_size_encoding_and_intrinsics(robot, sweep):
    def distance():
        robot.sees(ALL)
        return next(
            d for d in robot.sees(ALL).detections if d.object == "cereal"
        ).pose.pose.position.z

    truth = sweep[0].poses[0][2, 3]
    robot.frame = halved(sweep[0])
    assert distance() == pytest.approx(truth, rel=0.02)
    robot.frame = replace(sweep[0], image=cv2.cvtColor(sweep[0].image, cv2.COLOR_BGR2GRAY))
    assert distance() == pytest.approx(truth, rel=0.02)
    robot.frame = replace(sweep[0], camera=halved(sweep[0]).camera)
    robot.diagnoses("gam_scorer", "calibration is for 320x240")
    assert not any(d.has_pose for d in robot.sees(ALL).detections)


def test_time_jumps_back(robot):
    robot.clock_offset -= 3600 * 10**9
    assert any(d.has_pose for d in robot.sees(ALL).detections)


@pytest.mark.parametrize(
    ("tamper", "cause"),
    [
        (lambda fields: fields | {"data": fields["data"][:1000]}, "does not fit its 1000 bytes"),
        (lambda fields: fields | {"encoding": "64FC3"}, "'64FC3' is not supported"),
        (lambda fields: None, "frames are lost in transport"),
    ],
)
def test_bad_or_lost_frames_are_named(robot, tamper, cause):
    robot.tamper = tamper
    robot.diagnoses("view_matcher", cause)


def test_malformed_matches_do_not_stop_the_scorer(robot, models):
    random = np.random.default_rng(0)

    def send():
        rows = np.abs(random.normal(size=(random.integers(1, 30), 12))) * random.choice(
            [1, 50, 9e4]
        )
        rows[:, 0] = random.choice([0, 0, 99])
        rows[:, 6:8] = 0
        rows.flat[random.integers(rows.size)] = random.choice([np.nan, -1, 1, 1e30])
        size = np.array(random.choice([(640, 480), (640, 480), (0, 0), (2**32 - 1, 9)]))
        found = {
            "name": "soup",
            "version": models["soup"].version,
            "matches": rows.ravel()[random.choice([0, 0, 5]) :],
        }
        robot.publish(
            ViewMatches,
            "view_matches",
            {"matcher": "liar", "image_size": size, "working_size": size, "objects": [found]},
            10,
        )

    timer = robot.node.create_timer(0.02, send)
    robot.diagnoses("gam_scorer", "refused view matches")
    robot.diagnoses("gam_scorer", "refused view matches")
    robot.node.destroy_timer(timer)
    robot.node.destroy_publisher(robot.publishers.pop("view_matches"))
    robot.sees(ALL)


def test_incompatible_qos_is_named_and_parameters_are_checked(robot):
    assert robot.set("view_matcher", reliability="reliable").successful
    robot.diagnoses("view_matcher", "incompatible QoS")
    assert robot.set("view_matcher", reliability="auto").successful
    for node, change in (
        ("view_matcher", {"transport": "pigeon"}),
        ("gam_scorer", {"min_score": 2.0}),
        ("gam_scorer", {"models": "x"}),
    ):
        assert not robot.set(node, **change).successful
    robot.set("view_matcher", objects="soup")
    robot.sees(["soup"])
    robot.diagnoses("gam_scorer", "no view_matcher looks for cereal, leaflet")
    robot.set("view_matcher", objects="")
    robot.set("gam_scorer", min_score=0.99)
    robot.sees([])
    robot.set("gam_scorer", min_score=0.5)


def test_models_are_damaged_and_replaced_in_mid_stream(robot, folder, models):
    (folder / "soup.gam").write_text("damaged")
    robot.diagnoses("model_builder", "soup.gam: damaged")
    robot.sees(["cereal", "leaflet"])
    gam.save_model(replace(models["leaflet"], name="soup"), folder, force=True)
    (folder / "leaflet.gam").unlink()
    assert next(
        d for d in robot.sees(["cereal", "soup"]).detections if d.object == "soup"
    ).grasp_points
    for name in ("soup", "leaflet"):
        gam.save_model(models[name], folder, force=True)


@pytest.mark.parametrize("name", ["view_matcher", "gam_scorer", "model_builder"])
def test_the_lifecycle_is_managed_from_outside(robot, name):
    def change(transition):
        assert robot.call(
            ChangeState, f"{name}/change_state", transition=Transition(id=transition)
        ).success

    change(Transition.TRANSITION_DEACTIVATE)
    robot.diagnoses(name, "the node is inactive")
    robot.heard["detections"].clear()
    change(Transition.TRANSITION_CLEANUP)
    robot.diagnoses(name, "the node is unconfigured")
    assert bool(robot.heard["detections"]) == (name == "model_builder")
    change(Transition.TRANSITION_CONFIGURE)
    change(Transition.TRANSITION_ACTIVATE)
    robot.sees(ALL)


def test_ctrl_c_ends_every_node_cleanly(robot, graphs):
    processes = [graph.processes[name] for name, graph in graphs.items()]
    for process in processes:
        process.send_signal(signal.SIGINT)
    assert [process.wait(20) for process in processes] == [0, 0, 0]
