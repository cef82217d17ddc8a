"""The masks with which teaching would start, for showing them before it does."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gam_recognition.base.pixels import Array
from gam_recognition.base.progress import Progress
from gam_recognition.base.threads import thread_count
from gam_recognition.teaching.cutting import Cutter
from gam_recognition.teaching.inputs import Inputs
from gam_recognition.teaching.masks.automatic import find_masks
from gam_recognition.teaching.masks.regions import cut_in_regions
from gam_recognition.teaching.shots import Shot


def mask_in_box(shot: Shot) -> Array:
    """From this photo alone, which is quick."""
    return cut_in_regions([shot], [shot.in_box], 1)[0]


class MaskPreview:
    """Reads the photos and the board once, for any number of changes to boxes and masks."""

    def __init__(
        self,
        inputs: Inputs,
        board: str | None,
        poses: Sequence[Array | None] | None,
        progress: Progress,
    ) -> None:
        cutter = Cutter(inputs, thread_count(0), progress)
        given, self.on_board = cutter.camera_poses(board, poses)
        self._survey = cutter.survey(given, on_board=self.on_board)
        self._given = cutter.masks
        """Those that came with the photos. A box overrules one."""

    def masks(
        self, boxes: Mapping[int, Sequence[float]], mended: Mapping[int, Array]
    ) -> list[Array | None]:
        """At the shots' size, as `mended` is. None where the object is not found."""
        shots = [shot.with_box(boxes.get(index)) for index, shot in enumerate(self._survey.shots)]
        given = [None if index in boxes else own for index, own in enumerate(self._given)]
        known = [mended.get(index, own) for index, own in enumerate(given)]
        found = find_masks(replace(self._survey, shots=shots), known)
        return [new if own is None else own for own, new in zip(known, found, strict=True)]
