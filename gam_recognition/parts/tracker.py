"""Finding and following all shape models in a stream of frames."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, Size, size_of, to_grey
from gam_recognition.base.threads import thread_count
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.planar import move, nearest_turn, pose_of, relative
from gam_recognition.model.joints import REVOLUTE
from gam_recognition.model.parts_model import PartsModel
from gam_recognition.model.result import (
    DEFAULT_MIN_SCORE,
    Detection,
    JointPosition,
    PartPose,
    Result,
    bounds_of,
    check_min_score,
)
from gam_recognition.model.sensors import Sensors
from gam_recognition.model.shape import MAX_SIDE
from gam_recognition.parts.frames import Plane, measure_plane, on_plane, part_frame
from gam_recognition.parts.search import MAX_ROOTS, Instance, PartsSearch
from gam_recognition.scoring.identities import Identities, Sighting

_SEARCH_EVERY = 10
"""Frames between searches for further instances, while some are being followed."""

_REMEMBERED = 1000


@dataclass(eq=False)
class _Memory:
    """Of one instance. It outlasts frames in which the instance is hidden."""

    instance: Instance | None = None
    positions: dict[str, float] = field(default_factory=dict)


class PartTracker:
    """`work_plane` gives parts 3D frames where there is no depth."""

    def __init__(
        self,
        models: Sequence[PartsModel],
        *,
        min_score: float = DEFAULT_MIN_SCORE,
        threads: int = 0,
        work_plane: Plane | None = None,
    ) -> None:
        self._searches = [PartsSearch(model, check_min_score(min_score)) for model in models]
        self.objects = [model.name for model in models]
        self._scene = _core.Scene(thread_count(threads))
        self._work_plane = work_plane
        self._forget((0, 0))

    def _forget(self, size: Size) -> None:
        self._size, self._frames = size, 0
        self._followed: list[tuple[PartsSearch, Instance]] = []
        self._identities = Identities()
        self._memories: dict[int, _Memory] = {}

    def process(
        self,
        image: Array,
        *,
        track: bool = False,
        camera: Camera | None = None,
        depth: Array | None = None,
    ) -> Result:
        start = time.perf_counter()
        grey = to_grey(image)
        size = size_of(grey)
        if max(size) > MAX_SIDE:
            raise InputError(f"shapes are sought in images of up to {MAX_SIDE} pixels a side")
        if not track or size != self._size:
            self._forget(size)
        self._scene.load(grey)
        loaded = time.perf_counter()
        self._followed = self._find(size)
        searched = time.perf_counter()

        sensors = Sensors.check(size, camera, depth)
        numbers = self._identities.assign([_sighting(*found) for found in self._followed])
        detections = [
            self._describe(search, instance, number, sensors)
            for (search, instance), number in zip(self._followed, numbers, strict=True)
        ]
        times = 1000 * np.diff([start, loaded, searched, time.perf_counter()])
        ms = dict(zip(("gradients", "shapes", "joints"), times.tolist(), strict=True))
        counts = {"parts": sum(len(instance.fits) for _, instance in self._followed)}
        return Result(
            tuple(sorted(detections, key=lambda d: -d.score)),
            size,
            (),
            (),
            ms,
            counts,
            sensors.camera,
        )

    def _find(self, size: Size) -> list[tuple[PartsSearch, Instance]]:
        found = []
        self._frames += 1
        for index, search in enumerate(self._searches):
            claims = _core.Claims(*size)
            before = [instance for owner, instance in self._followed if owner is search]
            own = [now for last in before if (now := search.follow(self._scene, claims, last))]
            if not own or len(own) < len(before) or (self._frames + index) % _SEARCH_EVERY == 0:
                own += search.search(self._scene, claims, roots=1 if own else MAX_ROOTS)
            found += [(search, instance) for instance in own]
        return _without_rivals(found, size) if len(self._searches) > 1 else found

    def _describe(
        self, search: PartsSearch, instance: Instance, number: int, sensors: Sensors
    ) -> Detection:
        model = search.model
        memory = self._memories[number] = self._memories.pop(number, _Memory())
        if len(self._memories) > _REMEMBERED:
            del self._memories[next(iter(self._memories))]
        search.predict_missing(instance, memory.instance)
        memory.instance = instance

        parts, planes = [], []
        for index, (part, shape) in enumerate(zip(model.parts, model.shapes, strict=True)):
            fit, motion, plane = instance.fits.get(index), instance.motions[index], self._work_plane
            if fit and sensors.camera and sensors.depth is not None:
                plane = measure_plane(shape, motion, sensors.camera, sensors.depth) or plane
            frame = (
                part_frame(shape.reference, motion, sensors.camera, plane)
                if fit and sensors.camera and plane
                else None
            )
            x, y, angle, _ = pose_of(motion, shape.reference)
            parts.append(
                PartPose(
                    part.name,
                    x,
                    y,
                    angle,
                    fit.score if fit else 0.0,
                    fit is not None,
                    fit.covariance.copy() if fit else None,
                    frame,
                )
            )
            planes.append(plane)

        joints = []
        for joint in model.joints:
            reference, base, child = (
                model.shapes[joint.child].reference,
                instance.motions[joint.parent],
                instance.motions[joint.child],
            )
            fit = instance.fits.get(joint.child)
            variance = min(float(fit.covariance[2, 2]), 1) if fit else 0
            position, metres = joint.position(relative(base, child), reference, variance), None
            if joint.type == REVOLUTE:
                position = nearest_turn(
                    position, memory.positions.get(joint.name, sum(joint.observed) / 2)
                )
            elif sensors.camera and (plane := planes[joint.child]):
                ends = on_plane(
                    np.array(
                        [move(base, reference), move(base @ joint.motion(position), reference)]
                    ),
                    sensors.camera,
                    plane,
                )
                metres = (
                    None
                    if ends is None
                    else float(np.copysign(np.linalg.norm(ends[1] - ends[0]), position))
                )
            memory.positions[joint.name] = position
            parent, moved = parts[joint.parent], parts[joint.child]
            joints.append(
                JointPosition(
                    joint.name,
                    joint.type,
                    parent.name,
                    moved.name,
                    position,
                    parent.found and moved.found,
                    metres,
                )
            )
        outline = _outline(model, instance, self._size)
        return Detection(
            model.name,
            number,
            instance.score,
            bounds_of(outline),
            outline,
            no_pose_reason="a shape model has poses for its parts",
            parts=tuple(parts),
            joints=tuple(joints),
        )


def _sighting(search: PartsSearch, instance: Instance) -> Sighting:
    places = np.array([fit.pose[:2] for fit in instance.fits.values()])
    shapes = search.model.shapes
    reach = max(
        float(np.linalg.norm(s.reference - shapes[0].reference)) + s.core.radius for s in shapes
    )
    return Sighting(search.model.name, places.mean(axis=0), reach)


def _without_rivals(
    found: list[tuple[PartsSearch, Instance]], size: Size
) -> list[tuple[PartsSearch, Instance]]:
    """Of similar shapes on the same edges, the one that explains them best remains."""

    def explained(entry: tuple[PartsSearch, Instance]) -> float:
        return entry[1].score ** 3 * sum(len(part.points) for part in entry[0].model.parts)

    claims, kept = _core.Claims(*size), []
    for search, instance in sorted(found, key=explained, reverse=True):
        if search.unclaimed_score(instance, claims) > instance.score / 2:
            search.claim(instance, claims)
            kept.append((search, instance))
    return kept


def _outline(model: PartsModel, instance: Instance, size: Size) -> tuple[Array, ...]:
    polygons = [
        np.rint(move(instance.motions[part], model.shapes[part].region)).astype(np.int32)
        for part in instance.fits
    ]
    if len(polygons) > 1:
        x, y, width, height = bounds_of(tuple(polygons))
        canvas = np.zeros((height, width), np.uint8)
        for polygon in polygons:
            cv2.fillPoly(canvas, [polygon], (1,), offset=(-x, -y))
        rims, _ = cv2.findContours(
            canvas, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(x, y)
        )
        polygons = [cv2.approxPolyDP(rim, 0.7, True).reshape(-1, 2) for rim in rims]
    return tuple(np.clip(polygon, 0, np.subtract(size, 1)).astype(np.int32) for polygon in polygons)
