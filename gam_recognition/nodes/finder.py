"""The FindObject action."""

import time
from collections.abc import Callable
from typing import Any

from gam_recognition.action import FindObject
from gam_recognition.geometry.frames import nanoseconds
from gam_recognition.nodes.actions import Action
from gam_recognition.nodes.managed import ManagedNode

_Error = FindObject.Result
_MAX_TIMEOUT = 3600.0


class Finder:
    def __init__(self, node: ManagedNode, known: Callable[[], list[str] | None]) -> None:
        """`known` gives the names of the models, or None while they are loading."""
        self._node, self._known = node, known
        self._inboxes: dict[int, list[Any]] = {}
        self._action = Action(node, FindObject, "find_object", self._execute)

    def offer(self, detections: Any) -> None:
        for inbox in self._inboxes.values():
            inbox.append(detections)

    async def _execute(self, goal: Any) -> Any:
        inbox = self._inboxes[id(goal)] = []
        try:
            return await self._search(goal, inbox)
        finally:
            del self._inboxes[id(goal)]

    async def _search(self, goal: Any, inbox: list[Any]) -> Any:
        request, asked = goal.request, self._node.get_clock().now().nanoseconds
        deadline = time.monotonic() + min(request.timeout, _MAX_TIMEOUT)
        error, message, frames = (
            _Error.NO_IMAGES,
            "no frame was searched in that time; see /diagnostics",
            0,
        )
        while await self._action.goes_on(goal):
            known = self._known()
            if known is not None and request.object not in known:
                return self._action.finish(
                    goal,
                    _Error.UNKNOWN_OBJECT,
                    f"no model is named {request.object!r}; there are: "
                    f"{', '.join(known) or 'none'}",
                )
            while inbox:
                result = inbox.pop(0)
                if request.object not in result.searched:
                    continue
                if nanoseconds(result.header.stamp) <= asked:
                    if not frames:
                        message = (
                            "all frames were stamped before the request; check the camera's "
                            "clock and use_sim_time"
                        )
                    continue
                frames += 1
                found = [d for d in result.detections if d.object == request.object]
                if good := [
                    d
                    for d in found
                    if not request.need_pose or d.has_pose or any(p.has_pose for p in d.parts)
                ]:
                    return self._action.finish(
                        goal, _Error.NONE, "", header=result.header, detections=good
                    )
                if found:
                    error, message = _Error.NO_POSE, found[0].no_pose_reason
                elif error != _Error.NO_POSE:
                    error, message = (
                        _Error.NOT_FOUND,
                        f"{request.object} is in none of {frames} frames",
                    )
                goal.publish_feedback(FindObject.Feedback(frames=frames))
            if not time.monotonic() < deadline:
                return self._action.finish(goal, error, message)
        return self._action.finish(goal, _Error.CANCELED, "canceled")
