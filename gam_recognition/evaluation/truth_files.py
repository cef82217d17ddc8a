"""Truth as names per frame, COCO, BOP or TF. docs/evaluation.md has the formats."""

import json
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gam_recognition.base.errors import InputError, pip_advice
from gam_recognition.base.names import frame_name
from gam_recognition.base.pixels import Array, Size
from gam_recognition.evaluation.labels import Label, Truth, TruthTable, frame_key
from gam_recognition.geometry.transforms import from_quaternion, rigid
from gam_recognition.io.frame import SourceFrame
from gam_recognition.io.images import IMAGE_SUFFIXES
from gam_recognition.io.text import read_json, read_rows

_FRAME_HEADS = {"frame", "image", "file", "filename", "file_name", "source", "scene"}
_OBJECT_HEADS = ("object", "label", "name", "class")


def read_truth(path: Path, objects: Collection[str], stills: Collection[str] = ()) -> TruthTable:
    """`objects` are the taught names, and `stills` the file names of the images, if any."""
    table = TruthTable()
    if path.suffix.lower() != ".json":
        _read_table(path, table, objects, {frame_key(name) for name in stills})
    else:
        content = read_json(path)
        try:
            if "annotations" in content and "images" in content:
                _read_coco(content, table)
            else:
                _read_names(content, table, objects)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise InputError(
                f"{path}: not truth as names per frame, COCO or BOP ({cause})"
            ) from None
    if not table.frames:
        raise InputError(f"{path}: names no frame of the source")
    named = {label.object for labels in table.frames.values() for label in labels}
    for name in sorted(named - set(objects)):
        if alike := [known for known in objects if known.casefold() == name.strip().casefold()]:
            raise InputError(f"{path}: has {name!r}, but the model is named {alike[0]!r}")
    return table


def _read_table(path: Path, table: TruthTable, objects: Collection[str], stills: set[str]) -> None:
    """Rows of a frame and its objects. Titles and a header may come before the first."""
    frame_column, object_columns = 0, None
    for number, cells in read_rows(path):
        heads = [cell.lower() for cell in cells]
        if len(cells) > 1 and _FRAME_HEADS.intersection(heads) and not set(cells) & set(objects):
            frame_column = next(index for index, head in enumerate(heads) if head in _FRAME_HEADS)
            object_columns = [
                index for index, head in enumerate(heads) if head.startswith(_OBJECT_HEADS)
            ]
            if not object_columns:
                raise InputError(f"{path}: line {number}: the header has no column named object")
            # More objects may follow in cells that have no heading.
            object_columns += [
                i
                for i in range(object_columns[-1] + 1, 1000)
                if not any(heads[object_columns[-1] + 1 : i + 1])
            ]
            continue
        name = cells[frame_column] if frame_column < len(cells) else ""
        if not (
            name.isdecimal()
            or Path(name).suffix.lower() in IMAGE_SUFFIXES
            or frame_key(name) in stills
        ):
            begun = table.frames or object_columns
            if (begun and not cells[0].startswith("#")) or set(cells) & set(objects):
                raise InputError(
                    f"{path}: line {number}: {name!r} is no frame number or image name"
                )
            continue
        columns = range(1, len(cells)) if object_columns is None else object_columns
        for cell in (cells[index] for index in columns if index < len(cells)):
            words = cell.replace(",", " ").replace(";", " ").split()
            several = cell not in objects and any(word in objects for word in words)
            table.of(name).extend(Label(word) for word in (words if several else [cell]) if word)
        table.of(name)


def _read_names(content: Any, table: TruthTable, objects: Collection[str]) -> None:
    for name, entry in content.items():
        entries = entry["objects"] if isinstance(entry, dict) else entry or []
        labels = [entries] if isinstance(entries, str) else entries
        _new_frame(table, name).extend(_label(one, objects) for one in labels)


def _new_frame(table: TruthTable, name: str) -> list[Label]:
    if frame_key(name) in table.frames:
        raise ValueError(f"{name!r} names the same frame as an earlier entry")
    return table.of(name)


def _identity(value: Any) -> str | None:
    return None if value is None else str(value)


def _label(entry: Any, objects: Collection[str]) -> Label:
    if not isinstance(entry, dict):
        return Label(_name(entry))
    if "cam_R_m2c" in entry:
        number = int(entry["obj_id"])
        name = next(
            (
                n
                for n in objects
                if n.removeprefix("obj_").isdecimal() and int(n.removeprefix("obj_")) == number
            ),
            f"obj_{number:06}",
        )
        return Label(
            name,
            pose=rigid(
                np.reshape(entry["cam_R_m2c"], (3, 3)), np.array(entry["cam_t_m2c"], float) / 1000
            ),
        )
    bbox = entry.get("bbox")
    if "box" in entry:
        left, top, right, bottom = entry["box"]
        bbox = left, top, right - left, bottom - top
    placed = entry.get("pose") or entry
    pose = (
        from_quaternion(placed["position"], placed["orientation"]) if "position" in placed else None
    )
    joints = {name: float(value) for name, value in entry.get("joints", {}).items()}
    return Label(_name(entry["object"]), _box(bbox), None, pose, _identity(entry.get("id")), joints)


def _name(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or value == "":
        raise ValueError(f"{json.dumps(value)} is no object's name")
    return str(value)


def _box(values: Any) -> tuple[float, ...] | None:
    if not values:
        return None
    x, y, width, height = map(float, values)
    if not np.isfinite([x, y, width, height]).all() or min(width, height) < 0:
        raise ValueError(f"{list(values)} is no box")
    return x, y, width, height


def _read_coco(content: Any, table: TruthTable) -> None:
    names = {category["id"]: _name(category["name"]) for category in content["categories"]}
    frames = {
        image["id"]: _new_frame(table, image.get("file_name", str(image["id"])))
        for image in content["images"]
    }
    for entry in content["annotations"]:
        mask = partial(_coco_mask, entry["segmentation"]) if entry.get("segmentation") else None
        name, crowd = names[entry["category_id"]], bool(entry.get("iscrowd"))
        frames[entry["image_id"]].append(
            Label(
                name,
                _box(entry.get("bbox")),
                mask,
                identity=_identity(entry.get("track_id")),
                crowd=crowd,
            )
        )


def _coco_mask(segmentation: Any, size: Size) -> Array:
    try:
        from pycocotools import mask as coco
    except ImportError:
        raise InputError(f"COCO masks need {pip_advice('pycocotools')}") from None
    width, height = size
    if isinstance(segmentation, list):
        polygons = [polygon for polygon in segmentation if len(polygon) >= 6]
        return (
            coco.decode(coco.merge(coco.frPyObjects(polygons, height, width))) > 0
            if polygons
            else np.zeros((height, width), bool)
        )
    if "counts" not in segmentation or "size" not in segmentation:
        raise InputError("a COCO mask must be polygons, or have counts and a size")
    if list(segmentation["size"]) != [height, width]:
        raise InputError(
            f"a COCO mask of size {segmentation['size']} does not fit its {width}x{height} image"
        )
    plain = isinstance(segmentation["counts"], list)
    return coco.decode(coco.frPyObjects(segmentation, height, width) if plain else segmentation) > 0


def truth_from_tf(objects: Sequence[str], prefix: str) -> Truth:
    """An object is present where the bag has a frame of its name, behind the prefix."""

    def labels(frame: SourceFrame) -> list[Label]:
        if frame.transforms is None or frame.stamp is None:
            raise InputError(f"{frame.source}: only a bag holds TF")
        poses = {
            name: frame.transforms.lookup(frame.frame_id, prefix + frame_name(name), frame.stamp)
            for name in objects
        }
        return [Label(name, pose=pose) for name, pose in poses.items() if pose is not None]

    return labels
