import cv2
import numpy as np
import pytest
from helpers import flat_grey, iou

import gam_recognition as gam
from gam_recognition.geometry.transforms import apply
from gam_recognition.synthetic import scenes
from gam_recognition.synthetic.textures import label
from gam_recognition.teaching.key_views import MAX_KEY_VIEWS, choose_key_views
from gam_recognition.teaching.masks.backdrop import on_backdrop


def test_automatic_masks_fit_the_object(photos):
    assert (
        np.median([iou(on_backdrop(photo.image).mask, photo.labels == 0) for photo in photos])
        > 0.96
    )


@pytest.mark.parametrize(
    ("backdrop", "brightness"), [((205, 205, 205), 1), ((30, 28, 28), 0.35), ((70, 130, 180), 1)]
)
def test_a_mask_keeps_dark_objects_and_drops_shadows(backdrop, brightness):
    truth, shadow = np.zeros((2, 400, 500), np.float32)
    truth[100:300, 150:330], shadow[130:335, 190:390] = 1, 1
    photo = (1 - 0.5 * cv2.GaussianBlur(shadow, (0, 0), 14))[..., None] * backdrop
    photo[truth > 0] = brightness * label(4, (180, 200)).reshape(-1, 3)
    photo += np.random.default_rng(0).normal(0, 1.5, photo.shape)
    assert iou(on_backdrop(photo.clip(0, 255).astype(np.uint8)).mask, truth > 0) > 0.93


def test_masks_are_given_from_alpha_or_the_whole_photo(photos):
    image, truth = photos[0].image, photos[0].labels == 0
    given = gam.teach("a", [image], [truth]).views[0]
    alpha = gam.teach("a", [np.dstack([image, 255 * truth.astype(np.uint8)])]).views[0]
    assert np.array_equal(given.mask, alpha.mask)
    assert (given.mask > 0).sum() == truth.sum()
    assert gam.teach("a", [image], "none").views[0].mask.all()


def test_tracks_follow_one_point_of_the_surface(models, photos):
    model, errors = models["cereal"], []
    for track in range(0, model.root.tracks.count, 7):
        points = []
        for row in np.flatnonzero(model.root.tracks.owners["track"] == track):
            view = model.root.tracks.owners["view"][row]
            pixel, photo = (
                model.views[view].to_photo(model.root.tracks.regions["centre"][row]),
                photos[view],
            )
            depth = photo.depth[round(pixel[1]), round(pixel[0])]
            points.append(
                apply(np.linalg.inv(photo.poses[0]), photo.camera.lift(pixel, np.array([depth])))
            )
        errors.append(np.ptp(points, axis=0).max())
    assert np.percentile(errors, 90) < 0.002


def test_the_summary_names_strays(models, photos):
    good = gam.summarise(models["cereal"])
    assert not good.warnings
    assert all(view.coverage > 0.8 and len(view.links) >= 2 for view in good.views)
    stray = scenes.photograph(scenes.products()[1], 1)[0]
    blurred = cv2.GaussianBlur(photos[2].image, (0, 0), 9)
    masks = [
        photos[0].labels == 0,
        photos[1].labels == 0,
        stray.labels == 0,
        photos[2].labels == 0,
    ]
    model = gam.teach(
        "a",
        [photos[0].image, photos[1].image, stray.image, blurred],
        masks,
        view_names=list("wxyz"),
    )
    text = str(gam.summarise(model))
    assert "no other view connects to y." in text  # A plain view such as z needs no links.


def test_the_same_photos_give_the_same_file_on_any_number_of_threads(photos, tmp_path):
    files = [
        gam.save_model(gam.teach("a", [p.image for p in photos[:3]], threads=n), tmp_path / str(n))
        for n in (1, 3)
    ]
    assert files[0].read_bytes() == files[1].read_bytes()


def test_progress_can_cancel(photos):
    def stop(stage, done, total):
        if stage == "tracks":
            raise TimeoutError

    with pytest.raises(TimeoutError):
        gam.teach("a", [photos[0].image], progress=stop)


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (("a/b", [flat_grey()]), {}, "cannot name"),
        (("..", [flat_grey()]), {}, "cannot name"),
        (("a", []), {}, "1 to 200 photos"),
        (("a", [flat_grey()] * 201), {}, "1 to 200 photos"),
        (("a", flat_grey()), {}, "must be a list"),
        (("a", [flat_grey()]), {}, "no object stands out"),
        (("a", [flat_grey()], "none"), {}, "without a mask no outline"),
        (("a", [flat_grey()], [np.ones((9, 9))]), {}, "mask is 9x9"),
        (("a", [flat_grey().astype(float)]), {}, "uint8 or uint16"),
        (("a", [flat_grey()]), {"size": 180}, "in metres"),
        (("a", [flat_grey()] * 2), {"size": 0.18}, "calibration"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, options, cause):
    with pytest.raises(gam.InputError, match=cause):
        gam.teach(*arguments, **options)


def test_key_views_are_sharp_and_ignore_a_pause():
    wide = label(1, (900, 120))
    shifts = [0] * 100 + list(range(0, 700, 2))
    frames = [
        wide[:, x : x + 160] if i % 2 else cv2.blur(wide[:, x : x + 160], (3, 3))
        for i, x in enumerate(shifts)
    ]
    chosen = choose_key_views(enumerate(frames))
    assert 12 <= len(chosen) <= MAX_KEY_VIEWS
    assert sum(index < 100 for index in chosen) <= 1
    assert all(index % 2 for index in chosen)
