"""What was learned, as a picture."""

import math

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, size_of, to_bgr
from gam_recognition.drawing.meshes import draw_mesh
from gam_recognition.drawing.parts import draw_linkage, draw_parts
from gam_recognition.drawing.pen import GREEN, RED, WHITE, Pen, colour
from gam_recognition.grasping.points import anchors_of
from gam_recognition.model.model import Model
from gam_recognition.model.view import View
from gam_recognition.teaching.summary import region_corners

_TILE = 420
_RULER_STEPS = [factor * 10**power for power in range(1, 7) for factor in (1, 2, 5)]


def draw_model(model: Model) -> Array:
    if model.is_spatial:
        return draw_linkage(model)
    return draw_parts(model) if model.shapes else _draw_views(model)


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
