"""Models from a model_builder, for nodes that share no folder with it."""

import io
import threading
from collections.abc import Collection
from typing import Any

from gam_recognition.base.errors import InputError
from gam_recognition.io.archive import MAX_UNPACKED_BYTES
from gam_recognition.io.model_file import read_model
from gam_recognition.model.model import Model
from gam_recognition.msg import Models
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.qos import LATCHED
from gam_recognition.srv import GetModel

_TIMEOUT = 2.0


class RemoteModels:
    """The same interface as a ModelFolder. What was fetched outlives the builder."""

    def __init__(self, node: ManagedNode) -> None:
        self._versions: dict[str, str] | None = None
        self._loaded: dict[str, Model] = {}
        self._client = node.create_client(GetModel, "get_model")
        subscription = node.create_subscription(Models, "models", self._announced, LATCHED)
        self.topic = subscription.topic_name
        node.while_configured.callback(node.destroy_subscription, subscription)
        node.while_configured.callback(node.destroy_client, self._client)

    def _announced(self, message: Any) -> None:
        self._versions = {model.name: model.version for model in message.models}

    def names(self) -> list[str]:
        return sorted(self._versions or ())

    def load(self, names: Collection[str]) -> tuple[list[Model], list[str]]:
        if (versions := self._versions) is None:
            return [], [f"no models folder is set, and no model_builder publishes {self.topic}"]
        loaded, problems = {}, []
        for name in sorted(versions.keys() & set(names)):
            known = self._loaded.get(name)
            try:
                loaded[name] = (
                    known if known and known.version == versions[name] else self._fetch(name)
                )
            except InputError as error:
                problems.append(f"{name}: {error}")
        self._loaded = loaded
        return list(loaded.values()), problems

    def _fetch(self, name: str) -> Model:
        content = io.BytesIO()
        while True:
            reply = self._call(GetModel.Request(name=name, offset=content.tell()))
            if not reply.data or content.tell() > MAX_UNPACKED_BYTES:
                raise InputError("model_builder did not send it whole")
            content.write(reply.data)
            if content.tell() >= reply.size:
                return read_model(content, name)

    def _call(self, request: Any) -> Any:
        done = threading.Event()
        if self._client.service_is_ready():
            future = self._client.call_async(request)
            future.add_done_callback(lambda _: done.set())
            if done.wait(_TIMEOUT):
                return future.result()
            self._client.remove_pending_request(future)
        raise InputError("model_builder does not answer")
