"""How the camera's stamps stand to the node's clock."""

import time
from collections import deque

from gam_recognition.nodes.health import Health

_WINDOW = 3.0
"""Seconds for which a frame counts, so that a clock that is set right is believed again."""
_TOLERANCE = 0.02
"""Seconds. Simulated time moves in steps of about this."""
_LATE = 0.5


class CameraClock:
    """Only the sum of offset and latency can be seen. A frame from the future proves an offset."""

    def __init__(self) -> None:
        self._ages: deque[tuple[float, float]] = deque(maxlen=200)

    def add(self, age: float) -> None:
        """`age` is the seconds from a frame's stamp to its arrival."""
        self._ages.append((time.monotonic(), age))

    def _least_age(self) -> float:
        now = time.monotonic()
        return min((age for when, age in self._ages if now - when < _WINDOW), default=0.0)

    def margin(self, max_latency: float) -> float:
        """Seconds by which a stamp must lie after a moment, for its frame to be taken after it."""
        age = self._least_age()
        return max_latency - age if age < -_TOLERANCE else 0.0

    def report(self, health: Health) -> None:
        age = self._least_age()
        health.values["stamp_age_ms"] = round(1000 * age)
        if age < -_TOLERANCE:
            health.warnings.append(
                f"the camera's clock is at least {-age:.1g} s ahead, so find_object waits longer; "
                "synchronise the clocks, and check use_sim_time"
            )
        elif age > _LATE:
            health.warnings.append(
                f"frames arrive {age:.1g} s after their stamps: the camera's clock is behind, or "
                "the transport is slow; check use_sim_time"
            )
