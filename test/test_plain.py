"""Objects without print: found, posed and tracked by their outlines."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import flat_grey, iou, names
from scipy.spatial.transform import Rotation

import gam_recognition as gam
from gam_recognition.evaluation.labels import Label
from gam_recognition.evaluation.metrics import Evaluation
from gam_recognition.evaluation.pose_errors import PoseMeter
from gam_recognition.geometry.transforms import difference, rigid
from gam_recognition.synthetic.demo import with_plain_objects
from gam_recognition.synthetic.plain import Light, lay_over
from gam_recognition.synthetic.solids import SOLIDS, lemon, mesh_of, painted
from gam_recognition.synthetic.textures import tablecloth

CAMERA = gam.Camera.usual((640, 480))
TABLE = tablecloth(0)[:480, :640]
BRACKET, FLANGE = (painted(mesh_of(SOLIDS[n]), [(190, 110, 40)]) for n in ("bracket", "flange"))


def pose_at(rotation_vector, x=0.0, z=0.5):
    return rigid(Rotation.from_rotvec(rotation_vector).as_matrix(), (x, 0, z))


def shown(mesh, pose):
    """The image, and the depth with the table a little behind."""
    image, depth = lay_over(TABLE, mesh, pose, CAMERA, Light())
    return image, np.where(depth > 0, depth, pose[2, 3] + 0.1).astype(np.float32)


@pytest.fixture(scope="module")
def flange():
    return gam.teach("flange", mesh=replace(FLANGE, paint=None))


def test_plain_and_printed_objects_share_a_table(plain, products, sweep):
    scene = with_plain_objects(sweep[0])
    results = [
        gam.Recognizer([*plain.values(), *products], threads=threads).detect(
            scene.image, scene.camera
        )
        for threads in (1, 3)
    ]
    assert names(results[0]) == ["bracket", "cereal", "leaflet", "lemon", "soup"]
    assert len({tuple((d.score, d.bbox) for d in result.detections) for result in results}) == 1
    found = {detection.object: detection for detection in results[0].detections}
    assert np.less(difference(found["bracket"].pose.matrix, scene.poses[-2]), (0.01, 4)).all()
    true_mask = lemon().render(scene.camera, scene.poses[-1]).depth > 0
    assert iou(found["lemon"].mask(scene.camera.size), true_mask) > 0.85
    assert "no size" in found["lemon"].no_pose_reason


def test_nothing_is_found_where_it_is_not(plain, sweep):
    recognizer = gam.Recognizer(plain.values())
    for image in (sweep[0].image, TABLE, flat_grey(), flat_grey(16, 16)):
        assert not recognizer.detect(image).detections


@pytest.mark.parametrize("with_depth", [False, True])
def test_any_rotation_is_found_and_no_pose_is_wrong(plain, with_depth):
    recognizer, errors = gam.Recognizer(plain["bracket"]), []
    for turn in Rotation.random(12, 1):
        pose = pose_at(turn.as_rotvec(), 0.05)
        image, depth = shown(BRACKET, pose)
        result = recognizer.detect(image, CAMERA, depth if with_depth else None)
        errors += [difference(d.pose.matrix, pose) for d in result.detections if d.pose]
    assert len(errors) >= (11 if with_depth else 9)
    assert np.less(errors, (0.003, 2) if with_depth else (0.02, 8)).all()


def test_a_track_says_at_once_that_it_is_lost_and_comes_back(plain):
    recognizer, ids = gam.Recognizer(plain["bracket"]), set()
    for index in range(24):
        pose = pose_at((2.1, 0.6 + 0.03 * index, -0.4), 0.005 * index - 0.1)
        is_gone = 10 <= index < 13
        result = recognizer.track(TABLE if is_gone else shown(BRACKET, pose)[0], CAMERA)
        assert len(result.detections) == (not is_gone), index
        for found in result.detections:
            assert np.less(difference(found.pose.matrix, pose), (0.012, 4)).all()
            ids.add(found.instance)
    assert len(ids) == 1


def test_one_of_the_equal_poses_is_held_and_counts_as_right(flange):
    recognizer, poses = gam.Recognizer(flange), []
    evaluation = Evaluation(["flange"], meters={"flange": PoseMeter.of(flange.root.surface)})
    for index in range(12):
        truth = pose_at((2.3, 0.2, 0), 0.002 * index) @ pose_at((0, 0, index), z=0)
        image, depth = shown(FLANGE, truth)
        result = (recognizer.track if index else recognizer.detect)(image, CAMERA, depth)
        evaluation.add(result, [Label("flange", pose=truth)])
        (found,) = result.detections
        poses.append(found.pose.matrix)
    assert [(own.order, own.axis) for own in found.symmetry] == [(0, (0, 0, 1))]
    assert max(difference(pose, poses[0])[1] for pose in poses) < 2
    figures = evaluation.summary()["overall"]
    assert (figures["good_poses"], figures["mssd_recall"], figures["mspd_recall"]) == (12, 1, 1)


def test_a_mug_with_its_handle_hidden_has_no_pose():
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    ring = 0.04 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    handle = np.array(np.meshgrid((0.035, 0.07), (-0.006, 0.006), (0.03, 0.08))).reshape(3, -1).T
    mug = painted(mesh_of((np.vstack([0.8 * ring, ring + (0, 0, 0.1)]), handle)), [(40, 40, 200)])
    recognizer = gam.Recognizer(gam.teach("mug", mesh=mug))
    upright = pose_at((np.pi / 2, 0, 0))
    (seen,) = recognizer.detect(shown(mug, upright)[0], CAMERA).detections
    assert difference(seen.pose.matrix, upright)[1] < 15
    behind = upright @ pose_at((0, 0, np.pi / 2), z=0)
    (hidden,) = recognizer.detect(shown(mug, behind)[0], CAMERA).detections
    assert hidden.pose is None
    assert "does not tell the pose" in hidden.no_pose_reason


def test_posed_photos_give_a_hull_and_with_it_a_pose():
    camera, backdrop = gam.Camera.usual((320, 240)), flat_grey(320, 240)
    centred = replace(BRACKET, vertices=BRACKET.vertices - (0.04, 0.022, 0.025))
    poses = [pose_at(turn.as_rotvec(), z=0.25) for turn in Rotation.random(24, 2)]
    photos = [lay_over(backdrop, centred, pose, camera, Light()) for pose in poses]
    model = gam.teach(
        "bracket",
        [image for image, _ in photos],
        [depth > 0 for _, depth in photos],
        camera=camera,
        poses=[*map(np.linalg.inv, poses)],
    )
    assert np.allclose(model.root.surface.size, (0.08, 0.045, 0.05), atol=0.006)
    pose = pose_at((2.1, 0.6, -0.4))
    (found,) = gam.Recognizer(model).detect(shown(centred, pose)[0], CAMERA).detections
    assert np.less(difference(found.pose.matrix, pose), (0.03, 8)).all()


def test_a_view_that_is_too_small_is_skipped_by_name():
    photos = [shown(lemon(), pose_at((0, 0, 0), z=z)) for z in (0.4, 9)]
    masks = [depth < depth.max() for _, depth in photos]
    model = gam.teach("lemon", [image for image, _ in photos], masks, view_names=["near", "far"])
    assert [view.name for view in model.views] == ["near"]
    assert "skipped far" in model.warnings[0]


def test_a_confusion_names_both_objects(plain):
    image, depth = shown(lemon(), pose_at((0, 0, 0.4)))
    evaluation = Evaluation(["lemon"])
    truth = Label("lime", mask=lambda _: depth < depth.max())
    evaluation.add(gam.Recognizer(plain["lemon"]).detect(image), [truth])
    assert evaluation.summary()["confusions"] == [{"true": "lime", "called": "lemon", "count": 1}]


def test_a_stream_of_plain_objects_seeks_regions_in_one_band_a_frame(plain, sweep):
    recognizer = gam.Recognizer(plain["lemon"])
    first, second = (recognizer.track(sweep[0].image).counts["features"] for _ in range(2))
    assert 0 < second < first / 4
