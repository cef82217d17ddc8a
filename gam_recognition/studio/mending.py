"""The user's steps on a photo's mask. Each can be undone."""

from collections.abc import Sequence

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, rescale_points
from gam_recognition.studio.mask_files import read_mask, shot_of, write_mask
from gam_recognition.studio.tray import Edit, Entry, Tray
from gam_recognition.teaching.mask_preview import mask_in_box
from gam_recognition.teaching.masks.strokes import brushed, clicked


def draw_box(tray: Tray, photo: Entry, box: Sequence[float], *, whole_box: bool) -> None:
    """A mechanism's edges are taken from the `whole_box`."""
    shot = shot_of(tray, photo).with_box(box)
    photo.found = write_mask(tray, photo, shot.in_box if whole_box else mask_in_box(shot))
    photo.edits.append(Edit(list(box)))


def stroke(tray: Tray, photo: Entry, points: Array, radius: float, *, add: bool) -> None:
    """In the photo's pixels. One point is a click, and more are a brush's line."""
    shot, key = shot_of(tray, photo), photo.edit.mended or photo.found
    mask = read_mask(tray, photo, key) if key else np.zeros(shot.size[::-1], bool)
    points = rescale_points(points, shot.photo_size, shot.size).clip(0, np.subtract(shot.size, 1))
    if len(points) == 1:
        mask = clicked(shot.image, mask, points[0], add=add)
    else:
        radius = min(radius * shot.size[0] / shot.photo_size[0], max(shot.size))
        mask = brushed(mask, points, radius, add=add)
    if not mask.any():
        raise InputError("that would leave nothing of the object; drag a box around it instead")
    photo.edits.append(Edit(photo.edit.box, write_mask(tray, photo, mask)))
