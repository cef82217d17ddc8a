"""Appearance models in an archive. docs/model-file.md describes the entries."""

from dataclasses import asdict
from typing import Any

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import MIN_SIDE, Array, size_of
from gam_recognition.geometry.camera import Camera
from gam_recognition.grasping.points import mark_point
from gam_recognition.io.archive import Archive
from gam_recognition.model.model import MAX_VIEWS, Mark, Model, Tracks, View
from gam_recognition.model.surface import Surface, map_shape
from gam_recognition.teaching.views import MAX_VIEW_SIDE

KIND = "appearance"


def pack(model: Model) -> tuple[dict[str, Any], dict[str, Array]]:
    manifest: dict[str, Any] = {
        "kind": KIND,
        "views": [
            {"name": v.name, "photo_size": v.photo_size, "crop": v.crop} for v in model.views
        ],
        "grasp_points": [asdict(mark) for mark in model.marks],
        "surface": None,
    }
    arrays = {"tracks/owners": model.tracks.owners, "tracks/regions": model.tracks.regions}
    for index, view in enumerate(model.views):
        for key in ("image", "mask", "regions", "descriptors", "depth"):
            if getattr(view, key) is not None:
                arrays[f"views/{index}/{key}"] = getattr(view, key)
    if surface := model.surface:
        camera = {key: np.asarray(value).tolist() for key, value in asdict(surface.camera).items()}
        manifest["surface"] = {"camera": camera, "error": surface.error, "source": surface.source}
        arrays["surface/view_poses"] = surface.view_poses
        arrays["surface/box"] = np.array([surface.centre, surface.size], float)
        arrays |= {f"surface/{index}": grid for index, grid in enumerate(surface.maps)}
    return manifest, arrays


def unpack(archive: Archive, name: str) -> Model:
    """Everything is checked now, so that one bad file cannot stop a whole library later."""
    entries = archive.manifest["views"]
    if not 1 <= len(entries) <= MAX_VIEWS:
        raise ValueError(f"a model has 1 to {MAX_VIEWS} views")
    views = tuple(_view(archive, f"views/{index}", entry) for index, entry in enumerate(entries))
    tracks = Tracks(
        archive.array("tracks/owners", "i4", -1, 2), archive.array("tracks/regions", "f4", -1, 6)
    )
    model = Model(name, views, tracks, _surface(archive, views))
    for mark in (Mark(**entry) for entry in archive.manifest["grasp_points"]):
        model = mark_point(model, mark.name, int(mark.view), float(mark.x), float(mark.y))
    _ = model.graph
    return model


def _view(archive: Archive, folder: str, entry: dict[str, Any]) -> View:
    mask, image = (
        archive.array(f"{folder}/mask", "u1", -1, -1),
        archive.array(f"{folder}/image", "u1"),
    )
    (width, height), (x, y, crop_width, crop_height) = (
        map(int, entry["photo_size"]),
        map(int, entry["crop"]),
    )
    if (
        not MIN_SIDE <= min(mask.shape) <= max(mask.shape) <= MAX_VIEW_SIDE
        or image.shape not in (mask.shape, (*mask.shape, 3))
        or not (0 <= x < x + crop_width <= width < 1e6 and 0 <= y < y + crop_height <= height < 1e6)
    ):
        raise ValueError(f"{folder} has no proper image, mask and crop")
    regions = archive.array(f"{folder}/regions", "f4")
    descriptors = archive.array(f"{folder}/descriptors", "u1")
    _core.check_features(regions, descriptors, *size_of(mask))
    depth = (
        archive.array(f"{folder}/depth", "u2", *mask.shape)
        if f"{folder}/depth" in archive
        else None
    )
    crop = (x, y, crop_width, crop_height)
    return View(str(entry["name"]), image, mask, (width, height), crop, regions, descriptors, depth)


def _surface(archive: Archive, views: tuple[View, ...]) -> Surface | None:
    if (entry := archive.manifest["surface"]) is None:
        return None
    maps = tuple(
        archive.array(f"surface/{i}", "f4", *map_shape(v.mask)) for i, v in enumerate(views)
    )
    centre, size = box = archive.array("surface/box", "f8", 2, 3)
    if (
        not (abs(box) < 1e4).all()
        or size.min() < 0
        or any((abs(grid) > 1e4).any() for grid in maps)
    ):
        raise ValueError("the surface holds an impossible number")
    poses = archive.array("surface/view_poses", "f8", len(views), 4, 4)
    return Surface(
        maps,
        poses,
        Camera(**entry["camera"]),
        centre,
        size,
        float(entry["error"]),
        str(entry["source"]),
    )
