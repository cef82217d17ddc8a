"""Explaining one example image by a few rigid motions of the model's edge points."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from gam_recognition import _core
from gam_recognition.base.pixels import Array, Size
from gam_recognition.geometry.planar import motion_of, pose_of
from gam_recognition.model.shape import Shape, centred, everywhere
from gam_recognition.teaching.components import MIN_POINTS, components

_ROUNDS = 3
_HITS = 12
_MAX_COMPONENTS = 48


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    size: Size
    scene: _core.Scene


class EdgeModel:
    """All edge points of the model image, before it is known which move together."""

    def __init__(self, image: Array, points: Array, polarity: _core.Polarity) -> None:
        self.image, self.points, self.polarity = image, points, polarity
        self.whole = Shape(image, points)
        self.all = centred(points, self.whole.reference)
        self._near = cKDTree(points["position"]).query(points["position"], 9)[1]
        self.least = max(MIN_POINTS, len(points) // 100)
        """The fewest points that make a part."""

    def fit(self, example: Example, motion: Array) -> _core.ShapeFit:
        return example.scene.fit(self.all, pose_of(motion, self.whole.reference), self.polarity, 0)

    def solid(self, agreement: Array) -> Array:
        """The agreeing points, less those that agree by chance amid others that do not."""
        agrees = agreement > 0.5
        return agrees & (agrees[self._near].mean(axis=1) > 0.6)

    def explain(self, example: Example) -> Array:
        """For each rigid motion that the example shows, the points that follow it."""
        return _Explanation(self, example).run()


@dataclass(eq=False)
class _Guess:
    members: Array
    """The component that was found."""
    fit: _core.ShapeFit
    """Of all the model's points."""
    needed: float
    """How many of the members it must explain."""


class _Explanation:
    """Greedy: the motion that explains the most open points with free edges is taken first."""

    def __init__(self, model: EdgeModel, example: Example) -> None:
        self._model, self._example = model, example
        self._claims = _core.Claims(*example.size)
        self._open = np.ones(len(model.points), bool)
        self._supports: list[Array] = []

    def run(self) -> Array:
        model = self._model
        # One large rigid part is common, and saves searching most components.
        self._take(self._search(np.flatnonzero(self._open), model.whole, 0.55)[:1])
        for _ in range(_ROUNDS):
            left = np.flatnonzero(self._open)
            if len(left) < model.least:
                break
            found = sorted((left[c] for c in components(model.points[left])), key=len, reverse=True)
            guesses = [
                guess
                for members in found[:_MAX_COMPONENTS]
                if len(members) >= model.least
                for guess in self._search(members, Shape(model.image, model.points[members]), 0.6)
            ]
            if not self._take(guesses):
                break
        return np.array(self._supports, bool).reshape(-1, len(model.points))

    def _search(self, members: Array, shape: Shape, share: float) -> list[_Guess]:
        model, scene = self._model, self._example.scene
        guesses = []
        for hit in scene.find(shape.core, everywhere(), share, model.polarity, _HITS):
            if self._claims.unclaimed(shape.sample, hit).mean() >= share:
                guesses.append(self._grown(members, motion_of(hit.pose, shape.reference), share))
        return guesses

    def _grown(self, members: Array, motion: Array, share: float) -> _Guess:
        """A small component fixes the motion only nearby, so refit to all that follows it."""
        model = self._model
        fit = model.fit(self._example, motion)
        for _ in range(2):
            points = model.points[self._gain(fit)]
            if len(points) < MIN_POINTS:
                break
            reference = points["position"].mean(axis=0)
            sample = centred(points[:: 1 + len(points) // 600], reference)
            refined = self._example.scene.fit(sample, pose_of(motion, reference), model.polarity, 2)
            motion = motion_of(refined.pose, reference)
            fit = model.fit(self._example, motion)
        return _Guess(members, fit, 0.9 * share * len(members))

    def _gain(self, fit: _core.ShapeFit) -> Array:
        return self._model.solid(self._claims.unclaimed(self._model.all, fit)) & self._open

    def _take(self, guesses: list[_Guess]) -> bool:
        before = len(self._supports)
        while True:
            gains = [(guess, self._gain(guess.fit)) for guess in guesses]
            gains = [
                (g, gain)
                for g, gain in gains
                if gain[g.members].sum() >= g.needed and gain.sum() >= self._model.least
            ]
            if not gains:
                return len(self._supports) > before
            best, gain = max(gains, key=lambda entry: int(entry[1].sum()))
            guesses = [guess for guess, _ in gains if guess is not best]
            gained = centred(self._model.points[gain], self._model.whole.reference)
            self._claims.add(
                gained, self._example.scene.fit(gained, best.fit.pose, self._model.polarity, 0)
            )
            self._supports.append(self._model.solid(best.fit.agreement))
            self._open &= ~self._supports[-1]
