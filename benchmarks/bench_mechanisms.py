"""Real mechanisms, and rendered ones in space"""

import json
from collections.abc import Callable

import furniture
import numpy as np
from mechanism_cases import Case, axis_errors, joint_degrees
from photo_sets import PhotoSets
from piles import CAMERA
from plain_sets import PlainSets
from report import OUTPUT, figure, timed

import gam_recognition as gam
from gam_recognition.base.pixels import Array
from gam_recognition.io.images import write_image
from gam_recognition.io.outputs import Kind

_DIALS = ("0.0001", "0.001", "0.01", "0.1")


def run(data: PhotoSets) -> None:
    cases = {path.name: Case(path) for path in sorted((data.root / "mechanisms").iterdir())}
    models = [_hinge(cases[name]) for name in ("cutters", "stapler", "pliers-slant")]
    models += [_clock(cases["clock"]), _meter(cases["water-meter"]), _laptop(cases["laptop-rgbd"])]
    for case in (cases["laptop-lid"], cases["drawers"]):
        refusals = [_is_refused(teach) for teach in (case.from_stills, case.from_video)]
        figure(f"{case.name}: refused, from stills and from the video", sum(refusals), least=2)
    _elsewhere(models, cases, data)
    for name in furniture.MECHANISMS:
        for printed in (False, True):
            _in_space(name, printed)


def _is_refused(teach: Callable[[], object]) -> bool:
    try:
        teach()
    except gam.InputError as error:
        return "depth" in str(error)
    return False


def _followed(case: Case, model: gam.Model, names: list[str], label: str) -> Array:
    """The joints' degrees. The overlays of a few frames are saved."""
    results = case.results(model, names)
    doubles = np.mean([len(result.detections) > 1 for result in results])
    figure(f"{label}: frames with a second instance", doubles, most=0.01)
    picks = np.linspace(0, len(names) - 1, 6).astype(int)
    overlays = [gam.draw_overlay(case.frames[names[n]].image, results[n]) for n in picks]
    OUTPUT.mkdir(parents=True, exist_ok=True)
    (path := OUTPUT / f"{label.replace(', ', '-')}.jpg").unlink(missing_ok=True)
    write_image(path, np.vstack([np.hstack(overlays[:3]), np.hstack(overlays[3:])]), Kind.OVERLAY)
    return joint_degrees(model, results)


def _hinge(case: Case) -> gam.Model:
    (stills, others), (video, ms) = case.from_stills(), timed(case.from_video)
    figure(f"{case.name}: seconds to teach {len(case.frames)} frames of video", ms / 1000)
    for how, model, names in (
        ("stills", stills, others),
        ("video", video, case.untaught_of_video()),
    ):
        label, hinges = f"{case.name}, {how}", [joint.type for joint in model.joints]
        is_right = len(model.parts) == 2 and hinges == ["revolute"]
        figure(
            f"{label}: two parts and a hinge", is_right, least=1, note=f"{len(model.parts)} parts"
        )
        degrees, is_exact = _followed(case, model, names, label), case.name == "cutters"
        if is_right:
            figure(f"{label}: found", np.isfinite(degrees).mean(), least=0.95 if is_exact else 0.85)
        if is_right and (case.folder / "truth.csv").exists():
            worst = np.nanmax(case.errors("opening_deg", names, degrees))
            figure(f"{label}: worst error, degrees", worst, most=1.5 if is_exact else None)
    return stills


def _clock(case: Case) -> gam.Model:
    """Only one frame does not teach, so two of the examples are left out in turn."""
    errors = []
    for without in ("04.jpg", "08.jpg", ""):
        model, names = case.from_stills(without)
        names = [without] if without else names
        degrees = _followed(case, model, names, case.name)
        hands = ("hour", "minute", "second")
        errors.append([case.errors(f"{hand}_deg", names, degrees)[0] for hand in hands])
    found = (
        f"{np.isfinite(errors).sum()} of {np.size(errors)} hands found; {len(model.parts)} parts"
    )
    figure("clock: worst hand, degrees", np.nanmax(errors), most=3, note=found)
    return model


def _meter(case: Case) -> gam.Model:
    model, names = case.from_stills()
    degrees = _followed(case, model, names, case.name)
    for dial in _DIALS:
        errors = case.errors(f"dial_{dial}_deg_cw", names, degrees)
        note = f"found in {np.isfinite(errors).mean():.0%}; at worst {np.nanmax(errors):.0f}"
        figure(f"water-meter: dial {dial}, median degrees", np.nanmedian(errors), most=6, note=note)
    return model


def _laptop(case: Case) -> gam.Model:
    first, *others = frames = list(case.frames.values())[::2]
    images, depths = [own.image for own in others], [own.depth for own in frames]
    options = {"camera": first.camera, "depths": depths, **case.region}
    model = gam.teach_parts(case.name, first.image, images, **options)
    figure("laptop-rgbd: one hinge", [j.type for j in model.joints] == ["revolute"], least=1)
    names, truth = list(case.frames)[1::2], json.loads((case.folder / "hinge.json").read_text())
    axis = case.results(model, names[:1])[0].detections[0].joints[0].axis
    turn, apart = axis_errors(axis, np.array(truth["point"]), np.array(truth["axis"]))
    figure("laptop-rgbd: axis, degrees", turn, most=3)
    figure("laptop-rgbd: axis, mm", apart, most=15)
    degrees = abs(_followed(case, model, names, case.name))
    note = f"followed down to an opening of {truth['opening_deg'] - np.nanmax(degrees):.0f} degrees"
    figure(f"laptop-rgbd: found of {len(names)}", np.isfinite(degrees).sum(), least=10, note=note)
    return model


def _elsewhere(models: list[gam.Model], cases: dict[str, Case], data: PhotoSets) -> None:
    false, frames, tables = 0, 0, PlainSets(data).household_shots
    for model in models:
        ours = gam.Recognizer([model])
        found = [ours.detect(image) for image, _, _ in data.negatives]
        for case in (own for own in cases.values() if own.name != model.name):
            some = list(case.frames.values())[:: 1 + len(case.frames) // 10]
            found += [ours.detect(own.image, own.camera, own.depth) for own in some]
        if model.is_spatial:
            found += [ours.detect(own.image, own.camera, own.depth) for own in tables]
        false, frames = false + sum(len(own.detections) for own in found), frames + len(found)
    figure("all: detections on other frames", false, most=0, note=f"in {frames} searches")


def _in_space(name: str, printed: bool) -> None:
    label = f"{name}, {'printed' if printed else 'plain'}"
    model = furniture.taught(name, 40, printed=printed)
    kinds = ["prismatic" if name == "drawer" else "revolute"] * len(furniture.MECHANISMS[name][1])
    figure(f"{label}: exactly its joints", [j.type for j in model.joints] == kinds, least=1)
    ours = gam.Recognizer([model])
    shots = list(furniture.film(name, 30, printed=printed, teaching=False))
    results = [ours.track(own.image, CAMERA, own.depth) for own in shots]
    errors = np.concatenate(
        [furniture.joint_errors(*own) for own in zip(results, shots, strict=True)]
    )
    limits = {"position": 2 if name == "drawer" else 1, "axis, degrees": 2, "axis, mm": 5}
    for (what, most), own in zip(limits.items(), errors.T, strict=True):
        note = f"at worst {np.nanmax(own):.1f}; found in {np.isfinite(own).mean():.0%}"
        figure(f"{label}: median {what}", np.nanmedian(own), most=most, note=note)
    figure(f"{label}: median ms a frame", np.median([result.ms for result in results]))
