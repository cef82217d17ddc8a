"""The real photos, and models taught from them once."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np

import gam_recognition as gam
from gam_recognition.base.pixels import Array, size_of
from gam_recognition.evaluation.labels import Label
from gam_recognition.evaluation.metrics import Evaluation
from gam_recognition.evaluation.truth_files import read_truth
from gam_recognition.io.images import list_images
from gam_recognition.io.pose_files import read_poses

T = TypeVar("T")
Scene = tuple[Array, Sequence[Label], gam.Camera | None]
"""An image, its labels and its camera."""


def _turned(image: Array) -> Array:
    width, height = size_of(image)
    warp = cv2.getRotationMatrix2D((width / 2, height / 2), 37, 1)
    size = (abs(warp[:, :2]) @ (width, height)).astype(int)
    warp[:, 2] += (size - (width, height)) / 2
    return cv2.warpAffine(image, warp, size.tolist())


def _dim(image: Array) -> Array:
    return np.clip(
        0.35 * image + np.random.default_rng(0).normal(0, 4, image.shape), 0, 255
    ).astype(np.uint8)


VARIANTS: dict[str, Callable[[Array], Array]] = {
    "grey": lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
    "turned": _turned,
    "dim and noisy": _dim,
}


def untaught(frames: Sequence[T], first: int, step: int) -> list[T]:
    """Those that are left when `frames[first::step]` have taught."""
    return [
        frame for index, frame in enumerate(frames) if index not in range(first, len(frames), step)
    ]


def evaluate(
    recognizer: gam.Recognizer, scenes: Sequence[Scene], min_overlap: float = 0.5
) -> dict[str, Any]:
    evaluation = Evaluation(recognizer.objects, min_overlap=min_overlap)
    for image, labels, camera in scenes:
        evaluation.add(recognizer.detect(image, camera), labels)
    return evaluation.summary()


class PhotoSets:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()

    def images(self, folder: str | Path) -> list[Array]:
        return [gam.read_image(path) for path in list_images(self.root / folder)]

    def _scenes(self, name: str, truth: str) -> Iterator[tuple[Path, Array, list[Label]]]:
        table = read_truth(self.root / name / truth, ())
        for path in list_images(self.root / name / "scenes"):
            yield path, gam.read_image(path), table.of(path.name)

    @cached_property
    def toy_photos(self) -> dict[str, list[Array]]:
        return {
            folder.name: self.images(folder)
            for folder in sorted((self.root / "ethz-toys/objects").iterdir())
        }

    @cached_property
    def toys(self) -> list[gam.Model]:
        return [gam.teach(name, photos) for name, photos in self.toy_photos.items()]

    @cached_property
    def toy_scenes(self) -> list[Scene]:
        return [
            (image, labels, None) for _, image, labels in self._scenes("ethz-toys", "labels.json")
        ]

    @cached_property
    def negatives(self) -> list[Scene]:
        return [(image, [], None) for image in self.images("negatives")]

    @cached_property
    def ycb_scenes(self) -> list[Scene]:
        cameras = json.loads((self.root / "ycb/truth.json").read_text())
        return [
            (image, labels, gam.read_camera(self.root / "ycb" / cameras[path.name]["camera"]))
            for path, image, labels in self._scenes("ycb", "truth.json")
        ]

    @property
    def ycb_folders(self) -> list[Path]:
        return sorted((self.root / "ycb/objects").iterdir())

    def ycb_poses(self, folder: Path) -> list[Array | None]:
        return read_poses(
            folder / "poses.txt", [path.name for path in list_images(folder / "views")]
        )

    def teach_ycb(self, folder: Path, **metric: Any) -> gam.Model:
        camera = gam.read_camera(folder / "camera.yaml")
        return gam.teach(
            folder.name,
            self.images(folder / "views"),
            self.images(folder / "masks"),
            camera=camera,
            **metric,
        )

    @cached_property
    def ycb(self) -> list[gam.Model]:
        return [self.teach_ycb(folder, poses=self.ycb_poses(folder)) for folder in self.ycb_folders]

    def masked_views(self, models: Sequence[gam.Model]) -> dict[str, list[tuple[Array, Array]]]:
        """What the peers are taught from: the same pixels and masks."""
        return {model.name: [(view.image, view.mask) for view in model.views] for model in models}
