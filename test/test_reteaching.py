"""Teaching again keeps what the user has added, and so does a new release."""

import math
from pathlib import Path

import numpy as np
import pytest
from helpers import write_camera, write_images, write_poses

import gam_recognition as gam
from gam_recognition.geometry.transforms import difference
from gam_recognition.synthetic import mechanisms, scenes
from gam_recognition.synthetic.render import Placed, Viewpoint, render

FORMAT_1 = Path(__file__).with_name("format_1")


def grasp_frame(source, frame):
    (found,) = gam.Recognizer(source).detect(frame.image, frame.camera).detections
    return found.grasp_points[0].frame


@pytest.mark.parametrize("same_photos", [True, False])
def test_grasp_points_go_over_to_the_new_model(gamrec, models, photos, sweep, same_photos):
    gam.save_model(gam.mark_point(models["cereal"], "back", 4, 320, 230), "m")
    shown = (
        [photos[7], photos[0], photos[1]]
        if same_photos
        else scenes.photograph(scenes.products()[0], 11)[1:4]
    )
    write_images(Path("photos"), [photo.image for photo in shown])
    write_camera(Path("camera"), photos[0].camera)
    write_poses(Path("poses"), shown)
    status, output, errors = gamrec(
        *[
            "teach",
            "cereal",
            "photos",
            "--models",
            "m",
            "--camera",
            "camera",
            "--poses",
            "poses",
            "--force",
        ]
    )
    assert (status, "Grasp points: front\n" in output, "grasp point back" in errors) == (
        0,
        True,
        True,
    )
    metres, degrees = difference(
        grasp_frame("m", sweep[0]), grasp_frame(models["cereal"], sweep[0])
    )
    assert metres < 0.003
    assert degrees < 5


def test_names_and_ranges_go_over_and_a_loss_is_named(models, tmp_path):
    old = models["arm"].renamed("part_2", "hand").renamed("joint_1", "elbow")
    gam.save_model(old.widened("elbow", degrees=30), tmp_path)
    arm = mechanisms.chain()
    images = [mechanisms.posed(arm, seed).image for seed in range(20, 28)]
    fresh = gam.teach_parts("arm", images[0], images[1:])
    new = gam.load_model(gam.save_model(fresh, tmp_path, force=True))
    assert new.names == ["part_0", "part_1", "hand", "elbow", "joint_2"]
    assert new.joints[0].limits[1] == pytest.approx(fresh.joints[0].limits[1] + math.radians(30))
    with pytest.warns(UserWarning, match="hand|elbow") as caught:
        gam.save_model(
            gam.teach_parts("arm", mechanisms.model_image(mechanisms.slider())),
            tmp_path,
            force=True,
        )
    assert len(caught) == 2


def test_a_printed_model_of_format_1_opens_whole(tmp_path):
    model = gam.load_model(FORMAT_1 / "box.gam")
    assert [view.depth is not None for view in model.views] == [True, True]
    assert (model.root.tracks.count, gam.summarise(model).grasp_points) == (225, ("front",))
    assert np.allclose(model.root.surface.size, (0.13035, 0.06696, 0.17846), atol=1e-5)
    seen = render([Placed(scenes.products()[0]), scenes.table()], Viewpoint(15))
    on_the_box = np.linalg.inv(seen.poses[0]) @ grasp_frame(model, seen)
    assert np.allclose(on_the_box[:3, 3], (0, -0.035, 0.114), atol=0.004)
    assert gam.load_model(gam.save_model(model, tmp_path)).version == model.version


def test_a_mechanism_of_format_1_opens_whole(tmp_path):
    model = gam.load_model(FORMAT_1 / "arm.gam")
    assert model.names == ["base", "part_1", "part_2", "elbow", "joint_2"]
    assert model.joints[0].limits == pytest.approx((-1.34619, 1.68335), abs=1e-5)
    assert (model.parts[2].margin, len(model.mechanism.examples)) == ((4, 0), 5)
    scene = mechanisms.posed(mechanisms.chain(), 100)
    (found,) = gam.Recognizer(model).detect(scene.image).detections
    assert np.allclose([joint.position for joint in found.joints], scene.positions[1:], atol=0.005)
    assert gam.load_model(gam.save_model(model, tmp_path)).version == model.version
