"""Scenes that must give nothing, and whether a pose's covariance is honest"""

from collections.abc import Sequence

import numpy as np
from bench_plain import WRONG_PIXELS, Outcome, outcomes
from photo_sets import PhotoSets
from plain_sets import PlainSets
from rendered_truth import product_models
from report import figure
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

import gam_recognition as gam
from gam_recognition.base.pixels import Array
from gam_recognition.synthetic.lookalikes import lookalikes, with_logo
from gam_recognition.synthetic.render import sensed_depth
from gam_recognition.synthetic.scenes import cluttered, products


def run(data: PhotoSets) -> None:
    sets = PlainSets(data)
    strangers(sets)
    other_sets(sets)
    covariances(sets)


def strangers(sets: PlainSets) -> None:
    ycb = gam.Recognizer(sets.photos.ycb, weights=sets.left_out)
    results = [ycb.detect(shot.image[:, ::-1], shot.camera) for shot in sets.ycb_shots]
    found = [own for result in results for own in result.detections]
    note = f"{len(found)} detections"
    figure("mirrored ycb: poses", sum(bool(own.pose) for own in found), most=0, note=note)
    ours, cereal = gam.Recognizer(product_models()), products()[0]
    for name, shapes in (
        ("a patch", [with_logo(cereal, seed) for seed in range(20)]),
        ("45%", [lookalikes(cereal)[0]] * 20),
    ):
        scenes = [cluttered([shape], seed) for seed, shape in enumerate(shapes)]
        for how, depths in (("", [None] * 20), (", with depth", [*map(sensed_depth, scenes)])):
            results = [
                ours.detect(s.image, s.camera, d) for s, d in zip(scenes, depths, strict=True)
            ]
            found = [own for result in results for own in result.detections]
            poses, note = sum(bool(own.pose) for own in found), f"{len(found)} detections"
            figure(
                f"20 strangers that share {name} of each face{how}: poses", poses, most=0, note=note
            )


def other_sets(sets: PlainSets) -> None:
    scenes = {
        "ethz-toys": [image for image, _, _ in sets.photos.toy_scenes],
        "negatives": [image for image, _, _ in sets.photos.negatives],
        "ycb": [shot.image for shot in sets.ycb_shots],
        "household": [shot.image for shot in sets.household_shots],
        "plain-objects": [shot.image for shot in sets.lmo_shots[::4]],
    }
    for name, models in (
        ("ethz-toys", sets.photos.toys),
        ("ycb", sets.photos.ycb),
        ("household", sets.household),
        ("plain-objects", sets.lmo_meshes_and_photos),
    ):
        ours = gam.Recognizer(models, weights=sets.left_out)
        images = [image for other, own in scenes.items() if other != name for image in own]
        found = [own.object for image in images for own in ours.detect(image).detections]
        figure(
            f"{name} in {len(images)} scenes of other sets: detections",
            len(found),
            most=0,
            note=", ".join(sorted(set(found))),
        )


def _error(own: Outcome) -> tuple[Array, Array]:
    assert own.found and own.found.pose and own.nearest is not None
    pose = own.found.pose
    turn = Rotation.from_matrix(pose.matrix[:3, :3] @ own.nearest[:3, :3].T).as_rotvec()
    return np.concatenate([pose.position - own.nearest[:3, 3], turn]), pose.covariance


def honesty(name: str, all_: Sequence[Outcome]) -> None:
    """The width is the factor by which the region could shrink and still hold half of the poses."""
    errors = [_error(own) for own in all_ if own.truth and own.found]
    squares = np.array([error @ np.linalg.solve(covariance, error) for error, covariance in errors])
    note = f"{len(squares)} poses, {sum(o.mspd > WRONG_PIXELS for o in all_ if o.found)} wrong"
    figure(
        f"{name}: within the 95% region", np.mean(squares < chi2.ppf(0.95, 6)), least=0.8, note=note
    )
    figure(f"{name}: stated over true errors", np.sqrt(chi2.median(6) / np.median(squares)), most=3)


def covariances(sets: PlainSets) -> None:
    for name, models, shots in (
        ("ycb", sets.photos.ycb, sets.ycb_shots),
        ("plain-objects, mesh and photos", sets.lmo_meshes_and_photos, sets.lmo_shots[1::2]),
        ("plain-objects, posed photos", sets.lmo_hulls, sets.lmo_shots[1::2]),
        ("moving-cat", sets.cat, sets.cat_shots[1:]),
        ("mustard-rgbd", sets.mustard, sets.mustard_shots[1:]),
    ):
        honesty(name, outcomes(sets, models, shots))
