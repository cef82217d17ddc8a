"""The part of a Teach goal that takes frames off the camera."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

from gam_recognition.action import Teach
from gam_recognition.api.photos import Photos, pose_in, still_of
from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.base.progress import Progress
from gam_recognition.io.frame import SourceFrame
from gam_recognition.model.model import Model
from gam_recognition.model.view import MAX_VIEWS
from gam_recognition.nodes.actions import Action, Failure, Job
from gam_recognition.nodes.capture import Capture
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.teaching.key_views import KeyViewPicker
from gam_recognition.teaching.sides import is_seen_all_around, unseen_sides

_FRAME_TIMEOUT, _DISCOVERY = 5.0, 1.0
_LOOK_INTERVAL, _PATIENCE = 0.1, 10.0
"""Seconds between the frames that are looked at, and without a new one until capturing ends."""
_MIN_DRAFT, _MAX_RECORDED = 3, 300


class Capturing:
    """`teach` makes the drafts that tell which sides are still missing."""

    def __init__(
        self,
        node: ManagedNode,
        action: Action,
        goal: Any,
        teach: Callable[[Photos, Progress], Model],
    ) -> None:
        self._node, self._action, self._goal, self._teach = node, action, goal, teach
        self._frames: list[SourceFrame] = []
        self._poses: dict[int, Array] = {}

    async def run(self) -> Photos:
        request = self._goal.request
        most = _MAX_RECORDED if request.parts else MAX_VIEWS
        if request.capture_count > most or not 0 <= request.capture_interval <= 600:
            raise InputError(f"capture up to {most} frames, 0 to 600 seconds apart")
        with closing(Capture(self._node)) as capture:
            await (self._by_change if request.capture_by_change else self._by_time)(capture)
        return self._photos()

    async def _by_time(self, capture: Capture) -> None:
        request, due = self._goal.request, time.monotonic() + _DISCOVERY
        while len(self._frames) < request.capture_count:
            self._report(())
            self._keep(await self._next(capture, due))
            due = max(due + request.capture_interval, time.monotonic() - _DISCOVERY / 4)

    async def _by_change(self, capture: Capture) -> None:
        picker, missing, drafted = KeyViewPicker(), tuple[str, ...](), 0
        due = last_kept = time.monotonic() + _DISCOVERY
        draft: Job[Model] | None = None
        try:
            while (
                len(self._frames) < self._goal.request.capture_count and due < last_kept + _PATIENCE
            ):
                frame = await self._next(capture, due)
                due = time.monotonic() - _DISCOVERY / 4 + _LOOK_INTERVAL
                if picker.is_new(frame.image):
                    self._keep(frame)
                    last_kept = time.monotonic()
                    self._report(missing)
                if draft and draft.outcome.done():
                    # Too few views may give no model yet.
                    if (
                        not draft.outcome.exception()
                        and (part := draft.outcome.result().root).surface
                    ):
                        self._report(missing := unseen_sides(part))
                        if is_seen_all_around(missing) and part.mesh:
                            return
                    draft = None
                is_due = len(self._frames) >= max(_MIN_DRAFT, drafted + 1)
                if not draft and is_due and not self._goal.request.parts:
                    draft, drafted = Job(partial(self._teach, self._photos())), len(self._frames)
        finally:
            if draft:
                draft.cancel()

    async def _next(self, capture: Capture, due: float) -> SourceFrame:
        while await self._action.goes_on(self._goal):
            if frame := capture.take(len(self._frames), due):
                return frame
            if time.monotonic() > due + _FRAME_TIMEOUT:
                raise Failure(Teach.Result.NO_IMAGES, capture.problem())
        raise Failure(Teach.Result.CANCELED, "canceled")

    def _keep(self, frame: SourceFrame) -> None:
        if name := self._goal.request.pose_frame:
            if (pose := pose_in(name, frame)) is None:
                raise InputError(f"TF does not connect {frame.frame_id} to {name}")
            self._poses[len(self._frames)] = pose
        self._frames.append(frame)

    def _photos(self) -> Photos:
        return Photos(tuple(map(still_of, self._frames)), dict(self._poses))

    def _report(self, missing: tuple[str, ...]) -> None:
        done, total = len(self._frames), self._goal.request.capture_count
        self._goal.publish_feedback(
            Teach.Feedback(stage="capture", done=done, total=total, missing=list(missing))
        )
