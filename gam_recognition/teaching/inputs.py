"""What the user gives for teaching: checked, and read one photo at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.masks import binary_mask
from gam_recognition.base.pixels import Array, size_of, split_alpha
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.units import check_distance
from gam_recognition.model.frame import Frame

Masks = str | Sequence[Array]
Boxes = Mapping[int, Sequence[float]] | Mapping[str, Sequence[float]]
LEARNED = "learned"


def is_method(mask: str) -> bool:
    """And not the name of a folder."""
    return mask in ("auto", "none", LEARNED) or mask.startswith(f"{LEARNED}:")


@dataclass(frozen=True, eq=False)
class Inputs:
    """Each sequence has an entry for each photo, and may read it only when asked."""

    names: Sequence[str]
    images: Sequence[Array]
    masks: Masks
    cameras: Sequence[Camera | None]
    depths: Sequence[Array | None]
    boxes: Mapping[int, Sequence[float]]

    def read(self, index: int) -> tuple[Frame, Array | None]:
        """With the mask, if that is given."""
        photo, alpha = split_alpha(self.images[index])
        frame = Frame.of(photo, self.cameras[index], self.depths[index])
        if self.cameras[index] and frame.problem:
            raise InputError(frame.problem)
        if not isinstance(self.masks, str):
            return frame, binary_mask(self.masks[index], size_of(photo))
        if self.masks == "none":
            return frame, np.ones(photo.shape[:2], bool)
        return frame, alpha >= 128 if alpha is not None and alpha.min() < 128 else None


def boxes_by_number(boxes: Boxes, names: Sequence[str]) -> dict[int, Sequence[float]]:
    """A photo is named by its file, with or without the folder and the suffix, or by its number."""
    numbers = {str(index): index for index in range(len(names))}
    numbers |= {Path(name).stem: index for index, name in enumerate(names)}
    numbers |= {name: index for index, name in enumerate(names)}
    found = {}
    for photo, box in boxes.items():
        index = numbers.get(Path(photo).name) if isinstance(photo, str) else photo
        if index is None or not 0 <= index < len(names):
            raise InputError(
                f"{photo}: a box names no such photo; the first is {[*names, 'none'][0]}"
            )
        found[index] = box
    return found


def stack_poses(poses: Sequence[Array | None]) -> Array:
    if any(pose is not None and np.shape(pose) != (4, 4) for pose in poses):
        raise InputError("each camera pose must be a 4x4 matrix")
    stacked = np.array([np.full((4, 4), np.nan) if pose is None else pose for pose in poses], float)
    stacked = stacked.reshape(-1, 4, 4)
    stacked[~np.isfinite(stacked).all(axis=(1, 2))] = np.nan
    # Cameras around an object lie about as far from their middle as from the object.
    if len(places := stacked[np.isfinite(stacked[:, 0, 0]), :3, 3]):
        spread = np.linalg.norm(places - places.mean(axis=0), axis=1)
        check_distance(float(np.median(spread)), "the list of poses")
    return stacked
