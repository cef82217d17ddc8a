"""What was learned, as a picture."""

import math

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, rescale_points, size_of, to_bgr
from gam_recognition.drawing.meshes import draw_mesh
from gam_recognition.drawing.pen import GREEN, RED, WHITE, Pen, colour
from gam_recognition.geometry.planar import rotation
from gam_recognition.grasping.points import anchors_of
from gam_recognition.model.joints import REVOLUTE
from gam_recognition.model.model import Model
from gam_recognition.model.view import View
from gam_recognition.parts.relations import Hierarchy, Relation
from gam_recognition.teaching.summary import region_corners

_TILE = 420
_RULER_STEPS = [factor * 10**power for power in range(1, 7) for factor in (1, 2, 5)]
_PARTS_SIDE = 1200
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


def draw_model(model: Model) -> Array:
    return _draw_parts(model) if model.shapes else _draw_views(model)


def _draw_views(model: Model) -> Array:
    """Each view with its backdrop dimmed, its regions coloured by track, and grasp points; and
    then the mesh."""
    meshes = draw_mesh(model, _TILE)
    count = len(model.views) + len(meshes)
    columns = min(math.ceil(math.sqrt(1.5 * count)), count)
    sheet = Pen(np.full((math.ceil(count / columns) * _TILE, columns * _TILE, 3), 40, np.uint8), 1)
    for index, picture in enumerate(meshes, len(model.views)):
        y, x = index // columns * _TILE, index % columns * _TILE
        sheet.canvas[y : y + _TILE, x : x + _TILE] = picture
    # Every view starts tracks of its own, so a share of them shows the coverage and hides less.
    thinning = max(1, round(len(model.root.tracks.owners) / len(model.views) / 250))
    track, owner = model.root.tracks.owners["track"], model.root.tracks.owners["view"]
    anchors = anchors_of(model)
    for index, view in enumerate(model.views):
        zoom = (_TILE - 30) / max(size_of(view.mask))
        width, height = (max(1, int(side * zoom)) for side in size_of(view.mask))
        tile = Pen(cv2.resize(to_bgr(view.image), (width, height), interpolation=cv2.INTER_AREA), 1)
        mask = cv2.resize(view.mask, (width, height), interpolation=cv2.INTER_NEAREST)
        tile.canvas[mask == 0] //= 3
        shown = (owner == index) & (track % thinning == 0)
        regions = model.root.tracks.regions[shown]
        regions["centre"] *= zoom
        regions["axes"] *= 0.6 * zoom
        for number, corners in zip(track[shown], region_corners(regions), strict=True):
            tile.line(corners, colour(int(number) // thinning), closed=True)
        for rim in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            tile.line(rim, GREEN, 2, closed=True)
        for anchor in (anchor for anchor in anchors if index in anchor.places):
            tile.dot(zoom * anchor.places[index][0], RED, 5)
            tile.label(anchor.name, zoom * anchor.places[index][0] + (6, -4), WHITE, 0.4)
        _draw_rulers(tile, view)
        y, x = index // columns * _TILE + 25, index % columns * _TILE + 5
        sheet.canvas[y : y + height, x : x + width] = tile.canvas
        sheet.label(view.name[:40], (x, y), WHITE)
    return sheet.canvas


def _draw_rulers(tile: Pen, view: View) -> None:
    """In the photo's own pixels, which are those of --box and --grasp."""
    size = np.array(size_of(tile.canvas))
    step = next(own for own in _RULER_STEPS if max(view.crop[2:]) <= 7 * own)
    for axis, (start, length) in enumerate(zip(view.crop[:2], view.crop[2:], strict=True)):
        for value in range(-(-start // step) * step, start + length, step):
            along, across = np.eye(2)[axis], np.eye(2)[1 - axis]
            place = along * (value - start) * size / length
            tile.line(np.array([place, place + 7 * across]), WHITE)
            tile.label(str(value), place + (0, 19) if axis == 0 else place + (7, 6), WHITE, 0.3)


def _draw_parts(model: Model) -> Array:
    """The parts in colour, the search tree, each part's search range in white, and the joints."""
    image = model.views[0].image
    zoom = _PARTS_SIDE / max(image.shape)
    pen = Pen(
        to_bgr(
            cv2.resize(
                image,
                None,
                fx=zoom,
                fy=zoom,
                interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC,
            )
        )
        // 2
    )

    def at(points: Array) -> Array:
        return rescale_points(points, size_of(image), size_of(pen.canvas))

    for number, part in enumerate(model.parts):
        for point in at(part.edges["position"]):
            pen.dot(point, colour(number), 1)
    hierarchy = Hierarchy(model)
    for parent, child in hierarchy.trees[hierarchy.roots[0]]:
        reference = model.shapes[child].reference
        for outline in _range_outlines(hierarchy.relations[parent, child], reference, 22 / zoom):
            pen.line(at(outline), WHITE, closed=True)
        pen.line(at(np.array([model.shapes[parent].reference, reference])), GREEN, 2)
    for joint in model.joints:
        place = (
            np.array(joint.axis)
            if joint.type == REVOLUTE
            else model.shapes[joint.child].reference + np.multiply(joint.axis, joint.observed[1])
        )
        if joint.type != REVOLUTE:
            pen.line(
                at(model.shapes[joint.child].reference + np.outer(joint.observed, joint.axis)),
                RED,
                3,
            )
        pen.dot(at(place), RED, 5)
        pen.label(joint.name, at(place) + (7, 16), WHITE, 0.33)
    for mark in model.marks:
        pen.dot(at(np.array([mark.x, mark.y])), WHITE, 5)
        pen.label(mark.name, at(np.array([mark.x, mark.y])) + (7, -5), WHITE, 0.38)
    for number, (part, shape) in enumerate(zip(model.parts, model.shapes, strict=True)):
        pen.dot(at(shape.reference), colour(number), 5)
        pen.label(
            part.name + " (root)" * (number == hierarchy.roots[0]),
            at(shape.reference) + (7, -5),
            colour(number),
            0.38,
        )
    return pen.canvas


def _range_outlines(relation: Relation, reference: Array, radius: float) -> list[Array]:
    """Where the reference point is sought, and a sector for the angles."""
    turns = [rotation(angle) for angle in np.linspace(*relation.angles, 40)]
    sector = np.array([reference, *(reference + turn @ (0, -radius) for turn in turns)])
    length = float(np.linalg.norm(relation.arm))
    if length < 1:
        return [relation.centre + _SQUARE @ relation.half_axes.T, sector]
    slack = relation.half_axes[0, 0] / length
    outer, inner = (
        [relation.centre + turn @ relation.arm * max(1 + side, 0) for turn in turns]
        for side in (slack, -slack)
    )
    return [np.array(outer + inner[::-1]), sector]
