"""What the nodes publish, over DDS."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
from harness import objects
from helpers import flat_grey, iou
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject
from sensor_msgs.msg import Image, PointCloud2
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

from gam_recognition.action import FindObject
from gam_recognition.geometry.frames import FrameTree, nanoseconds
from gam_recognition.geometry.transforms import apply, difference
from gam_recognition.io import messages
from gam_recognition.io.ros_images import decode_depth, decode_image
from gam_recognition.msg import Configurations
from gam_recognition.nodes.conversions import xyz
from gam_recognition.nodes.qos import STATIC_TF
from gam_recognition.srv import HoldObject
from gam_recognition.synthetic.render import sensed_depth

ALL = ["cereal", "leaflet", "soup"]


@pytest.fixture(scope="module")
def running(module_robot, model_folder):
    module_robot.start("view_matcher", "gam_scorer", models=model_folder)
    return module_robot


@pytest.fixture
def robot(running, sweep):
    running.frame, running.depth, running.calibrated = sweep[0], None, True
    running.next(condition=lambda m: objects(m) == ALL and any(d.has_pose for d in m.detections))
    return running


def of(message, name):
    return next(found for found in message.detections if found.object == name)


def test_each_output_describes_the_same_frame(robot, sweep):
    kinds = {
        "detections_2d": Detection2DArray,
        "detections_3d": Detection3DArray,
        "configurations": Configurations,
        "instance_mask": Image,
        "overlay": Image,
        "object_cloud": PointCloud2,
    }
    subscriptions = [
        robot.listen(kind, topic)
        for topic, kind in (kinds | {"markers": MarkerArray, "/tf": TFMessage}).items()
    ]

    def by_stamp(topic):
        return {nanoseconds(m.header.stamp): m for m in robot.heard[topic]}

    robot.until(lambda: robot.heard["/tf"] and robot.heard["markers"])
    stamp = max(
        robot.until(lambda: set.intersection(*(set(by_stamp(t)) for t in ("detections", *kinds))))
    )
    frame = {topic: by_stamp(topic)[stamp] for topic in ("detections", *kinds)}
    cereal, truth = of(frame["detections"], "cereal"), sweep[0].poses[0]
    assert {message.header.frame_id for message in frame.values()} == {f"{robot.namespace}_camera"}

    flat = next(d for d in frame["detections_2d"].detections if d.id == cereal.id)
    assert (flat.results[0].hypothesis.class_id, flat.bbox.size_x) == ("cereal", cereal.bbox[2])
    solid = next(d for d in frame["detections_3d"].detections if d.id == cereal.id)
    assert solid.bbox.size.z == pytest.approx(0.18, abs=0.005)
    assert solid.results[0].pose.covariance[0] > 0
    position = frame["detections"].detections.index(cereal)
    assert iou(decode_depth(frame["instance_mask"]) == position + 1, sweep[0].labels == 0) > 0.75
    assert 0.03 < (decode_image(frame["overlay"]) != sweep[0].image).mean() < 0.6
    winner = next(
        c for c in frame["configurations"].configurations if c.instance == cereal.instance
    )
    assert {frame["configurations"].gams[index].object for index in winner.gams} == {"cereal"}
    cloud = np.frombuffer(frame["object_cloud"].data, [("xyz", "f4", 3), ("instance", "u4")])
    local = apply(np.linalg.inv(truth), cloud["xyz"][cloud["instance"] == cereal.instance])
    assert np.allclose(np.ptp(local, axis=0), (0.13, 0.07, 0.18), atol=0.01)
    assert cereal.id in {marker.ns for marker in robot.heard["markers"][-1].markers}

    tree = FrameTree()
    for message in robot.heard["/tf"]:
        tree.add(message)
    stamp = nanoseconds(robot.heard["/tf"][-1].transforms[0].header.stamp)
    assert difference(tree.lookup(f"{robot.namespace}_camera", cereal.id, stamp), truth)[0] < 0.005
    assert tree.lookup(cereal.id, f"{cereal.id}/front", stamp)[1, 3] == pytest.approx(
        -0.035, abs=0.002
    )
    for subscription in subscriptions:
        robot.node.destroy_subscription(subscription)


def test_depth_with_a_later_stamp_gives_a_bent_object_its_box_and_grasp_point(robot, sweep):
    robot.depth = sensed_depth(sweep[0])
    leaflet = of(
        robot.next(condition=lambda m: objects(m) == ALL and of(m, "leaflet").has_box), "leaflet"
    )
    assert not leaflet.has_pose
    assert "bent" in leaflet.no_pose_reason
    assert leaflet.grasp_points[0].has_pose
    robot.depth = robot.depth[::2, ::2]
    robot.diagnoses("gam_scorer", "not registered")


def test_find_object_and_its_errors(robot, sweep):
    asked = time.time_ns()
    found = robot.act(FindObject, "find_object", object="cereal", need_pose=True, timeout=30.0)
    assert (found.error, found.detections[0].has_pose) == (found.NONE, True)
    assert nanoseconds(found.header.stamp) > asked
    assert robot.act(FindObject, "find_object", object="mug").error == found.UNKNOWN_OBJECT
    bent = robot.act(FindObject, "find_object", object="leaflet", need_pose=True, timeout=2.0)
    assert (bent.error, "bent" in bent.message) == (found.NO_POSE, True)
    robot.frame = replace(sweep[0], image=flat_grey())
    assert robot.act(FindObject, "find_object", object="soup", timeout=2.0).error == found.NOT_FOUND
    robot.frame = None
    assert robot.act(FindObject, "find_object", object="soup", timeout=0.3).error == found.NO_IMAGES
    goal = robot.send(FindObject, "find_object", object="soup", timeout=60.0)
    goal.cancel_goal_async()
    assert robot.finish(goal.get_result_async()).result.error == found.CANCELED


def test_collision_objects_are_added_moved_held_and_removed(robot, sweep):
    name = of(robot.sees(ALL), "cereal").id
    robot.listen(CollisionObject, "collision_object", 100)

    def operation(kind, identity=name):
        return robot.next("collision_object", lambda m: m.id == identity and m.operation == kind)

    added = operation(CollisionObject.ADD)
    corners = np.array([xyz(vertex) for vertex in added.meshes[0].vertices])
    assert np.allclose(np.ptp(corners, axis=0), (0.13, 0.07, 0.18), atol=0.01)
    assert added.subframe_names == ["front"]
    robot.frame = sweep[3]
    assert not operation(CollisionObject.MOVE).meshes

    soup = of(robot.sees(ALL), "soup").id
    assert robot.call(HoldObject, "hold_object", id=name, held=True).success
    robot.frame = replace(sweep[0], image=flat_grey())
    operation(CollisionObject.REMOVE, soup)
    robot.diagnoses("gam_scorer", "")
    assert not any(
        m.id == name and m.operation == CollisionObject.REMOVE
        for m in robot.heard["collision_object"]
    )
    detach = {"object": {"id": name, "operation": CollisionObject.REMOVE}}
    robot.publish(AttachedCollisionObject, "attached_collision_object", detach, 10)
    robot.until(robot.publishers["attached_collision_object"].get_subscription_count)
    robot.diagnoses("gam_scorer", "")
    robot.publish(AttachedCollisionObject, "attached_collision_object", detach)
    robot.until(
        lambda: any(
            m.id == name and m.operation == CollisionObject.REMOVE
            for m in robot.heard["collision_object"]
        )
    )


def test_the_example_client_gets_a_grasp_in_the_base_frame(robot, sweep):
    # The box's own frame serves as the robot's base, so the truth is known.
    mount = messages.transform(
        messages.header(0, "base"), f"{robot.namespace}_camera", np.linalg.inv(sweep[0].poses[0])
    )
    robot.publish(TFMessage, "/tf_static", {"transforms": [mount]}, STATIC_TF)
    script = Path(__file__).parents[2] / "examples/grasp_pose.py"
    client = subprocess.Popen(
        [
            sys.executable,
            script,
            "cereal",
            "front",
            "base",
            "--ros-args",
            "-r",
            f"__ns:=/{robot.namespace}",
        ],
        stdout=subprocess.PIPE,
    )
    robot.until(lambda: client.poll() is not None)
    x, y, z, *_ = map(float, client.stdout.read().split())
    assert (x, y, 0 < z < 0.18) == (
        pytest.approx(0, abs=0.003),
        pytest.approx(-0.035, abs=0.003),
        True,
    )


def with_cv_bridge(folder):
    """An environment in which it imports. Debian's needs the NumPy and OpenCV of its system."""
    if not find_spec("cv_bridge"):
        folder.mkdir()
        for pattern in ("cv_bridge", "numpy", "cv2*"):
            for path in Path("/usr/lib/python3/dist-packages").glob(pattern):
                (folder / path.name).symlink_to(path)
    environment = os.environ | {"PYTHONPATH": f"{folder}:{os.environ.get('PYTHONPATH', '')}"}
    if subprocess.run(
        [sys.executable, "-c", "import cv_bridge.boost.cv_bridge_boost"], env=environment
    ).returncode:
        pytest.skip("needs cv_bridge for this Python: apt install python3-cv-bridge")
    return environment


def test_the_example_saves_masks_through_cv_bridge(robot, sweep, tmp_path):
    script = Path(__file__).parents[2] / "examples/save_masks.py"
    command = [sys.executable, script, tmp_path, "--ros-args", "-r", f"__ns:=/{robot.namespace}"]
    with subprocess.Popen(command, env=with_cv_bridge(tmp_path / "modules")) as client:
        robot.callback(client.kill)
        robot.until(lambda: client.poll() is not None)
    assert client.returncode == 0
    (cereal,) = tmp_path.glob("*cereal*.png")
    assert iou(cv2.imread(str(cereal), 0) > 0, sweep[0].labels == 0) > 0.85
    assert cv2.imread(str(tmp_path / "overlay.png")).shape == sweep[0].image.shape
