"""Flat mechanisms with exact joints, drawn by supersampling."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, Size
from gam_recognition.geometry.planar import motion_of, move
from gam_recognition.model.joints import PRISMATIC, REVOLUTE
from gam_recognition.model.model import Model

_SUPERSAMPLING = 7
"""Odd, so that an edge on whole pixels falls on a sample and is not rounded to one side."""
_BACKDROP = 200
SIZE = (640, 480)


@dataclass(frozen=True, eq=False)
class Link:
    """Polygons with their grey values, in the model image. Later links cover earlier ones."""

    polygons: tuple[tuple[Array, int], ...]
    parent: int | None = None
    axis: tuple[float, float] = (0, 0)
    span: float = 0
    """Positions lie within plus and minus this."""
    type: str = REVOLUTE


Mechanism = tuple[Link, ...]


def _disc(x: float, y: float, width: float, height: float | None = None) -> Array:
    angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    return np.column_stack([x + width * np.cos(angles), y + (height or width) * np.sin(angles)])


def _bar(
    start: tuple[float, float], end: tuple[float, float], width: float, skip: float = 0
) -> Array:
    along = np.subtract(end, start) / np.linalg.norm(np.subtract(end, start))
    side, first, last = (
        along[::-1] * (-width / 2, width / 2),
        start + skip * along,
        end - skip * along,
    )
    return np.array([first + side, last + side, last - side, first - side])


def figure() -> Mechanism:
    """A stick figure of 18 components in 10 parts, whose left and right limbs are alike."""
    trunk = np.array([(280, 165), (360, 165), (352, 285), (288, 285)], float)
    emblem = np.array(
        [(303, 182), (338, 182), (338, 192), (314, 192), (314, 215), (303, 215)], float
    )
    body = (
        (trunk, 60),
        (emblem, 230),
        (_disc(328, 236, 7), 230),
        (_bar((300, 264), (340, 264), 9), 230),
    )
    hat = np.array([(288, 88), (352, 88), (334, 62), (310, 66)], float)
    face = [(_disc(x, 116, 5), 230) for x in (309, 331)]
    head = (
        (_disc(320, 125, 28, 31), 70),
        (hat, 40),
        *face,
        (_bar((320, 122), (320, 133), 5), 230),
        (_bar((308, 142), (332, 142), 6), 230),
    )
    links = [Link(body), Link(head, 0, (320, 160), 0.4)]
    for side in (-1, 1):
        for chain in (((46, 174), (102, 208), (132, 266)), ((20, 291), (38, 356), (42, 422))):
            joints = [(320.0 + side * x, float(y)) for x, y in chain]
            links.append(Link(((_bar(joints[0], joints[1], 18, 8), 60),), 0, joints[0], 0.3))
            links.append(
                Link(((_bar(joints[1], joints[2], 12, 8), 60),), len(links) - 1, joints[1], 0.5)
            )
    return tuple(links)


def chain() -> Mechanism:
    """Three links that overlap at their pins."""
    pins = [(170.0, 260.0), (290.0, 215.0), (385.0, 265.0), (462.0, 225.0)]
    links = []
    for index, (width, grey) in enumerate(((40, 50), (31, 105), (23, 30))):
        start, end = pins[index], pins[index + 1]
        hole = _disc(0.62 * start[0] + 0.38 * end[0], 0.62 * start[1] + 0.38 * end[1], width / 5)
        solid = [
            (_bar(start, end, width), grey),
            (_disc(*start, width / 2), grey),
            (_disc(*end, width / 2), grey),
        ]
        links.append(Link((*solid, (hole, _BACKDROP)), index - 1 if index else None, start, 0.9))
    return tuple(links)


def slider() -> Mechanism:
    """A carriage on a rail."""
    rail = (
        (_bar((180, 240), (460, 240), 26), 110),
        (_bar((170, 195), (170, 285), 30), 50),
        (_disc(462, 240, 27), 50),
    )
    carriage = np.array([(285, 208), (345, 208), (345, 272), (315, 296), (285, 272)], float)
    return Link(rail), Link(((carriage, 30), (_disc(305, 232, 9), 220)), 0, (1, 0), 70, PRISMATIC)


@dataclass(frozen=True, eq=False)
class Posed:
    image: Array
    positions: Array
    """For each link, its joint's position; 0 for the base."""
    motions: Array


def link_motions(mechanism: Mechanism, base: Array, positions: Sequence[float] | Array) -> Array:
    motions: list[Array] = []
    for link, position in zip(mechanism, positions, strict=True):
        x, y = link.axis
        own = motion_of((x, y, position, 1), np.array([x, y]))
        if link.type == PRISMATIC:
            own = motion_of((x * position, y * position, 0, 1), np.zeros(2))
        motions.append(base if link.parent is None else motions[link.parent] @ own)
    return np.array(motions)


def paint(
    polygons: Sequence[tuple[Array, int]], size: Size = SIZE, noise: float = 0, seed: int = 0
) -> Array:
    canvas = np.full((size[1] * _SUPERSAMPLING, size[0] * _SUPERSAMPLING), _BACKDROP, np.uint8)
    for polygon, grey in polygons:
        fine = np.rint(((polygon + 0.5) * _SUPERSAMPLING - 0.5) * 16).astype(np.int32)
        cv2.fillPoly(canvas, [fine], (grey,), shift=4)
    image = cv2.GaussianBlur(
        cv2.resize(canvas, size, interpolation=cv2.INTER_AREA).astype(np.float32), (0, 0), 0.6
    )
    return np.clip(
        image + np.random.default_rng(seed).normal(0.5, noise, image.shape), 0, 255
    ).astype(np.uint8)


def polygons_of(mechanism: Mechanism, motions: Array) -> list[tuple[Array, int]]:
    return [
        (move(motion, polygon), grey)
        for link, motion in zip(mechanism, motions, strict=True)
        for polygon, grey in link.polygons
    ]


def model_image(mechanism: Mechanism) -> Array:
    return paint([polygon for link in mechanism for polygon in link.polygons], noise=1)


def posed(
    mechanism: Mechanism, seed: int, *, clutter: int = 0, noise: float = 2, turn: float = np.pi
) -> Posed:
    """At random joint positions, turned by up to `turn`, over so many pieces of clutter."""
    random = np.random.default_rng(seed)
    positions = np.array(
        [random.uniform(-link.span, link.span) * (link.parent is not None) for link in mechanism]
    )
    centre = np.array(SIZE) / 2
    x, y = centre + random.uniform(-20, 20, 2)
    motions = link_motions(
        mechanism, motion_of((x, y, random.uniform(-turn, turn), 1), centre), positions
    )
    pieces = [
        (
            random.random(2) * SIZE + random.uniform(-45, 45, (random.integers(3, 6), 2)),
            int(random.integers(130, 256)),
        )
        for _ in range(clutter)
    ]
    return Posed(
        paint(pieces + polygons_of(mechanism, motions), SIZE, noise, seed), positions, motions
    )


def true_positions(mechanism: Mechanism, model: Model, scene: Posed) -> dict[str, float]:
    """What each joint of a taught model should read. Its parts must be the mechanism's links."""

    def link_of(points: Array) -> int:
        def gap(link: Link) -> float:
            outlines = [polygon.astype(np.float32) for polygon, _ in link.polygons]
            return float(
                np.median(
                    [
                        min(abs(cv2.pointPolygonTest(o, p, True)) for o in outlines)
                        for p in points["position"][::9].tolist()
                    ]
                )
            )

        return min(range(len(mechanism)), key=lambda index: gap(mechanism[index]))

    links, positions = [link_of(part.edges) for part in model.parts], {}
    for joint in model.joints:
        parent, child = links[joint.parent], links[joint.child]
        if mechanism[child].parent != parent and mechanism[parent].parent != child:
            raise ValueError(f"{joint.name} joins links {parent} and {child}, which have no joint")
        positions[joint.name] = (
            scene.positions[child]
            if mechanism[child].parent == parent
            else -scene.positions[parent]
        )
    return positions
