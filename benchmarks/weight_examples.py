"""Right and wrong fits of outlines, from which the weights are learned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import cv2
import numpy as np
from pasted import pasted
from plain_sets import PlainSets, Shot, Truth

import gam_recognition as gam
from gam_recognition import _core
from gam_recognition.base.pixels import Array, shrink, size_of
from gam_recognition.base.records import to_rows
from gam_recognition.geometry.transforms import rigid
from gam_recognition.matching.outline_models import outlines_of
from gam_recognition.matching.outline_scene import OutlineScene, Request
from gam_recognition.matching.outlines import search_frame
from gam_recognition.model.frame import Frame
from gam_recognition.pipeline.options import Options
from gam_recognition.scoring.outline import outline_of_fit

_PASTED_OBJECTS = 60
TRAINING_PILES = range(100, 110)
"""Seeds that the benchmark does not use."""


@dataclass(frozen=True, eq=False)
class Example:
    """The fits of one object in one frame."""

    kind: str
    object: str
    measures: Array
    errors: Array
    """0 for a fit as good as the truth, and from 1 on for a wrong one."""
    places: Array
    """The same number for all fits that compete for an instance, also of other examples."""
    weight: float


_Trial = tuple[Sequence[gam.Model], Sequence[Shot], float]
"""A library, frames, and their weight."""


def _relit(shots: Sequence[Shot]) -> list[Shot]:
    """The sets were taught and tested in one light, which users' will not be."""
    random, changed = np.random.default_rng(1), []
    for shot in shots:
        gain = random.lognormal(-0.1, 0.3) * random.lognormal(0, 0.06, 3)
        grey = shot.image.mean(axis=2, keepdims=True)
        image = gain * (grey + random.lognormal(0, 0.15) * (shot.image - grey))
        changed.append(replace(shot, image=image.clip(0, 255).astype(np.uint8)))
    return changed


def _grey(shots: Sequence[Shot]) -> list[Shot]:
    return [replace(shot, image=cv2.cvtColor(shot.image, cv2.COLOR_BGR2GRAY)) for shot in shots]


def _trials(sets: PlainSets) -> Iterator[_Trial]:
    table = [shot.without_depth() for shot in sets.household_shots]
    with_depth = [shot for shot in sets.household_shots if shot.depth is not None]
    lmo, mustard = sets.lmo_shots, sets.mustard_shots[1::3]
    clutter = [Shot(image, None) for image, _, _ in sets.photos.toy_scenes + sets.photos.negatives]
    elsewhere = clutter + sets.ycb_shots[::2] + [mustard[9].without_depth(), sets.cat_shots[9]]

    yield sets.household, table, 1
    yield sets.household, _relit(table[::2]) + _grey(table[1::6]), 0.7
    yield sets.household_with_depth, with_depth + _relit(with_depth[::3]), 0.8
    yield sets.household, elsewhere[::2] + lmo[::12], 0.7
    yield sets.lmo_photos, lmo[::2] + _relit(lmo[1::4]) + elsewhere[1::2], 0.5

    yield sets.lmo_meshes_and_photos, lmo, 1
    yield sets.lmo_meshes_and_photos, _relit(lmo[::4]) + _grey(lmo[1::8]) + elsewhere[::2], 0.7
    yield sets.lmo_meshes, lmo[::2] + elsewhere[1::2] + table[::6], 1
    yield sets.lmo_hulls, lmo[1::2] + elsewhere[::3] + table[3::6], 0.7
    yield sets.lmo_bare_meshes, lmo[1::4] + elsewhere[1::4], 0.7
    yield sets.photos.ycb, sets.ycb_shots + _relit(sets.ycb_shots) + clutter + lmo[::10], 1
    yield sets.cat, sets.cat_shots[1:] + _relit(sets.cat_shots[1::3]) + lmo[::20], 0.7
    yield sets.mustard, [shot.without_depth() for shot in mustard], 0.5

    yield sets.mustard, mustard + _relit(mustard[::2]), 1
    yield sets.bare_mustard, mustard, 1
    meshes = [*sets.solids, *sets.mustard, *sets.cat, *sets.lmo_meshes, *sets.photos.ycb[1:]]
    yield meshes, with_depth[::2], 1
    yield [*sets.solids, *sets.lmo_bare_meshes], mustard[::6], 1
    for model in sets.solids:
        shots = sets.pile_shots(model.name, TRAINING_PILES)
        yield [model], shots + [shot.without_depth() for shot in shots[:3]], 0.5
        yield [other for other in sets.solids if other is not model], shots[:3], 0.5

    small = [Shot(shrink(shot.image, 720 / max(shot.image.shape)), None) for shot in clutter]
    last: list[gam.Model] = []
    for own in pasted([*small, *lmo[::5], *with_depth, *mustard[::5]], _PASTED_OBJECTS, 24):
        sets.meters[own.model.name] = own.meter
        plain = [shot.without_depth() for shot in own.shots[:12] if shot.depth is not None]
        yield [own.model], own.shots + plain, 0.5
        yield last, own.shots[:4], 0.5
        last = [own.model]


def collect(sets: PlainSets, stages: int, step: int) -> Iterator[Example]:
    """From every so manyth frame, after that many stages of the search."""
    options = Options(outline=_core.OutlineOptions(stages=stages), weights=sets.left_out)
    scene, numbers = options.outline_scene(), count(0, 100)
    for models, shots, weight in _trials(sets):
        for shot in shots[::step]:
            own = [model for model in models if model.name not in shot.taught]
            if stages < 3:
                own = [m for m in own if any(truth.object == m.name for truth in shot.truths)]
            scene.load(Frame.of(shot.image, shot.camera, shot.depth))
            requests = [*map(Request, own)]
            found, _, _ = search_frame(scene, requests) if stages == 3 else scene.search(requests)
            truths = [truth for truth in shot.truths if truth.object in (m.name for m in own)]
            masks, first = [_mask_of(sets, truth, models, shot) for truth in truths], next(numbers)
            for number, (model, fits) in enumerate(zip(own, found, strict=True), len(truths)):
                if not len(fits):
                    continue
                errors, places = np.full(len(fits), 9.0), np.full(len(fits), first + number)
                shares = _shares_on(masks, fits, scene)
                places = np.where(shares.max(axis=0) > 0.5, first + shares.argmax(axis=0), places)
                for index, truth in enumerate(truths):
                    if truth.object == model.name:
                        near = np.flatnonzero(shares[index] > 0.15)
                        these = _errors(sets, model, fits[near], truth, masks[index], scene)
                        places[near[these < 1]] = first + index
                        errors[near] = np.minimum(errors[near], these)
                measures = to_rows(fits["measures"])
                yield Example(scene.kind_of(model), model.name, measures, errors, places, weight)


def _shares_on(masks: Sequence[Array], fits: Array, scene: OutlineScene) -> Array:
    """Of each fit on each mask, if their sizes are alike. A last row is of zeros."""
    pixels = np.rint(scene.pixels_of(fits["probes"].reshape(-1, 2))).astype(int)
    x, y = pixels.clip(0, np.subtract(scene.frame.size, 1)).T
    areas = fits["area"] * scene.camera.focal**2
    shares = [
        mask[y, x].reshape(len(fits), -1).mean(axis=1) * (areas > 0.3 * np.count_nonzero(mask))
        for mask in masks
    ]
    return np.array([*shares, np.zeros(len(fits))])


def _errors(
    sets: PlainSets, model: gam.Model, fits: Array, truth: Truth, mask: Array, scene: OutlineScene
) -> Array:
    outlines, camera = outlines_of(model.root), scene.camera
    if outlines.mesh:
        assert truth.pose is not None
        poses, meter = fits["pose"] @ rigid(np.eye(3), -outlines.centre), sets.meter(model.name)
        across = meter.diameter / truth.pose[2, 3] * camera.focal * 640 / camera.size[0]
        share = meter.errors(poses, truth.pose, camera).mspd / across
        return share / (0.3 if scene.depth is None else 0.2)
    errors = []
    for fit in fits:
        polygons = list(outline_of_fit(outlines, fit, scene))
        own = cv2.fillPoly(np.zeros(mask.shape, np.uint8), polygons, (1,)).view(bool)
        errors.append((1 - np.count_nonzero(own & mask) / np.count_nonzero(own | mask)) / 0.5)
    return np.array(errors)


def _mask_of(sets: PlainSets, truth: Truth, models: Sequence[gam.Model], shot: Shot) -> Array:
    if truth.mask:
        return truth.mask(size_of(shot.image))
    known = (m.root.mesh for m in (*models, *sets.lmo_meshes) if m.name == truth.object)
    mesh = next(filter(None, known))
    assert shot.camera and truth.pose is not None
    return mesh.render(truth.pose, shot.camera.matrix, shot.camera.size)[0] > 0
