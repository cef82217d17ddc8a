"""From a capture to a true model: placing the views, the mesh, and adding to it."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import scans
import trimesh
from captures import Capture, errors_at, view_poses
from helpers import iou, write_images
from PIL import Image
from scans import PLAIN, PRINTED, SIDES, has_sides, images, true_masks, true_poses
from scipy.spatial.transform import Rotation

import gam_recognition as gam
from gam_recognition.geometry.transforms import apply, difference, rigid
from gam_recognition.synthetic import scenes
from gam_recognition.synthetic.render import Placed, Viewpoint, render, sensed_depth
from gam_recognition.synthetic.shapes import box
from gam_recognition.teaching.board import OWN_BOARD
from gam_recognition.teaching.key_views import KeyViewPicker
from gam_recognition.teaching.pairs import PARTNERS, nearest_pairs

CENTRE = np.array([0, 0, SIDES[2] / 2])


def worst_view(model, shots):
    """Metres and degrees."""
    return errors_at(CENTRE, np.array(true_poses(shots)), view_poses(model, len(shots))).max(axis=0)


def with_depth(shots, **options):
    depths = [sensed_depth(shot, seed) for seed, shot in enumerate(shots)]
    return gam.teach("a", images(shots), camera=shots[0].camera, depths=depths, **options)


@pytest.fixture(scope="module")
def scanned():
    return with_depth(scans.turned(PRINTED))


def test_a_turned_object_is_measured_and_stands_on_its_table(scanned):
    surface, summary = scanned.root.surface, gam.summarise(scanned)
    assert np.allclose(surface.size, (0.07, 0.09, 0.04), atol=0.003)
    assert np.allclose(surface.table, (0, 1, 0, 0.045), atol=0.004)
    assert (worst_view(scanned, scans.turned(PRINTED)) < (0.002, 1)).all()
    assert (summary.verdict, summary.unseen) == ("good", ("underside (-y)",))


def test_depth_places_an_object_without_print():
    shots = scans.turned(PLAIN)
    model = with_depth(shots)
    assert has_sides(model)
    assert (worst_view(model, shots) < (0.003, 3)).all()


def test_the_background_places_the_views_of_a_plain_object():
    shots = scans.around(PLAIN, 18, elevation=25)
    model = gam.teach("a", images(shots), camera=shots[0].camera, size=0.09)
    assert has_sides(model, tolerance=0.009)
    assert worst_view(model, shots)[1] < 1


def test_a_robots_poses_are_refined_and_the_frame_lies_in_the_object():
    shots, random = scans.around(PRINTED), np.random.default_rng(0)
    base = rigid(np.eye(3), (0.5, -0.2, 0))
    poses = [
        base @ rigid(np.eye(3), random.normal(0, 0.003, 3)) @ pose for pose in true_poses(shots)
    ]
    model = with_depth(shots, poses=poses)
    assert worst_view(model, shots)[0] < 0.0015
    assert (
        np.array(difference(model.root.surface.anchor, base @ rigid(np.eye(3), CENTRE)))
        < (0.004, 2)
    ).all()
    assert np.allclose(model.root.surface.centre, 0)


def test_photos_on_our_board_need_nothing_else(gamrec):
    assert gamrec("board", "board.png")[0] == gamrec("board", "board.pdf")[0] == 0
    with Image.open("board.png") as page:
        metres_per_dot = 0.0254 / page.info["dpi"][0]
    found = OWN_BOARD.find(gam.read_image("board.png"))
    assert np.allclose(np.ptp(found.pixels, axis=0) * metres_per_dot, (0.181, 0.243), atol=4e-4)
    assert b"/MediaBox [ 0 0 595.2" in Path("board.pdf").read_bytes()

    shots = scans.on_board(PRINTED)
    write_images(Path("photos"), images(shots))
    status, output, _ = gamrec("teach", "tea", "photos", "--models", "m")
    model = gam.load_model("m/tea.gam")
    assert (status, "from a board" in output, "looks good" in output) == (0, True, True)
    assert np.allclose(model.root.surface.size, SIDES, atol=0.004)
    assert model.views[0].camera.focal == pytest.approx(shots[0].camera.focal, rel=0.01)


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        ("6x8", "such as"),
        ("grid:6x8:26:5:5X5_1000:900", "in metres"),
        ("grid:6x8:0.026:0.005:9X9_1", "no ArUco dictionary"),
        ("grid:6x8:0.026:0.005:6X6_250", "no photo shows"),
        ("grid:8x6:0.026:0.005:5X5_1000:900", "named rightly|do not lie"),
    ],
)
def test_a_wrong_board_is_refused(board, cause):
    with pytest.raises(gam.InputError, match=cause):
        gam.teach("a", images(scans.on_board(PRINTED)[:4]), board=board)


@pytest.mark.parametrize("source", ["poses", "size"])
def test_the_same_front_and_back_fold_nothing_and_give_no_wrong_pose(source):
    cereal = scenes.products()[0]
    twin = cereal.repainted("twin", lambda face, own: cereal.faces[0].texture if face == 2 else own)
    shots = scenes.photograph(twin)
    given = {"poses": true_poses(shots)} if source == "poses" else {"size": 0.18}
    model = gam.teach("a", images(shots), true_masks(shots), camera=shots[0].camera, **given)
    assert has_sides(model, (0.13, 0.07, 0.18), 0.003)
    assert worst_view(model, shots)[1] < 2
    recognizer = gam.Recognizer(model)
    (ahead,), (aside,) = (
        recognizer.detect(seen.image, seen.camera).detections
        for seen in (render([Placed(twin)], Viewpoint(turn, 5, 0.5)) for turn in (180, 130))
    )
    assert "does not tell the pose" in ahead.no_pose_reason
    assert aside.pose
    assert aside.bbox[2] > 170


def test_a_ring_of_photos_with_one_gap_does_not_fold():
    """The second and the third photo of this narrow box share no track."""
    narrow = box("c", 6, (0.1, 0.05, 0.15))
    twin = narrow.repainted("twin", lambda face, own: narrow.faces[0].texture if face == 2 else own)
    shots = scenes.photograph(twin)
    model = gam.teach("a", images(shots), true_masks(shots), camera=shots[0].camera, size=0.15)
    assert has_sides(model, (0.1, 0.05, 0.15))
    assert worst_view(model, shots)[1] < 2


def test_a_ring_that_folds_gives_no_size():
    thin = box("c", 8, (0.12, 0.04, 0.16))
    twin = thin.repainted("twin", lambda face, own: thin.faces[0].texture if face == 2 else own)
    shots = scenes.photograph(twin, 6)
    model = gam.teach("a", images(shots), true_masks(shots), camera=shots[0].camera, size=0.16)
    assert model.root.surface is None
    assert "front and back look alike" in model.warnings[0]


def test_a_size_is_not_fitted_to_a_part_of_the_object():
    long = scans.box("long", 3, (0.07, 0.2, 0.08)).repainted(
        "long", lambda face, own: own if face in (0, 2) else np.full_like(own, (60, 110, 170))
    )
    shots = scenes.photograph(long, 12)
    model = gam.teach("a", images(shots), true_masks(shots), camera=shots[0].camera, size=0.2)
    assert model.root.surface is None
    assert "gamrec board" in model.warnings[0]


@pytest.mark.parametrize("suffix", ["ply", "stl", "obj", "glb"])
def test_the_mesh_is_closed_true_and_replaces_only_its_like(gamrec, scanned, suffix):
    export = ("export", gam.save_model(scanned, "m"), "--mesh", path := Path(f"a.{suffix}"))
    assert gamrec(*export)[0] == gamrec(*export)[0] == 0
    mesh = trimesh.load(path, force="mesh")
    assert mesh.is_watertight
    assert mesh.volume == pytest.approx(np.prod(SIDES), rel=0.08)
    assert suffix == "stl" or mesh.visual.vertex_colors[:, :3].std(axis=0).min() > 15
    trimesh.creation.box().export(path)
    assert "not an earlier mesh" in gamrec(*export)[2]


def test_a_flat_model_has_a_mesh_too_and_one_without_a_size_says_why(gamrec, models, plain):
    assert gamrec("export", gam.save_model(models["leaflet"], "m"), "--mesh", "a.ply")[0] == 0
    assert np.allclose(trimesh.load("a.ply").extents[:2], (0.2, 0.15), atol=0.005)
    assert "no size" in gamrec("export", gam.save_model(plain["lemon"], "m"), "--mesh", "b.ply")[2]


def test_inspect_gives_json_and_masks_that_teach_again(gamrec, scanned):
    shots = scans.turned(PRINTED)
    _, output, _ = gamrec("inspect", gam.save_model(scanned, "m"), "--json", "--masks", "masks")
    summary = json.loads(output)
    assert (summary["size"], summary["verdict"]) == (scanned.root.surface.size.tolist(), "good")
    assert iou(gam.read_image("masks/view_3.png") > 0, shots[3].labels == 0) > 0.93
    cv2.imwrite("view_3.png", shots[3].image)
    assert gamrec("teach", "b", "view_3.png", "--mask", "masks", "--models", "m")[0] == 0


@pytest.mark.parametrize("source", ["depth", "poses"])
def test_added_views_keep_the_frame_and_the_grasp_points(source):
    shots = scans.around(PRINTED, 12)

    def teach(own, poses=None, **options):
        depths = [*map(sensed_depth, own)] if source == "depth" else None
        return gam.teach(
            "a",
            images(own),
            true_masks(own),
            camera=own[0].camera,
            depths=depths,
            poses=poses,
            **options,
        )

    half = teach(shots[:4], true_poses(shots[:4]) if source == "poses" else None)
    half = gam.mark_point(half, "front", 0, 320, 260)
    whole = teach(shots[4:], add_to=half)
    assert len(gam.summarise(whole).unseen) < len(gam.summarise(half).unseen)
    assert has_sides(whole)
    assert worst_view(whole, shots)[1] < 1.5
    first, second = (
        gam.Recognizer(model).detect(shots[1].image, shots[1].camera).detections[0]
        for model in (half, whole)
    )
    assert difference(first.pose.matrix, second.pose.matrix)[0] < 0.002
    assert difference(first.grasp_points[0].frame, second.grasp_points[0].frame)[0] < 0.003


def test_photos_are_added_to_a_mesh_from_the_command_line(gamrec, plain):
    bracket = gam.load_model(gam.save_model(plain["bracket"], "m"))
    write_images(Path("photos"), images(scenes.photograph(PLAIN, 2)))
    assert gamrec("teach", "bracket", "photos", "--models", "m", "--add")[0] == 0
    added = gam.load_model("m/bracket.gam")
    assert len(added.views) == len(bracket.views) + 2
    assert np.array_equal(added.root.mesh.vertices, bracket.root.mesh.vertices)
    assert gamrec("teach", "nothing", "photos", "--models", "m", "--add")[0] == 2


def test_live_frames_are_picked_when_they_are_new_and_sharp():
    picker, shots = KeyViewPicker(), images(scans.turned(PRINTED))
    frames = [shots[0], shots[0], cv2.blur(shots[1], (9, 9)), shots[1], shots[0], shots[2]]
    assert [*map(picker.is_new, frames)] == [True, False, False, True, False, True]


def test_each_of_many_views_has_a_few_partners_near_and_far():
    apart = abs(np.subtract.outer(*[np.arange(200.0)] * 2))
    pairs = nearest_pairs(apart)
    assert (pairs.sum(axis=1) == PARTNERS).all()
    assert (apart[0, pairs[0]].min(), apart[0, pairs[0]].max() > 100) == (1, True)


def test_a_real_scan_is_measured_and_posed(data):
    capture = Capture.read(data.root / "scans/turned-carton")
    model = capture[::2].teach()
    assert has_sides(model, (0.25, 0.115, 0.07), 0.008)
    assert gam.summarise(model).verdict == "good"
    (found,) = gam.Recognizer(model).detect(capture.images[5], capture.camera).detections
    assert found.pose


def test_a_real_board_gives_the_calibration_and_the_poses(data):
    capture = Capture.read(data.root / "scans/board-box")[::2]
    model = gam.teach("a", capture.images, board="grid:5x7:0.035:0.005:6X6_250")
    surface = model.root.surface
    centre = apply(surface.anchor, surface.centre)
    assert (errors_at(centre, np.array(capture.poses), view_poses(model, 10)) < (0.006, 0.5)).all()
    assert Rotation.from_matrix(surface.anchor[:3, :3]).apply((0, 0, 1))[2] < -0.99
    assert 0.06 < surface.size.max() < 0.08
