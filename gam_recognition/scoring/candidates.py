"""Fits of outlines that compete for the places of a frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.matching.outline_models import Outlines, outlines_of
from gam_recognition.matching.outline_scene import OutlineScene, Rays
from gam_recognition.matching.outline_weights import MESH, MESH_WITH_DEPTH, PHOTO
from gam_recognition.model.model import Model

HOPELESS = -6.0
"""Log odds under which a fit neither wins nor counts as a rival."""
_CAUTION = {PHOTO: 0.0, MESH: 1.0, MESH_WITH_DEPTH: 0.6}
"""Log odds. A mesh has far more views with which to fit a stranger, and then gives a pose."""
_SEEN_THROUGH = 10.0
"""Log odds for the whole surface. The weights must bear with hulls, which have air in them."""
_MIN_IN_FRAME = 0.5
"""Of an outline. Less fits too many things that the frame cuts off."""
_MISSING_PRINT = 6.0
"""Log odds against a fit that turns print to the camera, of which no region has matched."""


@dataclass(eq=False)
class Candidate:
    model: Model
    fit: Array
    """An OUTLINE record."""
    evidence: float
    """The log odds that its measures give."""
    support: float = 0
    """What region matches and the last frame add to them."""
    pose_prior: float = 0
    """What the last frame says of this pose, against others of the same instance."""
    printed: int | None = None
    """Which hypothesis of the region matches agrees with it."""
    followed: bool = False
    """Whether it lies where the object was in the last frame."""
    rivals: list["Candidate"] = field(default_factory=list)
    """Of a winner: the best other name and the best other pose for its place."""

    @property
    def odds(self) -> float:
        return self.evidence + self.support - self._missing_print * (self.printed is None)

    @cached_property
    def _missing_print(self) -> float:
        return _MISSING_PRINT * self.outlines.print_shown(self.fit)

    @cached_property
    def outlines(self) -> Outlines:
        return outlines_of(self.model.root)

    @cached_property
    def pose(self) -> Array:
        """4x4: of a mesh's centre, or the affine map of a photo onto z = 1."""
        return np.vstack([self.fit["pose"], (0, 0, 0, 1)]).astype(float)

    @cached_property
    def centre(self) -> Array:
        """As x/z and y/z."""
        return self.pose[:2, 3] / self.pose[2, 3]

    @cached_property
    def reach(self) -> float:
        """The object's radius, in the same units."""
        if mesh := self.outlines.mesh:
            return mesh.radius / self.pose[2, 3]
        return float(np.linalg.norm(self.fit["probes"] - self.centre, axis=1).max())

    def around(self, reaches: float) -> Rays:
        (x, y), margin = self.centre.tolist(), reaches * self.reach
        return x - margin, y - margin, x + margin, y + margin


def _log_odds(model: Model, fits: Array, scene: OutlineScene) -> Array:
    odds, mesh = scene.weights_of(model).log_odds(fits), model.root.mesh
    if mesh and not mesh.is_hull:
        odds -= _SEEN_THROUGH * fits["measures"]["depth_beyond"]
    return odds - _CAUTION[scene.kind_of(model)]


def candidates_of(model: Model, fits: Array, scene: OutlineScene) -> list[Candidate]:
    odds = _log_odds(model, fits, scene)
    sound = (odds > HOPELESS) & (fits["viewpoint"] >= 0)
    sound &= fits["measures"]["in_frame"] > _MIN_IN_FRAME
    return [Candidate(model, fits[index], float(odds[index])) for index in np.flatnonzero(sound)]


def fitted(
    starts: Sequence[tuple[Model, Array, int, _core.Cue | None]], scene: OutlineScene
) -> list[Candidate | None]:
    """One for each start, but for those whose fit runs away."""
    fits = scene.fit(starts)
    return [
        Candidate(model, fits[index], float(_log_odds(model, fits[[index]], scene)[0]))
        if fits[index]["viewpoint"] >= 0
        else None
        for index, (model, *_) in enumerate(starts)
    ]
