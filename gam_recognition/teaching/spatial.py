"""From a recording with depth to a mechanism whose joints lie in space."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import cKDTree

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, values_at
from gam_recognition.base.progress import Progress
from gam_recognition.base.records import shuffled
from gam_recognition.geometry.depth import depth_noise
from gam_recognition.geometry.planes import facing, heights, largest_plane, moved_plane
from gam_recognition.geometry.transforms import apply, frame_along, rigid
from gam_recognition.model.frame import Frame
from gam_recognition.model.joints import Axis, Joint
from gam_recognition.model.matches import State
from gam_recognition.model.model import Mechanism, Model
from gam_recognition.parts.depth_scene import REFUTED, SEEN, DepthScene
from gam_recognition.teaching.axes import refined
from gam_recognition.teaching.components import connected_places
from gam_recognition.teaching.linkages import Splitter
from gam_recognition.teaching.part_bodies import mesh_around, part_of
from gam_recognition.teaching.recording import Patch, Recording
from gam_recognition.teaching.views import make_view

_SURFELS, _CONTOURS = 5000, 2000
_KEY_FRAMES = 10
_MAX_UNEXPLAINED = 0.3


def teach_spatial(
    name: str,
    frames: Sequence[Frame],
    first: int,
    region: Array,
    image_name: str,
    progress: Progress,
) -> Model:
    scenes = [DepthScene(frame) for frame in frames]
    scene = scenes[first]
    region = scene.frame.warped(region, smooth=False) > 0
    mask, planes = _object_in(scene, region)
    points = Patch(scene.surfels(mask, _SURFELS), scene.contours(mask, _CONTOURS))
    if len(points.surfels) < 200:
        raise InputError(f"{name}: the depth image holds too few measurements on the object")
    up = planes[0][:3] if planes and planes[0][1] < -0.3 else np.array([0.0, -1, 0])
    start = rigid(
        frame_along(up, np.array([1.0, 0, 0])), np.median(points.surfels["position"], axis=0)
    )
    back, recording = np.linalg.inv(start), Recording(scenes, first, start)
    beside = cv2.dilate(mask.astype(np.uint8), np.ones((15, 15))) == 0
    around = Patch(scene.surfels(beside, 1000), scene.contours(beside, 600)).moved(back)

    splitter = Splitter(recording, points.moved(back), lambda: progress("parts", 0, 2))
    draft = splitter.run(around if len(around.surfels) else None)
    best = draft.worth.max(axis=0)[: len(points.surfels)]
    if np.mean(best < 0.1) > _MAX_UNEXPLAINED:
        raise InputError(
            f"{name}: no hinges or slides explain how it changes. Move one part at a time, slowly, "
            "keep the object in view, and limit the region to it."
        )
    patches, joints, states = splitter.patches(draft.labels), draft.joints, draft.states
    bounds = _Bounds(scene, region, [moved_plane(back, plane) for plane in planes], start)
    for _ in range(2):
        progress("surfaces", 1, 2)
        patches = _grown(recording, patches, joints, states, bounds)
        states = recording.refit(patches, joints, states)
        for _ in range(3 * bool(joints)):
            joints, states = refined(recording, patches, joints, states)
    joints = [
        _finished(recording, patches, joints, states, number) for number in range(len(joints))
    ]

    frame = frames[first]
    whole = cv2.resize(
        mask.astype(np.uint8) * np.uint8(255), frame.size, interpolation=cv2.INTER_NEAREST
    )
    view = make_view(image_name, frame.pixels, whole, frame.depth, frame.camera, features=False)
    frames_of = [
        None,
        *(rigid(np.eye(3), np.array(joint.line.point)) for joint in joints if joint.line),
    ]
    parts = tuple(
        part_of(
            f"part_{n}", mesh_around(own.surfels), own.contours, [view], back[None], place, "depth"
        )
        for n, (own, place) in enumerate(zip(patches, frames_of, strict=True))
    )
    warnings = (
        ()
        if joints
        else ("no part moves against another. If the object has moving parts, record them moving.",)
    )
    mechanism = Mechanism.at_rest(len(parts))
    return Model(name, parts, tuple(joints), mechanism=mechanism, warnings=warnings)


def _object_in(scene: DepthScene, region: Array) -> tuple[Array, list[Array]]:
    """The region without the table, the walls and what lies far behind; and those planes."""
    reach = int(0.15 * region.sum() ** 0.5) | 1
    ring = (cv2.dilate(region.astype(np.uint8), np.ones((2 * reach + 1,) * 2)) > 0) & ~region
    others = scene.surfels(ring if ring.sum() > 500 else region, 2000)["position"].astype(float)
    mask, planes, least = region & (scene.depth > 0), list[Array](), max(len(others) // 6, 30)
    points = scene.camera.lift(np.argwhere(mask)[:, ::-1], cv2.medianBlur(scene.depth, 5)[mask])
    kept = np.ones(len(points), bool)
    while len(others) > least and len(planes) < 3:
        plane = facing(largest_plane(others, depth_noise(others[:, 2])), np.zeros(3))
        on = abs(heights(plane, others)) < 1.5 * depth_noise(others[:, 2])
        above = heights(plane, points) > 1.3 * depth_noise(points[:, 2])
        others = others[~on]
        if on.sum() < least:
            break
        # A door lies in its wall.
        if (kept & above).mean() > 0.04:
            planes.append(plane)
            kept &= above
    if kept.any():
        middle = np.percentile(points[kept, 2], 30)
        kept &= points[:, 2] < middle * (1 + 1.5 * region.sum() ** 0.5 / scene.camera.focal)
    mask[mask] = kept
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))) > 0, planes


class _Bounds:
    """Where the base can be: behind the region of the model image, and clear of the planes."""

    def __init__(self, scene: DepthScene, region: Array, planes: list[Array], start: Array) -> None:
        self._camera, self._region, self._planes, self._start = scene.camera, region, planes, start

    def behind_region(self, points: Array) -> Array:
        return values_at(self._region, self._camera.project(apply(self._start, points))) > 0

    def clear_of_planes(self, points: Array) -> Array:
        least = 1.5 * depth_noise(apply(self._start, points)[:, 2])
        return np.all([heights(plane, points) > least for plane in self._planes], axis=0)


def _grown(
    recording: Recording,
    patches: Sequence[Patch],
    joints: Sequence[Joint],
    states: Sequence[State],
    bounds: _Bounds,
) -> list[Patch]:
    """With what other frames show of each part, such as the sides of a drawer."""
    poses = recording.poses(patches, joints, states)
    size = max(float(np.ptp(patch.places, axis=0).max()) for patch in patches)
    keys = _key_frames(poses, patches, recording.first)
    judges = sorted({*keys, *range(0, len(states), 1 + len(states) // 20)})
    found: list[list[Patch]] = [[patch] for patch in patches]
    for key in keys[1:]:
        scene = recording.scenes[key]
        corners = np.concatenate(
            [apply(own[key], p.places[::10]) for own, p in zip(poses, patches, strict=True)]
        )
        pixels = scene.camera.project(corners).clip(-1e3, 2e3)
        mask = np.zeros(scene.depth.shape, np.uint8)
        cv2.fillConvexPoly(mask, cv2.convexHull(pixels.astype(np.int32)), (1,))
        near = cv2.dilate(mask, np.ones((21, 21))) > 0
        seen = Patch(scene.surfels(near, _SURFELS // 2), scene.contours(near, _CONTOURS // 2))
        if not len(seen.surfels):
            continue
        local = [seen.moved(np.linalg.inv(own[key])) for own in poses]
        verdicts = np.array(
            [recording.verdicts(p, own, judges) for p, own in zip(local, poses, strict=True)]
        )
        good, bad = (verdicts == SEEN).sum(axis=1), (verdicts == REFUTED).sum(axis=1)
        gaps = np.array(
            [cKDTree(p.places).query(own.places)[0] for p, own in zip(patches, local, strict=True)]
        )
        support = good - 3 * bad - 4 * gaps / size
        owner = seen.with_contours(support[:, : len(seen.surfels)].argmax(axis=0))
        is_contour = np.arange(len(owner)) >= len(seen.surfels)
        for part, own in enumerate(local):
            chosen = (
                (owner == part)
                & (good[part] >= 2)
                & (bad[part] <= np.where(is_contour, 0.3, 0.05) * good[part])
            )
            chosen &= (
                bounds.behind_region(own.places)
                if part == 0
                else support[part] >= support.max(axis=0) - 1
            )
            chosen &= bounds.clear_of_planes(local[0].places)
            chosen &= seen.with_contours(chosen[: len(seen.surfels)])
            if part:  # What stands still beside it is no part of it.
                chosen &= (support[part] > support[0] + 1) | (gaps[part] < 0.02)
            found[part].append(own.where(chosen))
    return [
        _thinned(Patch.of_all(own), patch, size) for own, patch in zip(found, patches, strict=True)
    ]


def _key_frames(poses: Array, patches: Sequence[Patch], first: int) -> list[int]:
    """Those in which the parts lie most differently."""
    places = np.hstack(
        [
            np.array([apply(pose, p.places[:8]).ravel() for pose in own])
            for own, p in zip(poses, patches, strict=True)
        ]
    )
    chosen, gaps = [first], np.full(len(places), np.inf)
    while len(chosen) < min(_KEY_FRAMES, len(places)):
        gaps = np.minimum(gaps, np.linalg.norm(places - places[chosen[-1]], axis=1))
        chosen.append(int(gaps.argmax()))
    return chosen


def _thinned(patch: Patch, core: Patch, size: float) -> Patch:
    """One point in each small cell, and only those that hang together with the `core`."""
    kept = []
    for points, cell in ((patch.surfels, size / 60), (patch.contours, size / 100)):
        keys = np.hstack([np.floor(points["position"] / cell), np.rint(points["normal"] / 1.2)])
        kept.append(points[np.unique(keys, axis=0, return_index=True)[1]])
    patch = Patch(*map(shuffled, kept))
    labels = connected_places(np.concatenate([core.places[:200], patch.places]), size / 16)
    return patch.where(np.isin(labels[len(core.places[:200]) :], labels[: len(core.places[:200])]))


def _finished(
    recording: Recording,
    patches: Sequence[Patch],
    joints: Sequence[Joint],
    states: Sequence[State],
    number: int,
) -> Joint:
    """With its name and range, and its point beside its child."""
    joint, patch = joints[number], patches[number + 1]
    assert joint.line
    held = recording.scores(patch, recording.poses(patches, joints, states)[number + 1]) > 0.05
    positions = np.append(np.array([own[1][number] for own in states])[held], 0)
    point, direction = np.array(joint.line.point), np.array(joint.line.direction)
    point += direction * (direction @ (patch.surfels["position"].mean(axis=0) - point))
    joint = replace(joint, name=f"joint_{number + 1}", line=Axis.of(point, direction))
    return joint.seen_over(float(positions.min()), float(positions.max()))
