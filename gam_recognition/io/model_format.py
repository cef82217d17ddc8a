"""A model in an archive. docs/model-file.md describes the entries.

Everything is checked when it is read, so that one bad file cannot stop a whole library later.
"""

from dataclasses import asdict
from typing import Any

import numpy as np

from gam_recognition import _core
from gam_recognition.base.names import check_name, printable
from gam_recognition.base.pixels import MIN_SIDE, Array, size_of
from gam_recognition.base.records import from_rows, to_rows
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.mesh import MAX_FACES, SAMPLES, Mesh
from gam_recognition.geometry.symmetry import MAX_ORDER, Symmetry
from gam_recognition.grasping.points import mark_point
from gam_recognition.io.archive import Archive
from gam_recognition.model.joints import PRISMATIC, REVOLUTE, Axis, Joint, Reading
from gam_recognition.model.model import (
    MAX_EXAMPLES,
    MAX_PARTS,
    SCALE_LIMITS,
    Mark,
    Mechanism,
    Model,
    Part,
)
from gam_recognition.model.shape import MAX_SIDE, POLARITIES
from gam_recognition.model.surface import Surface, map_shape
from gam_recognition.model.view import MAX_VIEW_SIDE, MAX_VIEWS, Tracks, View

_Entry = dict[str, Any]


def pack(model: Model) -> tuple[_Entry, dict[str, Array]]:
    mechanism, arrays = model.mechanism, {"motions": model.mechanism.motions}
    arrays |= {f"examples/{index}": image for index, image in enumerate(mechanism.examples)}
    for index, view in enumerate(model.views):
        for key in ("image", "mask", "regions", "descriptors", "depth"):
            if getattr(view, key) is not None:
                arrays[f"views/{index}/{key}"] = getattr(view, key)
    parts = []
    for index, part in enumerate(model.parts):
        entry, own = _pack_part(part, model)
        parts.append(entry)
        arrays |= {f"parts/{index}/{name}": array for name, array in own.items()}
    manifest = {
        "views": [
            {
                "name": v.name,
                "photo_size": v.photo_size,
                "crop": v.crop,
                "camera": _pack_camera(v.camera),
                "rendered": v.rendered,
            }
            for v in model.views
        ],
        "parts": parts,
        "joints": [asdict(joint) for joint in model.joints],
        "grasp_points": [asdict(mark) for mark in model.marks],
        "polarity": mechanism.polarity,
        "scales": mechanism.scales,
        "plane": mechanism.plane.tolist(),
        "flex": mechanism.flex,
        "warnings": model.warnings,
        "tested": model.is_tested,
    }
    return manifest, arrays


def _pack_camera(camera: Camera | None) -> _Entry | None:
    if camera is None:
        return None
    return {key: np.asarray(value).tolist() for key, value in asdict(camera).items()}


def _pack_part(part: Part, model: Model) -> tuple[_Entry, dict[str, Array]]:
    views = [model.views.index(view) for view in part.views]
    entry: _Entry = {"name": part.name, "views": views, "margin": part.margin, "surface": None}
    arrays = {
        "tracks/owners": part.tracks.owners,
        "tracks/regions": part.tracks.regions,
        "edges": part.edges,
    }
    if part.contours is not None:
        arrays["contours"] = part.contours
    if surface := part.surface:
        camera = _pack_camera(surface.camera)
        entry["surface"] = {"camera": camera, "error": surface.error, "source": surface.source}
        arrays["surface/view_poses"] = surface.view_poses
        arrays["surface/box"] = np.array([surface.centre, surface.size], float)
        arrays |= {f"surface/{index}": grid for index, grid in enumerate(surface.maps)}
        for key in ("table", "anchor"):
            if getattr(surface, key) is not None:
                arrays[f"surface/{key}"] = getattr(surface, key)
    if mesh := part.mesh:
        symmetries = [asdict(symmetry) for symmetry in mesh.symmetries]
        entry["surface"]["mesh"] = {"symmetries": symmetries, "is_hull": mesh.is_hull}
        for key in ("vertices", "faces", "samples"):
            arrays[f"surface/mesh/{key}"] = getattr(mesh, key)
    return entry, arrays


def unpack(archive: Archive, name: str) -> Model:
    manifest = archive.manifest
    if not (len(manifest["views"]) <= MAX_VIEWS and 1 <= len(manifest["parts"]) <= MAX_PARTS):
        raise ValueError("too many or too few views or parts")
    views = [_view(archive, f"views/{n}", entry) for n, entry in enumerate(manifest["views"])]
    parts = tuple(
        _part(archive, f"parts/{index}", entry, views)
        for index, entry in enumerate(manifest["parts"])
    )
    model = Model(
        name,
        parts,
        tuple(_joint(entry, len(parts)) for entry in manifest["joints"]),
        mechanism=_mechanism(archive, len(parts)),
        warnings=tuple(map(str, manifest["warnings"])),
        is_tested=bool(manifest.get("tested")),
    )
    for mark in (Mark(**entry) for entry in manifest["grasp_points"]):
        angle, _ = _pair((mark.angle, 0))
        model = mark_point(model, mark.name, int(mark.view), float(mark.x), float(mark.y), angle)
    shapes = [shape.core for shape in model.shapes]
    if model.is_spatial:
        is_whole = not shapes and all(part.contours is not None for part in parts)
        is_whole &= [j.child for j in model.joints if j.line and j.parent < j.child] == [
            *range(1, len(parts))
        ]
    else:
        is_whole = (len(shapes) == len(parts) or len(parts) == 1) and not any(
            j.line for j in model.joints
        )
    if not is_whole:
        raise ValueError("a part has nothing to be found by")
    return model


def _pair(values: Any) -> tuple[float, float]:
    first, second = map(float, values)
    if not (abs(first) < 2e4 and abs(second) < 2e4):
        raise ValueError("an impossible number")
    return first, second


def _view(archive: Archive, folder: str, entry: _Entry) -> View:
    mask = archive.array(f"{folder}/mask", "u1", -1, -1)
    image = archive.array(f"{folder}/image", "u1")
    width, height = map(int, entry["photo_size"])
    x, y, crop_width, crop_height = map(int, entry["crop"])
    regions = archive.records(f"{folder}/regions", _core.REGION)
    longest = MAX_VIEW_SIDE if len(regions) else MAX_SIDE
    if (
        not MIN_SIDE <= min(mask.shape) <= max(mask.shape) <= longest
        or not mask.any()
        or image.shape not in (mask.shape, (*mask.shape, 3))
        or not (0 <= x < x + crop_width <= width < 1e6 and 0 <= y < y + crop_height <= height < 1e6)
    ):
        raise ValueError(f"{folder} has no proper image, mask and crop")
    descriptors = archive.array(f"{folder}/descriptors", "u1")
    _core.check_features(regions, descriptors, *size_of(mask))
    depth = None
    if f"{folder}/depth" in archive:
        depth = archive.array(f"{folder}/depth", "u2", *mask.shape)
    crop = (x, y, crop_width, crop_height)
    camera = Camera(**entry["camera"]) if entry["camera"] else None
    name = printable(str(entry["name"]))
    size, rendered = (width, height), bool(entry.get("rendered"))
    return View(name, image, mask, size, crop, regions, descriptors, depth, camera, rendered)


def _part(archive: Archive, folder: str, entry: _Entry, all_views: list[View]) -> Part:
    views = tuple(all_views[index] for index in entry["views"])
    tracks = Tracks(
        archive.records(f"{folder}/tracks/owners", _core.OWNER),
        archive.records(f"{folder}/tracks/regions", _core.REGION),
    )
    part = Part(
        check_name(entry["name"], "a part"),
        views,
        tracks,
        _surface(archive, f"{folder}/surface", entry["surface"], views)
        if entry["surface"]
        else None,
        _edges(archive, f"{folder}/edges"),
        _pair(entry["margin"]),
        archive.records(f"{folder}/contours", _core.CONTOUR)
        if f"{folder}/contours" in archive
        else None,
    )
    if part.contours is not None and not (part.mesh and (abs(to_rows(part.contours)) < 1e4).all()):
        raise ValueError(f"{part.name} has impossible contours")
    places = part.edges["position"]
    inside = ((places >= 0) & (places < size_of(views[0].image))).all()
    if min(part.margin) < 0 or not inside or len(set(views)) < len(views):
        raise ValueError(f"{part.name} lies outside its views")
    if part.has_print or len(tracks.owners):
        _ = part.graph
    return part


def _edges(archive: Archive, name: str) -> Array:
    """Earlier files end each row after the contrast. Their edges are grey, as zeros say."""
    rows, columns = archive.array(name, "f4", -1, -1), _core.EDGE.itemsize // 4
    if rows.shape[1] not in (5, columns):
        raise ValueError(f"{name} has {rows.shape[1]} columns")
    return from_rows(np.pad(rows, ((0, 0), (0, columns - rows.shape[1]))), _core.EDGE)


def _surface(archive: Archive, folder: str, entry: _Entry, views: tuple[View, ...]) -> Surface:
    maps = tuple(
        archive.array(f"{folder}/{index}", "f4", *map_shape(view.mask))
        for index, view in enumerate(views)
    )
    centre, size = box = archive.array(f"{folder}/box", "f8", 2, 3)
    if not (abs(box) < 1e4).all() or size.min() < 0 or any((abs(m) > 1e4).any() for m in maps):
        raise ValueError("the surface holds an impossible number")
    poses = archive.array(f"{folder}/view_poses", "f8", len(views), 4, 4)
    camera = Camera(**entry["camera"])
    mesh = _mesh(archive, f"{folder}/mesh", entry["mesh"]) if "mesh" in entry else None
    error, source = float(entry["error"]), str(entry["source"])
    table, anchor = (
        archive.array(f"{folder}/{key}", "f8", *shape) if f"{folder}/{key}" in archive else None
        for key, shape in (("table", (4,)), ("anchor", (4, 4)))
    )
    if not all(own is None or (abs(own) < 1e4).all() for own in (table, anchor)):
        raise ValueError("the surface holds an impossible number")
    return Surface(maps, poses, camera, centre, size, error, source, mesh, table, anchor)


def _mesh(archive: Archive, folder: str, entry: _Entry) -> Mesh:
    vertices = archive.array(f"{folder}/vertices", "f4", -1, 3)
    faces = archive.array(f"{folder}/faces", "i4", -1, 3)
    samples = archive.records(f"{folder}/samples", _core.SAMPLE)
    if not (
        0 < len(faces) <= MAX_FACES
        and len(samples) == SAMPLES
        and 0 <= faces.min() <= faces.max() < len(vertices)
        and (abs(np.append(vertices, to_rows(samples))) < 1e4).all()
        and np.ptp(vertices, axis=0).max() > 1e-4
        and len(entry["symmetries"]) < 16
    ):
        raise ValueError("the mesh is impossible")
    symmetries = tuple(map(_symmetry, entry["symmetries"]))
    return Mesh(vertices, faces, samples, symmetries, bool(entry["is_hull"]))


def _symmetry(entry: _Entry) -> Symmetry:
    axis, point = np.array([entry["axis"], entry["point"]], float).reshape(2, 3)
    order = int(entry["order"])
    if not (abs(axis @ axis - 1) < 1e-3 and (abs(point) < 1e4).all() and 0 <= order <= MAX_ORDER):
        raise ValueError("a symmetry is impossible")
    return Symmetry(tuple(axis.tolist()), tuple(point.tolist()), order)


def _mechanism(archive: Archive, parts: int) -> Mechanism:
    motions = archive.array("motions", "f8", -1, parts, 3, 3)
    known = motions[~np.isnan(motions).all(axis=(2, 3))]
    if not (
        1 <= len(motions) <= MAX_EXAMPLES + 1
        and (abs(known) < 3e4).all()
        and (abs(np.linalg.det(known)) > 1e-4).all()
        and np.allclose(motions[0], np.eye(3))
    ):
        raise ValueError("a motion is impossible")
    low, high = _pair(archive.manifest["scales"])
    polarity = archive.manifest["polarity"]
    if polarity not in POLARITIES or not SCALE_LIMITS[0] <= low <= high <= SCALE_LIMITS[1]:
        raise ValueError("an impossible polarity or scale")
    examples = (archive.array(f"examples/{n}", "u1", -1, -1) for n in range(len(motions) - 1))
    plane = np.array(archive.manifest.get("plane", np.eye(3)), float).reshape(3, 3)
    flex = float(archive.manifest.get("flex", 0))
    if not ((abs(plane) < 3e4).all() and np.linalg.det(plane) > 1e-4 and 0 <= flex < 0.5):
        raise ValueError("an impossible plane or flex")
    return Mechanism(tuple(examples), motions, polarity, (low, high), plane, flex)


def _line(point: Any, direction: Any) -> Axis:
    numbers = np.array([point, direction], float).reshape(2, 3)
    if not ((abs(numbers) < 1e4).all() and abs(numbers[1] @ numbers[1] - 1) < 1e-3):
        raise ValueError("an axis is impossible")
    return Axis(*map(tuple, numbers.tolist()))


def _reading(positions: Any, values: Any, unit: str) -> Reading:
    low, high = map(float, values)
    return Reading(_pair(positions), (low, high), unit)


def _joint(entry: _Entry, parts: int) -> Joint:
    joint = Joint(
        check_name(entry["name"], "a joint"),
        entry["type"],
        int(entry["parent"]),
        int(entry["child"]),
        _pair(entry["axis"]),
        _pair(entry["observed"]),
        _pair(entry["limits"]),
        float(entry["play"]),
        _line(**entry["line"]) if entry.get("line") else None,
        _reading(**entry["reading"]) if entry.get("reading") else None,
    )
    if (
        joint.type not in (REVOLUTE, PRISMATIC)
        or not (0 <= min(joint.parent, joint.child) < max(joint.parent, joint.child) < parts)
        or not (joint.limits[0] <= joint.limits[1] and 0 <= joint.play < 1e3)
        or (joint.type == PRISMATIC and not joint.line and abs(np.hypot(*joint.axis) - 1) > 1e-3)
    ):
        raise ValueError(f"{joint.name} is impossible")
    return joint
