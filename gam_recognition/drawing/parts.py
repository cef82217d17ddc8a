"""The parts and joints of a mechanism, as a picture."""

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, rescale_points, size_of, to_bgr
from gam_recognition.drawing.meshes import poses_around
from gam_recognition.drawing.pen import GREEN, RED, WHITE, Pen, colour
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.planar import move, rotation
from gam_recognition.geometry.transforms import apply
from gam_recognition.model.joints import REVOLUTE
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.model.model import Model
from gam_recognition.parts.relations import Hierarchy, Relation

_PARTS_SIDE, _TILE = 1200, 420
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


def draw_linkage(model: Model) -> Array:
    """The model image, and the parts in colour from three sides, with their axes in red."""
    view, surface, camera = model.views[0], model.root.surface, Camera.usual((_TILE, _TILE))
    assert surface
    meshes = [SourceMesh(p.mesh.vertices, p.mesh.faces) for p in model.parts if p.mesh]
    points = np.concatenate([own.vertices for own in meshes])
    centre, radius = (points.min(0) + points.max(0)) / 2, np.linalg.norm(np.ptp(points, axis=0)) / 2
    zoom = _TILE / max(size_of(view.image))
    photo = Pen(np.full((_TILE, _TILE, 3), 40, np.uint8), 1)
    small = cv2.resize(to_bgr(view.image), None, fx=zoom, fy=zoom)[:_TILE, :_TILE]
    photo.canvas[: small.shape[0], : small.shape[1]] = small
    for mark in model.marks:
        photo.dot(place := zoom * view.from_photo(np.array([mark.x, mark.y])), RED, 5)
        photo.label(mark.name, place + (6, -4), WHITE, 0.4)
    tiles = [photo.canvas]
    for pose in poses_around(surface.upright, centre, float(radius)):
        pen, nearest = Pen(np.full_like(photo.canvas, 40), 1), np.full((_TILE, _TILE), np.inf)
        for number, mesh in enumerate(meshes):
            seen = mesh.render(camera, pose)
            shown = (seen.depth > 0) & (seen.depth < nearest)
            light = seen.light[shown[seen.depth > 0]]
            pen.canvas[shown], nearest[shown] = np.outer(light, colour(number)), seen.depth[shown]
        for part, mesh in zip(model.parts, meshes, strict=True):
            pen.label(
                part.name, camera.project(apply(pose, mesh.vertices)).mean(axis=0), WHITE, 0.38
            )
        for name, line in ((j.name, j.line) for j in model.joints if j.line):
            ends = line.point + np.outer((-0.7 * radius, 0.7 * radius), line.direction)
            pen.line(pixels := camera.project(apply(pose, ends)), RED, 2)
            pen.label(name, pixels[1], WHITE, 0.38)
        tiles.append(pen.canvas)
    return np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])


def draw_parts(model: Model) -> Array:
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
    hierarchy, plane = Hierarchy(model), model.mechanism.plane
    back = np.linalg.inv(plane)
    for parent, child in hierarchy.trees[hierarchy.roots[0]]:
        reference = model.shapes[child].reference
        middle = move(plane, reference)
        for outline in _range_outlines(hierarchy.relations[parent, child], middle, 22 / zoom):
            pen.line(at(move(back, outline)), WHITE, closed=True)
        pen.line(at(np.array([model.shapes[parent].reference, reference])), GREEN, 2)
    for joint in model.joints:
        place = move(back, np.array(joint.axis))
        if joint.type != REVOLUTE:
            start = move(plane, model.shapes[joint.child].reference)
            _, place = ends = move(back, start + np.outer(joint.observed, joint.axis))
            pen.line(at(ends), RED, 3)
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
