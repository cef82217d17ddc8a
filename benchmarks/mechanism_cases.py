"""The real mechanisms, and the measures of their joints."""

import csv
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import gam_recognition as gam
from gam_recognition.api.mechanisms import teach_from_sources
from gam_recognition.base.pixels import Array
from gam_recognition.io.calibration import read_calibration
from gam_recognition.io.frame import SourceFrame
from gam_recognition.io.sources import SourceOptions, open_sources
from gam_recognition.teaching.key_views import choose_examples
from gam_recognition.teaching.mechanisms import region_of


class Case:
    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self._case = json.loads((folder / "case.json").read_text())
        source = next(p for p in folder.iterdir() if p.stem in ("video", "frames", "color"))
        options = SourceOptions()
        if (folder / "depth").is_dir():
            options = SourceOptions(read_calibration(folder / "camera.yaml"), folder / "depth")
        self.sources, self.is_video = open_sources(source, options, print), source.is_file()
        mask = gam.read_image(folder / "mask.png") if (folder / "mask.png").exists() else None
        self.region: dict[str, Any] = {"mask": mask, "roi": self._case.get("roi")}

    @cached_property
    def frames(self) -> dict[str, SourceFrame]:
        every = (frame for source in self.sources for frame in source.frames())
        return {str(own.index) if self.is_video else Path(own.name).name: own for own in every}

    @property
    def first(self) -> str:
        return str(self._case["model_frame"])

    def from_stills(self, without: str = "") -> tuple[gam.Model, list[str]]:
        """The model, and the frames that did not teach."""
        names = [self.first, *(str(own) for own in self._case["example_frames"] if own != without)]
        image, *examples = (self.frames[name].image for name in names)
        model = gam.teach_parts(self.name, image, examples, **self.region)
        return model, [name for name in self.frames if name not in names]

    def from_video(self) -> gam.Model:
        return teach_from_sources(self.name, self.sources, frame=int(self.first), **self.region)

    def untaught_of_video(self) -> list[str]:
        images, first = [own.image for own in self.frames.values()], int(self.first)
        taught = {first, *choose_examples(images, first, region_of(images[first], **self.region))}
        return [name for name in self.frames if int(name) not in taught]

    def results(self, model: gam.Model, names: Sequence[str]) -> list[gam.Result]:
        ours = gam.Recognizer([model])
        find = ours.track if self.is_video or model.is_spatial else ours.detect
        return [
            find(own.image, own.camera, own.depth) for own in map(self.frames.__getitem__, names)
        ]

    def errors(self, column: str, names: Sequence[str], degrees: Array) -> Array:
        """Of the joint that fits a column of the truth best; NaN where either is not known."""
        rows = csv.DictReader((self.folder / "truth.csv").read_text().splitlines())
        truth = {row["frame"]: float(row[column]) for row in rows}
        true = np.array([truth.get(name, np.nan) for name in names]) - truth[self.first]
        errors = abs((np.hstack([degrees, -degrees]).T - true + 180) % 360 - 180)
        return min(errors, key=lambda own: np.nan_to_num(own, nan=90).mean())


def joint_degrees(model: gam.Model, results: Sequence[gam.Result]) -> Array:
    """For each frame and joint; NaN where it is not found."""
    degrees = np.full((len(results), len(model.joints)), np.nan)
    for row, result in zip(degrees, results, strict=True):
        for found in result.detections[:1]:
            row[:] = [np.degrees(own.position) if own.found else np.nan for own in found.joints]
    return degrees


def axis_errors(axis: Any, point: Array, direction: Array) -> tuple[float, float]:
    """Degrees, and the millimetres of its point from the true line."""
    cosine = min(abs(direction @ axis.direction) / np.linalg.norm(direction), 1)
    apart = np.linalg.norm(np.cross(direction, axis.point - point))
    return float(np.degrees(np.arccos(cosine))), 1000 * float(apart)
