import math

import cv2
import numpy as np
import pytest
from helpers import flat_grey, names

import gam_recognition as gam
from gam_recognition.geometry.planar import motion_of, move
from gam_recognition.geometry.transforms import apply
from gam_recognition.parts.relations import Hierarchy
from gam_recognition.synthetic import mechanisms
from gam_recognition.synthetic.demo import teach_mechanism
from gam_recognition.synthetic.render import Viewpoint

BODY, CHAIN = mechanisms.figure()[:1], mechanisms.chain()


def rigid(**options):
    return gam.teach_parts("body", mechanisms.model_image(BODY), **options)


def picture(mechanism, positions, base=None):
    motions = mechanisms.link_motions(mechanism, np.eye(3) if base is None else base, positions)
    return mechanisms.paint(mechanisms.polygons_of(mechanism, motions), noise=2), motions


def place(x, y, angle=0, scale=1):
    return motion_of((x, y, angle, scale), np.array([320, 225]))


def error(model, found, motion):
    return math.dist((found.parts[0].x, found.parts[0].y), move(motion, model.shapes[0].reference))


@pytest.mark.parametrize(
    ("name", "kind"), [("figure", "revolute"), ("chain", "revolute"), ("slider", "prismatic")]
)
def test_examples_give_the_true_parts_and_joints(name, kind, tmp_path):
    mechanism = getattr(mechanisms, name)()
    model = gam.load_model(gam.save_model(teach_mechanism(name, mechanism), tmp_path))
    assert len(model.parts) == len(mechanism)
    assert [joint.type for joint in model.joints] == [kind] * (len(mechanism) - 1)
    recognizer = gam.Recognizer([model])
    for seed in range(100, 105):
        scene = mechanisms.posed(mechanism, seed, clutter=40, noise=6)
        (found,) = recognizer.detect(scene.image).detections
        truth = mechanisms.true_positions(mechanism, model, scene)
        for joint in found.joints:
            assert abs(joint.position - truth[joint.name]) < (
                math.radians(0.5) if kind == "revolute" else 0.5
            )


def test_rigid_poses_are_sub_pixel_and_survive_occlusion():
    model, errors = rigid(), []
    recognizer = gam.Recognizer([model])
    for seed in range(9):
        scene = mechanisms.posed(BODY, seed, clutter=20)
        (found,) = recognizer.detect(scene.image).detections
        turn = math.remainder(
            found.parts[0].angle - math.atan2(*scene.motions[0][0, 1::-1]), math.tau
        )
        errors.append((error(model, found, scene.motions[0]), abs(math.degrees(turn))))
        assert 0.002 < math.sqrt(found.parts[0].covariance[0, 0]) < 0.1
        scene.image[
            :,
            : int(
                np.percentile(move(scene.motions[0], model.parts[0].edges["position"])[:, 0], 40)
            ),
        ] = 128
        assert error(model, recognizer.detect(scene.image).detections[0], scene.motions[0]) < 0.5
    assert (np.median(errors, axis=0) < (0.05, 0.02)).all()


def test_several_instances_also_cut_by_the_border():
    model, motions = rigid(), [place(150, 150, 1), place(400, 300, -2), place(618, 120)]
    image = mechanisms.paint(
        [p for motion in motions for p in mechanisms.polygons_of(BODY, [motion])], (637, 479)
    )
    found = gam.Recognizer([model]).detect(image).detections
    assert len(found) == 3
    assert all(min(error(model, one, motion) for one in found) < 0.2 for motion in motions)


@pytest.mark.parametrize(
    ("polarity", "expected"),
    [("use", [1, 0, 0]), ("ignore_global", [1, 1, 0]), ("ignore_local", [1, 1, 1])],
)
def test_polarity_modes(polarity, expected):
    image, _ = picture(BODY, [0])
    mixed = image.copy()
    mixed[:, 320:] = 255 - mixed[:, 320:]
    recognizer = gam.Recognizer([rigid(polarity=polarity)], min_score=0.75)
    assert [
        len(recognizer.detect(one).detections) for one in (image, 255 - image, mixed)
    ] == expected


def test_a_scale_range_finds_other_sizes():
    image, motions = picture(BODY, [0], place(300, 250, 0.7, 1.25))
    assert gam.Recognizer([rigid()]).detect(image).detections == ()
    model = rigid(scales=(0.8, 1.4))
    assert error(model, gam.Recognizer([model]).detect(image).detections[0], motions[0]) < 0.2


def test_plain_blurred_and_noisy_areas_give_no_hits():
    random = np.random.default_rng(0)
    clouds = cv2.resize(
        random.integers(60, 200, (12, 16), np.uint8), (640, 480), interpolation=cv2.INTER_CUBIC
    )
    recognizer = gam.Recognizer([rigid()])
    for image in (
        flat_grey(),
        clouds,
        random.integers(0, 256, (480, 640), np.uint8),
        flat_grey(16, 16),
    ):
        assert recognizer.detect(image).detections == ()


def test_a_hidden_root_is_predicted_and_marked(models):
    model = models["arm"]
    root = Hierarchy(model).roots[0]
    image, motions = picture(CHAIN, (0, 0.3, -0.2))
    cv2.polylines(
        image,
        [np.rint(move(motions[root], model.shapes[root].region)).astype(np.int32)],
        True,
        200,
        30,
    )
    (found,) = gam.Recognizer([model], min_score=0.4).detect(image).detections
    assert [part.found for part in found.parts] == [index != root for index in range(3)]
    assert (
        math.dist(
            (found.parts[root].x, found.parts[root].y),
            move(motions[root], model.shapes[root].reference),
        )
        < 30
    )
    assert not all(joint.found for joint in found.joints)


def test_a_part_that_is_covered_in_some_examples_stays_whole():
    examples = [mechanisms.posed(CHAIN, seed) for seed in range(8)]
    for example, spot in zip(examples[:3], ((440, 238), (420, 248), (200, 250)), strict=True):
        link = 0 if spot[0] < 300 else 2
        cv2.circle(
            example.image,
            np.rint(move(example.motions[link], np.array(spot))).astype(int).tolist(),
            34,
            150,
            -1,
        )
    images = [example.image for example in examples]
    model = gam.teach_parts(
        "a", mechanisms.model_image(CHAIN), [*images, flat_grey(), picture(CHAIN, (0, 0, 0))[0]]
    )
    assert (len(model.parts), len(model.joints)) == (3, 2)
    assert "not found in example 9" in " ".join(model.warnings)
    assert "no part moves against another in example 10" in " ".join(model.warnings)


def test_a_revolute_joint_counts_on_beyond_a_full_turn():
    hand = mechanisms.Link(
        ((np.array([(314, 250), (326, 250), (331, 170), (320, 150), (316, 170)]), 20),),
        0,
        (320, 240),
        1.5,
    )
    dial = (
        mechanisms.Link(((np.array([(200, 120), (450, 130), (440, 350), (210, 370)]), 120),)),
        hand,
    )
    recognizer = gam.Recognizer([teach_mechanism("dial", dial)])
    for angle in np.arange(0, 8, 0.4):
        (found,) = recognizer.track(picture(dial, (0, angle))[0]).detections
        assert (found.instance, found.joints[0].position) == (0, pytest.approx(angle, abs=0.01))


def test_a_range_is_widened_and_names_are_changed_without_teaching():
    rail = mechanisms.slider()
    model = gam.teach_parts(
        "a", picture(rail, (0, 0))[0], [picture(rail, (0, shift))[0] for shift in (-12, 8, 20)]
    )
    far = picture(rail, (0, 75))[0]
    assert not any(d.joints[0].found for d in gam.Recognizer([model]).detect(far).detections)
    wider = model.widened("joint_1", pixels=60).renamed("joint_1", "travel")
    (joint,) = gam.Recognizer([wider]).detect(far).detections[0].joints
    assert (joint.name, joint.found, abs(joint.position)) == (
        "travel",
        True,
        pytest.approx(75, abs=0.2),
    )


def test_parts_get_frames_from_a_work_plane_or_from_depth(models):
    camera = gam.Camera((640, 480), [[600, 0, 320], [0, 600, 240], [0, 0, 1]])
    image, _ = picture(CHAIN, (0, 0.4, 0.2), place(320, 240, 0.5))
    on_plane = gam.Recognizer([models["arm"]], work_plane=(0, 0, 1, -0.6)).detect(image, camera)
    in_depth = gam.Recognizer([models["arm"]]).detect(
        image, camera, np.where(image < 160, 600, 620).astype(np.uint16)
    )
    for part in (*on_plane.detections[0].parts, *in_depth.detections[0].parts):
        assert np.allclose(
            part.frame[:3, 3], ((part.x - 320) / 1000, (part.y - 240) / 1000, 0.6), atol=0.002
        )
        assert np.allclose(
            apply(part.frame, np.eye(3)[0]) - part.frame[:3, 3],
            (math.cos(part.angle), -math.sin(part.angle), 0),
            atol=0.05,
        )


def test_examples_without_the_object_are_refused_by_name():
    with pytest.raises(gam.InputError, match=r"not found in blank\.png"):
        gam.teach_parts(
            "a", mechanisms.model_image(CHAIN), [flat_grey()], example_names=["blank.png"]
        )


def test_a_shape_gets_a_pose_a_box_and_grasp_points(models):
    model, camera = gam.mark_point(models["arm"], "tip", 0, 450, 240), Viewpoint().matrix
    scene = mechanisms.posed(mechanisms.chain(), 100)
    recognizer = gam.Recognizer(model, work_plane=(0, 0, 1, -0.5))
    (found,) = recognizer.detect(scene.image, gam.Camera((640, 480), camera)).detections
    (point,), pixel = found.grasp_points, move(scene.motions[2], np.array([450, 240]))
    assert np.allclose(point.pixel, pixel, atol=0.3)
    assert np.allclose(point.frame[:3, 3], 0.5 * np.linalg.solve(camera, [*pixel, 1]), atol=0.001)
    assert (found.pose.matrix == found.parts[0].frame).all()
    assert (
        abs(np.linalg.solve(found.box.frame, point.frame)[:3, 3]) <= found.box.size / 2 + 1e-6
    ).all()


def test_a_shape_on_a_printed_object_gives_way_to_it(models, sweep):
    (cereal,) = gam.Recognizer(models["cereal"]).detect(sweep[0].image).detections
    x, y, width, height = cereal.bbox
    piece = gam.teach_parts("piece", sweep[0].image, roi=(x + width // 2, y + height // 2, 50, 50))
    assert names(gam.Recognizer(piece).detect(sweep[0].image)) == ["piece"]
    assert names(gam.Recognizer([piece, models["cereal"]]).detect(sweep[0].image)) == ["cereal"]


def test_a_joint_is_mapped_to_a_reading_and_parts_are_merged(models, gamrec):
    path = gam.save_model(models["arm"], "m")
    assert gamrec("edit", path, "--reading", "joint_1", "0deg=1", "-20deg=3", "bar")[0] == 0
    image = picture(CHAIN, (0, math.radians(10), 0))[0]
    joint = gam.Recognizer("m").detect(image).detections[0].joints[0]
    assert (joint.reading, joint.unit) == (pytest.approx(0, abs=0.03), "bar")
    assert 0 < joint.sigma < 0.01
    assert gamrec("edit", path, "--merge", "part_1", "part_2")[0] == 0
    (found,) = gam.Recognizer("m").detect(image).detections
    assert [part.name for part in found.parts if part.found] == ["part_0", "part_1"]
    assert found.joints[0].reading == pytest.approx(0, abs=0.03)


def test_a_copy_with_a_hidden_root_is_found_beside_a_whole_one(models):
    model, whole = models["arm"], picture(CHAIN, (0, 0.3, -0.2))[0]
    root, (image, motions) = Hierarchy(model).roots[0], picture(CHAIN, (0, -0.2, 0.3))
    rim = np.rint(move(motions[root], model.shapes[root].region)).astype(np.int32)
    cv2.polylines(image, [rim], True, 200, 16)
    found = gam.Recognizer(model).detect(np.hstack([whole, image])).detections
    assert [own.parts[root].found for own in found] == [True, False]


def test_a_slant_and_a_change_of_distance_make_no_further_parts():
    corners = np.float32([(0, 0), (640, 0), (640, 480), (0, 480)])
    slant = cv2.getPerspectiveTransform(
        corners, corners + np.float32([(50, 60), (-50, 60), (0, -40), (0, -40)])
    )

    def seen(turns, scale):
        image = picture(CHAIN, (0, *turns), place(320, 225, 0, scale))[0]
        return cv2.warpPerspective(image, slant, (640, 480), borderMode=cv2.BORDER_REPLICATE)

    random = np.random.default_rng(0)
    examples = [seen(random.uniform(-0.7, 0.7, 2), random.uniform(0.92, 1.08)) for _ in range(8)]
    model = gam.teach_parts("a", seen((0, 0), 1), examples)
    assert [joint.type for joint in model.joints] == ["revolute"] * 2
    assert len(model.parts) == 3
    (found,) = gam.Recognizer(model).detect(seen((0.5, -0.4), 1.04)).detections
    assert [joint.position for joint in found.joints] == pytest.approx((0.5, -0.4), abs=0.05)
