import cv2
import numpy as np
import pytest

import gam_recognition as gam
from gam_recognition.geometry.transforms import apply
from gam_recognition.synthetic import scenes
from gam_recognition.synthetic.render import Placed, Viewpoint, render


@pytest.mark.parametrize("flat", [False, True])
def test_correct_matches_are_kept_among_96_percent_mismatches(flat):
    items = [scenes.table()] + (
        []
        if flat
        else [
            Placed(shape, x, 0, 20)
            for shape, x in zip(scenes.products(), (-0.12, 0.12), strict=False)
        ]
    )
    first, second = (render(items, Viewpoint(azimuth, 45, 0.5)) for azimuth in (0, 18))
    (ours, a), (theirs, b) = (
        cv2.SIFT_create().detectAndCompute(r.image, None) for r in (first, second)
    )
    motion, correct = second.poses[0] @ np.linalg.inv(first.poses[0]), []
    for match in cv2.BFMatcher(crossCheck=True).match(a, b):
        pixel = np.array(ours[match.queryIdx].pt)
        point = first.camera.lift(pixel, first.depth[round(pixel[1]), round(pixel[0])][None])
        if (
            np.linalg.norm(
                second.camera.project(apply(motion, point))[0] - theirs[match.trainIdx].pt
            )
            < 1
        ):
            correct.append(match)
    random = np.random.default_rng(0)
    correct = [correct[i] for i in random.permutation(len(correct))[:100]]
    wrong = [
        cv2.DMatch(int(random.integers(len(ours))), int(random.integers(len(theirs))), 0)
        for _ in range(2400)
    ]

    result = gam.filter_matches(ours, theirs, wrong + correct)
    assert result.inliers[2400:].mean() >= 0.98
    assert result.inliers[:2400].mean() <= 0.025
    assert (result.homography is not None) == flat
    assert (result.gams[0] >= 2400).mean() > 0.8
    points = np.array([(ours[m.queryIdx].pt, theirs[m.trainIdx].pt) for m in correct])
    lines = cv2.computeCorrespondEpilines(points[:, 0].copy(), 1, result.fundamental)[:, 0]
    assert np.median(abs(np.sum(lines[:, :2] * points[:, 1], axis=1) + lines[:, 2])) < 0.7


@pytest.mark.parametrize("count", [0, 1, 7, 8, 40])
def test_few_or_identical_matches_do_not_break_it(count):
    result = gam.filter_affine_matches(
        np.ones((count, 2)), np.ones((count, 2)), np.tile(np.eye(2), (count, 1, 1))
    )
    assert result.fundamental is None
    assert result.inliers.tolist() == [False] * count


def test_unrelated_photos_have_no_geometry(data):
    sift, scenes = cv2.SIFT_create(3000), data.images(data.root / "negatives")[:3]
    wall = gam.read_image(next((data.root / "pairs/graf").glob("img1.*")))
    ours, described = sift.detectAndCompute(wall, None)
    for scene in scenes:
        theirs, others = sift.detectAndCompute(scene, None)
        result = gam.filter_matches(ours, theirs, cv2.BFMatcher().match(described, others))
        assert result.fundamental is None
