from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import flat_grey, iou, names

import gam_recognition as gam
from gam_recognition import _core
from gam_recognition.model.frame import Frame
from gam_recognition.pipeline.matcher import Matcher
from gam_recognition.pipeline.options import Options
from gam_recognition.pipeline.pipeline import Pipeline
from gam_recognition.synthetic import scenes
from gam_recognition.synthetic.demo import teach_shape
from gam_recognition.synthetic.lookalikes import lookalikes
from gam_recognition.synthetic.render import Placed, Viewpoint, render
from gam_recognition.synthetic.shapes import can

ALL = ["cereal", "leaflet", "soup"]


@pytest.fixture
def recognizer(products):
    return gam.Recognizer(products)


def item_under(detection, rendering):
    return np.bincount(rendering.labels[detection.mask(rendering.camera.size)] + 1).argmax() - 1


def test_outlines_fit_what_is_visible(recognizer):
    shapes, overlaps = scenes.products(bend=100), []
    for seed in range(6):
        rendering = scenes.cluttered(shapes, seed)
        result = recognizer.detect(rendering.image)
        for position, found in enumerate(result.detections):
            item = item_under(found, rendering)
            assert shapes[item].name == found.object
            assert iou(result.instance_mask() == position + 1, found.mask(result.image_size)) > 0.8
            overlaps.append(iou(found.mask(result.image_size), rendering.labels == item))
    assert len(overlaps) >= 17
    assert np.median(overlaps) >= 0.85


@pytest.mark.parametrize(
    ("index", "pitch", "turn"), [(0, 0.131, 0), (0, 0.131, 180), (1, 0.097, 0), (1, 0.097, 72)]
)
def test_five_copies_side_by_side_are_five_instances(recognizer, index, pitch, turn):
    row = [Placed(scenes.products()[index], (k - 2) * pitch, 0, k * turn) for k in range(5)]
    rendering = render([*row, scenes.table()], Viewpoint(10, 25, 0.8))
    found = recognizer.detect(rendering.image).detections
    assert sorted(item_under(one, rendering) for one in found) == [0, 1, 2, 3, 4]
    assert len({one.instance for one in found}) == 5


def test_an_object_split_by_an_occluder_is_one_instance(recognizer):
    pole = Placed(can("pole", 9, 0.016, 0.4), 0, -0.12)
    rendering = render([Placed(scenes.products()[0]), pole, scenes.table()], Viewpoint(0, 10, 0.5))
    result = recognizer.detect(rendering.image)
    assert names(result) == ["cereal"]
    assert len(result.configurations[0].gams) >= 2
    assert iou(result.detections[0].mask(result.image_size), rendering.labels == 0) > 0.75


def test_lookalikes_are_told_apart(models):
    family = [scenes.products()[0], *lookalikes(scenes.products()[0])]
    recognizer = gam.Recognizer([models["cereal"], *map(teach_shape, family[1:])])
    for seed in range(40, 44):
        rendering = scenes.cluttered(family, seed)
        found = {
            item_under(one, rendering): one.object
            for one in recognizer.detect(rendering.image).detections
        }
        assert found == {index: shape.name for index, shape in enumerate(family)}


def test_frames_without_the_objects_give_an_empty_result(recognizer):
    noise = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    for image in (
        flat_grey(),
        0 * flat_grey(),
        flat_grey(16, 16),
        flat_grey(5000, 17),
        noise,
        scenes.cluttered([], 5).image,
    ):
        assert recognizer.detect(image).detections == ()


def test_grey_deep_and_strided_images_are_recognised(recognizer, sweep):
    image = sweep[0].image
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    for variant in (
        grey,
        grey.astype(np.uint16) * 16,
        image.astype(np.uint16) * 257,
        np.rot90(image),
        cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
    ):
        assert names(recognizer.detect(variant)) == ALL


def test_a_large_photo_gets_results_in_its_own_pixels(recognizer, sweep):
    small = {d.object: d.bbox for d in recognizer.detect(sweep[0].image).detections}
    large = recognizer.detect(
        cv2.resize(sweep[0].image, (4000, 3000), interpolation=cv2.INTER_CUBIC)
    )
    assert names(large) == ALL
    for found in large.detections:
        assert np.allclose(np.divide(found.bbox, 6.25), small[found.object], atol=16)


def test_results_do_not_depend_on_the_threads(products, sweep):
    def run(threads):
        recognizer = gam.Recognizer(products, threads=threads)
        return [
            [d.to_json() for d in recognizer.track(r.image, r.camera).detections] for r in sweep[:4]
        ]

    assert run(1) == run(3)


@pytest.mark.parametrize("variant", _core.kernel_variants())
def test_every_instruction_set_recognises(products, sweep, variant):
    before = _core.selected_kernels()
    _core.select_kernels(variant)
    try:
        assert names(gam.Recognizer(products).detect(sweep[0].image)) == ALL
    finally:
        _core.select_kernels(before)


def test_matches_of_another_model_version_are_not_scored(models, sweep):
    matcher = Matcher([models["cereal"], models["soup"]], Options())
    pipeline = Pipeline([replace(models["cereal"], marks=()), models["soup"]], Options())
    assert names(pipeline.run(Frame.of(sweep[0].image), matcher, track=False)) == ["soup"]


def test_tracking_finds_what_enters_and_drops_what_leaves(recognizer):
    shown, found, features = [], [], []
    for rendering in scenes.passing_by(60):
        result = recognizer.track(rendering.image)
        shown.append((rendering.labels == 0).any())
        found.append([d.instance for d in result.detections if d.object == "cereal"])
        features.append(result.counts["features"])
        assert names(result).count("soup") == 1
    assert next(i for i, ids in enumerate(found) if ids) - shown.index(True) <= 10
    assert not any(ids for ids, visible in zip(found, shown, strict=True) if not visible)
    assert len({tuple(ids) for ids in found if ids}) == 1
    assert max(features[1:]) < features[0] / 3


def test_copies_keep_their_ids_as_they_pass(recognizer):
    pairs = {
        (item_under(d, r), d.instance)
        for r in scenes.crossing(40)
        for d in recognizer.track(r.image).detections
    }
    assert len(pairs) == len({number for _, number in pairs}) == 2


def test_a_lost_object_is_gone_at_once_and_returns_under_its_id(recognizer, sweep):
    before = {d.object: d.instance for d in recognizer.track(sweep[0].image).detections}
    assert recognizer.track(flat_grey()).detections == ()
    assert {d.object: d.instance for d in recognizer.track(sweep[2].image).detections} == before


def test_tracking_hands_over_between_views_as_the_object_turns(recognizer):
    views, ids = set(), set()
    for rendering in scenes.orbit(scenes.products()[1], 30):
        result = recognizer.track(rendering.image)
        ids |= {d.instance for d in result.detections}
        views.add(max(result.gams, key=lambda group: group.size).view)
    assert len(ids) == 1
    assert len(views) >= 7


def test_a_lid_seen_from_higher_up_than_taught_is_no_second_object(recognizer):
    for rendering in scenes.orbit(scenes.products()[1], 60):
        assert names(recognizer.track(rendering.image)) == ["soup"]
