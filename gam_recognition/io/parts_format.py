"""Shape models in an archive. docs/model-file.md describes the entries."""

from dataclasses import asdict
from typing import Any

import numpy as np

from gam_recognition.base.names import check_name
from gam_recognition.base.pixels import Array, size_of
from gam_recognition.io.archive import Archive
from gam_recognition.model.joints import PRISMATIC, REVOLUTE, Joint
from gam_recognition.model.parts_model import MAX_EXAMPLES, SCALE_LIMITS, Part, PartsModel
from gam_recognition.model.shape import POLARITIES
from gam_recognition.teaching.decomposition import MAX_PARTS

KIND = "parts"


def pack(model: PartsModel) -> tuple[dict[str, Any], dict[str, Array]]:
    manifest = {
        "kind": KIND,
        "parts": [{"name": part.name, "margin": part.margin} for part in model.parts],
        "joints": [asdict(joint) for joint in model.joints],
        "polarity": model.polarity,
        "scales": model.scales,
        "warnings": model.warnings,
    }
    arrays = {"mask": model.mask, "motions": model.motions}
    arrays |= {f"images/{index}": image for index, image in enumerate(model.images)}
    return manifest, arrays | {
        f"parts/{index}": part.points for index, part in enumerate(model.parts)
    }


def unpack(archive: Archive, name: str) -> PartsModel:
    manifest = archive.manifest
    motions = archive.array("motions", "f8", -1, len(manifest["parts"]), 3, 3)
    known = motions[~np.isnan(motions).all(axis=(2, 3))]
    if not (1 <= motions.shape[1] <= MAX_PARTS and 1 <= len(motions) <= MAX_EXAMPLES + 1):
        raise ValueError("too many or too few parts or examples")
    if not (
        (abs(known) < 3e4).all()
        and np.allclose(np.linalg.det(known), 1, atol=0.01)
        and np.allclose(motions[0], np.eye(3))
    ):
        raise ValueError("a motion is not rigid")
    images = tuple(archive.array(f"images/{index}", "u1", -1, -1) for index in range(len(motions)))
    parts = tuple(
        Part(
            check_name(entry["name"], "a part"),
            archive.array(f"parts/{index}", "f4", -1, 5),
            _pair(entry["margin"]),
        )
        for index, entry in enumerate(manifest["parts"])
    )
    for part in parts:
        if (
            len(part.points) < 4
            or min(part.margin) < 0
            or not ((part.points[:, :2] >= 0) & (part.points[:, :2] < size_of(images[0]))).all()
        ):
            raise ValueError(f"{part.name} lies outside the image")
    low, high = scales = _pair(manifest["scales"])
    if (
        manifest["polarity"] not in POLARITIES
        or not SCALE_LIMITS[0] <= low <= high <= SCALE_LIMITS[1]
    ):
        raise ValueError("an impossible polarity or scale")
    model = PartsModel(
        name,
        images,
        archive.array("mask", "u1", *images[0].shape),
        parts,
        motions,
        tuple(_joint(entry, len(parts)) for entry in manifest["joints"]),
        manifest["polarity"],
        scales,
        tuple(map(str, manifest["warnings"])),
    )
    _ = model.shapes
    return model


def _pair(values: Any) -> tuple[float, float]:
    first, second = map(float, values)
    if not (abs(first) < 2e4 and abs(second) < 2e4):
        raise ValueError("an impossible number")
    return first, second


def _joint(entry: dict[str, Any], parts: int) -> Joint:
    joint = Joint(
        check_name(entry["name"], "a joint"),
        entry["type"],
        int(entry["parent"]),
        int(entry["child"]),
        _pair(entry["axis"]),
        _pair(entry["observed"]),
        _pair(entry["limits"]),
        float(entry["play"]),
    )
    if (
        joint.type not in (REVOLUTE, PRISMATIC)
        or not (0 <= min(joint.parent, joint.child) < max(joint.parent, joint.child) < parts)
        or not (joint.limits[0] <= joint.limits[1] and 0 <= joint.play < 1e3)
        or (joint.type == PRISMATIC and abs(np.hypot(*joint.axis) - 1) > 1e-3)
    ):
        raise ValueError(f"{joint.name} is impossible")
    return joint
