"""Plain and small objects, each with weights from which it was left out"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
from photo_sets import PhotoSets
from plain_sets import PlainSets, Shot, Truth
from report import figure

import gam_recognition as gam
from gam_recognition.base.pixels import Array
from gam_recognition.evaluation.metrics import Evaluation
from gam_recognition.geometry.transforms import difference

WRONG_PIXELS = 30


@dataclass(frozen=True, eq=False)
class Outcome:
    """A published pose, an instance, or both. The errors are infinite for just one."""

    truth: Truth | None
    found: gam.Detection | None
    mspd: float = np.inf
    recall: float = 0
    """The mean of BOP's MSSD and MSPD recalls."""
    nearest: Array | None = None
    """The true pose, or that of its equals which is nearest to the published one."""

    def within(self, metres: float, degrees: float) -> bool:
        if self.nearest is None or not (self.found and self.found.pose):
            return False
        apart = difference(self.found.pose.matrix, self.nearest)
        return apart[0] <= metres and apart[1] <= degrees


def outcomes(
    sets: PlainSets,
    models: Sequence[gam.Model],
    shots: Sequence[Shot],
    *,
    track: bool = False,
    **options: Any,
) -> list[Outcome]:
    recognizer, all_ = gam.Recognizer(models, weights=sets.left_out, **options), list[Outcome]()
    for shot in shots:
        result = (recognizer.track if track else recognizer.detect)(
            shot.image, shot.camera, shot.depth
        )
        for name in (name for name in recognizer.objects if name not in shot.taught):
            posed = [found for found in result.detections if found.object == name and found.pose]
            all_ += _paired(sets, posed, [t for t in shot.truths if t.object == name], shot)
    return all_


def _paired(
    sets: PlainSets, posed: Sequence[gam.Detection], free: list[Truth], shot: Shot
) -> Iterator[Outcome]:
    """Best score first, each pose takes the nearest instance that is left."""
    for found in posed:
        assert found.pose and shot.camera
        if not free:
            yield Outcome(None, found)
            continue
        meter, pose = sets.meter(found.object), found.pose.matrix
        errors = [meter.errors(pose[None], np.asarray(t.pose), shot.camera) for t in free]
        index = int(np.argmin([own.mssd[0] for own in errors]))
        own, truth = errors[index], free.pop(index)
        nearest = meter.nearest(np.asarray(truth.pose), pose)
        recall = float(own.mssd_recall[0] + own.mspd_recall[0]) / 2
        yield Outcome(truth, found, float(own.mspd[0]), recall, nearest)
    yield from (Outcome(truth, None) for truth in free)


def visible(all_: Sequence[Outcome], share: float) -> list[Outcome]:
    return [own for own in all_ if own.truth and own.truth.visible >= share]


def wrong_poses(name: str, all_: Sequence[Outcome], most: float) -> None:
    wrong = [own.mspd > WRONG_PIXELS for own in all_ if own.found]
    figure(
        f"{name}: share of wrong poses",
        sum(wrong) / max(len(wrong), 1),
        most=most,
        note=f"{sum(wrong)} of {len(wrong)}",
    )


def household(sets: PlainSets) -> None:
    shots = sets.household_shots
    for name, models, own, recall, precision in (
        ("colour only", sets.household, [shot.without_depth() for shot in shots], 0.72, 0.92),
        (
            "with depth",
            sets.household_with_depth,
            [s for s in shots if s.depth is not None],
            0.82,
            0.95,
        ),
    ):
        recognizer = gam.Recognizer(models, weights=sets.left_out)
        evaluation = Evaluation(recognizer.objects)
        for shot in own:
            evaluation.add(recognizer.detect(shot.image, shot.camera, shot.depth), shot.truths)
        overall = evaluation.summary()["overall"]
        figure(f"household, {name}: recall", overall["recall"], least=recall)
        figure(f"household, {name}: precision", overall["precision"] or 0, least=precision)


def lmo(sets: PlainSets) -> None:
    for name, models, right, recall in (
        ("mesh and photos", sets.lmo_meshes_and_photos, 0.7, 0.58),
        ("mesh alone", sets.lmo_meshes, None, 0.45),
        ("posed photos alone", sets.lmo_hulls, None, 0.5),
    ):
        name, usual = f"plain-objects, {name}", outcomes(sets, models, sets.lmo_shots)
        share = np.mean([own.mspd <= WRONG_PIXELS for own in visible(usual, 0.8)])
        figure(f"{name}: right of those 80% visible", share, least=right)
        wrong_poses(name, usual, 0.02)
        bold = visible(outcomes(sets, models, sets.lmo_shots, min_score=0.1), 0.1)
        figure(f"{name}: mean recall at 0.1", np.mean([own.recall for own in bold]), least=recall)


def streams(sets: PlainSets) -> None:
    for track in (True, False):
        how = "tracked" if track else "each frame alone"
        cat = outcomes(sets, sets.cat, sets.cat_shots[1:], track=track)
        figure(
            f"moving-cat, {how}: of 30 within 5 cm, 5 degrees",
            sum(own.within(0.05, 5) for own in cat),
            least=29,
        )
        wrong_poses(f"moving-cat, {how}", cat, 0)
        mustard = outcomes(sets, sets.mustard, sets.mustard_shots[1:], track=track)
        share = np.mean([own.within(0.02, 5) for own in visible(mustard, 0)])
        figure(f"mustard-rgbd, {how}: within 2 cm, 5 degrees", share, least=0.95 if track else None)
        wrong_poses(f"mustard-rgbd, {how}", mustard, 0)


def piles(sets: PlainSets) -> None:
    if not find_spec("mujoco"):
        print("  install mujoco and libosmesa6 for the piles")
        return
    all_ = [
        own
        for model in sets.solids
        for own in outcomes(sets, [model], sets.pile_shots(model.name, range(8)))
    ]
    share = np.mean([own.within(0.005, 5) for own in visible(all_, 0.7)])
    figure("piles: of those 70% visible within 5 mm, 5 degrees", share, least=0.9)
    wrong_poses("piles", all_, 0.01)


def run(data: PhotoSets) -> None:
    sets = PlainSets(data)
    household(sets)
    lmo(sets)
    streams(sets)
    piles(sets)
