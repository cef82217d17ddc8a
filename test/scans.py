"""Rendered captures for teaching, on a patterned table."""

from functools import cache

import cv2
import numpy as np

from gam_recognition.drawing.board import draw_board
from gam_recognition.synthetic import scenes
from gam_recognition.synthetic.render import Placed, Viewpoint, render
from gam_recognition.synthetic.shapes import box, floor

SIDES = (0.07, 0.04, 0.09)
PRINTED = box("tea", 5, SIDES)
PLAIN = PRINTED.repainted("block", lambda _, texture: np.full_like(texture, (190, 60, 160)))


@cache
def around(shape, count=10, others=(), elevation=35):
    """The camera goes round. The object is item 0, and stands at the table's origin."""
    items = [Placed(shape), *others, scenes.table()]
    return [
        render(items, Viewpoint(360 * n / count, elevation, 0.36, (0, 0, 0.04)), seed=n)
        for n in range(count)
    ]


@cache
def turned(shape, count=12, others=()):
    """By hand, before a camera that stands still."""
    shifts = np.random.default_rng(0).uniform(-0.008, 0.008, (count, 2))
    camera = Viewpoint(0, 30, 0.36, (0, 0, 0.04))
    return [
        render(
            [Placed(shape, *shift, 10 + 360 * n / count), *others, scenes.table()], camera, seed=n
        )
        for n, shift in enumerate(shifts)
    ]


@cache
def on_board(shape, count=12):
    page = cv2.resize(
        np.pad(draw_board(), ((105, 105), (450, 450)), constant_values=255), (1500, 1500)
    )
    sheet = Placed(floor(cv2.cvtColor(page, cv2.COLOR_GRAY2BGR), 0.3), z=0.0001)
    cameras = [
        Viewpoint(360 * n / count, 35 + 20 * (n % 2), 0.42, (0, 0, 0.02), (960, 720))
        for n in range(count)
    ]
    return [render([Placed(shape), sheet, scenes.table()], own, seed=1) for own in cameras]


def images(renderings):
    return [own.image for own in renderings]


def true_masks(renderings):
    return [own.labels == 0 for own in renderings]


def true_poses(renderings):
    return [np.linalg.inv(own.poses[0]) for own in renderings]


def box_around(rendering, item=0):
    x, y, width, height = cv2.boundingRect((rendering.labels == item).astype(np.uint8))
    return x - 6, y - 6, width + 12, height + 12


def overlaps(model, renderings, item=0):
    """Of each view's mask with the true one."""
    truths = [renderings[int(view.name[5:])].labels == item for view in model.views]
    masks = [view.mask_at(view.photo_size) > 0 for view in model.views]
    return np.array([(a & b).sum() / (a | b).sum() for a, b in zip(masks, truths, strict=True)])


def has_sides(model, sides=SIDES, tolerance=0.005):
    return np.allclose(np.sort(model.root.surface.size), np.sort(sides), atol=tolerance)
