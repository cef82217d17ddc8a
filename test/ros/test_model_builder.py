"""Teaching, listing and forgetting over DDS, with the other nodes running."""

from dataclasses import replace

import numpy as np
import pytest
import scans
import trimesh
from helpers import write_images
from sensor_msgs.msg import Image, JointState

import gam_recognition as gam
from gam_recognition.action import FindObject, Teach
from gam_recognition.geometry.transforms import rigid
from gam_recognition.msg import Detections
from gam_recognition.srv import ForgetObject, ListObjects
from gam_recognition.synthetic import mechanisms, scenes
from gam_recognition.synthetic.plain import Light, lay_over
from gam_recognition.synthetic.render import sensed_depth
from gam_recognition.synthetic.solids import SOLIDS, mesh_of, painted

ARM = mechanisms.chain()


@pytest.fixture(scope="module")
def root(photos, tmp_path_factory):
    root = tmp_path_factory.mktemp("builder")
    write_images(root / "photos/cereal", [photo.image for photo in photos[:3]])
    write_images(
        root / "photos/arm",
        [mechanisms.model_image(ARM), *(mechanisms.posed(ARM, seed).image for seed in range(6))],
    )
    write_images(root / "private", [photos[0].image])
    (root / "photos/link").symlink_to(root / "private")
    return root


@pytest.fixture(scope="module")
def robot(module_robot, root):
    module_robot.start(
        "model_builder",
        "view_matcher",
        "gam_scorer",
        "part_tracker",
        models=root / "models",
        photos=root / "photos",
    )
    module_robot.diagnoses("model_builder", "no models")
    return module_robot


def test_running_nodes_pick_up_what_is_taught_and_forgotten(robot, sweep):
    robot.frame, robot.calibrated = sweep[0], False
    robot.sees([])
    taught = robot.act(Teach, "teach", name="cereal", sources=["cereal"])
    assert (taught.error, taught.model.views, "coverage" in taught.message) == (
        taught.NONE,
        3,
        True,
    )
    assert {step.stage for step in robot.heard["teach"]} >= {"views", "tracks"}
    robot.sees(["cereal"])
    robot.diagnoses("gam_scorer", "no calibration on")
    assert robot.call(ListObjects, "list_objects").models == [taught.model]
    assert robot.act(Teach, "teach", name="cereal", sources=["cereal"]).error == taught.EXISTS
    assert not robot.call(ForgetObject, "forget_object", name="../models/cereal").success
    assert robot.call(ForgetObject, "forget_object", name="cereal").success
    robot.sees([])


def test_a_mesh_is_taught_and_its_symmetry_published(robot, root, sweep):
    flange = painted(mesh_of(SOLIDS["flange"]), [(190, 110, 40)])
    trimesh.Trimesh(1000 * flange.vertices, flange.faces).export(root / "photos/flange.stl")
    assert "likely mm" in robot.act(Teach, "teach", name="flange", mesh="flange.stl").message
    taught = robot.act(Teach, "teach", name="flange", mesh="flange.stl", mesh_unit="mm")
    assert taught.error == taught.NONE
    pose = sweep[0].poses[-1] @ rigid(np.eye(3), (-0.1, -0.17, 0))
    image, _ = lay_over(sweep[0].image, flange, pose, sweep[0].camera, Light())
    robot.frame, robot.calibrated = replace(sweep[0], image=image), True
    message = robot.next(condition=lambda m: any(own.has_pose for own in m.detections))
    (found,) = message.detections
    assert found.pose.pose.position.z == pytest.approx(pose[2, 3], abs=0.015)
    assert [own.order for own in found.symmetry] == [0]
    assert robot.call(ForgetObject, "forget_object", name="flange").success


def test_it_reads_only_below_its_folder(robot, root):
    for goal in (
        {"sources": ["../private"]},
        {"sources": [str(root / "private")]},
        {"sources": ["link"]},
        {"mesh": "../private/a.stl"},
        {"sources": ["cereal"], "mask": "../private"},
    ):
        refused = robot.act(Teach, "teach", name="a", **goal)
        assert (refused.error, "outside the photos folder" in refused.message) == (
            refused.BAD_INPUT,
            True,
        )
    assert robot.act(Teach, "teach", name="../a", sources=["cereal"]).error == refused.BAD_INPUT
    assert not list(root.rglob("a.gam"))


def test_teaching_is_canceled_and_refuses_a_second_goal(robot, root):
    goal = robot.send(Teach, "teach", name="slow", sources=["cereal"] * 60)
    robot.until(lambda: robot.heard["teach"])
    assert robot.act(Teach, "teach", name="other", sources=["cereal"]).error == Teach.Result.BUSY
    goal.cancel_goal_async()
    assert robot.finish(goal.get_result_async()).result.error == Teach.Result.CANCELED
    assert not list(root.rglob("slow.gam"))


def test_frames_are_captured_off_the_camera_with_their_depth(robot, sweep):
    photo = scenes.photograph(scenes.products()[1], 1)[0]
    robot.frame, robot.depth, robot.calibrated = photo, sensed_depth(photo), True
    robot.until(lambda: "depth" in robot.publishers)
    taught = robot.act(Teach, "teach", name="soup", capture_count=2, capture_interval=0.3)
    assert (taught.error, taught.model.views, taught.model.metric) == (taught.NONE, 2, True), (
        taught.message
    )
    robot.frame, robot.depth = sweep[0], None
    robot.sees(["soup"])
    robot.unplug()
    assert robot.act(Teach, "teach", name="nothing", capture_count=1).error == taught.NO_IMAGES


def test_parts_are_taught_and_tracked(robot, sweep):
    for kind, topic in (
        (Detections, "parts"),
        (JointState, "parts/joint_states"),
        (Image, "parts/overlay"),
    ):
        robot.listen(kind, topic)
    assert robot.act(Teach, "teach", name="arm", sources=["arm"], parts=True).model.kind == "parts"
    scene = mechanisms.posed(ARM, 100, clutter=20)
    robot.frame = replace(sweep[0], image=scene.image)
    assert not robot.set("part_tracker", work_plane="1,2").successful
    assert robot.set("part_tracker", work_plane="0,0,1,-0.5").successful
    (arm,) = robot.next(
        "parts", lambda m: m.detections and m.detections[0].parts[0].has_pose
    ).detections
    assert [(part.found, part.pose.position.z) for part in arm.parts] == [
        (True, pytest.approx(0.5))
    ] * 3
    state = robot.next("parts/joint_states", lambda m: m.name)
    assert state.name == ["arm/joint_1", "arm/joint_2"]
    assert np.allclose(state.position, scene.positions[1:], atol=0.005)
    assert robot.next("parts/overlay").encoding == "bgr8"
    assert robot.act(FindObject, "find_object", object="arm", timeout=30.0).detections[0].joints


def test_an_object_is_found_straight_after_it_was_taught(robot, sweep):
    robot.frame = sweep[0]
    for name in ("one", "two"):
        assert robot.act(Teach, "teach", name=name, sources=["cereal"]).error == Teach.Result.NONE
        assert robot.act(FindObject, "find_object", object=name, timeout=30.0).detections
        robot.call(ForgetObject, "forget_object", name=name)


def test_the_action_names_the_grasp_points_that_force_loses(robot, root, models):
    gam.save_model(replace(models["leaflet"], name="paper"), root / "models")
    result = robot.act(Teach, "teach", name="paper", sources=["cereal"], force=True)
    assert any("grasp point corner" in warning for warning in result.warnings)
    robot.call(ForgetObject, "forget_object", name="paper")


def test_frames_are_picked_as_the_object_turns_until_no_side_is_missing(robot):
    shots = scans.turned(scans.PRINTED)

    def show(shot):
        robot.frame, robot.depth, robot.calibrated = shot, sensed_depth(shot), True

    def told(condition):
        return lambda: any(map(condition, robot.heard["teach"]))

    show(shots[0])
    goal = robot.send(Teach, "teach", name="tea", capture_count=40, capture_by_change=True)
    result = goal.get_result_async()
    for count, shot in enumerate(shots, 1):
        show(shot)
        robot.until(told(lambda step, n=count: step.done >= n or step.stage != "capture"))
        if count == 3:
            robot.until(told(lambda step: any(side.startswith("back") for side in step.missing)))
    taught = robot.finish(result).result
    assert (taught.error, taught.model.metric) == (taught.NONE, True), taught.message
    assert 6 <= taught.model.views <= len(shots)
    assert "back" not in taught.message
    robot.depth = None
    added = robot.act(
        Teach, "teach", name="tea", capture_count=1, add=True, roi=scans.box_around(shots[-1])
    )
    assert added.model.views == taught.model.views + 1
    robot.call(ForgetObject, "forget_object", name="tea")
