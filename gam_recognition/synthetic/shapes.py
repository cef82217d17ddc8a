"""Objects made of textured rectangles. Units are metres; z is up, and the origin is underneath."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.synthetic.textures import label

_TEXELS_PER_METRE = 2400


@dataclass(frozen=True, eq=False)
class Face:
    """Seen from outside, the texture starts at `corner` and runs along `right` and `down`."""

    corner: Array
    right: Array
    down: Array
    texture: Array
    round: bool = False
    """Only the inscribed ellipse exists."""


@dataclass(frozen=True, eq=False)
class Shape:
    name: str
    faces: tuple[Face, ...]

    def repainted(self, name: str, paint: Callable[[int, Array], Array]) -> "Shape":
        """A look-alike: `paint` gets each face's number and texture and returns the new one."""
        faces = (replace(f, texture=paint(i, f.texture)) for i, f in enumerate(self.faces))
        return Shape(name, tuple(faces))


def _print(seed: int, width: float, height: float, title: str = "") -> Array:
    return label(seed, (int(width * _TEXELS_PER_METRE), int(height * _TEXELS_PER_METRE)), title)


def _strips(rim: Array, down: Array, texture: Array) -> list[Face]:
    """Faces that hang from a line of points and share one print."""
    slices = np.array_split(texture, len(rim) - 1, axis=1)
    return [
        Face(start, end - start, down, np.ascontiguousarray(piece))
        for (start, end), piece in zip(pairwise(rim), slices, strict=True)
    ]


def box(name: str, seed: int, size: tuple[float, float, float] = (0.13, 0.07, 0.18)) -> Shape:
    """Faces 0 to 3 are the front (towards -y), right, back and left; face 4 is the top."""
    x, y, z = np.diag(size)
    rim = [z + a * x / 2 + b * y / 2 for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1))]
    faces = [
        Face(
            start,
            end - start,
            -z,
            _print(10 * seed + side, size[side % 2], size[2], "" if side else name),
        )
        for side, (start, end) in enumerate(pairwise(rim))
    ]
    return Shape(name, (*faces, Face(rim[3], x, -y, _print(10 * seed + 4, size[0], size[1]))))


def can(name: str, seed: int, radius: float = 0.048, height: float = 0.14) -> Shape:
    angles = np.linspace(0, 2 * np.pi, 41)
    rim = np.column_stack([radius * np.cos(angles), radius * np.sin(angles), np.full(41, height)])
    wall = _strips(rim, np.array([0, 0, -height]), _print(10 * seed, 2 * np.pi * radius, height))
    x, y, _ = 2 * radius * np.eye(3)
    corner = np.array([-radius, radius, height])
    lid = Face(corner, x, -y, _print(10 * seed + 1, 2 * radius, 2 * radius), round=True)
    return Shape(name, (*wall, lid))


def sheet(name: str, seed: int, bend: float = 0, size: tuple[float, float] = (0.2, 0.15)) -> Shape:
    """A print that lies face up, arched so that its ends differ by `bend` degrees."""
    count = 24 if bend else 1
    slopes = np.radians(bend) * (0.5 - (np.arange(count) + 0.5) / count)
    steps = size[0] / count * np.column_stack([np.cos(slopes), np.zeros(count), np.sin(slopes)])
    rim = np.vstack([np.zeros(3), np.cumsum(steps, axis=0)])
    rim += (-rim[-1, 0] / 2, size[1] / 2, 0.002)
    return Shape(
        name, tuple(_strips(rim, np.array([0, -size[1], 0]), _print(10 * seed, *size, name)))
    )


def floor(texture: Array, side: float) -> Shape:
    x, y, _ = side * np.eye(3)
    return Shape("floor", (Face((y - x) / 2, x, -y, texture),))
