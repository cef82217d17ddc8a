"""Action servers that wait without blocking their node."""

import concurrent.futures
import threading
import traceback
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Generic, TypeVar

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from gam_recognition.base.names import printable
from gam_recognition.base.progress import Progress
from gam_recognition.nodes.managed import ManagedNode

Done = TypeVar("Done")
_POLL = 0.02


class Failure(Exception):
    """Its arguments are the result's error code and message."""


class Job(Generic[Done]):
    """Long work in a thread of its own. Once canceled, it ends at its next step."""

    def __init__(self, work: Callable[[Progress], Done]) -> None:
        self.outcome: concurrent.futures.Future[Done] = concurrent.futures.Future()
        self.steps: list[tuple[str, int, int]] = []
        self._canceled = threading.Event()
        self.cancel = self._canceled.set
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _progress(self, stage: str, done: int, total: int) -> None:
        if self._canceled.is_set():
            raise concurrent.futures.CancelledError
        self.steps.append((stage, done, total))

    def _run(self, work: Callable[[Progress], Done]) -> None:
        try:
            self.outcome.set_result(work(self._progress))
        except Exception as error:  # It is raised again in the node's own thread.
            self.outcome.set_exception(error)


class Action:
    """It lives as long as its node, so that goals can still be answered after deactivation."""

    def __init__(
        self, node: ManagedNode, kind: Any, name: str, execute: Callable[[Any], Awaitable[Any]]
    ) -> None:
        self._node, self._kind = node, kind
        self._sleepers: list[Future] = []
        self._timer = node.create_timer(_POLL, self._wake, clock=node.wall_clock)
        self._timer.cancel()
        self._server = ActionServer(
            node,
            kind,
            name,
            partial(self._answer, execute),
            callback_group=ReentrantCallbackGroup(),
            goal_callback=lambda _: (
                GoalResponse.ACCEPT if node.state == "active" else GoalResponse.REJECT
            ),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    async def _answer(self, execute: Callable[[Any], Awaitable[Any]], goal: Any) -> Any:
        try:
            return await execute(goal)
        except Exception as error:  # rclpy would send an empty result, whose error is NONE.
            self._node.get_logger().error(printable(traceback.format_exc()))
            cause = f"{type(error).__name__}: {error}; see the node's log"
            return self.finish(goal, self._kind.Result.FAILED, cause)

    async def goes_on(self, goal: Any) -> bool:
        """Let the node work for a moment. False if the goal was canceled or the node stopped."""
        self._sleepers.append(future := Future(executor=self._node.executor))
        if self._timer.is_canceled():
            self._timer.reset()
        await future
        return not goal.is_cancel_requested and self._node.state == "active"

    def _wake(self) -> None:
        sleepers, self._sleepers = self._sleepers, []
        self._timer.cancel()
        for future in sleepers:
            future.set_result(None)

    def finish(self, goal: Any, error: int, message: str, **fields: Any) -> Any:
        if error == self._kind.Result.NONE:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        return self._kind.Result(error=error, message=printable(message), **fields)
