"""The FindObject action."""

import time
from collections.abc import Callable
from typing import Any

from gam_recognition.action import FindObject
from gam_recognition.geometry.frames import nanoseconds
from gam_recognition.grasping.planner import pick_order
from gam_recognition.nodes.actions import Action
from gam_recognition.nodes.camera_clock import CameraClock
from gam_recognition.nodes.frame_input import age_of
from gam_recognition.nodes.library import Library
from gam_recognition.nodes.managed import ManagedNode

_Error = FindObject.Result
_MAX_TIMEOUT = 3600.0
_NEWS = 0.5
"""Seconds that the news of a model may take to come from another host."""


class Finder:
    def __init__(self, node: ManagedNode, library: Callable[[], Library[Any]]) -> None:
        self._node, self._library = node, library
        self.clock = CameraClock()
        self._inboxes: dict[int, list[Any]] = {}
        self._objects: dict[int, str] = {}
        self._action = Action(node, FindObject, "find_object", self._execute)

    @property
    def sought(self) -> set[str]:
        return set(self._objects.values())

    def offer(self, detections: Any) -> None:
        # Simulated time need not pass while a frame is processed.
        is_simulated = self._node.get_parameter("use_sim_time").value
        spent = 0 if is_simulated else sum(detections.stats.ms) / 1000
        self.clock.add(age_of(self._node, detections.header) - spent)
        for inbox in self._inboxes.values():
            inbox.append(detections)

    async def _execute(self, goal: Any) -> Any:
        inbox = self._inboxes[id(goal)] = []
        self._objects[id(goal)] = goal.request.object
        try:
            return await self._search(goal, inbox)
        finally:
            del self._inboxes[id(goal)], self._objects[id(goal)]

    async def _search(self, goal: Any, inbox: list[Any]) -> Any:
        request, library = goal.request, self._library()
        asked, start = self._node.get_clock().now().nanoseconds, time.monotonic()
        deadline = start + min(request.timeout, _MAX_TIMEOUT)
        error, message = _Error.NO_IMAGES, "no frame was searched in that time; see /diagnostics"
        frames, current = 0, False
        if request.need_grasp and not self._node.setting("gripper"):
            return self._action.finish(goal, _Error.NO_GRASP, "set gam_scorer's parameter gripper")
        library.check_soon()  # It may have been taught or edited just now.
        while await self._action.goes_on(goal):
            timed_out = not time.monotonic() < deadline
            if not current:
                inbox.clear()
                current = library.checked > start and library.current is not None
            known = [model.name for model in library.models]
            if (
                current
                and request.object not in known
                and (library.checked > start + _NEWS or timed_out)
            ):
                listed = ", ".join(known) or "none"
                cause = f"no model is named {request.object!r}; there are: {listed}"
                return self._action.finish(goal, _Error.UNKNOWN_OBJECT, cause)
            margin = self.clock.margin(self._node.setting("max_latency"))
            while inbox:
                result = inbox.pop(0)
                if request.object not in result.searched:
                    continue
                if nanoseconds(result.header.stamp) <= asked + margin * 1e9:
                    if not frames:
                        message = (
                            "all frames may have been taken before the request; check the "
                            "camera's clock and use_sim_time, or raise the timeout"
                        )
                    continue
                frames += 1
                found = [d for d in result.detections if d.object == request.object]
                placed = [d for d in found if not request.need_pose or _is_placed(d)]
                if good := [d for d in placed if d.grasps or not request.need_grasp]:
                    good.sort(key=pick_order)
                    return self._action.finish(
                        goal, _Error.NONE, "", header=result.header, detections=good
                    )
                if placed:
                    error, message = _Error.NO_GRASP, placed[0].no_grasp_reason
                elif found and error != _Error.NO_GRASP:
                    error, message = _Error.NO_POSE, found[0].no_pose_reason
                elif error not in (_Error.NO_POSE, _Error.NO_GRASP):
                    error = _Error.NOT_FOUND
                    message = f"{request.object} is in none of {frames} frames"
                goal.publish_feedback(FindObject.Feedback(frames=frames))
            if timed_out:
                return self._action.finish(goal, error, message)
        return self._action.finish(goal, _Error.CANCELED, "canceled")


def _is_placed(detection: Any) -> bool:
    return detection.has_pose or any(part.has_pose for part in detection.parts)
