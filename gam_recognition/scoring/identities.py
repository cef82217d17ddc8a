"""Instance ids that stay with physical objects from frame to frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from gam_recognition.base.pixels import Array
from gam_recognition.model.result import Detection
from gam_recognition.scoring.smoothing import PoseHistory

MEMORY = 90
"""Frames for which a hidden object keeps its id."""

_NO_MATCH = 1e6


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

    def cost(self, sighting: Sighting) -> float:
        if sighting.object != self.last.object:
            return _NO_MATCH
        # While hidden, it may have kept moving or have stopped anywhere on the way.
        path, moved = self.velocity * self.age, sighting.centre - self.last.centre
        share = np.clip(moved @ path / (path @ path + 1e-9), 0, 1)
        reach = max(sighting.reach, self.last.reach)
        if np.linalg.norm(moved - share * path) > reach * (1.5 + 0.1 * self.age):
            return _NO_MATCH
        distance = float(np.linalg.norm(moved - path)) / reach
        growth = abs(float(np.log(sighting.reach / self.last.reach)))
        return distance + growth + 0.02 * min(self.age - 1, 10)

    def update(self, sighting: Sighting) -> None:
        measured = (sighting.centre - self.last.centre) / self.age
        self.velocity = self.velocity + max(1 / self.seen, 0.25) * (measured - self.velocity)
        self.last, self.seen, self.age = sighting, self.seen + 1, 0


class Identities:
    """Assigns each frame's sightings to the objects seen before, by where those should be now."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.known: list[Instance] = []
        # part_tracker and gam_scorer each count for themselves, and so must one process.
        self._numbers = {False: count(), True: count()}

    def last_poses(self, name: str, version: str) -> list[Array]:
        return [
            instance.history.poses[0]
            for instance in self.known
            if (instance.last.object, instance.version) == (name, version)
            and instance.history.poses
        ]

    def assign(self, sightings: Sequence[Sighting]) -> list[Instance]:
        for instance in self.known:
            instance.age += 1
        self.known = [instance for instance in self.known if instance.age <= MEMORY]
        costs = np.array([[known.cost(seen) for known in self.known] for seen in sightings])
        costs = costs.reshape(len(sightings), len(self.known))
        pairs = dict(zip(*linear_sum_assignment(costs), strict=True))
        assigned = []
        for row, sighting in enumerate(sightings):
            if row in pairs and costs[row, pairs[row]] < _NO_MATCH:
                instance = self.known[pairs[row]]
                instance.update(sighting)
            else:
                instance = Instance(next(self._numbers[sighting.has_parts]), sighting)
                self.known.append(instance)
            assigned.append(instance)
        for instance in self.known:
            if instance.age:
                instance.history.poses.clear()
        return assigned
