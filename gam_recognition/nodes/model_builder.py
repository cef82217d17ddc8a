"""The model_builder node: teaches, lists, forgets and hands out models."""

import array
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from gam_recognition.base.errors import InputError
from gam_recognition.io.model_folder import ModelFolder
from gam_recognition.model.model import Model
from gam_recognition.msg import Models
from gam_recognition.nodes.conversions import model_info, to_message
from gam_recognition.nodes.health import Health
from gam_recognition.nodes.library import Library
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.qos import LATCHED
from gam_recognition.nodes.runner import run_node
from gam_recognition.nodes.teacher import Teacher
from gam_recognition.srv import ForgetObject, GetModel, ListObjects

_PIECE = 1 << 17
"""Bytes a reply. Much more would overflow a default UDP receive buffer."""


def _catalogue(models: Sequence[Model]) -> Any:
    return to_message(Models, {"models": [model_info(model) for model in models]})


class ModelBuilderNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("model_builder")
        self._teacher = Teacher(self, self._refresh)

    def check(self, name: str, value: Any) -> None:
        if name == "models" and not value:
            raise InputError("model_builder needs a models folder")

    def configure(self) -> None:
        self._library = Library(self, _catalogue)
        assert isinstance(self._library.source, ModelFolder)
        self._folder = self._library.source

    def activate(self) -> None:
        self._publisher, self._published = self.publisher(Models, "models", LATCHED), None
        self.service(ListObjects, "list_objects", self._list)
        self.service(ForgetObject, "forget_object", self._forget)
        self.service(GetModel, "get_model", self._get)

    def tick(self) -> None:
        if self._library.current and self._library.current[1] is not self._published:
            self._published = self._library.current[1]
            self._publisher.publish(self._published)

    def _refresh(self) -> None:
        self._library.refresh()
        self.tick()

    def _list(self, request: Any, response: Any) -> Any:
        self._refresh()
        response.models = self._published.models if self._published else []
        return response

    def _forget(self, request: Any, response: Any) -> Any:
        try:
            if path := self._folder.path(request.name):
                path.unlink()
                response.success = True
            else:
                response.message = f"no model is named {request.name!r}"
        except OSError as error:
            response.message = f"{error.filename}: {error.strerror}"
        self._refresh()
        return response

    def _get(self, request: Any, response: Any) -> Any:
        if path := self._folder.path(request.name):
            with suppress(OSError), path.open("rb") as file:  # An empty reply says that it is gone.
                response.size = file.seek(0, 2)
                file.seek(min(request.offset, response.size))
                response.data = array.array("B", file.read(_PIECE))
        return response

    def report(self, health: Health) -> None:
        self._library.report(health)
        health.values["teaching"] = self._teacher.teaching


def main() -> int:
    return run_node(ModelBuilderNode)
