"""The hierarchical search: one part everywhere, the others only where they can be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import jacobian, misfit, pose_of, relative
from gam_recognition.model.joints import REVOLUTE, Joint
from gam_recognition.model.matches import Placement
from gam_recognition.model.model import Model
from gam_recognition.model.shape import everywhere
from gam_recognition.parts.doubts import verified_score
from gam_recognition.parts.linkages import LinkageOptions
from gam_recognition.parts.pointers import Pointer
from gam_recognition.parts.relations import THOROUGH_RUNS, Hierarchy

MAX_INSTANCES = 100
_Choices = list[tuple[float, _core.ShapeFit]]
"""A part's hits, each with what it loses for lying far from where it is expected."""


@dataclass(frozen=True)
class SearchOptions:
    roots: int = 4
    """How many parts are tried as the root, if the cheaper ones are hidden."""
    root_hits: int = 48
    part_score: float = 0.5
    beyond_limits_score: float = 0.75
    """What a revolute part needs outside the limits of its joint."""
    min_lead: float = 0.02
    """Of a part's best position over its next, for its joint to be found."""
    pointer_score: float = 0.6
    pointer_lead: float = 0.1
    """The same two for a small coloured pointer, as in its Turn."""
    follow_turn: float = math.radians(35)
    """Radians a frame."""
    search_every: int = 10
    """Frames between searches for further instances, while some are being followed."""
    linkage: LinkageOptions = field(default_factory=LinkageOptions)


class PartsSearch:
    """`scene` is loaded with each frame before the search is called."""

    def __init__(
        self, model: Model, scene: _core.Scene, min_score: float, options: SearchOptions
    ) -> None:
        self.model, self._scene, self._min_score, self._options = model, scene, min_score, options
        self.hierarchy = Hierarchy(model)
        self._polarity = getattr(_core.Polarity, model.mechanism.polarity)
        sizes = np.array([len(part.edges) for part in model.parts])
        self._weights = sizes / sizes.sum()
        pointers = {
            j: Pointer.of(model.shapes[j.child], j, model.mechanism.plane) for j in model.joints
        }
        self._pointers = {(j.parent, j.child): (j, own) for j, own in pointers.items() if own}
        self.image = np.zeros((0, 0), np.uint8)
        """That of the scene."""
        self._pivots = {
            pair
            for j in model.joints
            if j.type == REVOLUTE
            for pair in ((j.parent, j.child), (j.child, j.parent))
        }

    def _find(
        self, part: int, where: _core.SearchRange, score: float, most: int, runs: float = 400
    ) -> list[_core.ShapeFit]:
        shape, flex = self.model.shapes[part].for_scene(self._scene), self.model.mechanism.flex
        # Only its children can tell that a worse pose of a part is the right one.
        lead = 0.06 if len(self.model.parts) == 1 else 1
        return self._scene.find(shape.core, where, score, self._polarity, most, flex, lead, runs)

    def search(self, claims: _core.Claims, turn: int | None = None) -> list[Placement]:
        """New instances, on edges that are not yet claimed. They claim theirs.

        A root may be hidden, so the next ones are tried too: in a stream, one at each `turn`.
        """
        options, found = self._options, list[Placement]()
        is_rigid = len(self.model.parts) == 1
        score = self._min_score if is_rigid else min(options.part_score, self._min_score)
        roots = self.hierarchy.roots[: options.roots]
        # Without the roots before it, the rest must still be able to reach the minimum.
        roots = [r for n, r in enumerate(roots) if self._weights[roots[:n]].sum() <= 1 - score]
        first, partial = (turn or 0) % len(roots), list[Placement]()
        for number, root in enumerate(roots[first:] + roots[:first]):
            is_due = turn is None and not (found and number > 1)
            if number and not (is_due or self._accept(partial, claims.copy())):
                break
            for where in self._anywhere(root):
                hits = self._find(
                    root, where, score, 3 * MAX_INSTANCES if is_rigid else options.root_hits
                )
                candidates = self._complete(claims, root, hits, None)
                whole = [own for own in candidates if len(own.fits) == len(self.model.parts)]
                found += self._accept(whole, claims)
                # Another root may explain the same edges better.
                partial += [own for own in candidates if len(own.fits) < len(self.model.parts)]
        found += self._accept(partial, claims)
        for instance in found:
            self._predict_missing(instance, None)
        return found

    def _anywhere(self, root: int) -> list[_core.SearchRange]:
        """The object may have turned on its slanted plane, or the camera about its axis."""
        mechanism = self.model.mechanism
        slant = self.model.shapes[root].in_plane(mechanism.plane)[1]
        slants = [slant, None] if np.linalg.cond(slant) > 1.06 else [None]
        return [everywhere(mechanism.scales, own) for own in slants]

    def follow(self, claims: _core.Claims, last: Placement) -> Placement | None:
        """The same instance, near where it was."""
        options, (low, high) = self._options, self.model.mechanism.scales
        for root in [root for root in self.hierarchy.roots if root in last.fits][:2]:
            shape, before = self.model.shapes[root], last.fits[root]
            x, y, _, scale = before.pose
            slant, start = shape.in_plane(self.model.mechanism.plane)[1], np.eye(3)
            start[:2, :2] = self._undeformed(before, root) @ np.linalg.inv(slant)
            start[:2, 2] = (x, y)
            near = _core.SearchRange(
                np.zeros(2),
                (24 / scale + shape.radius / 2) * np.eye(2),
                np.zeros(2),
                (-options.follow_turn, options.follow_turn),
                (min(max(scale / 1.08, low), high), max(min(scale * 1.08, high), low)),
                slant,
                start,
            )
            hits = self._find(root, near, min(options.part_score, self._min_score), 6)
            hits.sort(key=lambda hit: _distance(hit, before.pose, shape.radius) - hit.score)
            found = self._complete(claims, root, hits[:2], last)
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

    def _undeformed(self, fit: _core.ShapeFit, part: int) -> Array:
        """The turn of a fit, on the plane or of the camera, so that no deformation builds up."""
        shape = self.model.shapes[part]
        linear = jacobian(fit.motion, shape.reference) / fit.pose[3]
        turns = []
        for slant in (np.eye(2), shape.in_plane(self.model.mechanism.plane)[1]):
            left, _, right = np.linalg.svd(slant @ linear @ np.linalg.inv(slant))
            turns.append(np.linalg.solve(slant, left @ right @ slant))
        return min(turns, key=lambda turn: float(np.linalg.norm(turn - linear)))

    def _complete(
        self,
        claims: _core.Claims,
        root: int,
        hits: Sequence[_core.ShapeFit],
        last: Placement | None,
    ) -> list[Placement]:
        instances, count = [], len(self.model.parts)
        # Weaker roots on the very edges of a good instance are not worth a pass through the tree.
        spoken_for = claims.copy()
        for hit in hits:
            instance = Placement(self.model.name, {root: hit}, {root: hit.motion})
            if count > 1:
                if spoken_for.unclaimed_score(hit) < hit.score / 2:
                    continue
                self._descend(claims, root, instance, last)
            instance.score = float(
                sum(self._weights[part] * fit.score for part, fit in instance.fits.items())
            )
            instances.append(instance)
            if count > 1 and len(instance.fits) == count and instance.score > 0.85:
                claim(instance, spoken_for)
        return instances

    def _descend(
        self, before: _core.Claims, root: int, instance: Placement, last: Placement | None
    ) -> None:
        """Of the parts whose parents are settled, the surest goes first and takes its edges."""
        claims, tree = before.copy(), self.hierarchy.trees[root]
        claims.add(instance.fits[root])
        possible = 1 - self._weights[root] * (1 - instance.fits[root].score)
        waiting, rivals, part = dict[int, _Choices](), dict[int, _Choices](), root
        while possible >= self._min_score:
            for child in (child for parent, child in tree if parent == part):
                waiting[child] = self._choices(part, child, instance, last)
            if not waiting:
                break
            ranked = {child: self._ranked(own, claims) for child, own in waiting.items()}
            part = max(ranked, key=lambda child: ranked[child][0][0] if ranked[child] else 0)
            del waiting[part]
            possible -= self._weights[part]
            if ranked[part]:
                (value, fit), *others = ranked[part]
                instance.fits[part], instance.motions[part] = fit, fit.motion
                rivals[part] = [own for own in others if own[0] > value - self._options.min_lead]
                claims.add(fit)
                possible += self._weights[part] * fit.score
        for part, others in rivals.items():
            if any(self._is_rival(hit, part, instance, before) for _, hit in others):
                instance.ambiguous.add(part)

    def _choices(
        self, parent: int, part: int, instance: Placement, last: Placement | None
    ) -> _Choices:
        relations, shape, options = self.hierarchy.relations, self.model.shapes[part], self._options
        if parent not in instance.fits:
            parent = min(instance.fits, key=lambda found: relations[found, part].effort)
        relation, base = relations[parent, part], instance.motions[parent]
        if (parent, part) in self._pointers and self.image.ndim == 3:
            return self._read_pointer(*self._pointers[parent, part], base)
        hits = self._find(part, relation.placed(base), options.part_score, 4)
        if not (hits and hits[0].score >= options.beyond_limits_score):
            hits = self._find(part, relation.placed(base), options.part_score, 4, THOROUGH_RUNS)
        is_limited = (parent, part) in self._pivots and np.ptp(relation.angles) < math.tau - 0.1
        if is_limited and not (hits and hits[0].score >= options.beyond_limits_score):
            anywhere = replace(relation, angles=(-math.pi, math.pi)).placed(base)
            hits += self._find(part, anywhere, options.beyond_limits_score, 4)
        expected = pose_of(base @ self._rest(parent, part, last), shape.reference)
        weight = 1 if last else 0.1
        return [(weight * _distance(hit, expected, shape.radius), hit) for hit in hits]

    def _read_pointer(self, joint: Joint, pointer: Pointer, base: Array) -> _Choices:
        turn, plane = pointer.read(self.image, base), self.model.mechanism.plane
        if turn.score < self._options.pointer_score or turn.lead < self._options.pointer_lead:
            return []
        motion = base @ np.linalg.solve(plane, joint.motion(turn.angle) @ plane)
        shape = self.model.shapes[joint.child]
        fit = self._scene.fit(shape.core.points, motion, self._polarity, 0)
        fit.score, fit.covariance = turn.score, np.diag([0.1, 0.1, (1 - turn.score) / shape.radius])
        return [(-1, fit)]  # It needs no free edges.

    def _ranked(self, choices: _Choices, claims: _core.Claims) -> _Choices:
        scored = [(claims.unclaimed_score(hit), loss, hit) for loss, hit in choices]
        free = [
            (own - loss, hit)
            for own, loss, hit in scored
            if own - min(loss, 0) >= 0.8 * self._options.part_score
        ]
        return sorted(free, key=lambda entry: -entry[0])

    def _is_rival(
        self, hit: _core.ShapeFit, part: int, instance: Placement, before: _core.Claims
    ) -> bool:
        """Whether it is truly another position, and no other part lies there."""
        shape, fit = self.model.shapes[part], instance.fits[part]
        if misfit(fit.motion, hit.motion, shape.few) < 2 + 0.1 * shape.radius:
            return False
        if shape.symmetry[0] != 1 and math.dist(fit.pose[:2], hit.pose[:2]) < 0.2 * shape.radius:
            return False
        claims = before.copy()
        for other in instance.fits.keys() - {part}:
            claims.add(instance.fits[other])
        return claims.unclaimed_score(hit) > claims.unclaimed_score(fit) - 0.1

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
        candidates.sort(key=lambda one: 0.003 * abs(one.fits[min(one.fits)].pose[2]) - one.score)
        for instance in candidates:
            if len(accepted) == MAX_INSTANCES or instance.score < self._min_score:
                continue
            if self.unclaimed_score(instance, claims) < 0.85 * self._min_score:
                continue
            if len(self.model.parts) == 1:
                shape = self.model.shapes[0].for_scene(self._scene)
                instance.score = verified_score(
                    self._scene, shape, instance.fits[0], self._polarity, self._min_score
                )
            if instance.score >= self._min_score:
                claim(instance, claims)
                accepted.append(instance)
        return accepted

    def unclaimed_score(self, instance: Placement, claims: _core.Claims) -> float:
        return sum(
            float(self._weights[part] * claims.unclaimed_score(fit))
            for part, fit in instance.fits.items()
        )


def claim(instance: Placement, claims: _core.Claims) -> None:
    for fit in instance.fits.values():
        claims.add(fit)


def _distance(hit: _core.ShapeFit, expected: Sequence[float], radius: float) -> float:
    """As a loss of score."""
    x, y, angle, _ = hit.pose
    turn = abs(math.remainder(angle - expected[2], math.tau))
    return 0.02 * turn + 0.02 * math.hypot(x - expected[0], y - expected[1]) / radius
