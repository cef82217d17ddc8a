"""A model is called good only if its photos bear it out."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scans
from captures import Capture
from scans import PRINTED, has_sides, images, true_masks, true_poses
from scipy.spatial.transform import Rotation

import gam_recognition as gam
from gam_recognition.geometry.transforms import rigid
from gam_recognition.synthetic.render import Placed, sensed_depth
from gam_recognition.synthetic.shapes import can, sheet


def teach(**changes):
    shots = scans.around(PRINTED)
    given = {
        "images": images(shots),
        "masks": true_masks(shots),
        "poses": true_poses(shots),
        "depths": [sensed_depth(shot, seed) for seed, shot in enumerate(shots)],
        "camera": shots[0].camera,
    }
    return gam.teach("a", **given | {key: change(given[key]) for key, change in changes.items()})


def fourth(change):
    return lambda values: [*values[:3], change(values[3]), *values[4:]]


def nothing(_):
    return None


TURN = rigid(Rotation.from_euler("z", 30, degrees=True).as_matrix(), (0, 0, 0))
STRAY = scans.around(can("tin", 9, 0.03, 0.06))[3]


@pytest.mark.parametrize(
    "changes",
    [
        {"masks": fourth(lambda mask: mask | np.roll(mask, 70, 1)), "depths": nothing},
        {"masks": fourth(lambda mask: mask & np.roll(mask, 70, 1)), "depths": nothing},
        {"poses": fourth(lambda pose: TURN @ pose), "depths": nothing},
        {"depths": fourth(lambda depth: depth + 40 * (depth > 0).astype(depth.dtype))},
        {"depths": fourth(lambda depth: (1.08 * depth).astype(depth.dtype)), "poses": nothing},
        {"poses": fourth(lambda pose: rigid(np.eye(3), (0.015, 0, 0)) @ pose)},
    ],
    ids=["wide mask", "half a mask", "pose", "depth", "scaled depth", "shifted pose"],
)
def test_one_bad_view_is_dropped_by_name(changes):
    model = teach(**changes)
    assert model.warnings[0].startswith("dropped view_3:")
    assert (len(model.views), has_sides(model)) == (9, True)


def test_a_stray_photo_of_much_the_same_shape_is_named():
    model = teach(
        images=fourth(lambda _: STRAY.image),
        masks=fourth(lambda _: STRAY.labels == 0),
        depths=nothing,
    )
    assert "view_3 may show another object" in model.warnings[0]


def longer(camera):
    return replace(camera, matrix=camera.matrix @ np.diag([1.25, 1.25, 1]))


def moved_halfway(poses):
    return poses[:5] + [rigid(np.eye(3), (0.02, 0.02, 0)) @ pose for pose in poses[5:]]


@pytest.mark.parametrize(
    "changes",
    [
        {"poses": moved_halfway, "depths": nothing},
        {"camera": longer, "depths": nothing},
        {"camera": longer, "poses": nothing},
    ],
    ids=["moved", "focal length with poses", "focal length with depth"],
)
def test_views_that_disagree_give_a_model_without_a_size(changes):
    model = teach(**changes)
    assert model.root.surface is None
    assert "has no size" in model.warnings[0]


def test_depth_that_disagrees_with_the_poses_is_refused():
    with pytest.raises(gam.InputError, match=r"1\.11 times"):
        teach(depths=lambda depths: [depth / np.float32(900) for depth in depths])


def test_real_depth_that_is_not_registered_is_refused(data):
    capture = Capture.read(data.root / "scans/turned-figure")[:4]
    with pytest.raises(gam.InputError, match=r"lie 2\d pixels beside"):
        replace(capture, depths=[np.roll(depth, 25, 1) for depth in capture.depths]).teach()


def test_masks_with_background_are_named():
    shots = scans.around(PRINTED)[:4]
    masks = [mask | np.roll(mask, 130 * (-1) ** n, 1) for n, mask in enumerate(true_masks(shots))]
    assert "follows no edge in view_" in gam.teach("a", images(shots), masks).warnings[0]


def test_print_beside_the_object_is_found_out_by_painting_the_masks_over():
    mat = Placed(sheet("mat", 3), z=-0.001)
    shots = scans.around(PRINTED, 24, (mat,), 55)[:3]
    masks = true_masks(shots)
    masks[1] = masks[1] | (shots[1].labels == 1)
    assert any("painted out" in own for own in gam.teach("a", images(shots), masks).warnings)


def test_a_sound_model_is_good_and_an_old_one_untested(tmp_path):
    assert gam.summarise(gam.load_model(gam.save_model(teach(), tmp_path))).verdict == "good"
    summary = gam.summarise(gam.load_model(Path(__file__).with_name("format_1") / "box.gam"))
    assert (summary.verdict, "looks good" in str(summary)) == ("untested", False)


def test_depth_without_measurements_gives_no_size():
    shots = scans.around(PRINTED)[:4]
    empty = [np.zeros((480, 640), np.uint16)] * 4
    model = gam.teach("a", images(shots), true_masks(shots), camera=shots[0].camera, depths=empty)
    assert model.root.surface is None
    assert "too few measurements" in model.warnings[0]


def test_views_that_are_all_alike_are_named_as_such():
    shot = scans.around(PRINTED)[1]
    model = gam.teach("a", [shot.image] * 4, camera=shot.camera, depths=[sensed_depth(shot)] * 4)
    assert has_sides(model)
    assert model.warnings[0].startswith("all views show one side")


def test_an_added_photo_without_a_calibration_is_not_placed():
    shots = scans.around(PRINTED)
    old = gam.teach(
        "a", images(shots[:2]), camera=shots[0].camera, depths=[*map(sensed_depth, shots[:2])]
    )
    model = gam.teach("a", images(shots[2:3]), true_masks(shots[2:3]), add_to=old)
    assert model.root.surface.placed.tolist() == [True, True, False]
