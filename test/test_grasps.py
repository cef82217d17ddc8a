"""Grasps, judged against the true shapes."""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from grasp_truth import encloses, height_over, touched
from helpers import detections_in, write_camera, write_images

import gam_recognition as gam
from gam_recognition.drawing.overlay import AXIS_INK, GRASP_INK
from gam_recognition.geometry.planes import moved_plane
from gam_recognition.geometry.transforms import apply, difference, rigid
from gam_recognition.grasping.planner import GraspPlanner
from gam_recognition.model.frame import Frame
from gam_recognition.model.joints import Axis
from gam_recognition.model.moved import moved
from gam_recognition.model.result import Box, GraspPoint, JointPosition, PartPose, Pose, bounds_of
from gam_recognition.scoring.identities import MEMORY, Identities, Sighting
from gam_recognition.synthetic import scenes
from gam_recognition.synthetic.depth_faults import sensed
from gam_recognition.synthetic.render import Placed, Viewpoint, distorted, render, sensed_depth
from gam_recognition.synthetic.solids import SOLIDS, mesh_of
from gam_recognition.teaching.meshes import prepare_mesh

FINGERS, CUP = gam.ParallelGripper(0.085), gam.SuctionCup(0.02)
VIEW = Viewpoint(20, 70, 0.55, (0, 0, 0.02))
CAMERA = gam.Camera(VIEW.size, VIEW.matrix)
TABLE = moved_plane(VIEW.from_world, np.array([0, 0, 1.0, 0]))


def block(low, high):
    return prepare_mesh(
        mesh_of((np.array(np.meshgrid(*zip(low, high, strict=True))).T.reshape(-1, 3),))
    )


def at(x, y, z=0):
    return VIEW.from_world @ rigid(np.eye(3), np.array([x, y, z]))


def frame_of(*placed):
    """Meshes at their poses, on the table."""
    layers = [
        mesh.render(pose, CAMERA.matrix, CAMERA.size)[0]
        for mesh, pose in (*placed, (block((-0.4, -0.3, -0.01), (0.4, 0.4, 0)), at(0, 0)))
    ]
    depth = np.min([np.where(layer > 0, layer, 9) for layer in layers], axis=0)
    return Frame(CAMERA.size).with_sensors(CAMERA, sensed(depth, np.random.default_rng(1)))


def detection_of(mesh, pose, sigma=0.001):
    silhouette = (mesh.render(pose, CAMERA.matrix, CAMERA.size)[0] > 0).astype(np.uint8)
    outline = (
        cv2.findContours(silhouette, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0][:, 0],
    )
    box = Box(pose @ rigid(np.eye(3), mesh.box[0]), mesh.box[1])
    posed = Pose(pose, sigma**2 * np.eye(6))
    return gam.Detection("bracket", 0, 0.9, bounds_of(outline), outline, posed, box=box)


def surface(mesh, pose):
    return apply(pose, mesh.samples["position"])


@pytest.fixture(scope="module")
def bracket(plain):
    return plain["bracket"]


@pytest.fixture(scope="module")
def plan(bracket):
    def run(
        *others, gripper=FINGERS, change=lambda found: found, sense=lambda frame: frame, **more
    ):
        own = (bracket.root.mesh, at(-0.04, -0.02))
        found = change(detection_of(*own))
        return GraspPlanner([bracket], gripper, **more)([found], sense(frame_of(own, *others)))[0]

    return run


def test_sampled_grasps_enclose_the_mesh(bracket):
    grasps = gam.sample_grasps(bracket, FINGERS)
    points = prepare_mesh(mesh_of(SOLIDS["bracket"])).samples["position"]
    assert len(grasps) > 300
    assert all(encloses(grasp, FINGERS, points) for grasp in grasps[::7])
    assert {10, 45} <= {round(1000 * grasp.width) for grasp in grasps}


def test_sampled_cups_point_into_a_face_with_room_for_the_lip(bracket):
    points = bracket.root.mesh.samples["position"]
    grasps = gam.sample_grasps(bracket, CUP)
    assert len(grasps) > 30
    for grasp in grasps:
        x, y, z = apply(np.linalg.inv(grasp.frame), points).T
        assert z[np.hypot(x, y) < 0.01].min() > -0.0021
        assert all((sign * own[abs(z) < 0.002]).max() > 0.008 for own in (x, y) for sign in (1, -1))


def test_grasps_are_ranked_and_clear_the_table(plan, bracket):
    grasps = plan().grasps
    assert [g.score for g in grasps] == sorted((g.score for g in grasps), reverse=True)
    assert grasps[0].frame[:3, 2] @ TABLE[:3] < -0.9
    assert difference(grasps[0].frame, grasps[0].pre_grasp) == pytest.approx((0.1, 0), abs=1e-4)
    for grasp in grasps:
        assert encloses(grasp, FINGERS, surface(bracket.root.mesh, at(-0.04, -0.02)))
        assert height_over(TABLE, grasp, FINGERS) > 0.002


def test_no_grasp_runs_into_an_untaught_neighbour(plan):
    wall = (block((-0.02, 0.031, 0), (0.08, 0.05, 0.045)), at(0, 0))
    assert any(touched(grasp, FINGERS, surface(*wall)) for grasp in plan().grasps)
    grasps = plan(wall).grasps
    assert grasps
    assert not any(touched(grasp, FINGERS, surface(*wall)) for grasp in grasps)


def test_each_refusal_names_its_cause(plan):
    def only_the_object(frame):
        own = plan().mask(CAMERA.size)
        return replace(frame, depth=frame.depth * own)

    roof = (block((-0.1, -0.12, 0.08), (0.1, 0.08, 0.09)), at(0, 0))
    load = (block((0.015, -0.02, 0.01), (0.04, 0.025, 0.04)), at(0, 0))
    for found, cause in (
        (plan(load), "lies under something"),
        (plan(roof), "lies under something"),
        (plan(gripper=gam.ParallelGripper(0.012)), "opening of 12 mm"),
        (plan(gripper=gam.SuctionCup(0.06)), "cup of 60 mm"),
        (plan(sense=only_the_object), "no depth"),
        (plan(sense=lambda frame: frame.without_depth("")), "without depth"),
        (
            plan(change=lambda d: replace(d, pose=Pose(d.pose.matrix, 0.01 * np.eye(6)))),
            "too tight",
        ),
    ):
        assert (found.grasps, cause in found.no_grasp_reason) == ((), True), found.no_grasp_reason


def test_a_marked_point_can_be_preferred(plan):
    end = at(0.03, 0.0, 0.01)

    def marked(found):
        return replace(found, grasp_points=(GraspPoint("end", None, True, end),))

    usual, preferred = (plan(change=marked, gripper=CUP, prefer=p).grasps[0] for p in ("", "end"))
    assert difference(preferred.frame, end)[0] < 0.015 < difference(usual.frame, end)[0]


def test_the_top_of_a_pile_comes_first(bracket):
    mesh, poses = bracket.root.mesh, [at(-0.04, -0.02), at(-0.01, -0.01, 0.05)]
    frame = frame_of(*((mesh, pose) for pose in poses))
    found = GraspPlanner([bracket], CUP)([detection_of(mesh, pose) for pose in poses], frame)
    assert min(found, key=gam.pick_order) is found[1]
    assert found[1].grasps


@pytest.mark.parametrize("size", [(0.12, 0.04, 0.03), (0.05, 0.05, 0.14)])
def test_without_a_mesh_the_visible_depth_is_grasped(size):
    own = (block((0, 0, 0), size), at(-0.04, -0.02))
    found, frame = [replace(detection_of(*own), pose=None)], frame_of(own)
    pinch = GraspPlanner([], FINGERS)(found, frame)[0].grasps[0]
    assert encloses(pinch, FINGERS, surface(*own))
    assert height_over(TABLE, pinch, FINGERS) > 0.002
    cup = np.linalg.inv(own[1]) @ GraspPlanner([], CUP)(found, frame)[0].grasps[0].frame
    assert (cup[2, 2], cup[2, 3]) == pytest.approx((-1, size[2]), abs=0.01)


def test_a_bent_object_and_a_distorting_lens(products, sweep):
    seen = distorted(sweep[0], (-0.2, 0.05, 0, 0, 0))
    result = gam.Recognizer(products, gripper=CUP).detect(
        seen.image, seen.camera, sensed_depth(seen)
    )
    assert len(result.detections) == 3
    for found in result.detections:
        x, y = np.rint(seen.camera.project(found.grasps[0].frame[:3, 3])[0]).astype(int)
        assert seen.labels[y, x] == ("cereal", "soup", "leaflet").index(found.object)
        assert found.grasps[0].frame[2, 3] == pytest.approx(seen.depth[y, x], abs=0.008)
    plain = gam.Recognizer(products).detect(seen.image, seen.camera, sensed_depth(seen))
    assert "grasps" in result.stage_ms.keys() - plain.stage_ms.keys()


def test_detect_prints_and_draws_grasps(gamrec, model_folder, sweep, tmp_path):
    write_images(tmp_path / "scenes", [sweep[0].image])
    write_images(tmp_path / "depth", [sensed_depth(sweep[0])])
    write_camera(tmp_path / "camera.yaml", sweep[0].camera)
    command = ("detect", "scenes", "--models", model_folder, "--camera", "camera.yaml")
    command += ("--depth", "depth", "--gripper", "parallel:0.085")
    (found,) = detections_in(gamrec(*command, "--json", "--overlay", "out")[1])
    cereal, soup = (
        next(own for own in found if own["object"] == name) for name in ("cereal", "soup")
    )
    assert {"kind", "position", "orientation", "width", "score"} <= cereal["grasps"][0].keys()
    assert (soup["grasps"], "85 mm" in soup["no_grasp_reason"]) == ([], True)
    assert (gam.read_image("out/00.png") == GRASP_INK).all(axis=2).sum() > 50
    status, _, errors = gamrec(*command, "--prefer", "lid")
    assert (status, "corner, front" in errors) == (2, True)


def test_gripper_files(tmp_path):
    assert gam.read_gripper(Path(__file__).parents[1] / "config/gripper.yaml") == FINGERS
    path = tmp_path / "cup.json"
    path.write_text(json.dumps({"kind": "suction", "diameter": 2e-2}, indent="\t"), "utf-8-sig")
    assert gam.read_gripper(path) == gam.read_gripper("suction:0.02") == CUP
    for text, cause in (
        ("kind: parallel\nopening: 85", "millimetres"),
        ("kind: parallel\nopening: 0,085", "must be a number"),
        ("kind: parallel\nopening: nan", "must be 0.001 to 0.5"),
        ("kind: parallel", "needs its opening"),
        ("kind: suction\nopening: 0.02", "has no opening"),
        ("- 1", "kind: parallel"),
        ("{", "not YAML"),
    ):
        path.write_text(text)
        with pytest.raises(gam.InputError, match=cause):
            gam.read_gripper(path)
    with pytest.raises(gam.InputError, match="parallel:OPENING"):
        gam.read_gripper("magnet:1")


def test_a_joint_axis_is_drawn_and_moved(sweep):
    parts = tuple(PartPose(name, 300, 200, 0, 1, True) for name in ("base", "lid"))
    hinge = JointPosition(
        "hinge", "revolute", "base", "lid", 0.5, True, axis=Axis((0, 0, 0.5), (1, 0, 0))
    )
    outline = (np.array([(0, 0), (9, 0), (9, 9)], np.int32),)
    found = gam.Detection("box", 0, 1, bounds_of(outline), outline, parts=parts, joints=(hinge,))
    result = gam.Result((found,), CAMERA.size, (), (), {}, {}, CAMERA)
    rows, columns = np.nonzero((gam.draw_overlay(sweep[0].image, result) == AXIS_INK).all(axis=2))
    assert (np.median(rows), np.ptp(columns)) == pytest.approx((239.5, 130), abs=3)
    turn = rigid(np.roll(np.eye(3), 1, axis=0), np.array([1, 0, 0]))
    assert moved(found, turn).joints[0].axis == Axis((1.5, 0, 0), (0, 1, 0))


def test_ids_hold_while_a_camera_looks_away_and_comes_back_from_elsewhere(models):
    cereal = scenes.products()[0]
    items = [Placed(cereal, -0.13, 0, 10), Placed(cereal, 0.13, 0, -10), scenes.table()]
    recognizer = gam.Recognizer(models["cereal"])

    def ids_from(viewpoint, frames):
        seen, pose = render(items, viewpoint), np.linalg.inv(viewpoint.from_world)
        for _ in range(frames):
            found = recognizer.track(seen.image, seen.camera, camera_pose=pose).detections
        return {round((pose @ own.pose.matrix)[0, 3], 2): own.instance for own in found}

    before = ids_from(Viewpoint(0, 35, 0.65), 2)
    assert not ids_from(Viewpoint(0, 60, 0.3, (0.7, 0.5, 0), (160, 120)), MEMORY + 5)
    assert before.keys() == {-0.13, 0.13}
    assert ids_from(Viewpoint(180, 35, 0.65), 12) == before


def test_an_id_is_free_again_when_its_object_is_forgotten():
    identities = Identities()

    def numbers(*places):
        return [
            own.number
            for own in identities.assign([Sighting("mug", np.array([x, 0]), 5) for x in places])
        ]

    assert numbers(0, 1000) == [0, 1]
    for _ in range(MEMORY):
        numbers(1000)
    assert numbers(1000, 5000) == [1, 0]
