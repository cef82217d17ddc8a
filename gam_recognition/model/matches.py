"""What the first stage finds in a frame."""

from dataclasses import dataclass, field

from gam_recognition import _core
from gam_recognition.base.pixels import Array, Size, rescale_points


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


def rescale_matches(matches: Array, source: Size, target: Size) -> Array:
    """For the same frame at another size."""
    if source == target:
        return matches
    scaled = matches.copy()
    scaled["frame_point"] = rescale_points(matches["frame_point"], source, target)
    scaled["linear"] *= target[0] / source[0]
    return scaled
