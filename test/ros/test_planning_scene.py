"""A wrist camera, gam_scorer in a namespace, and a scene that follows MoveIt's rules."""

import time
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from harness import Robot
from moveit_msgs.msg import CollisionObject
from rosgraph_msgs.msg import Clock
from scene_keeper import SceneKeeper
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from gam_recognition.action import FindObject
from gam_recognition.geometry.frames import nanoseconds
from gam_recognition.geometry.transforms import difference, rigid
from gam_recognition.io import messages
from gam_recognition.nodes.conversions import matrix_from, xyz
from gam_recognition.nodes.qos import STATIC_TF
from gam_recognition.scoring.identities import MEMORY
from gam_recognition.synthetic import scenes
from gam_recognition.synthetic.render import Placed, Viewpoint, render, sensed_depth
from gam_recognition.synthetic.shapes import box

CEREAL, SOUP, _ = scenes.products()
BOX, CAN = Placed(CEREAL, -0.1, 0, 25), Placed(SOUP, 0.13, 0.02)
OTHER_BOX = Placed(CEREAL, 0.13, 0.02, -20)
_PLAIN = box("arm", 1, (0.2, 0.03, 0.3)).repainted("arm", lambda _, own: np.full_like(own, 120))
ARM = Placed(_PLAIN, -0.09, -0.12)
FRONT, SIDE = Viewpoint(0, 40, 0.65), Viewpoint(30, 45, 0.6, (0.05, 0, 0.06))
AWAY = Viewpoint(0, 60, 0.4, (0.6, 0.3, 0))
TIMEOUT = 0.3


@cache
def _rendered(items, viewpoint):
    rendering = render([*items, scenes.table()], viewpoint)
    return rendering, sensed_depth(rendering), np.linalg.inv(viewpoint.from_world)


def show(robot, *items, viewpoint=FRONT):
    robot.frame, robot.depth, robot.camera_pose = _rendered(items, viewpoint)


def let_pass(robot, seconds=4 * TIMEOUT):
    """Until frames from that much later have been scored."""
    until = time.time_ns() + seconds * 1e9
    return robot.next(condition=lambda message: nanoseconds(message.header.stamp) > until)


def start(robot, model_folder, **more):
    settings = {"target_frame": "base", "collision_timeout": TIMEOUT} | more
    nodes = ("view_matcher", "gam_scorer")
    return robot.start(*nodes, models=model_folder, shared_scene=True, **settings)


@pytest.fixture(scope="module")
def keeper(module_robot):
    return SceneKeeper(module_robot.node)


@pytest.fixture(scope="module")
def graph(module_robot, keeper, model_folder):
    return start(module_robot, model_folder, gripper="parallel:0.085")


@pytest.fixture
def robot(module_robot, graph, keeper):
    show(module_robot, BOX, CAN)
    module_robot.sees(["cereal", "soup"])
    module_robot.until(lambda: is_true(keeper, BOX) and len(keeper.of("soup")) == 1, "no scene")
    return module_robot


def is_true(keeper, *boxes):
    """Whether the scene has exactly these boxes of cereal."""
    poses = [keeper.pose(name) for name in keeper.of("cereal")]
    return len(poses) == len(boxes) and all(
        any(np.less(difference(pose, own.pose), (0.008, 3)).all() for pose in poses)
        for own in boxes
    )


def test_the_scene_has_meshes_and_the_table(robot, keeper):
    (name,) = keeper.of("cereal")
    assert name.startswith(f"{robot.namespace}_cereal_")
    (mesh,) = keeper.world[name].meshes
    assert np.allclose(np.ptp([*map(xyz, mesh.vertices)], axis=0), (0.13, 0.07, 0.18), atol=0.01)
    assert 12 <= len(mesh.triangles) <= 1500
    (table,) = robot.until(lambda: keeper.of("(table)"))
    pose = keeper.pose(table)
    assert keeper.world[table].planes[0].coef.tolist() == [0, 0, 1, 0]
    assert pose[2, 2] > 0.9995
    assert -0.008 < pose[2, 3] < -0.002


def test_find_object_gives_grasps_in_the_target_frame(robot):
    markers = robot.listen(MarkerArray, "markers")
    answer = robot.act(FindObject, "find_object", object="cereal", need_grasp=True, timeout=30.0)
    assert (answer.error, answer.header.frame_id) == (answer.NONE, "base")
    best = answer.detections[0].grasps[0]
    grasp, before = (np.linalg.inv(BOX.pose) @ matrix_from(p) for p in (best.pose, best.pre_grasp))
    # Its mesh is carved from eight outlines, so its faces are slightly roofed.
    assert abs(grasp[1, 1]) > np.cos(np.radians(15))
    assert abs(grasp[1, 3]) < 0.005
    assert 0.13 < grasp[2, 3] < 0.175 < before[2, 3]
    assert best.width == pytest.approx(0.07, abs=0.006)
    robot.next("markers", lambda m: any(own.type == Marker.LINE_LIST for own in m.markers))
    robot.node.destroy_subscription(markers)
    wide = robot.act(FindObject, "find_object", object="soup", need_grasp=True, timeout=2.0)
    assert (wide.error, "85 mm" in wide.message) == (wide.NO_GRASP, True)
    assert "millimetres" in robot.set("gam_scorer", gripper="parallel:85").reason


def test_without_the_transform_nothing_metric_is_published(robot, keeper):
    robot.camera_pose = None
    robot.diagnoses("gam_scorer", "TF does not connect")
    found = robot.sees(["cereal", "soup"]).detections
    assert not any(own.has_pose or own.has_box or own.grasps for own in found)
    assert is_true(keeper, BOX)


def test_a_still_object_sends_nothing_while_the_camera_moves(robot, keeper):
    robot.until(lambda: keeper.of("(table)"))
    ids, changes = {own.id for own in let_pass(robot).detections}, keeper.changes
    for viewpoint in (SIDE, AWAY, FRONT):
        show(robot, BOX, CAN, viewpoint=viewpoint)
        robot.sees([] if viewpoint is AWAY else ["cereal", "soup"])
        assert {own.id for own in let_pass(robot).detections} in (ids, set())
    assert keeper.changes == changes
    assert {own.header.frame_id for own in keeper.received} == {"base"}


def test_a_late_image_is_placed_by_the_camera_pose_at_its_stamp(robot, keeper):
    """MoveIt would take the newest pose, which here is that of another view."""
    held = []
    robot.tamper = held.append
    show(robot, BOX, CAN, viewpoint=SIDE)
    robot.until(lambda: held)
    show(robot, BOX, CAN, viewpoint=AWAY)
    robot.until(lambda: len(held) > 3)
    stamp = held[0]["header"]["stamp"]
    robot.tamper = lambda _: held[0]
    late = robot.next(condition=lambda m: m.header.stamp.nanosec == stamp["nanosec"])
    robot.tamper = lambda fields: fields
    poses = [own.pose.pose for own in late.detections if own.object == "cereal"]
    assert difference(matrix_from(poses[0]), BOX.pose)[0] < 0.005
    assert is_true(keeper, BOX)


def test_an_arm_in_the_way_removes_nothing_and_an_empty_place_does(robot, keeper):
    names = keeper.of("cereal")
    show(robot, BOX, CAN, ARM)
    robot.sees(["soup"])
    let_pass(robot)
    assert keeper.of("cereal") == names
    show(robot, CAN)
    robot.until(lambda: not keeper.of("cereal"))
    assert keeper.of("soup")


def test_a_moved_object_is_moved(robot, keeper):
    names, pushed = keeper.of("cereal"), replace(BOX, x=-0.08)
    show(robot, pushed, CAN)
    robot.until(lambda: is_true(keeper, pushed))
    last = [own for own in keeper.received if own.id in names][-1]
    assert (keeper.of("cereal"), last.operation) == (names, CollisionObject.MOVE)


def test_an_object_keeps_its_mesh_in_frames_without_a_pose(robot, keeper):
    """In a warped image it fits no rigid body, and gets only a box from the depth."""
    names, count = keeper.of("cereal"), len(keeper.received)
    rendering = robot.frame
    bent = np.array(
        [np.roll(row, round(9 * np.sin(y / 22)), 0) for y, row in enumerate(rendering.image)]
    )
    robot.frame = replace(rendering, image=bent)
    robot.next(
        condition=lambda m: any(
            d.id in names and d.has_box and not d.has_pose for d in m.detections
        )
    )
    let_pass(robot)
    assert keeper.world[names[0]].meshes
    assert not any(own.primitives for own in keeper.received[count:] if own.id in names)


def test_what_is_cleared_or_refused_is_added_again(robot, keeper):
    names = set(keeper.world)
    known = keeper.frames.pop("base")
    keeper.clear()
    robot.until(lambda: {own.id for own in keeper.refused} >= names)
    keeper.frames["base"] = known
    robot.until(lambda: set(keeper.world) >= names and is_true(keeper, BOX))


def hand_at(robot, keeper, x):
    pose = rigid(np.eye(3), np.array([x, 0, 0.3]))
    hand = messages.transform(messages.header(0, "base"), "hand", pose)
    robot.publish(TFMessage, "/tf_static", {"transforms": [hand]}, STATIC_TF)
    robot.until(lambda: np.allclose(keeper.frames.get("hand", 0), pose))


def test_an_object_attached_by_a_service_is_left_alone_until_it_is_put_down(robot, keeper):
    (name,), carried = keeper.of("cereal"), replace(BOX, x=BOX.x + 0.04)
    hand_at(robot, keeper, 0)
    keeper.attach(name, "hand")
    let_pass(robot, 0.3)
    count = len(keeper.received)
    hand_at(robot, keeper, 0.04)
    show(robot, carried, CAN)
    let_pass(robot, 2.5)
    assert not any("cereal" in own.id for own in keeper.received[count:])
    keeper.detach(name)
    let_pass(robot)
    assert (keeper.of("cereal"), is_true(keeper, carried)) == ([name], True)


def test_a_restarted_scorer_leaves_no_ghost_and_adds_no_held_object(robot, keeper, graph):
    (held,) = keeper.of("cereal")
    hand_at(robot, keeper, 0)
    keeper.attach(held, "hand")
    graph.processes["gam_scorer"].kill()
    graph.processes["gam_scorer"].wait()
    show(robot, BOX, OTHER_BOX)
    count = len(keeper.received)
    graph.respawn()
    robot.sees(["cereal", "cereal"])
    robot.until(lambda: is_true(keeper, OTHER_BOX))
    show(robot, BOX)
    robot.until(lambda: not keeper.of("soup") and not keeper.of("cereal"))
    added = [own for own in keeper.received[count:] if own.type.key == "cereal"]
    assert all(own.id != held and own.pose.position.x > 0 for own in added)
    keeper.detach(held)


def test_frame_names_are_reused(robot, keeper):
    """An id is free again once its object has been gone for MEMORY frames."""
    show(robot)
    robot.sees([])
    robot.heard["detections"].clear()
    fast = robot.node.create_timer(0.03, robot.shoot)
    robot.until(lambda: len(robot.heard["detections"]) > MEMORY + 5)
    robot.node.destroy_timer(fast)
    show(robot, OTHER_BOX)
    (found,) = robot.sees(["cereal"]).detections
    assert found.id == f"{robot.namespace}_cereal_0"
    robot.until(lambda: found.id in keeper.frames)


def test_nothing_is_published_as_the_robots_joint_states(robot, model_folder):
    heard = robot.listen(JointState, "/joint_states")
    with robot.start("part_tracker", models=model_folder):
        robot.until(lambda: robot.node.count_publishers(f"/{robot.namespace}/parts/joint_states"))
        for topic in ("/joint_states", f"/{robot.namespace}/joint_states"):
            assert not robot.node.count_publishers(topic)
    robot.node.destroy_subscription(heard)


def test_two_cameras_give_one_object_and_a_pause_removes_none(robot, keeper, model_folder):
    with Robot(f"{robot.namespace}_second") as second:
        robot.executor.add_node(second.node)
        second.executor, running = robot.executor, [True]

        def tick():
            if running:
                stamp = messages.header(time.time_ns(), "")["stamp"]
                second.publish(Clock, "/clock", {"clock": stamp}, 10)

        second.node.create_timer(0.02, tick)
        show(second, BOX, CAN, viewpoint=SIDE)
        start(second, model_folder, use_sim_time=True)
        second.sees(["cereal", "soup"])
        let_pass(second, 1.5)
        assert is_true(keeper, BOX)
        assert [len(keeper.of(key)) for key in ("soup", "(table)")] == [1, 1]

        # Only the second camera sees a box in the can's place.
        show(robot, viewpoint=AWAY)
        show(second, BOX, OTHER_BOX, viewpoint=SIDE)
        second.until(lambda: is_true(keeper, BOX, OTHER_BOX))
        running.clear()
        show(second, BOX, viewpoint=SIDE)
        second.sees(["cereal"])
        let_pass(second)
        assert is_true(keeper, BOX, OTHER_BOX)
        running.append(True)
        second.until(lambda: is_true(keeper, BOX))
        robot.executor.remove_node(second.node)
