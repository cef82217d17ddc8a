"""Region matches, as they pass from the first stage to the second."""

from dataclasses import dataclass, field

from gam_recognition.base.pixels import Array, Size, rescale_points

# Columns of a match array.
VIEW = 0
VIEW_POINT = slice(1, 3)
FRAME_POINT = slice(3, 5)
LINEAR = slice(5, 9)
RADIUS = 9
WEIGHT = 10
COLUMNS = 12


@dataclass(frozen=True, eq=False)
class ObjectMatches:
    name: str
    version: str
    """Of the model that was matched."""
    matches: Array
    """A float32 row per match; msg/ViewMatches.msg describes the columns."""


@dataclass(frozen=True, eq=False)
class FrameMatches:
    """The matches of one frame, for the objects that have any."""

    image_size: Size
    working_size: Size
    """The size to which the image was scaled. Frame points are in these pixels."""
    objects: tuple[ObjectMatches, ...]
    ms: dict[str, float] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)


def rescale_matches(matches: Array, source: Size, target: Size) -> Array:
    """A copy for the same frame at another size."""
    scaled = matches.astype(float)
    scaled[:, FRAME_POINT] = rescale_points(matches[:, FRAME_POINT], source, target)
    scaled[:, LINEAR] *= target[0] / source[0]
    return scaled
