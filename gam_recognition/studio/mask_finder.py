"""Finding the masks of all photos in the background, anew after each change."""

import threading
import time
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.model.model import Model
from gam_recognition.studio import tray as roles
from gam_recognition.studio.errors import explain
from gam_recognition.studio.jobs import Cancelled
from gam_recognition.studio.lesson import Lesson
from gam_recognition.studio.mask_files import read_mask, shot_of, write_mask
from gam_recognition.studio.tray import Entry, Tray
from gam_recognition.teaching.mask_preview import MaskPreview

_QUIET = 0.4
"""Seconds without a change before it starts, since files and strokes come in bursts."""


class MaskFinder:
    def __init__(self, tray: Tray) -> None:
        self._tray, self._wake = tray, threading.Event()
        self._preview: tuple[object, MaskPreview] | None = None
        self._done: object = None
        """What the masks were last found for."""
        self.problem = ""
        threading.Thread(target=self._work, daemon=True).start()

    def is_behind(self, lesson: Lesson) -> bool:
        """Asking also sets it to work."""
        if _question(lesson) == self._done:
            return False
        self._wake.set()
        return bool(lesson.entries)

    def sees_board(self, lesson: Lesson) -> bool:
        key, preview = self._preview or (None, None)
        return bool(preview and preview.on_board and key == _files(lesson))

    def adopt(self, lesson: Lesson, model: Model) -> None:
        """Show the masks that teaching ended with, for it improves on the first ones."""
        names = [entry.name for entry in lesson.entries]
        views = {view.name: view for view in model.views if names.count(view.name) == 1}
        masks = [
            views[own.name].mask_at(shot_of(self._tray, own).size) if own.name in views else None
            for own in lesson.entries
        ]
        self._show(lesson, masks, "")

    def _work(self) -> None:
        while self._wake.wait():
            self._wake.clear()
            lesson = Lesson.of(self._tray)
            time.sleep(_QUIET)
            try:
                self._check(lesson)
                self._answer(lesson)
            except Cancelled:
                continue
            except Exception as error:  # The thread must go on.
                self._done, self.problem = _question(lesson), explain(error)

    def _answer(self, lesson: Lesson) -> None:
        try:
            masks, problem = self._find(lesson), ""
        except InputError as error:
            masks, problem = [None] * len(lesson.entries), explain(error)
        self._show(lesson, masks, problem)

    def _check(self, lesson: Lesson) -> None:
        if _question(lesson) == self._done or _question(Lesson.of(self._tray)) != _question(lesson):
            raise Cancelled

    def _show(self, lesson: Lesson, masks: Sequence[Array | None], problem: str) -> None:
        if not lesson.entries:
            self._done, self.problem = _question(lesson), ""
            return
        with self._tray.changing(by_user=False) as contents:
            if is_current := _question(Lesson(self._tray, contents)) == _question(lesson):
                for photo, mask in zip(contents.of_role(roles.PHOTO), masks, strict=True):
                    if mask is not None or not photo.edit.box:
                        photo.found = write_mask(self._tray, photo, mask)
        # Only now that the tray is written, or a reader could take the old masks for the new.
        if is_current:
            self._done, self.problem = _question(lesson), problem

    def _find(self, lesson: Lesson) -> Sequence[Array | None]:
        entries = lesson.entries
        if not entries:
            return []
        if lesson.contents.is_mechanism:
            return [self._region(lesson, entries[0]), *[None] * (len(entries) - 1)]
        if self._preview is None or self._preview[0] != _files(lesson):
            # Mended masks are left out here, so that undoing one needs no new reading.
            plain = [replace(entry, edits=[]) for entry in entries]
            preview = lesson.preview(plain, lambda *_: self._check(lesson))
            self._preview = _files(lesson), preview
        mended = {
            index: read_mask(self._tray, photo, photo.edit.mended)
            for index, photo in enumerate(entries)
            if lesson.edit_of(photo).mended
        }
        return self._preview[1].masks(lesson.boxes, mended)

    def _region(self, lesson: Lesson, photo: Entry) -> Array:
        """Of a mechanism's first photo, in which its edges are taken."""
        shot, given = shot_of(self._tray, photo), lesson.given_mask(photo)
        if given is None:
            return shot.with_box(photo.edit.box).in_box
        return cv2.resize(given.astype(np.uint8), shot.size, interpolation=cv2.INTER_NEAREST) > 0


def _files(lesson: Lesson) -> object:
    settings = lesson.contents.settings
    usable = [entry.id for entry in lesson.contents.present if entry.role != roles.REFUSED]
    return usable, settings.kind, settings.board, settings.fills_photo


def _question(lesson: Lesson) -> object:
    """All that the masks depend on."""
    return _files(lesson), [entry.revision for entry in lesson.entries]
