"""From the photos to views: read the board, find the masks, and cut the object out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import cv2
import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, split_alpha
from gam_recognition.base.progress import Progress
from gam_recognition.base.threads import each
from gam_recognition.model.view import View
from gam_recognition.teaching.board import OWN_BOARD, Board, calibrate, pose_on_board
from gam_recognition.teaching.ghosts import background_in
from gam_recognition.teaching.inputs import LEARNED, Inputs, stack_poses
from gam_recognition.teaching.masks.automatic import find_masks
from gam_recognition.teaching.masks.choice import UnclearError
from gam_recognition.teaching.masks.cut import convex, grown, width_of
from gam_recognition.teaching.masks.learned import learned_masks
from gam_recognition.teaching.masks.regions import cut_in_regions
from gam_recognition.teaching.shots import Shot
from gam_recognition.teaching.survey import Survey
from gam_recognition.teaching.views import TooSmallError, make_view

_Done = TypeVar("_Done")
_CLEANINGS = 3


@dataclass(eq=False)
class Cutter:
    inputs: Inputs
    threads: int
    progress: Progress
    origins: dict[View, int] = field(default_factory=dict)
    """The number of each view's photo."""
    shots: list[Shot] = field(default_factory=list)
    masks: list[Array | None] = field(default_factory=list)
    """At the shots' size."""
    is_found: list[bool] = field(default_factory=list)
    """For each mask, unless it was given."""
    skipped: list[str] = field(default_factory=list)

    def _each(self, stage: str, work: Callable[[int], _Done]) -> list[_Done]:
        names = self.inputs.names

        def named(index: int) -> _Done:
            try:
                return work(index)
            except InputError as error:
                is_named = names[index] in str(error)
                raise InputError(str(error) if is_named else f"{names[index]}: {error}") from None

        return each(
            named, range(len(names)), self.threads, lambda n: self.progress(stage, n, len(names))
        )

    def camera_poses(
        self, board: str | None, poses: Sequence[Array | None] | None
    ) -> tuple[Array | None, bool]:
        """From the named board, the `poses` or our own board; and whether a board gave them."""
        if board:
            return self.read_board(Board.parse(board)), True
        if poses is not None:
            return stack_poses(poses), False
        if self.inputs.masks != "none" and self.shows_own_board():
            return self.read_board(OWN_BOARD), True
        return None, False

    def shows_own_board(self) -> bool:
        images = self.inputs.images
        if len(images) < 2 or not hasattr(cv2, "aruco"):
            return False
        return any(OWN_BOARD.find(split_alpha(images[n])[0]) for n in {0, len(images) // 2})

    def read_board(self, board: Board) -> Array:
        """Returns the cameras' poses. Photos without a calibration get that from the board."""
        inputs = self.inputs
        corners = self._each(
            "board", lambda index: board.find(split_alpha(inputs.images[index])[0])
        )
        if not (seen := [own for own in corners if own]):
            raise InputError("no photo shows four markers of that board; check its dictionary")
        cameras = [*inputs.cameras]
        if not any(cameras):
            by_size = calibrate(seen)
            cameras = [
                by_size.get(own.size if own else inputs.images[index].shape[1::-1])
                for index, own in enumerate(corners)
            ]
        poses = [
            pose_on_board(own, camera) if own and camera else None
            for own, camera in zip(corners, cameras, strict=True)
        ]
        if sum(pose is not None for pose in poses) < len(seen) / 2:
            raise InputError(
                "the markers do not lie as the board's columns, rows and lengths say, or the "
                "calibration is wrong"
            )
        self.inputs = replace(inputs, cameras=cameras)
        return stack_poses(poses)

    def survey(self, poses: Array | None, *, on_board: bool) -> Survey:
        def shoot(index: int) -> tuple[Shot, Array | None]:
            frame, mask = self.inputs.read(index)
            shot = Shot.of(self.inputs.names[index], frame, self.inputs.boxes.get(index))
            if mask is not None:
                mask = (
                    cv2.resize(
                        mask.astype(np.uint8), shot.size, interpolation=cv2.INTER_NEAREST_EXACT
                    )
                    > 0
                )
            return shot, mask

        read = self._each("photos", shoot)
        self.shots, self.masks = [shot for shot, _ in read], [mask for _, mask in read]
        self.is_found = [mask is None for mask in self.masks]
        return Survey(self.shots, poses, on_board, self.threads)

    def cut(self, survey: Survey) -> list[View]:
        if any(self.is_found):
            self.progress("masks", 0, len(self.shots))
            self.masks = self._find_masks(survey)
        views = self._views()
        by_colours = survey.given is None and all(shot.depth is None for shot in self.shots)
        if self.inputs.masks == "auto" and self.inputs.boxes and by_colours and all(self.is_found):
            views = self._without_background(views)
        return views

    def _without_background(self, views: list[View]) -> list[View]:
        """A mat under the object is in all masks, but in each photo some of it is not."""
        numbers = [self.origins[view] for view in views]
        shots = [self.shots[number] for number in numbers]
        masks = [view.mask_at(shot.size) > 0 for view, shot in zip(views, shots, strict=True)]
        regions = [
            shot.in_box if shot.box else grown(convex(mask), 0.05 * width_of(mask))
            for shot, mask in zip(shots, masks, strict=True)
        ]
        known = [np.zeros_like(mask) for mask in masks]
        for _ in range(_CLEANINGS):
            found = background_in(views, shots, self.threads)
            if not any(own.any() for own in found):
                break
            known = [old | new for old, new in zip(known, found, strict=True)]
            masks = cut_in_regions(shots, regions, self.threads, known)
            for number, mask in zip(numbers, masks, strict=True):
                self.masks[number] = mask
            if len(views := self._views()) < len(shots):
                break
        return views

    def _views(self) -> list[View]:
        def view_or_cause(index: int) -> View | str:
            try:
                return self.view(index, self.masks[index])
            except TooSmallError as error:
                return f"{self.inputs.names[index]}: {error}"

        made = self._each("views", view_or_cause)
        self.skipped = [own for own in made if isinstance(own, str)]
        return [own for own in made if isinstance(own, View)]

    def view(self, index: int, mask: Array | None) -> View:
        frame, given = self.inputs.read(index)
        if given is None:
            if mask is None:
                raise TooSmallError("the object was not found in it; give it a --box")
            given = self.shots[index].to_photo(mask)
        pixels = given.astype(np.uint8) * np.uint8(255)
        view = make_view(self.inputs.names[index], frame.pixels, pixels, frame.depth, frame.camera)
        self.origins[view] = index
        return view

    def _find_masks(self, survey: Survey) -> list[Array | None]:
        method = self.inputs.masks
        if not (isinstance(method, str) and method.startswith(LEARNED)):
            return find_masks(survey, self.masks)
        shots: Sequence[Shot] = self.shots
        if not self.inputs.boxes:
            shots = _with_a_box(shots, find_masks(survey, self.masks))
        return learned_masks(shots, method.partition(":")[2], self.threads, self.progress)


def _with_a_box(shots: Sequence[Shot], masks: Sequence[Array | None]) -> list[Shot]:
    """In the photo whose mask has the usual size."""
    areas = {index: own.mean() for index, own in enumerate(masks) if own is not None}
    if len(areas) < len(shots) / 2:
        raise UnclearError("it is unclear which object is meant;")
    index = sorted(areas, key=areas.__getitem__)[len(areas) // 2]
    box = cv2.boundingRect(np.array(masks[index], np.uint8))
    return [replace(shot, box=box) if n == index else shot for n, shot in enumerate(shots)]
