"""Keeping a node's models current, without ever holding up a frame."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from rclpy.exceptions import InvalidHandle

from gam_recognition.io.model_folder import ModelFolder
from gam_recognition.model.model import Model
from gam_recognition.nodes.health import Health
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.remote_models import RemoteModels

Built = TypeVar("Built")

_POLL = 0.3


def listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


class Library(Generic[Built]):
    """A thread watches the models, and calls `build` when they or the named settings change."""

    def __init__(
        self,
        node: ManagedNode,
        build: Callable[[Sequence[Model]], Built],
        settings: Sequence[str] = (),
        select: Callable[[list[str]], list[str]] = list,
    ) -> None:
        self._node, self._build, self._settings, self._select = node, build, settings, select
        folder = node.setting("models")
        self.source = (
            ModelFolder(Path(folder).expanduser().absolute(), node.setting("threads"))
            if folder
            else RemoteModels(node)
        )
        self.current: tuple[Sequence[Model], Built] | None = None
        """Replaced as a whole. None until the first models are loaded."""
        self._problems: list[str] = []
        self._key: Any = None
        self.checked = -math.inf
        """The monotonic time at which `current` was last known to be right."""
        self._lock, self._stopping, self._wake = threading.Lock(), False, threading.Event()
        thread = threading.Thread(target=self._watch, daemon=True)
        thread.start()
        node.while_configured.callback(thread.join, 1.0)
        node.while_configured.callback(self._stop)

    def _stop(self) -> None:
        self._stopping = True
        self.check_soon()

    def check_soon(self) -> None:
        self._wake.set()

    def _watch(self) -> None:
        while not self._stopping:
            self._wake.clear()
            try:
                self.refresh()
            except InvalidHandle:  # The node is being cleaned up.
                return
            except (OSError, ValueError, MemoryError) as error:
                self._problems = [f"the models could not be loaded: {error}"]
            self._wake.wait(_POLL)

    def refresh(self) -> None:
        with self._lock:
            started = time.monotonic()
            models, self._problems = self.source.load(self._select(self.source.names()))
            key = (
                [(m.name, m.version) for m in models],
                [self._node.setting(name) for name in self._settings],
            )
            waiting = (
                self.current is None and self._problems and isinstance(self.source, RemoteModels)
            )
            if key != self._key and not (waiting and not models):
                self.current, self._key = (models, self._build(models)), key
            self.checked = started

    @property
    def models(self) -> Sequence[Model]:
        return self.current[0] if self.current else ()

    def report(self, health: Health, used: Sequence[str] | None = None) -> None:
        """`used` are the models that this node works with, if not all."""
        models = self.models
        health.values["models"] = ", ".join([m.name for m in models] if used is None else used)
        health.warnings += self._problems
        if self.current is None and not self._problems:
            health.notes.append("loading the models")
        elif not models and not self._problems:
            where = f" in {self.source.folder}" if isinstance(self.source, ModelFolder) else ""
            health.warnings.append(f"no models{where} for this node; teach an object")
        if self._node.has_parameter("objects") and self.current:
            known = self.source.names()
            health.warnings += [
                f"no model is named {name}"
                for name in listed(self._node.setting("objects"))
                if name not in known
            ]
