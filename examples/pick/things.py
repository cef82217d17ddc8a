"""The objects of the simulation. Only MuJoCo gets to see these shapes."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.synthetic import shapes
from gam_recognition.synthetic.solids import SOLIDS, Solid, lemon, random_solid

_TILE = 512
"""The height of a print's texture."""


@dataclass(frozen=True, eq=False)
class Print:
    vertices: Array
    faces: Array
    uv: Array
    texture: Array


@dataclass(frozen=True, eq=False)
class Thing:
    pieces: Solid
    """Convex, in metres."""
    rgb: tuple[float, float, float]
    print: Print | None = None


def _printed(shape: shapes.Shape) -> Thing:
    """With the textures of all faces side by side in one."""
    widths = [
        max(f.texture.shape[1] * _TILE // shape.faces[0].texture.shape[0], 2) for f in shape.faces
    ]
    starts = np.cumsum([0, *widths])
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    ring = 0.5 + 0.5 * np.column_stack([np.cos(angles), np.sin(angles)])
    vertices: list[Array] = []
    faces, uv, tiles = [], [], []
    for face, start, width in zip(shape.faces, starts, widths, strict=False):
        rim = ring if face.round else np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        faces += [len(vertices) + np.array([0, n + 1, n]) for n in range(1, len(rim) - 1)]
        vertices += list(face.corner + rim @ np.array([face.right, face.down]))
        uv += list((rim * (width, 1) + (start, 0)) / (starts[-1], 1))
        tiles.append(cv2.resize(face.texture, (width, _TILE), interpolation=cv2.INTER_AREA))
    points = np.array(vertices)
    # The solid lies just inside the print.
    inner = points.mean(axis=0) + 0.995 * (points - points.mean(axis=0))
    return Thing(
        (inner,), (0.8, 0.8, 0.8), Print(points, np.array(faces), np.array(uv), np.hstack(tiles))
    )


def _cup(radius: float = 0.045, height: float = 0.07, wall: float = 0.005) -> Solid:
    """Wider than the gripper opens."""
    angles = np.linspace(0, 2 * np.pi, 25)
    rim = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])

    def piece(points: Array, radii: tuple[float, ...], top: float) -> Array:
        return np.concatenate([r * points + (0, 0, z) for r in radii for z in (0, top)])

    walls = (piece(rim[n : n + 2], (radius, radius - wall), height) for n in range(24))
    return (piece(rim, (radius - wall,), wall), *walls)


@cache
def things() -> dict[str, Thing]:
    """Eight printed and nine plain."""
    boxes = {
        "tea": (0.11, 0.06, 0.07),
        "pasta": (0.10, 0.045, 0.14),
        "soap": (0.09, 0.058, 0.035),
        "pills": (0.075, 0.04, 0.09),
        "paste": (0.16, 0.045, 0.04),
    }
    cans = {"soup": (0.033, 0.10), "tuna": (0.036, 0.04), "spice": (0.025, 0.09)}
    printed = [shapes.box(name, n, size) for n, (name, size) in enumerate(boxes.items(), 1)]
    printed += [shapes.can(name, n, *size) for n, (name, size) in enumerate(cans.items(), 11)]
    random = np.random.default_rng(1)
    return {shape.name: _printed(shape) for shape in printed} | {
        "bracket": Thing(SOLIDS["bracket"], (0.25, 0.4, 0.75)),
        "flange": Thing(SOLIDS["flange"], (0.75, 0.3, 0.2)),
        "tee": Thing(SOLIDS["tee"], (0.85, 0.85, 0.85)),
        "lever": Thing(SOLIDS["lever"], (0.2, 0.55, 0.3)),
        "bolt": Thing(SOLIDS["bolt"], (0.3, 0.3, 0.33)),
        "lemon": Thing((lemon().vertices,), (0.95, 0.85, 0.15)),
        "cup": Thing(_cup(), (0.2, 0.65, 0.7)),
        "toy": Thing(random_solid(random), (0.9, 0.5, 0.1)),
        "knob": Thing(random_solid(random), (0.55, 0.3, 0.65)),
    }
