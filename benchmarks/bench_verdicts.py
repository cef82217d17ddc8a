"""Teachings that are spoiled on purpose, and sound ones"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from captures import Capture, errors_at, view_poses
from photo_sets import PhotoSets
from report import figure
from scipy.spatial.transform import Rotation

import gam_recognition as gam
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import apply, rigid
from gam_recognition.model.surface import Surface

_SPOILED = 3
"""The number of the photo, where it is one."""


@dataclass(frozen=True, eq=False)
class Sound:
    capture: Capture
    model: gam.Model
    stranger: Capture

    @property
    def surface(self) -> Surface:
        assert self.model.root.surface
        return self.model.root.surface

    def with_one(self, key: str, change: Callable[[Array], Array], **others: Any) -> Capture:
        values = list(others.pop(key, None) or getattr(self.capture, key))
        values[_SPOILED] = change(values[_SPOILED])
        others[key] = values
        return replace(self.capture, **others)


def spoiled(sound: Sound) -> Iterator[tuple[str, Capture]]:
    capture, size = sound.capture, sound.surface.size.max()
    assert capture.camera
    masks = [view.mask_at(view.photo_size) for view in sound.model.views]
    if len(masks) == len(capture.images):
        width = int(np.count_nonzero(masks[_SPOILED]) ** 0.5)
        wide = sound.with_one("masks", lambda m: m | np.roll(m, width // 2, 1), masks=masks)
        yield "a mask with background", wide
        yield (
            "half a mask",
            sound.with_one("masks", lambda m: m & np.roll(m, width // 2, 1), masks=masks),
        )
    if sound.stranger.images[0].shape == capture.images[0].shape:
        stray = {key: getattr(sound.stranger, key) for key in ("images", "depths", "masks")}
        lists: dict[str, Any] = {key: list(own) for key in stray if (own := getattr(capture, key))}
        for key, values in lists.items():
            values[_SPOILED] = stray[key][0]
        yield "a stray photo", replace(capture, **lists)
    if capture.poses:
        anchor = np.eye(4) if sound.surface.anchor is None else sound.surface.anchor
        centre, half = apply(anchor, sound.surface.centre), len(capture.poses) // 2
        turn = Rotation.from_euler("z", 25, degrees=True).as_matrix()
        about = rigid(turn, centre - turn @ centre + (0.15 * size, 0, 0))
        yield "a wrong pose", sound.with_one("poses", lambda pose: about @ pose)
        moved = [rigid(np.eye(3), np.array([0.2, 0.2, 0]) * size) @ p for p in capture.poses[half:]]
        yield "a moved object", replace(capture, poses=capture.poses[:half] + moved)
    if capture.depths:
        yield "one depth 15% off", sound.with_one("depths", lambda d: (1.15 * d).astype(d.dtype))
        yield (
            "unregistered depth",
            replace(capture, depths=[np.roll(d, 25, 1) for d in capture.depths]),
        )
    if capture.depths and capture.poses:
        yield (
            "all depth 12% off",
            replace(capture, depths=[(1.12 * d).astype(d.dtype) for d in capture.depths]),
        )
    for factor in (0.8, 1.25):
        matrix = capture.camera.matrix @ np.diag([factor, factor, 1])
        yield (
            f"the focal length times {factor}",
            replace(capture, camera=replace(capture.camera, matrix=matrix)),
        )


def fault_of(model: gam.Model, sound: Sound, how: str) -> str:
    """How the model differs from the sound one; empty if it is as good."""
    surface, count = model.root.surface, len(sound.capture.images)
    if surface is None:
        return "no size"
    sides, truth = np.sort(surface.size), np.sort(sound.surface.size)
    if (abs(sides - truth) > np.maximum(0.008, 0.05 * truth)).any():
        return f"size {sides.round(3)} for {truth.round(3)}"
    errors = errors_at(
        sound.surface.centre, view_poses(sound.model, count), view_poses(model, count)
    )
    if (errors > (0.01, 5)).any():
        return "a view is off by {:.3f} m, {:.1f} degrees".format(*np.nanmax(errors, axis=0))
    is_kept = any(view.name == f"view_{_SPOILED}" for view in model.views)
    return "the bad view is kept" if is_kept and ("mask" in how or "stray" in how) else ""


def sound_captures(data: PhotoSets) -> list[Capture]:
    """Even views, and odd ones."""
    scans = [Capture.read(folder) for folder in sorted((data.root / "scans").iterdir())]
    plain = data.root / "plain-objects"
    posed = [
        Capture.read(f, "views", plain / "camera.yaml")
        for f in sorted((plain / "objects").iterdir())
    ]
    return [*(scan[::2] for scan in scans), *posed, *(scan[1::2] for scan in scans)]


def run(data: PhotoSets) -> None:
    captures = sound_captures(data)
    models = [capture.teach() for capture in captures]
    warned = [
        m.name for m in (*models, *data.toys, *data.ycb) if gam.summarise(m).verdict != "good"
    ]
    count = len(models) + len(data.toys) + len(data.ycb)
    note = f"{len(warned)} of {count}: {', '.join(warned)}"
    figure("sound teachings: share with a warning", len(warned) / count, most=0.1, note=note)
    outcomes = dict.fromkeys(("refused", "warned", "good and right", "good and wrong"), 0)
    for index, stranger in ((0, 1), (1, 2), (2, 3), (3, 1), (4, 6), (8, 7), (10, 11)):
        sound = Sound(captures[index], models[index], captures[stranger])
        for how, capture in spoiled(sound):
            outcomes[_outcome(capture, sound, how)] += 1
    note = ", ".join(f"{number} {name}" for name, number in outcomes.items())
    name = f"{sum(outcomes.values())} spoiled teachings: wrong and called good"
    figure(name, outcomes["good and wrong"], most=0, note=note)


def _outcome(capture: Capture, sound: Sound, how: str) -> str:
    try:
        model = capture.teach()
    except gam.InputError:
        return "refused"
    if gam.summarise(model).verdict != "good":
        return "warned"
    if fault := fault_of(model, sound, how):
        print(f"  {capture.name}, {how}: {fault}")
    return "good and wrong" if fault else "good and right"
