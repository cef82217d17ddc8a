"""What the first stage finds in a frame."""

from dataclasses import dataclass, field

from gam_recognition import _core
from gam_recognition.base.pixels import Array, Size, rescale_points

State = tuple[Array, Array]
"""Of a mechanism in space: the object's pose in the optical frame, and the joints' positions."""


@dataclass(frozen=True, eq=False)
class ObjectMatches:
    name: str
    version: str
    """Of the model that was matched."""
    matches: Array
    """MATCH records, with frame points in pixels of the working size."""


@dataclass(frozen=True, eq=False)
class ObjectOutlines:
    name: str
    version: str
    fits: Array
    """OUTLINE records: the best that a search has found, right or wrong."""
    with_depth: bool


@dataclass(eq=False)
class Placement:
    """Where the parts of one instance lie in the image."""

    object: str
    fits: dict[int, _core.ShapeFit]
    """Of the parts that were found."""
    motions: dict[int, Array]
    """Of those, and once it is complete also of the predicted ones."""
    score: float = 0
    ambiguous: set[int] = field(default_factory=set)
    """The parts that fit about as well in another position."""


@dataclass(eq=False)
class LinkagePlacement:
    """Where the parts of one instance lie in space. The arrays have an entry for each."""

    object: str
    state: State
    poses: list[Array]
    """From the object's frame, with all joints at 0, to the optical frame."""
    scores: Array
    seen: Array
    """The shares of their surfaces."""
    found: Array
    sigmas: list[float | None]
    """For each joint that is found."""
    covariance: Array
    """Of the object's pose."""
    score: float
    before: State | None = None
    """In the last frame."""
    outline: tuple[Array, ...] = ()


@dataclass(frozen=True, eq=False)
class FrameMatches:
    image_size: Size
    working_size: Size
    """The size to which the image was scaled for region matching."""
    objects: tuple[ObjectMatches, ...] = ()
    """Those that have region matches."""
    placements: tuple[Placement, ...] = ()
    ms: dict[str, float] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    outlines: tuple[ObjectOutlines, ...] = ()
    linkages: tuple[LinkagePlacement, ...] = ()


def rescale_matches(matches: Array, source: Size, target: Size) -> Array:
    """For the same frame at another size."""
    if source == target:
        return matches
    scaled = matches.copy()
    scaled["frame_point"] = rescale_points(matches["frame_point"], source, target)
    scaled["linear"] *= target[0] / source[0]
    return scaled
