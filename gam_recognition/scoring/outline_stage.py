"""From all fits of outlines to hypotheses, joined with those of the region matches."""

import math
from collections.abc import Mapping, Sequence

from gam_recognition.base.errors import InputError
from gam_recognition.matching.outline_models import outlines_of
from gam_recognition.matching.outline_scene import OutlineScene, Request
from gam_recognition.matching.outlines import searched_by_outline
from gam_recognition.model.frame import Frame
from gam_recognition.model.matches import ObjectOutlines
from gam_recognition.model.model import Model
from gam_recognition.scoring.candidates import Candidate, candidates_of, fitted
from gam_recognition.scoring.group import evidence_of, score_of
from gam_recognition.scoring.hypothesis import Hypothesis
from gam_recognition.scoring.identities import Sighting
from gam_recognition.scoring.outline_pose import fit_of_outline, with_print
from gam_recognition.scoring.outline_tracks import OutlineTracks
from gam_recognition.scoring.print_starts import fit_from_print
from gam_recognition.scoring.rivals import RivalOptions, Winner, choose_winners
from gam_recognition.scoring.view_warp import best_view

_NEAR_MISS = 1.5
"""Log odds under the minimum, down to which a fit is followed and listed."""
_RIVAL_EFFORT = 0.05
_PLAIN_EVIDENCE = 0.5
"""What is left of the evidence of a plain view's regions, if no mesh's outline bears them out."""


_HALF_ODDS, _ODDS_SCALE = 0.6, 2.2
"""The log odds that score 0.5, and those for a factor of e in the score's own odds. A score then
means as much as that of region matches: 0.5 is mostly right, and 0.1 is a guess."""


def odds_of(score: float) -> float:
    return _HALF_ODDS + _ODDS_SCALE * math.log(score / (1 - score))


class OutlineStage:
    def __init__(
        self,
        models: Mapping[str, Model],
        scene: OutlineScene,
        min_score: float,
        options: RivalOptions,
    ) -> None:
        self._models, self._scene, self._options = models, scene, options
        self.plain = searched_by_outline(list(models.values()), scene.threads)
        self._least = odds_of(min_score)

    def run(
        self,
        hypotheses: Sequence[Hypothesis],
        searched: Sequence[ObjectOutlines],
        frame: Frame,
        tracks: OutlineTracks,
        *,
        track: bool,
    ) -> list[Hypothesis]:
        """Those of region matches stay, unless an outline of the same instance takes them in."""
        has_starts = any(h.model in self.plain for h in hypotheses)
        if frame.image is None or not (searched or tracks or has_starts):
            return list(hypotheses)
        self._scene.load(frame)
        candidates, nearby = tracks.follow(self._models, self._scene)
        candidates += self._search(nearby) + fit_from_print(hypotheses, self._scene)
        for own in searched:
            if (model := self._models.get(own.name)) and model.version == own.version:
                candidates += self._of_matcher(model, own)
        tracks.favour(candidates)
        winners = self._choose(candidates)
        if track and (rivals := self._search(self._unasked(winners, searched))):
            tracks.favour(rivals)
            winners = self._choose(candidates + rivals)
        tracks.update(winners, self._least)
        taken = {index for own in winners if own.odds >= self._least for index in own.printed}
        kept = [own for index, own in enumerate(hypotheses) if index not in taken]
        for hypothesis in kept:
            self._discount(hypothesis)
        return kept + [self._hypothesis(winner, hypotheses) for winner in winners]

    def _discount(self, own: Hypothesis) -> None:
        """The regions of a plain view are a few corners, which clutter has too."""
        if own.matches is not None and own.model.root.mesh and own.model in self.plain:
            printed = own.model.root.views[best_view(own.matches)].print_share
            share = _PLAIN_EVIDENCE + (1 - _PLAIN_EVIDENCE) * printed
            own.score = score_of(share * evidence_of(own.score))
            own.believed &= odds_of(own.score) >= self._least

    def _of_matcher(self, model: Model, searched: ObjectOutlines) -> list[Candidate]:
        fits = searched.fits
        if not (fits["viewpoint"] < outlines_of(model.root).core().viewpoints).all():
            raise InputError(f"an outline of {model.name} is of a view that it does not have")
        if searched.with_depth == (self._scene.depth is not None):
            return candidates_of(model, fits, self._scene)
        # A matcher on another host may have no depth.
        starts = [(model, fit["pose"], int(fit["viewpoint"]), None) for fit in fits]
        return [own for own in fitted(starts, self._scene) if own]

    def _search(self, requests: Sequence[Request]) -> list[Candidate]:
        fits = self._scene.search(requests)[0] if requests else []
        return [
            candidate
            for request, own in zip(requests, fits, strict=True)
            for candidate in candidates_of(request.model, own, self._scene)
        ]

    def _choose(self, candidates: Sequence[Candidate]) -> list[Winner]:
        winners = choose_winners(candidates, self._least - _NEAR_MISS, self._scene, self._options)
        return [winner for winner in winners if winner.odds > self._least - 2 * _NEAR_MISS]

    def _unasked(
        self, winners: Sequence[Winner], searched: Sequence[ObjectOutlines]
    ) -> list[Request]:
        """A stream seeks few objects in each frame, but a newcomer must beat them all."""
        new = [
            w.candidate for w in winners if not w.candidate.followed and w.odds > self._least - 1
        ]
        if len(searched) == len(self.plain):
            return []
        return [
            Request(model, own.around(0.4), _RIVAL_EFFORT)
            for own in new
            for model in self.plain
            if model is not own.model
        ]

    def _hypothesis(self, winner: Winner, others: Sequence[Hypothesis]) -> Hypothesis:
        own, scene = winner.candidate, self._scene
        centre, reach = scene.pixels_of(own.centre[None])[0], own.reach * scene.camera.focal
        hypothesis = Hypothesis(
            own.model,
            1 / (1 + math.exp((_HALF_ODDS - winner.odds) / _ODDS_SCALE)),
            winner.outline,
            Sighting(own.model.name, centre, reach),
            winner.odds >= self._least,
            silhouette=own,
            is_ambiguous=winner.pose_odds < self._least,
        )
        if winner.printed and hypothesis.believed:
            printed = max((others[index] for index in winner.printed), key=lambda h: h.score)
            hypothesis.matches, hypothesis.configuration = printed.matches, printed.configuration
            hypothesis.score, hypothesis.fit = max(hypothesis.score, printed.score), printed.fit
        if (mesh := own.outlines.mesh) and scene.frame.camera:
            by_print = hypothesis.fit
            hypothesis.fit = fit_of_outline(own, scene, by_print.depth if by_print else None)
            if mesh.is_hull and by_print and by_print.rigid:
                hypothesis.fit = with_print(hypothesis.fit, by_print)
        return hypothesis
