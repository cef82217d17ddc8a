"""The migration of format 1, which had one kind of file for print and one for shapes."""

from typing import Any

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array, size_of
from gam_recognition.base.records import to_rows
from gam_recognition.io.archive import Archive


def migrate(archive: Archive) -> None:
    """Make the archive read as format 2."""
    old = archive.manifest
    new = {"appearance": _appearance, "parts": _parts}[old["kind"]](archive, old)
    archive.manifest = {"joints": [], "grasp_points": [], "warnings": []} | new


def _none(kind: "np.dtype[np.void]") -> Array:
    return to_rows(np.zeros(0, kind))


def _appearance(archive: Archive, old: dict[str, Any]) -> dict[str, Any]:
    views, surface = range(len(old["views"])), old["surface"]
    names = ["tracks/owners", "tracks/regions"]
    if surface:
        names += ["surface/view_poses", "surface/box", *(f"surface/{view}" for view in views)]
    archive.replaced = {f"parts/0/{name}": archive.read(name) for name in names}
    archive.replaced |= {"motions": np.eye(3)[None, None], "parts/0/edges": _none(_core.EDGE)}
    return {
        "views": [view | {"camera": surface and surface["camera"]} for view in old["views"]],
        "parts": [{"name": "part_0", "views": views, "margin": (0, 0), "surface": surface}],
        "grasp_points": old["grasp_points"],
        "polarity": "use",
        "scales": (1, 1),
    }


def _parts(archive: Archive, old: dict[str, Any]) -> dict[str, Any]:
    image, images = archive.read("images/0"), len(archive.read("motions"))
    archive.replaced = {
        "views/0/image": image,
        "views/0/mask": (archive.array("mask", "u1") > 0) * np.uint8(255),
        "views/0/descriptors": np.zeros((0, 64), np.uint8),
        **{f"examples/{n - 1}": archive.read(f"images/{n}") for n in range(1, images)},
        "views/0/regions": _none(_core.REGION),
    }
    for n in range(len(old["parts"])):
        archive.replaced |= {
            f"parts/{n}/edges": archive.read(f"parts/{n}"),
            f"parts/{n}/tracks/owners": _none(_core.OWNER),
            f"parts/{n}/tracks/regions": _none(_core.REGION),
        }
    size = size_of(image)
    return old | {
        "views": [{"name": "model", "photo_size": size, "crop": (0, 0, *size), "camera": None}],
        "parts": [part | {"views": [0], "surface": None} for part in old["parts"]],
    }
