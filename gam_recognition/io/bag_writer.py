"""Writing messages, given as their fields, to a ROS 2 bag."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.io import messages
from gam_recognition.io.frame import SourceFrame
from gam_recognition.model.result import Result

_VISION_MSGS = {
    "Point2D": "float64 x\nfloat64 y",
    "Pose2D": "Point2D position\nfloat64 theta",
    "BoundingBox2D": "Pose2D center\nfloat64 size_x\nfloat64 size_y",
    "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "ObjectHypothesisWithPose": (
        "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose"
    ),
    **{
        f"Detection{n}D": (
            f"std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox{n}D "
            "bbox\nstring id"
        )
        for n in "23"
    },
    **{f"Detection{n}DArray": f"std_msgs/Header header\nDetection{n}D[] detections" for n in "23"},
}
_NOMINAL_PERIOD = 10**9 // 30


@cache
def typestore() -> Any:
    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, definition in _VISION_MSGS.items():
        store.register(get_types_from_msg(definition, f"vision_msgs/msg/{name}"))
    return store


def build(store: Any, kind: str, fields: messages.Fields) -> Any:
    """A message of the store, with zeros for the fields that are left out."""

    def value(spec: Any, given: Any) -> Any:
        node, detail = spec
        if node == Nodetype.NAME:
            return build(store, detail, given or {})
        if node == Nodetype.BASE:
            return given if given is not None else "" if detail[0] == "string" else 0
        (inner, name), length = detail
        if inner == Nodetype.NAME:
            return [build(store, name, item) for item in given or ()]
        return np.asarray(
            np.zeros(length * (node == Nodetype.ARRAY)) if given is None else given, name[0]
        )

    if kind == "geometry_msgs/msg/Quaternion" and not fields:
        fields = {"w": 1.0}
    return store.types[kind](
        **{name: value(spec, fields.get(name)) for name, spec in store.fielddefs[kind][1]}
    )


class BagWriter:
    """MCAP, with schemas. Nothing is created before the first message."""

    def __init__(self, path: Path) -> None:
        if path.exists():
            raise InputError(f"{path}: exists already; a bag needs a new folder")
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._connections: dict[str, Any] = {}

    def add(self, topic: str, kind: str, stamp: int, fields: messages.Fields) -> None:
        store = typestore()
        if not self._connections:
            self._writer.open()
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, kind, typestore=store)
        self._writer.write(
            self._connections[topic], stamp, store.serialize_cdr(build(store, kind, fields), kind)
        )

    def close(self) -> None:
        if self._connections:
            self._writer.close()


class ResultBag(BagWriter):
    """Detections, TF and overlays, under the topics that gam_scorer uses."""

    _frames = 0

    def write(self, frame: SourceFrame, result: Result, overlay: Array) -> None:
        self._frames += 1
        stamp = self._frames * _NOMINAL_PERIOD if frame.stamp is None else frame.stamp
        head = messages.header(stamp, frame.frame_id)
        self.add(
            "/overlay/compressed",
            "sensor_msgs/msg/CompressedImage",
            stamp,
            messages.jpeg(head, overlay),
        )
        self.add(
            "/detections_2d",
            "vision_msgs/msg/Detection2DArray",
            stamp,
            messages.detections_2d(head, result),
        )
        if result.camera:
            self.add(
                "/camera_info",
                "sensor_msgs/msg/CameraInfo",
                stamp,
                messages.camera_info(head, result.camera),
            )
            self.add(
                "/detections_3d",
                "vision_msgs/msg/Detection3DArray",
                stamp,
                messages.detections_3d(head, result),
            )
            self.add(
                "/tf", "tf2_msgs/msg/TFMessage", stamp, messages.transforms(head, result.detections)
            )
