"""The options of every stage."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gam_recognition import _core
from gam_recognition.base.threads import thread_count
from gam_recognition.geometry.units import DEFAULT_RANGE, check_range
from gam_recognition.grasping.grippers import Gripper
from gam_recognition.matching.outline_scene import OutlineScene
from gam_recognition.matching.outline_weights import Weights, usual_weights
from gam_recognition.matching.regions import DEFAULT_MAX_SIZE
from gam_recognition.model.result import DEFAULT_MIN_SCORE
from gam_recognition.parts.frames import Plane
from gam_recognition.parts.search import SearchOptions
from gam_recognition.scoring.fit import FitOptions
from gam_recognition.scoring.print_check import PrintOptions
from gam_recognition.scoring.rivals import RivalOptions
from gam_recognition.scoring.verify import VerifyOptions


@dataclass(frozen=True)
class Options:
    """Users set the first eight. The rest are for ablations."""

    min_score: float = DEFAULT_MIN_SCORE
    max_size: int = DEFAULT_MAX_SIZE
    threads: int = 0
    work_plane: Plane | None = None
    near_misses: bool = False
    working_range: tuple[float, float] = DEFAULT_RANGE
    gripper: Gripper | None = None
    prefer: str = ""

    match: _core.MatchOptions = field(default_factory=_core.MatchOptions)
    search: SearchOptions = field(default_factory=SearchOptions)
    group: _core.GroupOptions = field(default_factory=_core.GroupOptions)
    fit: FitOptions = field(default_factory=FitOptions)
    print_check: PrintOptions = field(default_factory=PrintOptions)
    verify: VerifyOptions = field(default_factory=VerifyOptions)
    outline: _core.OutlineOptions = field(default_factory=_core.OutlineOptions)
    weights: Callable[[str, str], Weights] = usual_weights
    """For a kind of outline fit and an object's name."""
    rivals: RivalOptions = field(default_factory=RivalOptions)

    def outline_scene(self) -> OutlineScene:
        self.outline.near_metres, self.outline.far_metres = check_range(self.working_range)
        return OutlineScene(thread_count(self.threads), self.max_size, self.outline, self.weights)
