"""The rigid shape matcher keeps good matches, and heeds what speaks against one."""

import numpy as np
import pytest

import gam_recognition as gam
from gam_recognition.io.images import list_images


def taught(data, case, **options):
    template = gam.read_image(data.root / "faults" / case / "template.png")
    return gam.Recognizer(gam.teach_parts("a", template, **options))


@pytest.mark.parametrize(
    ("case", "scene", "options", "count", "place"),
    [
        ("large-template-never-found", "template.png", {}, 1, None),
        ("packed-parts", "scene.png", {}, 25, None),
        ("blurred-or-inverted-cross", "scene.png", {"polarity": "ignore_global"}, 4, None),
        ("circle-scale-range", "scene.jpg", {"scales": (0.1, 1)}, 1, (315, 190)),
        ("plain-rectangle-false", "scene.png", {}, 0, None),
        ("mirrored-part", "scene.png", {}, 1, (161, 246)),
    ],
)
def test_exactly_the_true_instances_are_found(data, case, scene, options, count, place):
    image = gam.read_image(data.root / "faults" / case / scene)
    found = taught(data, case, **options).detect(image).detections
    assert len(found) == count
    if place:
        assert (found[0].parts[0].x, found[0].parts[0].y) == pytest.approx(place, abs=8)


def test_a_letter_is_not_found_on_another(data):
    folder = data.root / "faults/extra-letters"
    glyphs = [gam.teach_parts(p.stem, gam.read_image(p)) for p in list_images(folder / "glyphs")]
    assert len(gam.Recognizer(glyphs).detect(gam.read_image(folder / "scene.jpg")).detections) == 89


def test_a_washer_is_symmetric_and_holds_its_angle(data):
    ours = taught(data, "washer-spins")
    found = [ours.track(image).detections[0] for image in data.images("faults/washer-spins/frames")]
    assert found[0].symmetry[0].order == 0
    assert np.ptp([own.parts[0].angle for own in found]) < 0.01
