"""The data sets of plain and small objects, and models taught from them once."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import piles
from photo_sets import PhotoSets

import gam_recognition as gam
from gam_recognition.base.pixels import Array
from gam_recognition.evaluation.labels import Label
from gam_recognition.evaluation.pose_errors import PoseMeter, equal_motions
from gam_recognition.evaluation.truth_files import read_truth
from gam_recognition.geometry.symmetry import Symmetry
from gam_recognition.geometry.transforms import from_quaternion
from gam_recognition.io.images import list_images
from gam_recognition.io.pose_files import read_poses
from gam_recognition.matching.outline_weights import Weights, folds_of, usual_weights
from gam_recognition.synthetic.solids import SOLIDS, mesh_of

FOLDS = 5
_SOLID_ORDERS = {"flange": 0, "tee": 2, "bolt": 6}


@dataclass(frozen=True, eq=False)
class Truth(Label):
    visible: float = 1


@dataclass(frozen=True, eq=False)
class Shot:
    image: Array
    camera: gam.Camera | None
    truths: Sequence[Truth] = ()
    depth: Array | None = None
    taught: Sequence[str] = ()
    """The objects that this frame has taught, and for which it is no test."""

    def without_depth(self) -> "Shot":
        return replace(self, depth=None)


class PlainSets:
    def __init__(self, photos: PhotoSets) -> None:
        self.photos, self.root = photos, photos.root
        self.meters: dict[str, PoseMeter] = {}

    @cached_property
    def folds(self) -> dict[str, int]:
        """For each object, the fold of the weights from which it is left out."""
        folders = ("household/masks", "plain-objects/objects", "ycb/objects")
        names = [path.name for folder in folders for path in sorted((self.root / folder).iterdir())]
        return {name: n % FOLDS for n, name in enumerate([*names, "cat", "mustard", *SOLIDS])}

    def left_out(self, kind: str, name: str) -> Weights:
        """Weights that were fitted without this object."""
        return folds_of(kind)[self.folds[name]] if name in self.folds else usual_weights(kind, name)

    def camera(self, folder: str) -> gam.Camera:
        return gam.read_camera(self.root / folder / "camera.yaml")

    def _depth(self, folder: str, photo: Path) -> Array | None:
        path = self.root / folder / "depth" / f"{photo.stem}.png"
        return gam.read_image(path) if path.exists() else None

    def teach_household(self, *, with_depth: bool) -> list[gam.Model]:
        models = []
        for folder in sorted((self.root / "household/masks").iterdir()):
            masks = list_images(folder)
            photos = [gam.read_image(self.root / f"household/teaching/{m.stem}.jpg") for m in masks]
            models.append(
                gam.teach(
                    folder.name,
                    photos,
                    [*map(gam.read_image, masks)],
                    camera=self.camera("household") if with_depth else None,
                    depths=[self._depth("household", mask) for mask in masks]
                    if with_depth
                    else None,
                )
            )
        return models

    @cached_property
    def household(self) -> list[gam.Model]:
        return self.teach_household(with_depth=False)

    @cached_property
    def household_with_depth(self) -> list[gam.Model]:
        return self.teach_household(with_depth=True)

    @cached_property
    def household_shots(self) -> list[Shot]:
        table = read_truth(self.root / "household/truth.json", ())
        return [
            Shot(
                gam.read_image(path),
                self.camera("household"),
                [Truth(label.object, label.bbox, label.mask) for label in table.of(path.name)],
                self._depth("household", path),
            )
            for path in list_images(self.root / "household/scenes")
        ]

    @property
    def lmo_folders(self) -> list[Path]:
        return sorted((self.root / "plain-objects/objects").iterdir())

    def teach_lmo(
        self, *, mesh: bool, photos: bool, painted: bool = True, posed: bool = True
    ) -> list[gam.Model]:
        models = []
        for folder in self.lmo_folders:
            step = 1 if posed else 3
            paths = list_images(folder / "views")[::step] if photos else []
            source = gam.read_mesh(folder / "mesh.ply", "mm")
            models.append(
                gam.teach(
                    folder.name,
                    [*map(gam.read_image, paths)],
                    [gam.read_image(folder / "masks" / f"{path.stem}.png") for path in paths],
                    mesh=(source if painted else replace(source, paint=None)) if mesh else None,
                    camera=self.camera("plain-objects"),
                    poses=read_poses(folder / "poses.txt", [p.name for p in paths])
                    if photos and posed
                    else None,
                )
            )
        return models

    @cached_property
    def lmo_meshes_and_photos(self) -> list[gam.Model]:
        return self.teach_lmo(mesh=True, photos=True)

    @cached_property
    def lmo_meshes(self) -> list[gam.Model]:
        return self.teach_lmo(mesh=True, photos=False)

    @cached_property
    def lmo_bare_meshes(self) -> list[gam.Model]:
        return self.teach_lmo(mesh=True, photos=False, painted=False)

    @cached_property
    def lmo_hulls(self) -> list[gam.Model]:
        return self.teach_lmo(mesh=False, photos=True)

    @cached_property
    def lmo_photos(self) -> list[gam.Model]:
        return self.teach_lmo(mesh=False, photos=True, posed=False)

    def _posed_shots(self, folder: str, frames: str) -> list[Shot]:
        return [
            Shot(
                gam.read_image(self.root / folder / frames / name),
                self.camera(folder),
                [
                    Truth(
                        own["object"],
                        own.get("bbox"),
                        pose=from_quaternion(own["position"], own["orientation"]),
                        visible=own.get("visible", 1),
                    )
                    for own in instances
                ],
                taught=[own["object"] for own in instances if own.get("taught")],
            )
            for name, instances in json.loads(
                (self.root / folder / "truth.json").read_text()
            ).items()
        ]

    @cached_property
    def lmo_shots(self) -> list[Shot]:
        return self._posed_shots("plain-objects", "scenes")

    @cached_property
    def cat_shots(self) -> list[Shot]:
        """The first one teaches."""
        return self._posed_shots("moving-cat", "frames")

    @cached_property
    def mustard_shots(self) -> list[Shot]:
        """The first one teaches."""
        paths = list_images(self.root / "mustard-rgbd/color")
        poses = read_poses(self.root / "mustard-rgbd/poses.txt", [path.name for path in paths])
        return [
            Shot(
                gam.read_image(path),
                self.camera("mustard-rgbd"),
                [Truth("mustard", pose=np.linalg.inv(pose))],
                self._depth("mustard-rgbd", path),
            )
            for path, pose in zip(paths, poses, strict=True)
            if pose is not None
        ]

    def _from_first(self, name: str, folder: str, unit: str, first: Shot) -> list[gam.Model]:
        """The frame's pose is not given."""
        mesh = gam.read_mesh(self.root / folder / "mesh.ply", unit)
        masks, depths = self.photos.images(f"{folder}/masks"), [first.depth]
        return [
            gam.teach(name, [first.image], masks, mesh=mesh, camera=first.camera, depths=depths)
        ]

    @cached_property
    def cat(self) -> list[gam.Model]:
        return self._from_first("cat", "moving-cat", "mm", self.cat_shots[0])

    @cached_property
    def mustard(self) -> list[gam.Model]:
        return self._from_first("mustard", "mustard-rgbd", "m", self.mustard_shots[0])

    @cached_property
    def bare_mustard(self) -> list[gam.Model]:
        return [gam.teach("mustard", mesh=gam.read_mesh(self.root / "mustard-rgbd/mesh.ply"))]

    @cached_property
    def ycb_shots(self) -> list[Shot]:
        return [
            Shot(image, camera, [Truth(own.object, own.bbox, pose=own.pose) for own in labels])
            for image, labels, camera in self.photos.ycb_scenes
        ]

    @cached_property
    def solids(self) -> list[gam.Model]:
        return [gam.teach(name, mesh=mesh_of(solid)) for name, solid in SOLIDS.items()]

    def pile_shots(self, name: str, seeds: range) -> list[Shot]:
        return [
            Shot(
                pile.image,
                piles.CAMERA,
                [
                    Truth(name, pose=p, visible=v)
                    for p, v in zip(pile.poses, pile.visible, strict=True)
                ],
                pile.depth,
            )
            for pile in (piles.pile(name, seed) for seed in seeds)
        ]

    def meter(self, name: str) -> PoseMeter:
        """With the data set's own shape and symmetries, and not those that teaching has found."""
        if name not in self.meters:
            self.meters[name] = _meter(self.root, name)
        return self.meters[name]


def _meter(root: Path, name: str) -> PoseMeter:
    if name in SOLIDS:
        symmetry = Symmetry((0, 0, 1), (0, 0, 0), _SOLID_ORDERS.get(name, 1))
        return PoseMeter(mesh_of(SOLIDS[name]).vertices, equal_motions([symmetry]))
    if (folder := root / "plain-objects/objects" / name).is_dir():
        equal = json.loads((folder / "about.json").read_text())["symmetries"]
        return PoseMeter(gam.read_mesh(folder / "mesh.ply", "mm").vertices, [*map(np.array, equal)])
    if (folder := root / "ycb/objects" / name).is_dir():
        return PoseMeter(np.loadtxt(folder / "points.xyz"))
    path, unit = {"cat": ("moving-cat", "mm"), "mustard": ("mustard-rgbd", "m")}[name]
    return PoseMeter(gam.read_mesh(root / path / "mesh.ply", unit).vertices)
