import re
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

import gam_recognition as gam
from gam_recognition.geometry.transforms import apply, difference
from gam_recognition.synthetic import scenes
from gam_recognition.synthetic.render import Light, Placed, Viewpoint, render, sensed_depth

CEREAL, _, LEAFLET = scenes.products()


@pytest.fixture(scope="module")
def orbit():
    return list(scenes.orbit(CEREAL, 9))


def best(recognizer, rendering, depth=None):
    return recognizer.detect(rendering.image, rendering.camera, depth).detections[0]


@pytest.mark.parametrize("with_depth", [True, False])
def test_poses_are_exact_and_their_covariance_is_honest(models, orbit, with_depth):
    recognizer, distances = gam.Recognizer([models["cereal"]]), []
    for rendering in orbit:
        pose, truth = (
            best(recognizer, rendering, sensed_depth(rendering) if with_depth else None).pose,
            rendering.poses[0],
        )
        metres, degrees = difference(pose.matrix, truth)
        assert metres < (0.002 if with_depth else 0.006)
        assert degrees < 1
        turn = Rotation.from_matrix(pose.matrix[:3, :3] @ truth[:3, :3].T).as_rotvec()
        error = np.concatenate([pose.position - truth[:3, 3], turn])
        distances.append(error @ np.linalg.solve(pose.covariance, error))
        assert np.sqrt(pose.covariance.diagonal()).max() < 0.03
    assert np.mean(np.array(distances) < chi2.ppf(0.95, 6)) >= 0.85


@pytest.mark.parametrize("source", ["depth", "size"])
def test_a_metric_model_is_centred_and_tight(photos, orbit, source):
    given = (
        {"depths": [sensed_depth(photo) for photo in photos]}
        if source == "depth"
        else {"size": 0.18}
    )
    model = gam.teach(
        "a",
        [p.image for p in photos],
        [p.labels == 0 for p in photos],
        camera=photos[0].camera,
        **given,
    )
    assert model.root.surface.placed.all()
    assert np.allclose(model.root.surface.size, (0.13, 0.18, 0.07), atol=0.005)
    # x is right, y up and z towards the camera of the first photo.
    frame = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0.09], [0, 0, 0, 1]])
    recognizer = gam.Recognizer([model])
    for rendering in orbit[::3]:
        metres, degrees = difference(
            best(recognizer, rendering).pose.matrix, rendering.poses[0] @ frame
        )
        assert metres < 0.008
        assert degrees < 2


def test_a_view_that_cannot_be_placed_is_named(photos):
    stray = scenes.photograph(LEAFLET)[0]
    model = gam.teach("a", [p.image for p in (*photos[:4], stray)], camera=stray.camera, size=0.18)
    # It shares lettering with the box, so it may get a pose at first, which the verdict refutes.
    assert re.search("(could not place|dropped) view_4", str(gam.summarise(model)))
    placed = [v.name for v, own in zip(model.views, model.root.surface.placed, strict=True) if own]
    assert placed == ["view_0", "view_1", "view_2", "view_3"]


def test_a_rectangle_photographed_at_a_slant_gets_its_true_shape():
    photo = render([Placed(LEAFLET)], Viewpoint(10, 60, 0.38, (0, 0, 0)))
    model = gam.teach("a", [photo.image], [photo.labels == 0], camera=photo.camera, size=0.2)
    assert np.allclose(model.root.surface.size, (0.2, 0.15, 0), atol=0.003)


def test_a_flat_object_does_not_flip_at_the_optical_axis(models):
    recognizer = gam.Recognizer([models["leaflet"]])
    for elevation in range(74, 107, 4):
        rendering = render(
            [Placed(LEAFLET), scenes.table()], Viewpoint(0, elevation, 0.7, (0, 0, 0))
        )
        assert difference(best(recognizer, rendering).pose.matrix, rendering.poses[0])[1] < 3


def test_a_bent_sheet_has_no_pose_but_grasp_points(models):
    bent, photo = scenes.products(bend=100)[2], scenes.photograph(LEAFLET)[0]
    x, y = photo.camera.project(apply(photo.poses[0], scenes.point_on_sheet(LEAFLET, 0.27, 0.6)))[0]
    recognizer = gam.Recognizer(
        [gam.mark_point(replace(models["leaflet"], marks=()), "p", 0, x, y)]
    )
    for yaw in (0, 70, 200):
        rendering = render(
            [Placed(bent, yaw=yaw), scenes.table()], Viewpoint(0, 65, 0.55, (0, 0, 0.02))
        )
        found = best(recognizer, rendering, sensed_depth(rendering))
        assert found.pose is None
        assert "bent" in found.no_pose_reason
        point, truth = (
            found.grasp_points[0],
            apply(rendering.poses[0], scenes.point_on_sheet(bent, 0.27, 0.6)),
        )
        face = bent.faces[int(0.27 * len(bent.faces))]
        normal = rendering.poses[0][:3, :3] @ np.cross(face.down, face.right)
        assert point.visible
        assert np.linalg.norm(point.pixel - rendering.camera.project(truth)[0]) < 3
        assert np.linalg.norm(point.frame[:3, 3] - truth) < 0.005
        assert point.frame[:3, 2] @ normal > 0.98 * np.linalg.norm(normal)
        assert np.linalg.norm(found.box.frame[:3, 3] - rendering.poses[0][:3, 3]) < 0.04


def test_a_grasp_point_is_carried_through_other_views_and_hidden_behind(models):
    recognizer, places = gam.Recognizer([models["cereal"]]), []
    for azimuth, visible in ((0, True), (55, True), (180, False)):
        rendering = render([Placed(CEREAL), scenes.table()], Viewpoint(azimuth, 30, 0.55))
        (point,) = best(recognizer, rendering).grasp_points
        assert point.visible == visible
        assert np.linalg.norm(rendering.camera.project(point.frame[:3, 3])[0] - point.pixel) < 2
        places.append(np.linalg.inv(rendering.poses[0]) @ point.frame)
    assert np.ptp([place[:3, 3] for place in places], axis=0).max() < 0.003
    assert np.allclose(places[0][:3, 2], (0, -1, 0), atol=0.1)


def test_no_pose_comes_with_its_reason(models, orbit):
    rendering, depth = orbit[1], sensed_depth(orbit[1])
    cereal = models["cereal"]
    metric = gam.Recognizer(cereal)
    plain = gam.Recognizer(replace(cereal, parts=(replace(cereal.root, surface=None),)))
    for recognizer, camera, given, cause in (
        (metric, None, None, "not calibrated"),
        (metric, replace(rendering.camera, size=(1280, 720)), None, "for 1280x720 images"),
        (metric, rendering.camera, (depth * 1.3).astype(np.uint16), "depth disagrees"),
        (plain, rendering.camera, depth, "no size"),
    ):
        (found,) = recognizer.detect(rendering.image, camera, given).detections
        assert found.pose is None
        assert cause in found.no_pose_reason
    assert (
        np.linalg.norm(found.box.frame[:3, 3] - apply(rendering.poses[0], np.array([0, 0, 0.09])))
        < 0.03
    )


def test_depth_in_metres_with_holes_is_as_good(models, orbit):
    depth = orbit[0].depth.copy()
    depth[::2], depth[:, ::3] = np.nan, np.inf
    assert (
        difference(
            best(gam.Recognizer([models["cereal"]]), orbit[0], depth).pose.matrix, orbit[0].poses[0]
        )[0]
        < 0.002
    )


def test_binning_and_a_region_of_interest_change_the_intrinsics(models):
    rendering = render(
        [Placed(CEREAL, yaw=30), scenes.table()], Viewpoint(distance=0.5, size=(1280, 960))
    )
    info = SimpleNamespace(
        width=1280,
        height=960,
        k=rendering.camera.matrix.ravel(),
        d=[],
        p=[0] * 12,
        distortion_model="",
        binning_x=2,
        binning_y=2,
        roi=SimpleNamespace(x_offset=200, y_offset=60, width=900, height=800),
    )
    image = cv2.resize(rendering.image[60:860, 200:1100], (450, 400), interpolation=cv2.INTER_AREA)
    (found,) = (
        gam.Recognizer([models["cereal"]]).detect(image, gam.Camera.from_info(info)).detections
    )
    assert difference(found.pose.matrix, rendering.poses[0])[0] < 0.002


@pytest.mark.parametrize(
    ("model", "distortion"),
    [
        ("plumb_bob", [-0.3, 0.1, 0.002, 0.001, 0]),
        ("rational_polynomial", [0.4, 0.1, 0, 0, 0, 0.7, 0.15, 0]),
        ("equidistant", [0.02, -0.01, 0, 0]),
    ],
)
def test_rays_undo_the_projection(model, distortion):
    camera = gam.Camera((640, 480), [[500, 0, 322], [0, 505, 238], [0, 0, 1]], distortion, model)
    points = np.random.default_rng(0).uniform((-0.5, -0.4, 1), (0.5, 0.4, 2), (50, 3))
    assert np.allclose(camera.lift(camera.project(points), points[:, 2]), points, atol=1e-4)


def test_depth_never_costs_a_box_with_a_small_label_its_pose():
    def small_label(face, texture):
        plain = np.full_like(texture, (70, 120, 170))
        if face == 0:
            plain[150:280, 80:230] = texture[280:410, 80:230]
        return plain

    shape = scenes.products()[0].repainted("carton", small_label)
    (photo,) = scenes.photograph(shape, 1)
    poses = [np.linalg.inv(photo.poses[0])]
    model = gam.teach(
        "carton",
        [photo.image],
        [photo.labels == 0],
        camera=photo.camera,
        depths=[photo.depth],
        poses=poses,
    )
    recognizer, posed = gam.Recognizer(model), 0
    for seed, turn in enumerate(range(-30, 30, 5)):
        seen = render([Placed(shape), scenes.table()], Viewpoint(turn, 30, 0.45), seed=seed)
        static = np.random.default_rng(seed).normal(0, 0.02, seen.depth.shape)
        if best(recognizer, seen, None).pose:
            posed += 1
            for depth in (sensed_depth(seen, seed), seen.depth + static):
                assert (
                    difference(best(recognizer, seen, depth).pose.matrix, seen.poses[0])[0] < 0.01
                )
    assert posed >= 10


def test_a_tracked_pose_is_steady_and_does_not_lag(models):
    def errors(places, method):
        recognizer, found = gam.Recognizer(models["cereal"]), []
        for seed, x in enumerate(places):
            items = [Placed(scenes.products()[0], x, 0, 25 + 200 * x), scenes.table()]
            seen = render(items, Viewpoint(), Light(noise=6), seed)
            (one,) = getattr(recognizer, method)(seen.image, seen.camera).detections
            found.append(one.pose.position - seen.poses[0][:3, 3])
        return np.array(found)

    still = [
        np.linalg.norm(np.diff(errors([0] * 24, m)[8:], axis=0), axis=1).mean()
        for m in ("track", "detect")
    ]
    assert still[0] < still[1] / 2
    stop_and_go = np.cumsum([0] * 8 + [0.0005] * 4 + [0.01] * 5 + [0] * 3 + [-0.02] * 3)
    assert np.linalg.norm(errors(stop_and_go, "track"), axis=1).max() < 0.002
