"""Instance ids that stay with physical objects from frame to frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from gam_recognition.base.deferred import optimize
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.transforms import apply
from gam_recognition.model.result import Detection
from gam_recognition.scoring.smoothing import PoseHistory

MEMORY = 90
"""Frames for which a hidden object keeps its id."""

_NO_MATCH = 1e6
_MAX_OUT_OF_VIEW = 256
_MAX_RAY = 3.0
"""The tangent beyond which a lens model says nothing."""


@dataclass(frozen=True, eq=False)
class Sighting:
    object: str
    centre: Array
    """Of the whole object, so that it does not move when a part gets hidden."""
    reach: float
    """The object's radius in the frame."""
    has_parts: bool = False

    @staticmethod
    def of(detection: Detection) -> "Sighting":
        x, y, width, height = detection.bbox
        centre = np.array([x + width / 2, y + height / 2])
        return Sighting(detection.object, centre, max(width, height) / 2)


@dataclass(eq=False)
class Instance:
    """One physical copy, and its state from frame to frame."""

    number: int
    last: Sighting
    velocity: Array = field(default_factory=lambda: np.zeros(2))
    seen: int = 1
    age: int = 0
    """Frames since `last`."""
    version: str = ""
    """Of the model to which the poses refer."""
    history: PoseHistory = field(default_factory=PoseHistory)
    held: Array = field(default_factory=lambda: np.eye(4))
    """The last published pose, however long ago."""
    joints: dict[str, float] = field(default_factory=dict)
    """The last measured positions."""
    place: Array | None = None
    """Of its centre, in the fixed frame."""
    radius: float = 0.0
    """In metres, if it has a place."""
    sighted: Array | None = None
    """The pixel of its centre when it was placed."""
    in_view: bool = True
    """Unless the camera has turned away from it."""

    def seen_from(self, camera: Camera, camera_from_target: Array) -> None:
        """Move its last sighting to where its place is now."""
        assert self.place is not None
        point = apply(camera_from_target, self.place)
        centre, reach = np.full(2, -_NO_MATCH), self.last.reach
        if np.hypot(*point[:2]) < _MAX_RAY * point[2]:
            centre, reach = camera.project(point)[0], self.radius * camera.focal / point[2]
        self.last = replace(self.last, centre=centre, reach=reach)
        # What has left the view of a still camera is gone, as on a conveyor.
        is_still = self.sighted is not None and np.linalg.norm(centre - self.sighted) < reach / 4
        self.in_view = bool(is_still or ((centre >= 0).all() and (centre < camera.size).all()))
        if not self.in_view:
            self.velocity = np.zeros(2)

    def costs(self, centres: Array, reaches: Array) -> Array:
        """Of being each of some sightings of its object."""
        # While hidden, it may have kept moving or have stopped anywhere on the way.
        # One that is only kept for its place has not moved.
        age = self.age if self.age <= MEMORY else 0
        path, moved = self.velocity * age, centres - self.last.centre
        share = np.clip(moved @ path / (path @ path + 1e-9), 0, 1)
        reach = np.maximum(reaches, self.last.reach)
        is_near = np.hypot(*(moved - share[:, None] * path).T) <= reach * (1.5 + 0.1 * age)
        distance = np.hypot(*(moved - path).T) / reach
        growth = abs(np.log(reaches / self.last.reach))
        return np.where(is_near, distance + growth + 0.02 * min(self.age - 1, 10), _NO_MATCH)

    def update(self, sighting: Sighting) -> None:
        measured = (sighting.centre - self.last.centre) / self.age
        self.velocity = self.velocity + max(1 / max(self.seen, 1), 0.25) * (
            measured - self.velocity
        )
        self.last, self.seen, self.age = sighting, self.seen + 1, 0
        self.in_view = True


class Identities:
    """Assigns each frame's sightings to the objects seen before, by where those should be now."""

    def __init__(self) -> None:
        self.kept: set[tuple[str, int]] = set()
        """The objects and ids that stay taken, however long they are hidden."""
        self.reset()

    def reset(self) -> None:
        self.known: list[Instance] = []
        self._camera: Camera | None = None
        self._target_from_camera: Array | None = None

    def look_from(self, camera: Camera | None, target_from_camera: Array | None) -> None:
        """Before each frame: take the camera's own motion out of all that is remembered."""
        before, self._camera = self._target_from_camera, camera
        self._target_from_camera = target_from_camera
        back = np.eye(4) if target_from_camera is None else np.linalg.inv(target_from_camera)
        is_lost = before is not None and target_from_camera is None
        for instance in self.known:
            if before is not None and not is_lost:
                instance.held = back @ before @ instance.held
                for index, pose in enumerate(list(instance.history.poses)):
                    instance.history.poses[index] = back @ before @ pose
            is_placed = target_from_camera is not None or not instance.seen
            if camera and instance.place is not None and is_placed:
                instance.seen_from(camera, back)

    def settle(self, detections: Sequence[Detection]) -> None:
        """After each frame: note where in the fixed frame its objects are."""
        camera, pose = self._camera, self._target_from_camera
        if camera is None or pose is None:
            return
        boxes = {(found.object, found.instance): found.box for found in detections}
        for own in (instance for instance in self.known if not instance.age):
            if box := boxes.get((own.last.object, own.number)):
                distance = box.frame[2, 3]
            elif own.place is not None:
                distance = apply(np.linalg.inv(pose), own.place)[2]
            else:
                continue
            own.place = apply(pose, camera.lift(own.last.centre, np.array([distance]))[0])
            own.radius, own.sighted = own.last.reach * distance / camera.focal, own.last.centre

    def recall(self, name: str, number: int, place: Array | None, radius: float) -> None:
        """Take over an id of an earlier run, for the object at that place."""
        last = Sighting(name, np.full(2, -_NO_MATCH), 1.0)
        # A copy that has no place of its own may be this very one, under a newer id.
        self.known = [
            own
            for own in self.known
            if (own.number != number or own.last.has_parts)
            and (own.last.object != name or (name, own.number) in self.kept)
        ]
        self.known.append(
            Instance(number, last, seen=0, age=MEMORY + 1, place=place, radius=radius)
        )
        self.kept.add((name, number))

    def _free_number(self, has_parts: bool) -> int:
        """The lowest, since TF listeners never forget a frame's name."""
        # part_tracker and gam_scorer each count for themselves, and so must one process.
        taken = {own.number for own in self.known if own.last.has_parts == has_parts}
        return next(number for number in count() if number not in taken)

    def last_poses(self, name: str, version: str) -> list[Array]:
        return [
            instance.history.poses[0]
            for instance in self.known
            if (instance.last.object, instance.version) == (name, version)
            and instance.history.poses
        ]

    def assign(self, sightings: Sequence[Sighting]) -> list[Instance]:
        for instance in self.known:
            instance.age += instance.in_view or not instance.age
        for instance in [own for own in self.known if not own.in_view][:-_MAX_OUT_OF_VIEW]:
            instance.age = MEMORY + 1
        self.known = [
            own
            for own in self.known
            if own.age <= MEMORY or (own.last.object, own.number) in self.kept
        ]
        names = np.array([seen.object for seen in sightings], object)
        centres = np.reshape([seen.centre for seen in sightings], (-1, 2))
        reaches = np.array([seen.reach for seen in sightings])
        costs = np.full((len(sightings), len(self.known)), _NO_MATCH)
        for column, known in enumerate(self.known):
            if (same := names == known.last.object).any():
                costs[same, column] = known.costs(centres[same], reaches[same])
        pairs = dict(zip(*optimize.linear_sum_assignment(costs), strict=True)) if costs.size else {}
        assigned = []
        for row, sighting in enumerate(sightings):
            if row in pairs and costs[row, pairs[row]] < _NO_MATCH:
                instance = self.known[pairs[row]]
                instance.update(sighting)
            else:
                instance = Instance(self._free_number(sighting.has_parts), sighting)
                self.known.append(instance)
            assigned.append(instance)
        for instance in self.known:
            if instance.age:
                instance.history.poses.clear()
        return assigned
