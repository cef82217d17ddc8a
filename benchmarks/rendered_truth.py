"""Labels for rendered scenes, and models of the rendered products."""

from collections.abc import Sequence
from functools import cache

import gam_recognition as gam
from gam_recognition.base.pixels import Array, Size
from gam_recognition.evaluation.labels import Label
from gam_recognition.synthetic.demo import teach_shape
from gam_recognition.synthetic.render import Rendering
from gam_recognition.synthetic.scenes import products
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
