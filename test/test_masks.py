"""Masks from depth, boxes, poses and a camera that stands still."""

import subprocess
import sys
from itertools import product

import numpy as np
import pytest
import scans
from scans import PLAIN, PRINTED, images, overlaps

import gam_recognition as gam
from gam_recognition.synthetic.render import Placed, sensed_depth
from gam_recognition.synthetic.shapes import box, can
from gam_recognition.teaching.masks import cut

TIN = can("tin", 9, 0.03, 0.09)


def test_the_relaxed_cut_finds_the_best_of_all_masks():
    random = np.random.default_rng(0)
    masks = np.array(list(product((0, 1), repeat=12))).reshape(-1, 3, 4)
    lengths = sum(abs(np.diff(masks, axis=axis)).sum(axis=(1, 2)) for axis in (1, 2))
    for odds in random.normal(0, 2.5, (20, 3, 4)).astype(np.float32):
        # In a blank image, each step of the outline costs 1.05.
        worths = (masks * odds).sum(axis=(1, 2)) - 1.05 * lengths
        found = cut.relax(np.zeros((3, 4, 3), np.uint8), odds, None, 400)[0] > 0.5
        assert worths[(masks == found).all(axis=(1, 2))][0] > worths.max() - 0.05


def test_depth_keeps_out_the_table_and_a_neighbour():
    shots = scans.turned(PRINTED, others=(Placed(TIN, 0.14, 0.08),))[:4]
    model = gam.teach(
        "a", images(shots), camera=shots[0].camera, depths=[*map(sensed_depth, shots)]
    )
    assert overlaps(model, shots).min() > 0.93


def test_two_things_are_refused_until_a_box_in_one_photo_says_which():
    items = [Placed(PLAIN, -0.055), Placed(PRINTED, 0.055), scans.scenes.table()]
    shots = [scans.render(items, scans.Viewpoint(turn, 35, 0.45)) for turn in (-12, 0, 12)]
    given = {"camera": shots[0].camera, "depths": [*map(sensed_depth, shots)]}
    with pytest.raises(gam.InputError, match=r"more than one thing.*--box"):
        gam.teach("a", images(shots), **given)
    for item in (0, 1):
        model = gam.teach("a", images(shots), boxes={1: scans.box_around(shots[1], item)}, **given)
        assert (len(model.views), overlaps(model, shots, item).min() > 0.9) == (3, True)


def test_a_patterned_table_needs_a_box_which_colours_carry_on():
    shots = scans.around(PLAIN)[:4]
    with pytest.raises(gam.InputError, match="--box"):
        gam.teach("a", images(shots))
    model = gam.teach("a", images(shots), boxes={"view_2": scans.box_around(shots[2])})
    assert (len(model.views), np.median(overlaps(model, shots)) > 0.95) == (4, True)


def test_before_a_still_camera_the_object_is_what_changes():
    shots = scans.turned(PLAIN)
    assert np.median(overlaps(gam.teach("a", images(shots)), shots)) > 0.9


@pytest.mark.parametrize("shape", [PRINTED, PLAIN], ids=lambda shape: shape.name)
def test_poses_give_the_volume_and_so_the_masks(shape):
    shots = scans.around(shape)
    model = gam.teach("a", images(shots), camera=shots[0].camera, poses=scans.true_poses(shots))
    assert np.median(overlaps(model, shots)) > 0.92


def test_a_hand_in_some_photos_is_taken_out_of_their_masks():
    skin = box("hand", 1, (0.05, 0.025, 0.025)).repainted(
        "hand", lambda _, t: t * 0 + np.uint8((120, 150, 210))
    )
    shots, camera = list(scans.turned(PRINTED)), scans.Viewpoint(0, 30, 0.36, (0, 0, 0.04))
    for n in (0, 6):
        items = [
            Placed(PRINTED, yaw=10 + 30 * n),
            Placed(skin, 0.055, 0, z=0.04),
            scans.scenes.table(),
        ]
        shots[n] = scans.render(items, camera)
    model = gam.teach(
        "a", images(shots), camera=shots[0].camera, depths=[*map(sensed_depth, shots)]
    )
    assert scans.has_sides(model)
    assert overlaps(model, shots, 1).max() < 0.04


@pytest.mark.parametrize(
    ("boxes", "cause"),
    [({"nothing.jpg": (0, 0, 50, 50)}, "no such photo"), ({0: (600, 0, 300, 90)}, "640x480")],
)
def test_a_bad_box_is_named(boxes, cause):
    with pytest.raises(gam.InputError, match=cause):
        gam.teach("a", images(scans.around(PLAIN)[:1]), boxes=boxes)


def test_learned_masks_carry_one_box_through_a_room(data):
    pytest.importorskip("transformers", reason="needs the extra: pip install '.[learned]'")
    photos, truths = (data.images(f"phone-photos/espresso/{kind}") for kind in ("photos", "masks"))
    model = gam.teach("a", [photos[0], photos[4]], "learned", boxes={0: (304, 54, 312, 411)})
    for view, truth in zip(model.views, (truths[0], truths[4]), strict=True):
        ours, theirs = view.mask_at(view.photo_size) > 0, np.atleast_3d(truth)[..., 0] > 127
        assert (ours & theirs).sum() > 0.93 * (ours | theirs).sum()


def test_nothing_learned_is_loaded_unless_it_is_asked_for(tmp_path):
    program = "import sys, gam_recognition.cli.main; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
    shot = scans.around(PLAIN)[0]
    with pytest.raises(gam.InputError, match=r"no config\.json"):
        gam.teach("a", [shot.image], f"learned:{tmp_path}", boxes={0: scans.box_around(shot)})
