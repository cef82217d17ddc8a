"""Finding and following the parts of a mechanism in space, in frames with depth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gam_recognition import _core
from gam_recognition.base.deferred import spatial
from gam_recognition.base.pixels import Array
from gam_recognition.base.records import joined
from gam_recognition.geometry.transforms import apply
from gam_recognition.model.joints import REVOLUTE, Joint
from gam_recognition.model.matches import LinkagePlacement, State
from gam_recognition.model.model import Model
from gam_recognition.parts.depth_scene import (
    FROM_BEHIND,
    HIDDEN,
    REFUTED,
    SEEN,
    UNMEASURED,
    DepthScene,
)
from gam_recognition.scoring.outline import outline_of_meshes

NEAR, FAR = (3, 2, 1.5, 1, 1), (10, 7, 5, 3, 2, 1.5, 1, 1)
"""The leeways of a fit's rounds, from a start that is good or rough."""
_JUDGED, _CELLS, _MIN_CONTOURS = 500, 14, 25


@dataclass(frozen=True)
class LinkageOptions:
    points: int = 500
    """Surfels of each part in a fit. Half as many contours join them."""
    part_score: float = 0.5
    followed_score: float = 0.4
    """The same for a part that is near where it was in the last frame."""
    first_margin: float = 0.45
    """Of the way from the minimum score to 1. Of all poses, some fit any table a little."""
    min_seen: float = 0.03
    """The share of a part's surfels, for it to be found."""
    roots: int = 3
    scene_contours: int = 700
    redundancy: float = 25
    """So many points share one error."""
    max_sigma: tuple[float, float] = (math.radians(3), 0.008)
    """Beyond this, a hinge or a slide is not found."""
    search_every: int = 20
    """Frames that a search for further instances may take, beside those that are followed."""


def linkage_of(bodies: Sequence[_core.Body], joints: Sequence[Joint]) -> _core.Linkage:
    rows = [
        (j.parent, j.type == REVOLUTE, j.line.point, j.line.direction, j.limits)
        for j in joints
        if j.line
    ]
    return _core.Linkage(bodies, rows)


def onward(last: State, before: State) -> State:
    """If the motion goes on."""
    return last[0] @ np.linalg.solve(before[0], last[0]), 2 * last[1] - before[1]


class LinkageSearch:
    def __init__(self, model: Model, min_score: float, options: LinkageOptions) -> None:
        self.model, self._min_score, self._options = model, min_score, options
        self._meshes = [part.mesh for part in model.parts if part.mesh]
        # A part that is not so large repeats its samples.
        surfels = [m.samples[: len(np.unique(m.samples["position"], axis=0))] for m in self._meshes]
        self._bodies = [
            _core.Body(own, part.contours)
            for own, part in zip(surfels, model.parts, strict=True)
            if part.contours is not None
        ]
        self._points = [own["position"][:_JUDGED] for own in surfels]
        self._linkage = linkage_of(self._bodies, model.joints)
        self._sizes = np.array([mesh.radius for mesh in self._meshes])
        self._roots = np.argsort(-self._sizes, kind="stable")[: options.roots].tolist()

    def search(
        self, scene: DepthScene, known: Sequence[LinkagePlacement]
    ) -> list[LinkagePlacement]:
        """Each large part is sought everywhere, and the others along their joints from it."""
        contours = scene.contours(None, 10**5)
        found = self._candidates(scene, contours)
        # A near miss, such as a laptop on its lid, tells where a closer look pays.
        likely = [own for own in found if own.score > 0.7 * self._min_score]
        likely = [own for own in likely if not any(self.meet(own, other) for other in known)]
        if likely:
            tree = spatial.cKDTree(self._cloud(max(likely, key=_evidence)))
            near = tree.query(contours["position"])[0] < 0.5 * self._sizes.max()
            found += self._candidates(scene, contours[near][::-1])
        kept = list(known)
        for own in sorted(found, key=_evidence, reverse=True):
            # Only the parts together tell which way round a plain one lies.
            is_whole = own.found.sum() >= min(2, len(own.found))
            if (
                is_whole
                and own.score
                >= self._min_score + self._options.first_margin * (1 - self._min_score)
                and not any(self.meet(own, other) for other in kept)
            ):
                kept.append(own)
        return [self._outlined(scene, own) for own in kept[len(known) :]]

    def _candidates(self, scene: DepthScene, contours: Array) -> list[LinkagePlacement]:
        is_print, most = contours["polarity"] != 0, self._options.scene_contours // 2
        some = joined([contours[is_print][:most], contours[~is_print][:most]])
        return [
            self._fitted(scene, start, FAR[2:])
            for root in self._roots
            for start in scene.core.search(self._linkage, root, some, 4)
        ]

    def follow(self, scene: DepthScene, last: LinkagePlacement) -> LinkagePlacement | None:
        fitted = partial(self._fitted, scene, leeways=NEAR, is_followed=True)
        best = fitted(onward(last.state, last.before or last.state))
        if not best.found.all() or _evidence(best) < 0.9 * _evidence(last):
            rough = scene.core.fit(self._linkage, last.state, FAR, self._options.points // 2).state
            held = int(np.argmax(best.scores * best.seen))
            starts = [
                rough,
                *(scene.core.sweep(self._linkage, own, held) for own in (rough, best.state)),
            ]
            best = max([best, *map(fitted, starts)], key=_evidence)
        if best.score < self._min_score:
            return None
        best.before = last.state
        for number, joint in enumerate(self.model.joints):
            if not best.found[joint.child]:
                best.state[1][number] = last.state[1][number]
        return self._outlined(scene, best)

    def _fitted(
        self, scene: DepthScene, start: State, leeways: Sequence[float], is_followed: bool = False
    ) -> LinkagePlacement:
        options = self._options
        fit = scene.core.fit(self._linkage, start, leeways, self._options.points)
        state = (fit.state[0].copy(), fit.state[1].copy())
        poses = self._linkage.poses(state)
        scores, seen = self._verified(scene, state, poses, is_followed)
        least = options.followed_score if is_followed else options.part_score
        found = (scores >= least) & (seen >= options.min_seen)
        covariance = options.redundancy * np.linalg.inv(fit.information)
        sigmas: list[float | None] = []
        for joint, position, variance in zip(
            self.model.joints, state[1], covariance.diagonal()[6:], strict=True
        ):
            is_sure = variance**0.5 < options.max_sigma[joint.type != REVOLUTE]
            margin = 0.1 * (joint.limits[1] - joint.limits[0])
            found[joint.child] &= joint.limits[0] - margin <= position <= joint.limits[1] + margin
            sigmas.append(
                variance**0.5 if is_sure and found[[joint.parent, joint.child]].all() else None
            )
        # A part that is out of sight says nothing, but one that is not where it should be does.
        weights = self._sizes * np.where((scores > 0) | (seen > 0), 1, 0.2)
        score = float(weights @ scores / weights.sum()) * found.any()
        return LinkagePlacement(
            self.model.name, state, poses, scores, seen, found, sigmas, covariance[:6, :6], score
        )

    def _verified(
        self, scene: DepthScene, state: State, poses: Sequence[Array], is_followed: bool
    ) -> tuple[Array, Array]:
        """For each part, its score and the share of it that is seen."""
        verdicts = [own[:2] for own in scene.core.judge_all(self._linkage, state, _JUDGED)]
        pixels = [
            scene.camera.project(apply(*pair)) for pair in zip(poses, self._points, strict=True)
        ]
        low = np.min(every := np.concatenate(pixels), axis=0)
        span = np.ptp(every, axis=0).max() + 1e-6
        cells = [((own - low) * (_CELLS / span)).astype(int) @ (1, _CELLS + 1) for own in pixels]
        covered = np.zeros((_CELLS + 1) ** 2, bool)
        for own, (surfels, _) in zip(cells, verdicts, strict=True):
            covered[own[(surfels == SEEN) | (surfels >= FROM_BEHIND)]] = True
        scores, shares = [], []
        for own, (surfels, contours) in zip(cells, verdicts, strict=True):
            # What the object hides of itself is no loss.
            hidden = np.count_nonzero((surfels == HIDDEN) & ~covered[own])
            counts, edges = np.bincount(surfels, minlength=6), np.bincount(contours, minlength=4)
            # A back or an outline alone cannot find a part, but they do show where it has gone.
            counts[SEEN] += counts[FROM_BEHIND] // (1 if is_followed else 4)
            if is_followed and edges[SEEN] > edges[REFUTED] + edges[HIDDEN] + _MIN_CONTOURS:
                counts[SEEN] += counts[UNMEASURED] // 2
            surface = counts[SEEN] / (counts[SEEN] + 3 * counts[REFUTED] + 0.5 * hidden + 2)
            outline = (edges[SEEN] + 3) / (edges[SEEN] + 1.5 * edges[REFUTED] + 5)
            scores.append(surface * outline**0.7)
            shares.append((counts[SEEN] + 1e-3 * counts[REFUTED]) / len(surfels))
        return np.array(scores), np.array(shares)

    def _cloud(self, own: LinkagePlacement) -> Array:
        pairs = zip(own.poses, self._points, strict=True)
        return np.concatenate([apply(pose, points[:40]) for pose, points in pairs])

    def meet(self, first: LinkagePlacement, second: LinkagePlacement) -> bool:
        gaps = np.linalg.norm(self._cloud(first)[:, None] - self._cloud(second), axis=2).min(axis=1)
        return bool(np.mean(gaps < 0.25 * self._sizes.max()) > 0.25)

    def _outlined(self, scene: DepthScene, own: LinkagePlacement) -> LinkagePlacement:
        shown = [(self._meshes[part], own.poses[part]) for part in np.flatnonzero(own.found)]
        own.outline = outline_of_meshes(shown, scene.frame)
        return own


def _evidence(own: LinkagePlacement) -> float:
    return float(own.scores @ np.sqrt(own.seen))
