"""Labels for rendered scenes, and models of the rendered products."""

from collections.abc import Sequence
from functools import cache

from photo_sets import Scene

import gam_recognition as gam
from gam_recognition.base.pixels import Array, Size
from gam_recognition.evaluation.labels import Label
from gam_recognition.synthetic.demo import teach_shape
from gam_recognition.synthetic.render import Rendering
from gam_recognition.synthetic.scenes import cluttered, products
from gam_recognition.synthetic.shapes import Shape


@cache
def product_models() -> list[gam.Model]:
    return [teach_shape(shape) for shape in products()]


def labels_of(rendering: Rendering, shapes: Sequence[Shape]) -> list[Label]:
    """For the first items of the scene, which are these shapes, unless nothing shows of them."""

    def label(index: int, shape: Shape) -> Label:
        def mask(_: Size) -> Array:
            return rendering.labels == index

        return Label(shape.name, mask=mask, pose=rendering.poses[index], identity=index)

    return [label(i, shape) for i, shape in enumerate(shapes) if (rendering.labels == i).any()]


def tables(sets: Sequence[Sequence[Shape]], seed: int) -> list[Scene]:
    """A cluttered table for each set of shapes."""
    renderings = (cluttered(shapes, seed + index) for index, shapes in enumerate(sets))
    return [(r.image, labels_of(r, own), None) for r, own in zip(renderings, sets, strict=True)]


def five_copies() -> list[Scene]:
    return tables([[shape] * 5 for shape in products(bend=100)] * 5, 2000)
