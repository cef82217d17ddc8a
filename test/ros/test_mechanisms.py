"""Shapes reach every output, and their names and ids hold."""

import shutil
from dataclasses import replace

import furniture
import numpy as np
import pytest
from moveit_msgs.msg import CollisionObject
from piles import CAMERA
from sensor_msgs.msg import Image, JointState, PointCloud2
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

import gam_recognition as gam
from gam_recognition.base.pixels import to_bgr
from gam_recognition.msg import Detections
from gam_recognition.synthetic import mechanisms
from gam_recognition.synthetic.render import sensed_depth

SCENES = [mechanisms.posed(mechanisms.chain(), seed) for seed in (100, 101)]


@pytest.fixture(scope="module")
def folder(model_folder, models, tmp_path_factory):
    folder = shutil.copytree(model_folder, tmp_path_factory.mktemp("mixed") / "models")
    gam.save_model(gam.mark_point(models["arm"], "tip", 0, 450, 240), folder)
    return folder


@pytest.fixture(scope="module")
def robot(module_robot, folder):
    nodes = ("view_matcher", "gam_scorer", "part_tracker")
    module_robot.start(*nodes, models=folder, work_plane="0,0,1,-0.5")
    module_robot.listen(Detections, "parts")
    module_robot.listen(JointState, "parts/joint_states")
    return module_robot


def side_by_side(frame, left, right):
    image = np.hstack([to_bgr(left), to_bgr(right)])
    return replace(frame, image=image, camera=replace(frame.camera, size=(1280, 480)))


def test_a_name_stays_with_its_instance_and_ids_outlive_changes(robot, sweep, folder):
    first, second = (scene.image for scene in SCENES)
    empty = np.full_like(first, first[0, 0])
    robot.frame = side_by_side(sweep[0], first, empty)
    robot.sees(["arm"], "parts")
    robot.frame = side_by_side(sweep[0], first, second)
    robot.sees(["arm", "arm"], "parts")
    robot.frame = side_by_side(sweep[0], empty, second)
    robot.sees(["arm"], "parts")
    gam.save_model(gam.teach_parts("slider", mechanisms.model_image(mechanisms.slider())), folder)
    assert robot.set("part_tracker", min_score=0.6).successful
    robot.next("parts", lambda m: "slider" in m.searched)
    assert robot.sees(["arm"], "parts").detections[0].instance == 1
    state = robot.next("parts/joint_states")
    assert state.name == ["arm_1/joint_1", "arm_1/joint_2"]
    assert np.allclose(state.position, SCENES[1].positions[1:], atol=0.005)
    assert not robot.node.count_publishers(robot.node.resolve_topic_name("joint_states"))


def test_a_shape_reaches_every_output(robot, sweep):
    robot.frame = side_by_side(sweep[0], sweep[0].image, SCENES[0].image)
    for kind, topic in (
        (Detection2DArray, "detections_2d"),
        (Detection3DArray, "detections_3d"),
        (CollisionObject, "collision_object"),
        (MarkerArray, "markers"),
        (PointCloud2, "object_cloud"),
        (Image, "instance_mask"),
    ):
        robot.listen(kind, topic, 50)
    all_four = robot.sees(["arm", "cereal", "leaflet", "soup"]).detections
    (arm,) = (found for found in all_four if found.object == "arm")
    assert (len(arm.joints), arm.pose.pose.position.z) == (2, pytest.approx(0.5))
    for topic in ("detections_2d", "detections_3d"):
        robot.next(topic, lambda m: arm.id in [found.id for found in m.detections])
    robot.next("markers", lambda m: arm.id in [marker.ns for marker in m.markers])
    robot.next("instance_mask", lambda m: np.frombuffer(m.data, "u2").max() == 4)
    robot.next("object_cloud", lambda m: (np.frombuffer(m.data, "f4")[2::4] == 0.5).sum() > 200)
    added = robot.until(lambda: [m for m in robot.heard["collision_object"] if m.id == arm.id])
    assert added[0].subframe_names == ["tip"]


def test_depth_in_the_wrong_unit_is_named_and_can_be_scaled(robot, sweep):
    robot.frame, robot.depth = sweep[0], 10 * sensed_depth(sweep[0])
    robot.diagnoses("gam_scorer", "10 times too large")
    boxed = {found.object for found in robot.next().detections if found.has_box}
    assert boxed == {"cereal", "soup"}
    assert robot.set("gam_scorer", depth_scale=0.0001).successful
    robot.next("detections", lambda m: sum(found.has_box for found in m.detections) == 3)


def test_a_drawer_is_followed_in_depth_and_reported_in_metres(robot, sweep, folder):
    robot.frame, robot.depth = sweep[0], None
    gam.save_model(furniture.taught("drawer", 20, printed=False), folder)
    shot = list(furniture.film("drawer", 3, printed=False, teaching=False))[1]
    robot.frame, robot.depth = replace(sweep[0], image=shot.image, camera=CAMERA), shot.depth
    assert robot.set("gam_scorer", depth_scale=0.0).successful
    state = robot.next("parts/joint_states", lambda m: "drawer/joint_1" in m.name)
    assert state.position[0] == pytest.approx(shot.positions[0], abs=0.002)
    (found,) = robot.sees(["drawer"]).detections
    assert [part.has_pose for part in found.parts] == [True, True]
