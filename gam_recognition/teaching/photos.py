"""From unordered photos to a model."""

from collections.abc import Sequence
from dataclasses import replace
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
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.model.model import Model, Part
from gam_recognition.model.view import MAX_VIEWS, Tracks, View
from gam_recognition.teaching.backdrop import find_object
from gam_recognition.teaching.mesh_surface import surface_of_mesh
from gam_recognition.teaching.reconstruction import UnplacedError, reconstruct
from gam_recognition.teaching.rendered_views import MAX_RENDERED_VIEWS
from gam_recognition.teaching.tracks import join_tracks
from gam_recognition.teaching.views import TooSmallError, make_view

Masks = Literal["auto", "none"] | Sequence[Array]

_MIN_FEATURES = 30
"""With fewer in every view, no print could ever be matched."""


def teach(
    name: str,
    images: Sequence[Array] = (),
    masks: Masks = "auto",
    *,
    mesh: SourceMesh | None = None,
    camera: Camera | Sequence[Camera | None] | None = None,
    depths: Sequence[Array | None] | None = None,
    poses: Sequence[Array | None] | None = None,
    size: float | None = None,
    view_names: Sequence[str] | None = None,
    threads: int = 0,
    progress: Progress = silent,
) -> Model:
    """Learn an object from grey, BGR or BGRA photos of it, from its `mesh`, or from both.

    `masks` is "auto" (the alpha channel, or else whatever stands out from the backdrop), "none"
    (the whole photo) or one array per photo that is non-zero on the object.

    For poses in metres, give a mesh; or the `camera` and one of: registered `depths`, of which some
    may be None; the camera's `poses` in the object's frame, as 4x4 matrices; or the `size` of the
    object's longest side. A flat object that was photographed once, square on, needs only its size.
    `camera` may be a list, for photos that are turned in different ways.
    """
    check_name(name)
    if isinstance(images, np.ndarray) and images.ndim < 4 and images.shape[-1] <= 4:
        raise InputError("the photos must be a list, also if there is only one")
    count = len(images)
    if not isinstance(mesh, SourceMesh | None):
        raise InputError("the mesh must be one that read_mesh returns")
    least, most = (0, MAX_VIEWS - MAX_RENDERED_VIEWS) if mesh else (1, MAX_VIEWS)
    if not least <= count <= most:
        raise InputError(f"{name}: teaching takes {least} to {most} photos, not {count}")
    if mesh and size is not None:
        raise InputError("the mesh gives the size; do not give it as well")
    if masks not in ("auto", "none") if isinstance(masks, str) else len(masks) != count:
        raise InputError(f"{name}: masks must be 'auto', 'none' or one array for each photo")
    names = view_names or [f"view_{index}" for index in range(count)]
    cameras = [camera] * count if isinstance(camera, Camera | None) else camera
    if any(given is not None and len(given) != count for given in (names, cameras, depths, poses)):
        raise InputError(
            f"{name}: view names, cameras, depths and poses must be one for each photo"
        )
    metric = _check_metric(
        count, camera is not None, depths is not None, poses is not None and not mesh, size
    )
    stacked = _stack(poses)

    views, skipped, threads = [], {}, thread_count(threads)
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
        except TooSmallError as error:
            skipped[index] = f"{view_name}: {error}"
        except InputError as error:
            raise InputError(f"{view_name}: {error}") from None
    if not views and (skipped or not mesh):
        raise InputError(skipped[0])
    if stacked is not None:
        stacked = np.delete(stacked, list(skipped), axis=0)
    warnings = [f"skipped {reason}." for reason in skipped.values()]

    try:
        part = Part("part_0", tuple(views))
        if mesh:
            all_views, surface = surface_of_mesh(mesh, views, stacked, threads)
            part = replace(part, views=all_views, surface=surface)
        part = replace(part, tracks=_connect(part, threads, progress))
        _check_visible(part)
        if metric and not mesh:
            progress("surface", 2 * count - 1, 2 * count)
            part = replace(part, surface=reconstruct(views, part.tracks, stacked, size))
    except UnplacedError as error:
        # Each view with depth still knows its own size.
        if depths is None or poses is not None:
            raise InputError(f"{name}: {error}") from None
        warnings.append(f"{error}, so there will be no pose.")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    progress("done", 2 * len(part.views), 2 * len(part.views))
    return Model(name, (part,), warnings=tuple(warnings))


def _connect(part: Part, threads: int, progress: Progress) -> Tracks:
    if not part.has_print:
        return Tracks.empty()
    connector, count = _core.Connector(part.prepare(), threads), len(part.views)
    for index in range(count):
        progress("tracks", count + index, 2 * count)
        connector.explore(index)
    return join_tracks(connector.consistent_matches())


def _check_visible(part: Part) -> None:
    if all(len(view.regions) < _MIN_FEATURES and view.mask.all() for view in part.views):
        raise InputError(
            "the photos have too little texture, and without a mask no outline; show the object "
            "against a backdrop"
        )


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
