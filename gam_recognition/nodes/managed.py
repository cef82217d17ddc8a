"""What the four nodes share: the lifecycle, parameters and diagnostics."""

import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from gam_recognition.base.errors import InputError
from gam_recognition.base.names import printable
from gam_recognition.nodes.health import Health
from gam_recognition.nodes.parameters import NODES, Parameter

_TICK = 0.25
_REPORTS_BEFORE_LOGGING = 3
"""What passes within moments, as when the nodes come up one by one, stays out of the log."""


def _descriptor(parameter: Parameter) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=parameter.description, read_only=not parameter.live, dynamic_typing=True
    )
    if parameter.choices:
        descriptor.additional_constraints = "One of " + ", ".join(parameter.choices)
    if parameter.limits and isinstance(parameter.default, int):
        low, high = map(int, parameter.limits)
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    elif parameter.limits:
        descriptor.floating_point_range = [
            FloatingPointRange(
                from_value=float(parameter.limits[0]), to_value=float(parameter.limits[1])
            )
        ]
    return descriptor


class ManagedNode(LifecycleNode):
    """Subclasses fill in `configure`, `activate`, `tick` and `report`.

    What they create through `publisher`, `subscription`, `service`, `timer` or `while_active` ends
    with the active state.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.while_configured, self.while_active = ExitStack(), ExitStack()
        self.state = "unconfigured"
        self._table = {parameter.name: parameter for parameter in NODES[name]}
        self.add_on_set_parameters_callback(self._validate)
        for parameter in self._table.values():
            self.declare_parameter(parameter.name, parameter.default, _descriptor(parameter))
        # Simulated time stops with its bag, and that is just when diagnostics must go on.
        self.wall_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._reports: dict[str, int] = {}
        self.create_timer(1.0, self._diagnose, clock=self.wall_clock)
        self._failure = ""
        # rclpy ends the process at a request that is invalid in the current state.
        service = self._service_change_state
        service.callback = partial(self._change_state, service.callback)

    def configure(self) -> None:
        """Start loading the models."""

    def activate(self) -> None:
        """Create the topics, services and actions."""

    def tick(self) -> None:
        """Four times a second while active: follow the graph and the parameters."""

    def report(self, health: Health) -> None:
        """Once a second while active: add figures and problems."""

    def check(self, name: str, value: Any) -> None:
        """Raise InputError for a value that the table cannot rule out."""

    def setting(self, name: str) -> Any:
        return self._table[name].read(self.get_parameter(name).value)

    def is_remapped(self, topic: str) -> bool:
        """Also where the rule leads to the topic's own full name, which rclpy cannot tell."""
        rules = (word.partition(":=") for word in sys.argv)
        return self.resolve_topic_name(topic) != self.resolve_topic_name(
            topic, only_expand=True
        ) or any(source == topic != target for source, _, target in rules if target)

    def publisher(self, kind: Any, topic: str, qos: Any = 10) -> Any:
        publisher = self.create_publisher(kind, topic, qos)
        self.while_active.callback(self.destroy_publisher, publisher)
        return publisher

    def subscription(
        self, kind: Any, topic: str, callback: Callable[[Any], None], qos: Any = 10
    ) -> None:
        self.while_active.callback(
            self.destroy_subscription, self.create_subscription(kind, topic, callback, qos)
        )

    def service(self, kind: Any, name: str, callback: Callable[[Any, Any], Any]) -> None:
        self.while_active.callback(self.destroy_service, self.create_service(kind, name, callback))

    def timer(self, period: float, callback: Callable[[], None]) -> Any:
        timer = self.create_timer(period, callback, clock=self.wall_clock)
        self.while_active.callback(self.destroy_timer, timer)
        return timer

    def begin(self) -> None:
        if (
            self.setting("autostart")
            and self.trigger_configure() == TransitionCallbackReturn.SUCCESS
        ):
            self.trigger_activate()

    def end(self) -> None:
        self.while_active.close()
        self.while_configured.close()

    def on_configure(self, state: Any) -> Any:
        return self._enter("inactive", self.configure)

    def on_activate(self, state: Any) -> Any:
        return self._enter("active", self.activate, lambda: self.timer(_TICK, self.tick))

    def on_deactivate(self, state: Any) -> Any:
        return self._enter("inactive", self.while_active.close)

    def on_cleanup(self, state: Any) -> Any:
        return self._enter("unconfigured", self.end)

    def on_shutdown(self, state: Any) -> Any:
        return self._enter("finalized", self.end)

    def on_error(self, state: Any) -> Any:
        failure = self._failure
        outcome = self._enter("unconfigured", self.end)
        self._failure = failure
        return outcome

    def _enter(self, state: str, *steps: Callable[[], Any]) -> Any:
        try:
            for step in steps:
                step()
        except Exception as error:  # rclpy would swallow it.
            self._failure = f"it could not become {state}: {error}"
            self.get_logger().error(printable(f"{self._failure}\n{traceback.format_exc()}"))
            return TransitionCallbackReturn.ERROR
        self.state, self._failure = state, ""
        return TransitionCallbackReturn.SUCCESS

    def _change_state(self, change: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
        asked = request.transition
        if any(
            asked.label == label if asked.label else asked.id == number
            for number, label, *_ in self._state_machine.available_transitions
        ):
            return change(request, response)
        self.get_logger().warning(f"no transition {asked.label or asked.id} while {self.state}")
        response.success = False
        return response

    def _validate(self, changes: list[Any]) -> SetParametersResult:
        try:
            for change in (change for change in changes if change.name in self._table):
                self.check(change.name, self._table[change.name].read(change.value))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _diagnose(self) -> None:
        health = Health(errors=[self._failure] if self._failure else [])
        if self.state == "active":
            self.report(health)
        else:
            health.warnings.append(f"the node is {self.state}")
        level = (
            DiagnosticStatus.ERROR
            if health.errors
            else DiagnosticStatus.WARN
            if health.warnings
            else DiagnosticStatus.OK
        )
        causes = [printable(cause) for cause in (*health.errors, *health.warnings, *health.notes)]
        status = DiagnosticStatus(
            level=level,
            name=self.get_fully_qualified_name(),
            hardware_id=socket.gethostname(),
            message="; ".join(causes) or "OK",
            values=[
                KeyValue(key=key, value=str(value))
                for key, value in {"state": self.state, **health.values}.items()
            ],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)
        self._reports = {cause: self._reports.get(cause, 0) + 1 for cause in causes}
        for cause, count in self._reports.items():
            if count == _REPORTS_BEFORE_LOGGING:
                self.get_logger().warning(cause)
