import json

import numpy as np
import pytest
from mechanism_cases import Case, axis_errors, joint_degrees

import gam_recognition as gam


def case_of(data, name):
    return Case(data.root / "mechanisms" / name)


def test_a_video_of_cutters_gives_their_hinge(data):
    case = case_of(data, "cutters")
    model, names = case.from_video(), case.untaught_of_video()[::2]
    assert (len(model.parts), [joint.type for joint in model.joints]) == (2, ["revolute"])
    degrees = joint_degrees(model, case.results(model, names))
    assert np.isfinite(degrees).mean() >= 0.95
    assert np.nanmax(case.errors("opening_deg", names, degrees)) < 1.5


def test_the_small_dials_of_a_water_meter_are_read(data):
    case = case_of(data, "water-meter")
    model, names = case.from_stills()
    degrees = joint_degrees(model, case.results(model, names))
    for dial in ("0.0001", "0.001", "0.01", "0.1"):
        errors = case.errors(f"dial_{dial}_deg_cw", names, degrees)
        assert np.nanmedian(errors) < 6
        assert np.nanmax(errors) < 30


def test_motion_out_of_the_plane_is_refused_without_depth(data):
    with pytest.raises(gam.InputError, match="out of the image's plane"):
        case_of(data, "laptop-lid").from_stills()


def test_a_laptop_in_a_folder_with_depth_gives_its_hinge(data, gamrec):
    case = case_of(data, "laptop-rgbd")
    folder, (first, *_) = case.folder, case.frames.values()
    metric = ("--camera", folder / "camera.yaml", "--depth", folder / "depth")
    teach = ("teach-parts", "laptop", folder / "color", "--models", "m", "--roi", "250,130,255,270")
    status, text, _ = gamrec(*teach, *metric)
    assert status == 0
    assert "2 part(s), 1 joint(s), in space" in text
    (found,) = gam.Recognizer("m").detect(first.image, first.camera, first.depth).detections
    truth = json.loads((folder / "hinge.json").read_text())
    turn, apart = axis_errors(found.joints[0].axis, *map(np.array, (truth["point"], truth["axis"])))
    assert turn < 3
    assert apart < 15
