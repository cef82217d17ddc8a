"""From a model image and examples to parts and joints."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.masks import binary_mask
from gam_recognition.base.names import check_name, printable
from gam_recognition.base.pixels import Array, size_of, split_alpha, to_grey
from gam_recognition.base.progress import Progress, silent
from gam_recognition.base.threads import thread_count
from gam_recognition.geometry.planar import misfit
from gam_recognition.model.model import MAX_EXAMPLES, SCALE_LIMITS, Mechanism, Model, Part
from gam_recognition.model.shape import MAX_SIDE, POLARITIES, Shape, load_scene
from gam_recognition.model.view import View
from gam_recognition.teaching.components import MIN_POINTS, model_edges
from gam_recognition.teaching.decomposition import ROUNDS, decompose
from gam_recognition.teaching.joints import fit_joints
from gam_recognition.teaching.motions import EdgeModel, Example


def teach_parts(
    name: str,
    image: Array,
    examples: Sequence[Array] = (),
    *,
    roi: tuple[int, int, int, int] | None = None,
    mask: Array | None = None,
    polarity: str = "use",
    scales: tuple[float, float] = (1, 1),
    image_name: str = "model",
    example_names: Sequence[str] | None = None,
    threads: int = 0,
    progress: Progress = silent,
) -> Model:
    """Learn an object's rigid parts and joints. Without examples it is one rigid shape.

    All images come from the same distance, square on to the plane in which the parts move.
    `roi` (x, y, width, height) or `mask` says where the object is in `image`. `scales` is the
    range of sizes at which it is later sought.
    """
    check_name(name)
    if polarity not in POLARITIES:
        raise InputError(f"the polarity is one of {', '.join(POLARITIES)}, not {polarity!r}")
    if not SCALE_LIMITS[0] <= scales[0] <= scales[1] <= SCALE_LIMITS[1]:
        raise InputError("scales must rise, within {} to {}".format(*SCALE_LIMITS))
    if len(examples) > MAX_EXAMPLES:
        raise InputError(f"{len(examples)} examples are more than the limit of {MAX_EXAMPLES}")
    greys = [to_grey(image), *map(to_grey, examples)]
    if any(max(grey.shape) > MAX_SIDE for grey in greys):
        raise InputError(f"{name}: shapes are taught from images of up to {MAX_SIDE} pixels a side")
    region = _region(image, roi, mask)
    points = model_edges(greys[0], region)
    if len(points) < MIN_POINTS:
        raise InputError(f"{name}: the model image has no clear edges there")

    shapes, motions = [Shape(greys[0], points)], np.zeros((0, 1, 3, 3))
    names = [printable(own) for own in example_names or ()] or [
        f"example {index + 1}" for index in range(len(examples))
    ]
    if len(examples):
        shown = [
            Example(own, size_of(grey), load_scene(grey, thread_count(threads)))
            for own, grey in zip(names, greys[1:], strict=True)
        ]
        steps, total = count(), (1 + ROUNDS) * len(shown)
        edges = EdgeModel(greys[0], points, getattr(_core.Polarity, polarity))
        shapes, motions = decompose(edges, shown, lambda stage: progress(stage, next(steps), total))
        if not shapes:
            raise InputError(f"{name}: {_not_found(names)}")
    motions = np.concatenate([np.tile(np.eye(3), (1, len(shapes), 1, 1)), motions])

    joints = fit_joints(shapes, motions)
    children = [joint.child for joint in joints]
    bases = sorted(
        set(range(len(shapes))) - set(children), key=lambda index: -len(shapes[index].points)
    )
    order = [bases[0], *children, *bases[1:]]
    view = View.whole(printable(image_name), greys[0], region * np.uint8(255))
    parts = tuple(
        Part(f"part_{number}", (view,), edges=shapes[index].points)
        for number, index in enumerate(order)
    )
    joints = [
        replace(
            joint,
            name=f"joint_{order.index(joint.child)}",
            parent=order.index(joint.parent),
            child=order.index(joint.child),
        )
        for joint in joints
    ]
    progress("done", 1, 1)
    warnings = _warnings(parts, motions[1:, order], names)
    sizes = (float(scales[0]), float(scales[1]))
    mechanism = Mechanism(tuple(greys[1:]), motions[:, order], polarity, sizes)
    return Model(name, parts, tuple(joints), (), mechanism, warnings)


def _region(image: Array, roi: tuple[int, int, int, int] | None, mask: Array | None) -> Array:
    width, height = size_of(image)
    alpha = split_alpha(image)[1]
    if mask is None and alpha is not None and alpha.min() < 128:
        mask = alpha
    region = np.ones((height, width), np.uint8)
    if mask is not None:
        # A mask that follows the outline must not cut the outline's own edge away.
        region = cv2.dilate(
            binary_mask(mask, (width, height)).astype(np.uint8), np.ones((5, 5), np.uint8)
        )
    if roi is not None:
        x, y, w, h = roi
        if not (0 <= x < x + w <= width and 0 <= y < y + h <= height):
            raise InputError(
                f"the region {x},{y},{w},{h} does not lie in the {width}x{height} image"
            )
        window = np.zeros_like(region)
        window[y : y + h, x : x + w] = 1
        region &= window
    return region


def _not_found(names: Sequence[str]) -> str:
    return (
        f"the object was not found in {', '.join(names)}. Take examples from the same distance "
        "and direction as the model image, and limit the region to the object."
    )


def _warnings(parts: Sequence[Part], motions: Array, names: Sequence[str]) -> tuple[str, ...]:
    lost, still, warnings = [], [], []
    for name, own in zip(names, motions, strict=True):
        found = np.flatnonzero(np.isfinite(own[:, 0, 0])).tolist()
        if not len(found):
            lost.append(name)
        elif len(found) < len(parts):
            hidden = [part.name for index, part in enumerate(parts) if index not in found]
            warnings.append(
                f"{name} does not show {', '.join(hidden)}. That does no harm if others do."
            )
        elif all(misfit(own[0], own[index], parts[index].edges) < 1.5 for index in found):
            still.append(name)
    if lost:
        warnings.append(_not_found(lost))
    if still:
        warnings.append(
            f"no part moves against another in {', '.join(still)}. If the object has moving "
            "parts, add examples with them in other positions."
        )
    return tuple(warnings)
