"""Masks by SAM 2.1, whose memory carries a box from one photo to the others."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gam_recognition.base.errors import InputError, pip_advice
from gam_recognition.base.pixels import Array
from gam_recognition.base.progress import Progress
from gam_recognition.teaching.shots import Shot

MODEL = "facebook/sam2.1-hiera-tiny"
_SIDE = 1024
_MEAN, _SPREAD = np.array([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], np.float32)
_BOX_CORNERS = (2, 3)
"""SAM's labels for them."""
_MEMORY = 3
"""Earlier photos to which each is compared, beside those with a box. Each takes a second."""


def learned_masks(
    shots: Sequence[Shot], folder: str, threads: int, progress: Progress
) -> list[Array | None]:
    """The weights are those in the `folder`, or else downloaded by name. None if it is not seen."""
    torch, transformers, network = _load(folder)
    torch.set_num_threads(threads)
    session = transformers.Sam2VideoInferenceSession(dtype=torch.float32)
    boxed = [index for index, shot in enumerate(shots) if shot.box]
    # From the first box on, since photos that follow each other are often alike.
    order = boxed + [n for n in np.roll(range(len(shots)), -boxed[0]).tolist() if n not in boxed]
    masks: list[Array | None] = [None] * len(shots)
    for step, index in enumerate(order):
        progress("masks", step, len(order))
        shot = shots[index]
        if shot.box:
            corners = np.cumsum(np.reshape(shot.box, (2, 2)), axis=0) * _SIDE / shot.size
            prompt = {
                "point_coords": torch.tensor(corners[None, None], dtype=torch.float32),
                "point_labels": torch.tensor([[_BOX_CORNERS]], dtype=torch.int32),
            }
            session.add_point_inputs(session.obj_id_to_idx(1), step, prompt)
            session.obj_with_new_inputs = [1]
        pixels = cv2.resize(shot.image, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)[..., ::-1]
        frame = torch.from_numpy((pixels / np.float32(255) - _MEAN) / _SPREAD).permute(2, 0, 1)
        odds = network(session, step, frame).pred_masks.squeeze().numpy()
        session.processed_frames[step] = None
        session.output_dict_per_obj[0]["non_cond_frame_outputs"].pop(step - _MEMORY, None)
        if (mask := cv2.resize(odds, shot.size) > 0).any():
            masks[index] = _without_specks(mask)
    return masks


def _load(folder: str) -> tuple[Any, Any, Any]:
    if folder and not Path(folder, "config.json").is_file():
        raise InputError(f"{folder}: no config.json; the folder must hold the files of {MODEL}")
    try:
        import torch
        import transformers
        from transformers import Sam2VideoModel
    except ImportError:
        raise InputError(f"learned masks need {pip_advice('torch transformers')}") from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        network = Sam2VideoModel.from_pretrained(
            folder or MODEL, use_safetensors=True, max_cond_frame_num=_MEMORY
        )
    except (OSError, ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:150]
        raise InputError(f"{folder or MODEL}: could not be loaded ({cause})") from None
    return torch, transformers, network.eval()


def _without_specks(mask: Array) -> Array:
    """Of the object in the background, and of the background in the object."""
    area = mask.sum()
    for is_object, least in ((True, 0.02 * area), (False, 0.003 * area)):
        _, labels = cv2.connectedComponents((mask == is_object).astype(np.uint8))
        mask = mask ^ ((labels > 0) & (np.bincount(labels.ravel())[labels] < least))
    return mask
