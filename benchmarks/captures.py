"""Real captures for teaching, and ways to compare the models that they give."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import gam_recognition as gam
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import apply, difference, rigid
from gam_recognition.io.images import companion, list_images
from gam_recognition.io.pose_files import read_poses
from gam_recognition.teaching.placing import motion_onto

BOARD = "grid:5x7:0.035:0.005:6X6_250"


@dataclass(frozen=True, eq=False)
class Capture:
    name: str
    images: list[Array]
    camera: gam.Camera | None = None
    depths: list[Array] | None = None
    poses: list[Array] | None = None
    masks: list[Array] | None = None
    board: str | None = None
    size: float | None = None

    @staticmethod
    def read(folder: Path, photos: str = "color", camera: Path | None = None) -> "Capture":
        paths = list_images(folder / photos)

        def beside(kind: str) -> list[Array] | None:
            if not (folder / kind).is_dir():
                return None
            return [gam.read_image(companion(folder / kind, p.name, kind)) for p in paths]

        poses: Any = None
        if (folder / "poses.txt").exists():
            poses = read_poses(folder / "poses.txt", [path.name for path in paths])
        camera = camera or folder / "camera.yaml"
        return Capture(
            folder.name,
            [*map(gam.read_image, paths)],
            gam.read_camera(camera) if camera.exists() else None,
            beside("depth"),
            poses,
            beside("masks"),
        )

    def __getitem__(self, chosen: slice) -> "Capture":
        lists = {key: getattr(self, key) for key in ("images", "depths", "poses", "masks")}
        return replace(self, **{key: own and own[chosen] for key, own in lists.items()})

    def teach(self) -> gam.Model:
        return gam.teach(
            self.name,
            self.images,
            self.masks or "auto",
            camera=self.camera,
            depths=self.depths,
            poses=self.poses,
            board=self.board,
            size=self.size,
        )


def view_poses(model: gam.Model, count: int) -> Array:
    """For each photo, by its number; NaN if it was dropped or not placed."""
    poses = np.full((count, 4, 4), np.nan)
    if surface := model.root.surface:
        for view, pose in zip(model.views, surface.view_poses, strict=True):
            poses[int(view.name.split("_")[1])] = pose
    return poses


def errors_at(centre: Array, reference: Array, poses: Array, by: slice = np.s_[:]) -> Array:
    """Metres at the reference's centre and degrees, once some of the cameras are aligned."""
    aligned = motion_onto(reference[by], poses[by], centre) @ poses
    errors = np.full((len(poses), 2), np.nan)
    for index in np.flatnonzero(np.isfinite(reference[:, 0, 0] + poses[:, 0, 0])):
        ours, theirs = (np.linalg.inv(own[index]) for own in (aligned, reference))
        errors[index] = difference(
            *(rigid(own[:3, :3], apply(own, centre)) for own in (ours, theirs))
        )
    return errors
