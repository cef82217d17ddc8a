"""From unordered photos to a model."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.masks import binary_mask
from gam_recognition.base.names import check_name
from gam_recognition.base.pixels import Array, size_of, split_alpha
from gam_recognition.base.progress import Progress, silent
from gam_recognition.base.threads import thread_count
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.units import check_distance, check_size
from gam_recognition.model.frame import Frame
from gam_recognition.model.model import Model, Part
from gam_recognition.model.view import MAX_VIEWS, View
from gam_recognition.teaching.backdrop import find_object
from gam_recognition.teaching.reconstruction import reconstruct
from gam_recognition.teaching.tracks import join_tracks
from gam_recognition.teaching.views import make_view

Masks = Literal["auto", "none"] | Sequence[Array]

MIN_FEATURES = 30
"""With fewer in every view, nothing could ever be matched."""


def teach(
    name: str,
    images: Sequence[Array],
    masks: Masks = "auto",
    *,
    camera: Camera | Sequence[Camera | None] | None = None,
    depths: Sequence[Array | None] | None = None,
    poses: Sequence[Array | None] | None = None,
    size: float | None = None,
    view_names: Sequence[str] | None = None,
    threads: int = 0,
    progress: Progress = silent,
) -> Model:
    """Learn an object from grey, BGR or BGRA photos of it.

    `masks` is "auto" (the alpha channel, or else whatever stands out from the backdrop), "none"
    (the whole photo) or one array per photo that is non-zero on the object.

    For poses in metres, give the `camera` and one of: registered `depths`; the camera's `poses`
    in the object's frame, as 4x4 matrices; or the `size` of the object's longest side. A flat
    object that was photographed once, square on, needs only its size. `camera` may be a list, for
    photos that are turned in different ways.
    """
    check_name(name)
    if isinstance(images, np.ndarray) and images.ndim < 4 and images.shape[-1] <= 4:
        raise InputError("the photos must be a list, also if there is only one")
    count = len(images)
    if not 1 <= count <= MAX_VIEWS:
        raise InputError(f"{name}: teaching takes 1 to {MAX_VIEWS} photos, not {count}")
    if masks not in ("auto", "none") if isinstance(masks, str) else len(masks) != count:
        raise InputError(f"{name}: masks must be 'auto', 'none' or one array for each photo")
    names = view_names or [f"view_{index}" for index in range(count)]
    cameras = [camera] * count if isinstance(camera, Camera | None) else camera
    if any(given is not None and len(given) != count for given in (names, cameras, depths, poses)):
        raise InputError(
            f"{name}: view names, cameras, depths and poses must be one for each photo"
        )
    metric = _check_metric(count, camera is not None, depths is not None, poses is not None, size)
    stacked = _stack(poses)

    views = []
    for index, view_name in enumerate(names):
        progress("views", index, 2 * count)
        image, mask = images[index], masks if isinstance(masks, str) else masks[index]
        try:
            depth = None if depths is None else depths[index]
            views.append(
                _learn_view(
                    view_name,
                    image,
                    mask,
                    cameras[index],
                    depth,
                    metric=metric and (count > 1 or depth is not None),
                )
            )
        except InputError as error:
            raise InputError(f"{view_name}: {error}") from None
    if all(len(view.regions) < MIN_FEATURES for view in views):
        raise InputError(
            f"{name}: too little texture in every photo; teach a plain object by its shape, with "
            "teach-parts"
        )

    unlinked = Part("part_0", tuple(views))
    connector = _core.Connector(unlinked.prepare(), thread_count(threads))
    for index in range(count):
        progress("tracks", count + index, 2 * count)
        connector.explore(index)
    tracks = join_tracks(connector.consistent_matches())
    surface = None
    if metric:
        progress("surface", 2 * count - 1, 2 * count)
        try:
            surface = reconstruct(views, tracks, stacked, size)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    progress("done", 2 * count, 2 * count)
    return Model(name, (Part(unlinked.name, unlinked.views, tracks, surface),))


def _check_metric(
    count: int, calibrated: bool, depth: bool, poses: bool, size: float | None
) -> bool:
    if size is not None:
        check_size(size, "the size")
    if size is not None and (depth or poses):
        raise InputError("depth and camera poses give the size; do not give it as well")
    if not calibrated and (depth or poses or (size and count > 1)):
        raise InputError("a metric model from these photos needs the camera's calibration")
    if poses and not depth and count < 2:
        raise InputError("camera poses give a metric model only from two photos or more")
    return depth or poses or size is not None


def _stack(poses: Sequence[Array | None] | None) -> Array | None:
    if poses is None:
        return None
    if any(pose is not None and np.shape(pose) != (4, 4) for pose in poses):
        raise InputError("each camera pose must be a 4x4 matrix")
    stacked = np.array([np.full((4, 4), np.nan) if pose is None else pose for pose in poses], float)
    # Cameras around an object lie about as far from their middle as from the object.
    places = stacked[np.isfinite(stacked).all(axis=(1, 2)), :3, 3]
    if len(places):
        spread = np.linalg.norm(places - places.mean(axis=0), axis=1)
        check_distance(float(np.median(spread)), "the list of poses")
    return stacked


def _learn_view(
    name: str,
    image: Array,
    mask: str | Array,
    camera: Camera | None,
    depth: Array | None,
    *,
    metric: bool,
) -> View:
    photo, alpha = split_alpha(image)
    sensors = Frame.of(photo, camera, depth)
    if (camera or metric) and sensors.problem:
        raise InputError(sensors.problem)
    if not isinstance(mask, str):
        found = binary_mask(mask, size_of(photo))
    elif mask == "none":
        found = np.ones(photo.shape[:2], bool)
    elif alpha is not None and alpha.min() < 128:
        found = alpha >= 128
    else:
        found = find_object(photo)
    return make_view(name, photo, found.astype(np.uint8) * np.uint8(255), depth, sensors.camera)
