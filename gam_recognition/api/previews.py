"""The masks of gathered photos, before anything is taught."""

from functools import lru_cache

from gam_recognition.api.photos import Lazy, Photos
from gam_recognition.base.progress import Progress
from gam_recognition.teaching.inputs import Inputs
from gam_recognition.teaching.mask_preview import MaskPreview


def preview_masks(
    photos: Photos, method: str, board: str | None, progress: Progress
) -> MaskPreview:
    count = len(photos.stills)
    frame = lru_cache(maxsize=4)(lambda index: next(photos.stills[index].frames()))
    inputs = Inputs(
        photos.names,
        Lazy(count, lambda index: frame(index).image),
        method,
        Lazy(count, lambda index: frame(index).camera),
        Lazy(count, lambda index: frame(index).depth),
        {},
    )
    turned = {n: frame(n).orientation.turn_pose(pose) for n, pose in photos.poses.items()}
    poses = [turned.get(index) for index in range(count)] if turned else None
    return MaskPreview(inputs, board, poses, progress)
