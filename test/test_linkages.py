"""Joints in space, against the truth of MuJoCo; and URDF, both ways."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import furniture
import numpy as np
import pytest
from helpers import LAPTOP, camera_records, write_bag
from piles import CAMERA

import gam_recognition as gam
from gam_recognition.geometry.transforms import rigid
from gam_recognition.synthetic import mechanisms
from gam_recognition.synthetic.demo import teach_mechanism


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linkages")
    for name, printed in (("lamp", False), ("drawer", True)):
        gam.save_model(furniture.taught(name, 40, printed=printed), folder)
    return folder


def shots(name, count):
    return list(furniture.film(name, count, printed=name == "drawer", teaching=False))


def detect(model, shot):
    return gam.Recognizer(model).detect(shot.image, CAMERA, shot.depth)


def simulated(path, positions):
    """The pose of each link."""
    import mujoco

    world = mujoco.MjModel.from_xml_string(
        Path(path).read_text().replace('strippath="false"', 'strippath="false" fusestatic="false"'),
        {str(p): p.read_bytes() for p in Path().glob("*_meshes/*")},
    )
    assert mujoco.MjModel.from_xml_path(str(path)).njnt == len(positions)
    state = mujoco.MjData(world)
    for name, position in positions.items():
        state.joint(name).qpos = position
    mujoco.mj_forward(world, state)
    bodies = map(state.body, range(1, world.nbody))
    return {own.name: rigid(own.xmat.reshape(3, 3), own.xpos) for own in bodies}


def assert_moves_alike(found, path, atol):
    positions = {
        f"{found.object}/{j.name}": j.position if j.type == "revolute" else j.metres
        for j in found.joints
    }
    links, root = simulated(path, positions), found.parts[0]
    for part in found.parts:
        ours = np.linalg.solve(root.frame, part.frame)
        assert np.allclose(np.linalg.solve(links[root.name], links[part.name]), ours, atol=atol)


@pytest.mark.parametrize(
    ("name", "kinds", "limit"), [("lamp", ["revolute"] * 2, 1), ("drawer", ["prismatic"], 2)]
)
def test_a_recording_gives_exactly_the_joints(taught, name, kinds, limit):
    model, film = gam.load_model(taught / f"{name}.gam"), shots(name, 20)
    assert [joint.type for joint in model.joints] == kinds
    ours = gam.Recognizer(model)
    results = [ours.track(own.image, CAMERA, own.depth) for own in film]
    errors = np.array([furniture.joint_errors(*own) for own in zip(results, film, strict=True)])
    assert (np.percentile(errors, 90, axis=0) < (limit, 2, 5)).all()
    assert all(0 < joint.sigma < 0.02 for joint in results[-1].detections[0].joints)
    assert (furniture.joint_errors(detect(model, film[12]), film[12]) < (limit, 2, 5)).all()


def test_a_bag_teaches_from_any_of_its_frames_and_without_a_box(gamrec):
    film = list(furniture.film("door", 24, printed=False, teaching=True))
    film = film[18:] + film[:18]
    frames = [SimpleNamespace(image=shot.image, camera=CAMERA) for shot in film]
    write_bag(Path("bag"), camera_records(frames, depths=[shot.depth for shot in film]))
    assert gamrec("teach-parts", "door", "bag", "--frame", 6, "--models", "m")[0] == 0
    shot = shots("door", 5)[3]
    assert (furniture.joint_errors(detect("m", shot), shot) < (1.5, 2, 6)).all()
    cv2.imwrite("photo.png", shot.image)
    assert (
        "without depth, door cannot be found" in gamrec("detect", "photo.png", "--models", "m")[2]
    )


def test_a_linkage_is_not_found_on_others_nor_without_depth(taught):
    ours = gam.Recognizer(taught)
    for shot in (*shots("door", 2), *shots("laptop", 2)):
        assert ours.detect(shot.image, CAMERA, shot.depth).detections == ()
    assert ours.detect(shots("lamp", 1)[0].image, CAMERA).detections == ()


def test_a_mono_camera_finds_what_was_taught_in_colour(taught):
    shot = shots("lamp", 3)[1]
    grey = replace(shot, image=cv2.cvtColor(shot.image, cv2.COLOR_BGR2GRAY))
    assert (furniture.joint_errors(detect(taught / "lamp.gam", grey), shot) < (1, 2, 5)).all()


def test_a_grasp_point_moves_with_its_part(taught):
    model, film = gam.load_model(taught / "drawer.gam"), shots("drawer", 4)
    handle = model.parts[1].surface
    middle = np.linalg.solve(handle.view_poses[0], [*handle.centre + (0, -0.08, 0), 1])
    model = gam.mark_point(model, "handle", 0, *CAMERA.project(middle[:3])[0])
    found = [detect(model, shot).detections[0] for shot in film[:3:2]]
    places = [np.linalg.solve(own.parts[1].frame, own.grasp_points[0].frame) for own in found]
    assert abs(found[0].joints[0].position - found[1].joints[0].position) > 0.03
    assert np.allclose(*places, atol=1e-4)


@pytest.mark.parametrize("name", ["lamp", "drawer"])
def test_the_exported_urdf_moves_like_the_original_and_can_be_taught(taught, name, gamrec):
    assert gamrec("export", taught / f"{name}.gam", "--urdf", "a.urdf", "--mesh", "a.ply")[0] == 0
    assert gamrec("inspect", taught / f"{name}.gam", "--json", "--picture", "a.png")[0] == 0
    shot = shots(name, 3)[1]
    assert_moves_alike(detect(taught / f"{name}.gam", shot).detections[0], "a.urdf", 1e-5)
    model = gam.load_model(taught / f"{name}.gam")
    again = gam.teach_robot("b", gam.read_urdf("a.urdf"))
    assert again.names == model.names
    for ours, theirs in zip(model.joints, again.joints, strict=True):
        assert np.allclose(ours.motion(0.1), theirs.motion(0.1), atol=1e-6)


@pytest.mark.parametrize("name", ["chain", "slider"])
def test_a_flat_mechanism_is_exported_at_the_size_given(name, gamrec):
    mechanism = getattr(mechanisms, name)()
    model = teach_mechanism(name, mechanism)
    path = gam.save_model(model, "m")
    assert "--metres-per-pixel" in gamrec("export", path, "--urdf", "a.urdf")[2]
    assert gamrec("export", path, "--urdf", "a.urdf", "--metres-per-pixel", "0.001")[0] == 0
    camera = gam.Camera((640, 480), [[600, 0, 320], [0, 600, 240], [0, 0, 1]])
    ours = gam.Recognizer(model, work_plane=(0, 0, 1, -0.6))
    assert_moves_alike(
        ours.detect(mechanisms.posed(mechanism, 100).image, camera).detections[0], "a.urdf", 0.01
    )


def test_a_urdf_is_taught_and_found(gamrec):
    Path("LAPTOP.URDF").write_text("\n" + LAPTOP)
    assert gamrec("teach-parts", "laptop", "LAPTOP.URDF", "--models", "m")[0] == 0
    assert gam.load_model("m/laptop.gam").names == ["base", "lid", "hinge"]
    for shot in shots("laptop", 5)[2:]:
        assert (furniture.joint_errors(detect("m", shot), shot) < (1.5, 2, 8)).all()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</robot>", "", "no element found"),
        ('type="revolute"', 'type="floating"', "hinge is floating"),
        ('<parent link="base"/>', '<parent link="lid"/>', "one tree"),
        ('<box size="0.3 0.008 0.21"/>', '<mesh filename="package://a/b.stl"/>', "neither above"),
        ('<box size="0.3 0.008 0.21"/>', '<box size="300 8 210"/>', "scale"),
        ('upper="1.6"', 'upper="nan"', "impossible"),
        ("<link name=", '<xacro:arg xmlns:xacro="http://ros.org/wiki/xacro"/><link name=', "xacro"),
    ],
)
def test_a_bad_urdf_is_refused_with_its_cause(tmp_path, old, new, cause):
    (tmp_path / "a.urdf").write_text(LAPTOP.replace(old, new))
    with pytest.raises(gam.InputError, match=cause):
        gam.read_urdf(tmp_path / "a.urdf")


def test_export_replaces_no_urdf_of_the_user(taught, gamrec):
    Path("a.urdf").write_text(LAPTOP)
    assert "not an earlier URDF" in gamrec("export", taught / "lamp.gam", "--urdf", "a.urdf")[2]
    assert [path.name for path in Path().iterdir()] == ["a.urdf"]
    assert [gamrec("export", taught / "lamp.gam", "--urdf", "b.urdf")[0] for _ in "12"] == [0, 0]


def test_parts_in_space_are_merged_and_deleted(taught, gamrec):
    path = gam.save_model(gam.load_model(taught / "lamp.gam"), "m")
    assert "carries part_2" in gamrec("edit", path, "--delete", "part_1")[2]
    assert gamrec("edit", path, "--delete", "part_2")[0] == 0
    shot = shots("lamp", 3)[1]
    assert furniture.joint_errors(detect("m", shot), shot)[0, 0] < 1
    assert gamrec("edit", path, "--merge", "part_0", "part_1")[0] == 0
    assert gam.load_model(path).names == ["part_0"]
