"""From a model image and examples to parts and joints."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.masks import binary_mask
from gam_recognition.base.names import check_name, printable
from gam_recognition.base.pixels import Array, size_of, split_alpha, to_bgr, to_grey
from gam_recognition.base.progress import Progress, silent
from gam_recognition.base.threads import thread_count
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.planar import misfit, pose_of
from gam_recognition.model.frame import Frame
from gam_recognition.model.joints import between_parts
from gam_recognition.model.model import MAX_EXAMPLES, SCALE_LIMITS, Mechanism, Model, Part
from gam_recognition.model.shape import MAX_SIDE, POLARITIES, in_colour_if_any
from gam_recognition.model.view import View
from gam_recognition.teaching.base_part import find_base
from gam_recognition.teaching.components import MIN_POINTS
from gam_recognition.teaching.decomposition import decompose
from gam_recognition.teaching.edges import model_edges, with_insides
from gam_recognition.teaching.joints import fit_joint
from gam_recognition.teaching.leftovers import out_of_plane
from gam_recognition.teaching.motions import FLEX, LOOSE, STRICT, Example, Examples, is_known
from gam_recognition.teaching.pieces import Pieces
from gam_recognition.teaching.pointers import add_pointers
from gam_recognition.teaching.spatial import teach_spatial

MAX_DEPTH_FRAMES = 100
_MAX_UNEXPLAINED = 0.55
"""Of the edges, in half of the examples."""
_SCALE_MARGIN, _EXACT = 1.05, 0.08


def teach_parts(
    name: str,
    image: Array,
    examples: Sequence[Array] = (),
    *,
    roi: tuple[int, int, int, int] | None = None,
    mask: Array | None = None,
    polarity: str = "use",
    scales: tuple[float, float] = (1, 1),
    camera: Camera | None = None,
    depths: Sequence[Array] | None = None,
    before: int = 0,
    image_name: str = "model",
    example_names: Sequence[str] | None = None,
    threads: int = 0,
    progress: Progress = silent,
) -> Model:
    """Learn an object's rigid parts and joints. Without examples it is one rigid shape.

    The parts move in one plane, which all images show from about the same direction.
    `roi` (x, y, width, height) or `mask` says where the object is in `image`. `scales` is the
    range of sizes at which it is later sought.

    With the `camera`, and `depths` for the image and then each example, the joints may lie anywhere
    in space. The examples are then the frames of a recording in their order, and the first so many
    of them were taken `before` the image.
    """
    check_name(name)
    if polarity not in POLARITIES:
        raise InputError(f"the polarity is one of {', '.join(POLARITIES)}, not {polarity!r}")
    if not SCALE_LIMITS[0] <= scales[0] <= scales[1] <= SCALE_LIMITS[1]:
        raise InputError("scales must rise, within {} to {}".format(*SCALE_LIMITS))
    if depths is not None:
        frames = _depth_frames([image, *examples], depths, camera, before)
        region = region_of(image, roi, mask)
        return teach_spatial(name, frames, before, region, printable(image_name), progress)
    if len(examples) > MAX_EXAMPLES:
        raise InputError(f"{len(examples)} examples are more than the limit of {MAX_EXAMPLES}")
    # Where light and dark may swap, so may the colours.
    picture = in_colour_if_any(split_alpha(image)[0]) if polarity == "use" else to_grey(image)
    others = [(to_bgr if picture.ndim == 3 else to_grey)(example) for example in examples]
    if any(max(own.shape) > MAX_SIDE for own in (picture, *others)):
        raise InputError(f"{name}: shapes are taught from images of up to {MAX_SIDE} pixels a side")
    region = region_of(image, roi, mask)
    points = model_edges(picture, region)
    if len(points) < MIN_POINTS:
        raise InputError(f"{name}: the model image has no clear edges there")
    view = View.whole(printable(image_name), picture, region * np.uint8(255))
    mechanism = Mechanism(polarity=polarity, scales=(float(scales[0]), float(scales[1])))
    if not others:
        part = Part("part_0", (view,), edges=with_insides(points, picture))
        return Model(name, (part,), mechanism=mechanism)

    names = [printable(own) for own in example_names or ()]
    names = names or [f"example {index + 1}" for index in range(len(others))]
    shown = [Example(n, own) for n, own in zip(names, others, strict=True)]
    sign, workers = getattr(_core.Polarity, polarity), thread_count(threads)
    all_examples = Examples(
        picture, with_insides(points, picture, deep=False), shown, sign, workers
    )
    pieces = _decomposed(name, all_examples, progress)
    model = _model_of(name, view, pieces, replace(mechanism, examples=tuple(map(to_grey, others))))
    progress("done", 1, 1)
    return replace(model, warnings=_warnings(model, pieces))


def _depth_frames(
    images: Sequence[Array], depths: Sequence[Array], camera: Camera | None, before: int
) -> list[Frame]:
    if camera is None:
        raise InputError("joints in space need the camera's calibration as well as depth")
    if len(depths) != len(images) or not 0 <= before < len(images) <= MAX_DEPTH_FRAMES + 1:
        raise InputError(
            f"give depth for the image and for each of up to {MAX_DEPTH_FRAMES} examples"
        )
    frames = [Frame.of(image, camera, depth) for image, depth in zip(images, depths, strict=True)]
    if problem := next((frame.problem for frame in frames if frame.depth is None), None):
        raise InputError(problem)
    return [*frames[1 : before + 1], frames[0], *frames[before + 1 :]]


def _decomposed(name: str, examples: Examples, progress: Progress) -> Pieces:
    def with_parts(pieces: Pieces) -> Pieces:
        add_pointers(pieces)
        decompose(pieces, lambda: progress("parts", len(pieces.all), len(pieces.all) + 1))
        return pieces

    progress("base", 0, 1)
    # Perspective could also stand in for a short slide, so it is fitted only where it is needed.
    examples.flex = 0.0
    exact = Pieces(examples, *base) if (base := find_base(examples)) else None
    if exact and _is_exact(exact) and with_parts(exact).unexplained(STRICT).mean() < _EXACT:
        return exact
    examples.flex = FLEX
    if (base := find_base(examples)) is None:
        raise InputError(f"{name}: {_not_found([example.name for example in examples.all])}")
    pieces = with_parts(Pieces(examples, *base))
    if names := out_of_plane(pieces):
        raise InputError(
            f"{name}: a part moves out of the image's plane in {', '.join(names)}. Look along its "
            "hinge or across its slide, or teach it with depth and a calibration."
        )
    if np.median(pieces.unexplained().mean(axis=1)) > _MAX_UNEXPLAINED:
        raise InputError(
            f"{name}: no hinges or slides explain how it changes in the examples. Limit the region "
            "to the object, and move it in a plane; or teach it with depth and a calibration."
        )
    return pieces


def _is_exact(pieces: Pieces) -> bool:
    """Whether the base lies to a fraction of a pixel where it should."""
    base, examples = pieces.all[0], pieces.examples
    shown = np.flatnonzero(is_known(base.motions)).tolist()
    loose, strict = (
        np.mean([examples.measure(n, base.motions[n], base.members, own).score for n in shown])
        for own in (LOOSE, STRICT / 2)
    )
    return bool(strict > (1 - _EXACT) * loose and len(shown) > len(examples) / 2)


def _model_of(name: str, view: View, pieces: Pieces, mechanism: Mechanism) -> Model:
    if pieces.become_rigid():
        mechanism = replace(mechanism, flex=0.0)
    else:
        base = pieces.all[0]
        sizes = [
            pose_of(own, base.shape.reference)[3] for own in base.motions[is_known(base.motions)]
        ]
        low, high = min(1, *sizes) / _SCALE_MARGIN, max(1, *sizes) * _SCALE_MARGIN
        scales = min(mechanism.scales[0], low), max(mechanism.scales[1], high)
        mechanism = replace(mechanism, scales=scales, plane=pieces.plane, flex=pieces.examples.flex)
    motions = np.stack([piece.motions for piece in pieces.all], axis=1)
    motions = np.concatenate([np.tile(np.eye(3), (1, len(pieces.all), 1, 1)), motions])
    parts = tuple(
        Part(f"part_{number}", (view,), edges=with_insides(piece.shape.points, view.image))
        for number, piece in enumerate(pieces.all)
    )
    joints = []
    for joint in filter(None, (piece.joint for piece in pieces.all)):
        between = between_parts(motions, joint.parent, joint.child)
        fit = fit_joint(joint.type, pieces.all[joint.child].shape, between, mechanism.plane)
        fitted = replace(fit.joint, parent=joint.parent, child=joint.child) if fit else joint
        joints.append(replace(fitted, name=f"joint_{joint.child}"))
    return Model(name, parts, tuple(joints), (), replace(mechanism, motions=motions))


def region_of(image: Array, roi: tuple[int, int, int, int] | None, mask: Array | None) -> Array:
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


def _warnings(model: Model, pieces: Pieces) -> tuple[str, ...]:
    parts, motions, lost, still, warnings = model.parts, model.mechanism.motions[1:], [], [], []
    names = [example.name for example in pieces.examples.all]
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
