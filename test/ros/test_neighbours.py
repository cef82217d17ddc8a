"""The nodes agree with the clocks, drivers and managers around them."""

import os
import subprocess
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

import pytest
from ament_index_python.packages import get_package_prefix
from helpers import flat_grey
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from sensor_msgs.msg import CameraInfo

from gam_recognition.action import FindObject
from gam_recognition.io import messages

ALL = ["cereal", "leaflet", "soup"]


@pytest.fixture(scope="module")
def graph(module_robot, model_folder):
    # The calibration is on the name that camera_info has without any remapping.
    own = {"camera_info": f"/{module_robot.namespace}/camera_info"}
    return module_robot.start(
        "view_matcher", "gam_scorer", models=model_folder, remappings=own, collision_timeout=2
    )


@pytest.fixture
def robot(module_robot, graph, sweep):
    module_robot.frame = sweep[0]
    module_robot.sees(ALL)
    return module_robot


def test_a_remapping_to_the_default_name_is_heard(robot, sweep):
    assert not any(found.has_pose for found in robot.sees(ALL).detections)

    def posed():
        info = messages.camera_info(messages.header(robot.stamp, "camera"), sweep[0].camera)
        robot.publish(CameraInfo, "camera_info", info)
        return any(found.has_pose for found in robot.sees(ALL).detections)

    robot.until(posed)


def test_a_clock_that_is_ahead_gives_no_stale_answer(robot, sweep):
    on_the_way = deque()

    def half_a_second_late(fields):
        on_the_way.append((time.monotonic(), fields))
        return on_the_way.popleft()[1] if time.monotonic() - on_the_way[0][0] > 0.5 else None

    robot.clock_offset, robot.tamper = 10**9, half_a_second_late
    robot.diagnoses("gam_scorer", "ahead")
    assert robot.act(FindObject, "find_object", object="soup", timeout=30.0).detections
    robot.frame = replace(sweep[0], image=flat_grey())
    answer = robot.act(FindObject, "find_object", object="soup", timeout=3.0)
    assert answer.error == answer.NOT_FOUND
    robot.clock_offset, robot.tamper, robot.frame = -(10**9), lambda fields: fields, sweep[0]
    robot.diagnoses("gam_scorer", "behind")
    assert robot.act(FindObject, "find_object", object="soup", timeout=30.0).detections
    robot.clock_offset = 0


def test_an_invalid_transition_is_answered(robot, graph):
    for transition in (Transition(id=Transition.TRANSITION_CONFIGURE), Transition(label="fly")):
        assert not robot.call(ChangeState, "gam_scorer/change_state", transition=transition).success
    robot.sees(ALL)
    assert graph.processes["gam_scorer"].poll() is None


def test_a_failed_transition_is_reported(robot):
    robot.start("part_tracker", models="~nobody_of_this_name/models")
    robot.diagnoses("part_tracker", "could not become inactive")


def test_parameters_are_taken_in_the_types_that_yaml_gives(robot):
    assert robot.set("gam_scorer", depth_tolerance=1, rectified=False).successful
    assert not robot.set("gam_scorer", depth_tolerance=2).successful
    assert not robot.set("view_matcher", threads=1.5).successful
    assert robot.set("view_matcher", objects=["soup", "cereal"]).successful
    robot.sees(["soup", "cereal"])
    robot.set("view_matcher", objects="")


def test_a_silent_raw_topic_gives_way_to_the_compressed_one(robot):
    robot.compressed = True  # The raw publisher stays.
    robot.diagnoses("view_matcher", "its compressed copy")
    robot.sees(ALL)
    robot.compressed = False
    robot.sees(ALL)


def test_a_driver_gets_the_transport_profile_unless_it_has_one():
    program = Path(get_package_prefix("gam_recognition"), "lib/gam_recognition/with_transport")
    clean = {key: value for key, value in os.environ.items() if "PROFILES_FILE" not in key}
    for own, expected in (
        ({}, "fastdds.xml"),
        ({"FASTRTPS_DEFAULT_PROFILES_FILE": "mine"}, "mine"),
    ):
        lines = subprocess.check_output([program, "env"], env=clean | own, text=True).splitlines()
        (line,) = (line for line in lines if "PROFILES_FILE" in line)
        assert line.endswith(expected)
