"""The fixed frame in which gam_scorer reports."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.frames import FrameTree, nanoseconds
from gam_recognition.model.moved import moved, unplaced
from gam_recognition.model.result import Result
from gam_recognition.nodes.health import Fault
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.qos import STATIC_TF


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """From where one image was taken."""

    header: Any
    """The image's stamp, and the frame of the results."""
    camera_pose: Array | None = None
    """In the target frame, if there is one."""
    problem: str = ""
    """Why it is not known, although there is one."""

    @property
    def from_camera(self) -> Array:
        return np.eye(4) if self.camera_pose is None else self.camera_pose

    def placed(self, result: Result) -> Result:
        """A pose in another frame than the expected one would be a wrong pose."""
        if self.problem:
            found = tuple(unplaced(own, self.problem) for own in result.detections)
        elif self.camera_pose is not None:
            found = tuple(moved(own, self.camera_pose) for own in result.detections)
        else:
            return result
        return replace(result, detections=found)


class TargetFrame:
    """TF is only read once it is needed, since a robot sends hundreds of messages a second."""

    def __init__(self, node: ManagedNode) -> None:
        self._node, self._tree, self.fault = node, FrameTree(), Fault()
        self._is_listening = False
        self.follow()

    @property
    def name(self) -> str:
        return self._node.setting("target_frame").strip().lstrip("/")

    def follow(self) -> None:
        if self.name:
            self._listen()

    def _listen(self) -> None:
        if not self._is_listening:
            node, self._is_listening = self._node, True
            node.subscription(TFMessage, "/tf", self._tree.add, 100)
            add_static = partial(self._tree.add, static=True)
            node.subscription(TFMessage, "/tf_static", add_static, STATIC_TF)

    def lookup(self, target: str, source: str, stamp: Any) -> Array | None:
        if target != source:
            self._listen()
        return self._tree.lookup(target, source, nanoseconds(stamp))

    def awaits(self, header: Any) -> bool:
        return bool(self.name) and self.lookup(self.name, header.frame_id, header.stamp) is None

    def viewpoint(self, header: Any) -> Viewpoint:
        if not self.name:
            return Viewpoint(header)
        if (pose := self.lookup(self.name, header.frame_id, header.stamp)) is None:
            problem = (
                f"TF does not connect {header.frame_id!r} to {self.name!r} at the image's stamp"
            )
            self.fault.set(f"{problem}, so no poses")
            return Viewpoint(header, problem=problem)
        return Viewpoint(Header(stamp=header.stamp, frame_id=self.name), pose)
