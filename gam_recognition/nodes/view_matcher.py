"""The view_matcher node: images in; region matches and fits of outlines out."""

import socket
from collections.abc import Sequence
from typing import Any

from gam_recognition.base.errors import InputError
from gam_recognition.model.frame import Frame
from gam_recognition.model.model import Model
from gam_recognition.msg import ViewMatches
from gam_recognition.nodes import conversions
from gam_recognition.nodes.backlog import Backlog
from gam_recognition.nodes.frame_input import FrameInput
from gam_recognition.nodes.health import Fault, Health
from gam_recognition.nodes.library import Library, listed
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.merger import PendingFrame
from gam_recognition.nodes.outputs import Output
from gam_recognition.nodes.runner import run_node
from gam_recognition.nodes.search_settings import (
    SEARCH_SETTINGS,
    check_search_setting,
    search_options,
)
from gam_recognition.nodes.sensor_input import SensorInput
from gam_recognition.pipeline.matcher import Matcher


class ViewMatcherNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("view_matcher")
        self._identity = f"{self.get_fully_qualified_name()}@{socket.gethostname()}"

    def check(self, name: str, value: Any) -> None:
        check_search_setting(self, name, value)

    def configure(self) -> None:
        self._library = Library(self, self._build, SEARCH_SETTINGS, self._own_share)

    def activate(self) -> None:
        self._matches = Output(self, ViewMatches, "view_matches", 2)
        self._sensors, self._fault = SensorInput(self), Fault()
        self._backlog = Backlog(self, self._sensors.awaits_depth, self._process)
        self._frames = FrameInput(self, lambda head, image: self._backlog.add("", head, [], image))

    def _own_share(self, names: list[str]) -> list[str]:
        wanted = listed(self.setting("objects")) or names
        share, shares = self.setting("share"), self.setting("shares")
        return [name for name in names if name in wanted][share::shares] if share < shares else []

    def _build(self, models: Sequence[Model]) -> Matcher:
        return Matcher([model for model in models if not model.has_parts], search_options(self))

    @property
    def _wanted(self) -> bool:
        return self._library.current is not None and self._matches.readers > 0

    def tick(self) -> None:
        self._frames.images.follow(self._wanted)
        current = self._library.current
        self._sensors.follow(bool(self._wanted and current and current[1].uses_sensors))

    def _process(self, pending: PendingFrame) -> None:
        assert self._library.current
        matcher, track, header = self._library.current[1], self.setting("track"), pending.header
        try:
            frame = Frame.of(pending.parts[""])
            if matcher.uses_sensors:
                frame = self._sensors.complete(frame, header)
            fields = conversions.view_matches(matcher(frame, track=track))
        except InputError as error:
            self._fault.set(str(error))
            return
        identity = f"{self._identity}#{self.setting('share')}"
        self._matches.send(
            fields
            | {"header": header, "matcher": identity, "tracked": track, "searched": matcher.objects}
        )

    def report(self, health: Health) -> None:
        self._library.report(health, [m.name for m in self._library.models if not m.has_parts])
        self._frames.report(health, wanted=self._wanted)
        self._fault.add_to(health.errors)
        if self.setting("share") >= self.setting("shares"):
            health.errors.append("share must be less than shares")
        if not self._matches.readers:
            health.notes.append("idle until a gam_scorer subscribes to view_matches")


def main() -> int:
    return run_node(ViewMatcherNode)
