"""The hierarchical search: one part everywhere, the others only where they can be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import angle_of, motion_of, pose_of, relative
from gam_recognition.model.joints import REVOLUTE
from gam_recognition.model.matches import Placement
from gam_recognition.model.model import Model
from gam_recognition.model.shape import everywhere
from gam_recognition.parts.relations import Hierarchy

MAX_INSTANCES = 100


@dataclass(frozen=True)
class SearchOptions:
    roots: int = 4
    """How many parts are tried as the root, if the cheaper ones are hidden."""
    root_hits: int = 48
    part_score: float = 0.5
    beyond_limits_score: float = 0.75
    """What a revolute part needs outside the limits of its joint."""
    follow_turn: float = math.radians(35)
    """Radians a frame."""
    search_every: int = 10
    """Frames between searches for further instances, while some are being followed."""


class PartsSearch:
    def __init__(self, model: Model, min_score: float, options: SearchOptions) -> None:
        self.model, self._min_score, self._options = model, min_score, options
        self.hierarchy = Hierarchy(model)
        self._polarity = getattr(_core.Polarity, model.mechanism.polarity)
        sizes = np.array([len(part.edges) for part in model.parts])
        self._weights = sizes / sizes.sum()
        self._pivots = {
            pair
            for j in model.joints
            if j.type == REVOLUTE
            for pair in ((j.parent, j.child), (j.child, j.parent))
        }

    def search(
        self, scene: _core.Scene, claims: _core.Claims, *, first_root_only: bool = False
    ) -> list[Placement]:
        """New instances, best first, on edges that are not yet claimed. They claim theirs.

        If the first root finds none, it may be hidden, and the next is tried.
        """
        rigid = len(self.model.parts) == 1
        score, most = (
            (self._min_score, 3 * MAX_INSTANCES)
            if rigid
            else (self._options.part_score, self._options.root_hits)
        )
        for root in self.hierarchy.roots[: 1 if first_root_only else self._options.roots]:
            hits = scene.find(
                self.model.shapes[root].core,
                everywhere(self.model.mechanism.scales),
                score,
                self._polarity,
                most,
            )
            if found := self._accept(self._complete(scene, claims, root, hits, None), claims):
                for instance in found:
                    self._predict_missing(instance, None)
                return found
        return []

    def follow(self, scene: _core.Scene, claims: _core.Claims, last: Placement) -> Placement | None:
        """The same instance, near where it was."""
        for root in [root for root in self.hierarchy.roots if root in last.fits][:2]:
            shape, (x, y, angle, scale) = self.model.shapes[root], last.fits[root].pose
            low, high = self.model.mechanism.scales
            near = _core.SearchRange(
                np.array([x, y]),
                (24 + shape.core.radius / 2) * np.eye(2),
                np.zeros(2),
                (angle - self._options.follow_turn, angle + self._options.follow_turn),
                (min(max(scale / 1.08, low), high), max(min(scale * 1.08, high), low)),
            )
            hits = scene.find(
                shape.core, near, min(self._options.part_score, self._min_score), self._polarity, 6
            )
            hits.sort(
                key=lambda hit: (
                    -_preference(hit.score, hit, last.fits[root].pose, shape.core.radius)
                )
            )
            found = self._complete(scene, claims, root, hits[:2], last)
            # The nearer one stays unless the other is clearly better.
            best = max(
                found,
                key=lambda instance: instance.score + 0.1 * (instance is found[0]),
                default=None,
            )
            if best and self._accept([best], claims):
                self._predict_missing(best, last)
                return best
        return None

    def _complete(
        self,
        scene: _core.Scene,
        claims: _core.Claims,
        root: int,
        hits: Sequence[_core.ShapeFit],
        last: Placement | None,
    ) -> list[Placement]:
        instances, shapes = [], self.model.shapes
        # Weaker roots on the very edges of a good instance are not worth a pass through the tree.
        spoken_for = claims.copy()
        for hit in hits:
            instance = Placement(
                self.model.name, {root: hit}, {root: motion_of(hit.pose, shapes[root].reference)}
            )
            if len(shapes) > 1:
                if spoken_for.unclaimed(shapes[root].sample, hit).mean() < hit.score / 2:
                    continue
                self._descend(scene, claims.copy(), root, instance, last)
            instance.score = float(
                sum(self._weights[part] * fit.score for part, fit in instance.fits.items())
            )
            instances.append(instance)
            if len(shapes) > 1 and len(instance.fits) == len(shapes) and instance.score > 0.85:
                self.claim(instance, spoken_for)
        return instances

    def _descend(
        self,
        scene: _core.Scene,
        claims: _core.Claims,
        root: int,
        instance: Placement,
        last: Placement | None,
    ) -> None:
        relations, shapes = self.hierarchy.relations, self.model.shapes
        claims.add(shapes[root].sample, instance.fits[root])
        possible = 1 - self._weights[root] * (1 - instance.fits[root].score)
        for parent, part in self.hierarchy.trees[root]:
            if parent not in instance.fits:
                parent = min(instance.fits, key=lambda found: relations[found, part].effort)
            relation, base, shape = relations[parent, part], instance.motions[parent], shapes[part]
            expected = pose_of(base @ self._rest(parent, part, last), shape.reference)
            attempts = [(relation, self._options.part_score)]
            if (parent, part) in self._pivots and np.ptp(relation.angles) < math.tau - 0.1:
                attempts.append(
                    (
                        replace(relation, angles=(-math.pi, math.pi)),
                        self._options.beyond_limits_score,
                    )
                )
            options = []
            for where, score in attempts:
                for hit in scene.find(shape.core, where.placed(base), score, self._polarity, 4):
                    if (own := float(claims.unclaimed(shape.sample, hit).mean())) >= 0.8 * score:
                        options.append((_preference(own, hit, expected, shape.core.radius), hit))
                if any(hit.score >= self._options.beyond_limits_score for _, hit in options):
                    break
            if options:
                _, instance.fits[part] = max(options, key=lambda option: option[0])
                instance.motions[part] = motion_of(instance.fits[part].pose, shape.reference)
                claims.add(shape.sample, instance.fits[part])
            possible -= self._weights[part] * (1 - (instance.fits[part].score if options else 0))
            if possible < self._min_score:
                return

    def _rest(self, parent: int, part: int, last: Placement | None) -> Array:
        """The relative motion to expect: as in the last frame, or else as taught."""
        return relative(last.motions[parent], last.motions[part]) if last else np.eye(3)

    def _predict_missing(self, instance: Placement, last: Placement | None) -> None:
        relations = self.hierarchy.relations
        while missing := [
            part for part in range(len(self.model.parts)) if part not in instance.motions
        ]:
            parent, part = min(
                ((p, m) for p in instance.motions for m in missing),
                key=lambda pair: relations[pair].effort,
            )
            instance.motions[part] = instance.motions[parent] @ self._rest(parent, part, last)

    def _accept(self, candidates: list[Placement], claims: _core.Claims) -> list[Placement]:
        accepted: list[Placement] = []
        # Of the poses of a symmetric object, the least turned wins.
        candidates.sort(
            key=lambda one: 0.003 * abs(angle_of(one.motions[min(one.motions)])) - one.score
        )
        for instance in candidates:
            own = self.unclaimed_score(instance, claims)
            if (
                instance.score >= self._min_score
                and own >= 0.85 * self._min_score
                and len(accepted) < MAX_INSTANCES
            ):
                self.claim(instance, claims)
                accepted.append(instance)
        return accepted

    def unclaimed_score(self, instance: Placement, claims: _core.Claims) -> float:
        return sum(
            float(
                self._weights[part] * claims.unclaimed(self.model.shapes[part].sample, fit).mean()
            )
            for part, fit in instance.fits.items()
        )

    def claim(self, instance: Placement, claims: _core.Claims) -> None:
        for part, fit in instance.fits.items():
            claims.add(self.model.shapes[part].sample, fit)


def _preference(
    score: float, hit: _core.ShapeFit, expected: Sequence[float], radius: float
) -> float:
    """The score, less a little for lying far from where the part is expected."""
    x, y, angle, _ = hit.pose
    turn = abs(math.remainder(angle - expected[2], math.tau))
    return score - 0.02 * turn - 0.02 * math.hypot(x - expected[0], y - expected[1]) / radius
