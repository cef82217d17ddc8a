"""The outputs that gam_scorer and part_tracker share. Nothing is made that nobody reads."""

from collections.abc import Callable, Sequence
from typing import Any

from tf2_msgs.msg import TFMessage

from gam_recognition.io import messages
from gam_recognition.io.messages import Fields
from gam_recognition.model.result import Detection
from gam_recognition.nodes.conversions import to_message
from gam_recognition.nodes.managed import ManagedNode


def id_prefix(node: ManagedNode) -> str:
    """TF has no namespaces, so a second camera's objects carry its namespace in their names."""
    return "".join(f"{part}_" for part in node.get_namespace().split("/") if part)


class Output:
    def __init__(self, node: ManagedNode, kind: Any, topic: str, qos: Any = 10) -> None:
        self._kind, self._publisher = kind, node.publisher(kind, topic, qos)

    @property
    def readers(self) -> int:
        return self._publisher.get_subscription_count()

    def send(self, fields: Fields) -> Any:
        message = to_message(self._kind, fields)
        self._publisher.publish(message)
        return message

    def offer(self, make: Callable[[], Fields]) -> None:
        if self.readers:
            self.send(make())


class TfOutput:
    def __init__(self, node: ManagedNode) -> None:
        self._node, self._output = node, Output(node, TFMessage, "/tf", 100)

    def publish(self, header: Any, detections: Sequence[Detection]) -> None:
        if self._node.setting("publish_tf") and self._output.readers and header.frame_id:
            fields = messages.transforms(header, detections, id_prefix(self._node))
            if fields["transforms"]:
                self._output.send(fields)
