"""Products that are easily taken for one another."""

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.synthetic.shapes import Shape
from gam_recognition.synthetic.textures import label, recolour

_SHARED = 0.45


def lookalikes(shape: Shape) -> tuple[Shape, Shape]:
    """One that shares the upper part of every face, and one that differs only in colour."""

    def same_logo(face: int, texture: Array) -> Array:
        height, width = texture.shape[:2]
        other = label(500 + face, (width, height))
        other[: int(_SHARED * height)] = texture[: int(_SHARED * height)]
        return other

    return (
        shape.repainted(f"{shape.name}_logo", same_logo),
        shape.repainted(f"{shape.name}_hue", lambda _, texture: recolour(texture, 120)),
    )


def with_logo(shape: Shape, seed: int) -> Shape:
    """Another product, which shares only a patch within each face."""

    def other_print(face: int, texture: Array) -> Array:
        height, width = texture.shape[:2]
        other = label(700 + 10 * seed + face, (width, height))
        patch = np.s_[height // 4 : height // 2, width // 4 : 3 * width // 4]
        other[patch] = texture[patch]
        return other

    return shape.repainted(f"{shape.name}_other", other_print)
