"""Which lengths are believable, and the unit that an unbelievable one is likely in."""

import math

from gam_recognition.base.errors import InputError

SIZE_RANGE = (0.001, 5.0)
"""Metres, of an object's longest side."""
DEFAULT_RANGE = (0.1, 4.0)
"""Metres from the camera, at which objects of known size are sought by their outlines."""
MAX_DISTANCE = 15.0
"""Metres from the camera."""

_UNITS = {"millimetres": 0.001, "centimetres or inches": 0.01}
_USUAL_SIZE, _USUAL_DISTANCE = 0.15, 0.6
_UNSTATED_DEPTH_REACH = 2.0
"""Nobody teaches from farther away, but depth in fifths or tenths of a millimetre seems to."""
_DEPTH_FACTORS = (4, 5, 10, 100, 1000)
"""Quarters, fifths and tenths of a millimetre; and floats of centimetres and millimetres."""


def _unit_near(length: float, usual: float) -> str:
    return min(_UNITS, key=lambda unit: abs(math.log(length * _UNITS[unit] / usual)))


def size_problem(size: float, source: str) -> str:
    """Why an object cannot be this many metres long; empty if it can."""
    low, high = SIZE_RANGE
    if low <= size <= high:
        return ""
    hint = f"; is that in {_unit_near(size, _USUAL_SIZE)}?" if high < size < math.inf else ""
    limits = f"sizes are in metres, from {low:g} to {high:g}"
    return f"{source} makes the object {size:.4g} m long, but {limits}{hint}"


def check_size(size: float, source: str) -> None:
    if problem := size_problem(size, source):
        raise InputError(problem)


def check_distance(distance: float, source: str) -> None:
    if distance > MAX_DISTANCE:
        raise InputError(
            f"{source} puts the camera {distance:.4g} m away, more than {MAX_DISTANCE:g} metres; "
            f"is that in {_unit_near(distance, _USUAL_DISTANCE)}?"
        )


def check_teaching_depth(distance: float, *, unit_stated: bool) -> None:
    """`distance` is the object's, if 16-bit depth is taken as millimetres."""
    if not unit_stated and distance > _UNSTATED_DEPTH_REACH:
        unit = 0.1 if distance > 7 * _USUAL_DISTANCE else 0.2
        raise InputError(
            f"depth puts the object {distance:.3g} m away, so its unit is likely {unit} mm; give "
            f"the depth scale: {unit / 1000:g}, or 0.001 if it is millimetres"
        )
    check_distance(distance, "depth")


def depth_factor(ratio: float) -> int | None:
    """The mistake of units that makes depth this many times too large, if there is one."""
    nearest = min(_DEPTH_FACTORS, key=lambda factor: abs(ratio / factor - 1))
    return nearest if abs(ratio / nearest - 1) < 0.12 else None


def check_range(metres: tuple[float, float]) -> tuple[float, float]:
    near, far = metres
    if not 0.01 <= near < far <= MAX_DISTANCE:
        raise InputError(
            f"the range is a near and a far distance of 0.01 to {MAX_DISTANCE:g} metres, not "
            f"{near:g},{far:g}"
        )
    return near, far
