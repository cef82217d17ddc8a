"""The options of every stage."""

from dataclasses import dataclass, field

from gam_recognition import _core
from gam_recognition.matching.regions import DEFAULT_MAX_SIZE
from gam_recognition.model.result import DEFAULT_MIN_SCORE
from gam_recognition.parts.frames import Plane
from gam_recognition.parts.search import SearchOptions
from gam_recognition.scoring.fit import FitOptions
from gam_recognition.scoring.verify import VerifyOptions


@dataclass(frozen=True)
class Options:
    """Users set the first five. The rest are for ablations."""

    min_score: float = DEFAULT_MIN_SCORE
    max_size: int = DEFAULT_MAX_SIZE
    threads: int = 0
    work_plane: Plane | None = None
    near_misses: bool = False

    match: _core.MatchOptions = field(default_factory=_core.MatchOptions)
    search: SearchOptions = field(default_factory=SearchOptions)
    group: _core.GroupOptions = field(default_factory=_core.GroupOptions)
    fit: FitOptions = field(default_factory=FitOptions)
    verify: VerifyOptions = field(default_factory=VerifyOptions)
