"""What is known of the cameras and the table before the object is. Each is found when needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.teaching import background, board
from gam_recognition.teaching.shots import Shot

_MIN_PLACED = 0.6


@dataclass(frozen=True, eq=False)
class Survey:
    shots: Sequence[Shot]
    given: Array | None
    """The cameras' poses, from the user or a board; NaN where unknown."""
    on_board: bool
    threads: int

    @cached_property
    def changes(self) -> Array | None:
        """Where the photos differ, if the camera stood still."""
        return None if self.given is not None else background.changes(self.shots)

    @cached_property
    def poses(self) -> Array | None:
        """Those given, or else from the whole photos: in metres only if there is depth."""
        if self.given is not None or self.changes is not None or not self._landmarks:
            return self.given
        poses = self._landmarks.poses()
        return poses if np.isfinite(poses[:, 0, 0]).mean() >= _MIN_PLACED else None

    @property
    def has_scale(self) -> bool:
        """Whether the `poses` are in metres."""
        return self.given is not None or bool(self._landmarks and self._landmarks.has_depth)

    @property
    def still_poses(self) -> list[Array | None]:
        """In a frame in which the room stands still, where that is known at no cost."""
        if self.given is not None:
            return [pose if np.isfinite(pose).all() else None for pose in self.given]
        return [None if self.changes is None else np.eye(4)] * len(self.shots)

    @cached_property
    def table(self) -> Array | None:
        """In the frame of the `poses`."""
        if self.on_board:
            return board.TABLE
        if self.poses is None or not self._landmarks:
            return None
        return self._landmarks.table(self.poses)

    @property
    def found_table(self) -> Array | None:
        """The same, but only if it is known by now."""
        return self.table if self.on_board or "table" in vars(self) else None

    @cached_property
    def _landmarks(self) -> background.Landmarks | None:
        if len(self.shots) < 3 or not all(shot.camera for shot in self.shots):
            return None
        return background.Landmarks.of(self.shots, self.threads)
