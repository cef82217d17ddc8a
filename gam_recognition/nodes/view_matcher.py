"""The view_matcher node: images in, region matches out."""

import socket
from collections.abc import Sequence
from typing import Any

from gam_recognition.base.pixels import Array
from gam_recognition.model.frame import Frame
from gam_recognition.model.model import Model
from gam_recognition.msg import ViewMatches
from gam_recognition.nodes import conversions
from gam_recognition.nodes.frame_input import FrameInput
from gam_recognition.nodes.health import Health
from gam_recognition.nodes.library import Library, listed
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.outputs import Output
from gam_recognition.nodes.runner import run_node
from gam_recognition.pipeline.matcher import Matcher
from gam_recognition.pipeline.options import Options


class ViewMatcherNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("view_matcher")
        self._identity = f"{self.get_fully_qualified_name()}@{socket.gethostname()}"

    def configure(self) -> None:
        self._library = Library(self, self._build, ("threads", "max_size"), self._own_share)

    def activate(self) -> None:
        self._matches = Output(self, ViewMatches, "view_matches", 2)
        self._frames = FrameInput(self, self._process)

    def _own_share(self, names: list[str]) -> list[str]:
        wanted = listed(self.setting("objects")) or names
        share, shares = self.setting("share"), self.setting("shares")
        return [name for name in names if name in wanted][share::shares] if share < shares else []

    def _build(self, models: Sequence[Model]) -> Matcher:
        options = Options(max_size=self.setting("max_size"), threads=self.setting("threads"))
        return Matcher([model for model in models if not model.shapes], options)

    @property
    def _wanted(self) -> bool:
        return self._library.current is not None and self._matches.readers > 0

    def tick(self) -> None:
        self._frames.images.follow(self._wanted)

    def _process(self, header: Any, image: Array) -> None:
        assert self._library.current
        matcher, track = self._library.current[1], self.setting("track")
        fields = conversions.view_matches(matcher(Frame.of(image), track=track))
        identity = f"{self._identity}#{self.setting('share')}"
        self._matches.send(
            fields
            | {"header": header, "matcher": identity, "tracked": track, "searched": matcher.objects}
        )

    def report(self, health: Health) -> None:
        self._library.report(health, [m.name for m in self._library.models if not m.shapes])
        self._frames.report(health, wanted=self._wanted)
        if self.setting("share") >= self.setting("shares"):
            health.errors.append("share must be less than shares")
        if not self._matches.readers:
            health.notes.append("idle until a gam_scorer subscribes to view_matches")


def main() -> int:
    return run_node(ViewMatcherNode)
