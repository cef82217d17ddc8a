"""RViz markers and point clouds of the detected objects."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sensor_msgs.msg import PointField
from visualization_msgs.msg import Marker

from gam_recognition.base.pixels import Array
from gam_recognition.drawing.overlay import AXIS_INK, GRASP_INK, axis_lines, colour_of, grasp_lines
from gam_recognition.drawing.pen import Colour
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.transforms import apply
from gam_recognition.io import messages
from gam_recognition.io.messages import Fields
from gam_recognition.model.result import Detection, Pose, Result
from gam_recognition.model.surface import Surface
from gam_recognition.parts.frames import on_plane
from gam_recognition.scoring.outline import pixels_within

_ARROW = 0.04
_SHAPES_FROM = 1_000_000
"""Added to a shape's id in the cloud, where it might be another object's too."""
_POINT = np.dtype([("xyz", "<f4", 3), ("instance", "<u4")])


def markers(header: Any, result: Result, prefix: str) -> Fields:
    # They expire, so that nothing stays on screen when the camera stops.
    common = {"header": header, "lifetime": {"sec": 1}}
    shown = [
        common | {"ns": messages.instance_id(detection, prefix), "id": number} | marker
        for detection in result.detections
        for number, marker in enumerate(_markers_of(detection))
    ]
    return {"markers": [{"header": header, "action": Marker.DELETEALL}, *shown]}


def _rgb(ink: Colour) -> Fields:
    return dict(zip("bgr", (channel / 255 for channel in ink), strict=True))


def _lines(lines: Array, ink: Colour, opacity: float = 1.0) -> Fields:
    return {
        "type": Marker.LINE_LIST,
        "points": [messages.vector(end) for end in lines.reshape(-1, 3)],
        "scale": {"x": 0.003},
        "color": _rgb(ink) | {"a": opacity},
    }


def _markers_of(detection: Detection) -> Iterator[Fields]:
    colour = _rgb(colour_of(detection))
    if box := detection.box:
        pose = messages.pose(box.frame)
        yield {
            "type": Marker.CUBE,
            "pose": pose,
            "scale": messages.vector(np.maximum(box.size, 1e-3)),
            "color": colour | {"a": 0.35},
        }
        yield {
            "type": Marker.TEXT_VIEW_FACING,
            "pose": pose,
            "scale": {"z": 0.02},
            "color": dict.fromkeys("rgba", 1.0),
            "text": detection.object,
        }
    for point in detection.grasp_points:
        if point.frame is not None:
            ends = [
                messages.vector(end)
                for end in apply(point.frame, np.array([[0, 0, _ARROW], [0, 0, 0]]))
            ]
            scale = messages.vector((0.004, 0.009, 0.012))
            yield {
                "type": Marker.ARROW,
                "points": ends,
                "scale": scale,
                "color": colour | {"a": 1.0 if point.visible else 0.3},
            }
    for rank, grasp in enumerate(detection.grasps):
        yield _lines(grasp_lines(grasp), GRASP_INK, 0.25 if rank else 1.0)
    if len(axes := axis_lines(detection)):
        yield _lines(axes, AXIS_INK)


def _flat_cloud(detection: Detection, pose: Pose, camera: Camera | None) -> Array:
    """A shape has no taught surface but its outline, in the plane of its frame."""
    a, b, c = normal = pose.matrix[:3, 2]
    plane = (a, b, c, -float(normal @ pose.position))
    points = on_plane(pixels_within(detection.outline, 4000), camera, plane) if camera else None
    return np.zeros((0, 3)) if points is None else apply(np.linalg.inv(pose.matrix), points)


def cloud(
    header: Any, result: Result, surfaces: Mapping[str, Surface], from_camera: Array
) -> Fields:
    """The whole taught surface of each object with a pose, hidden sides included."""
    parts = [np.zeros(0, _POINT)]
    for detection in result.detections:
        if detection.pose:
            known = surfaces.get(detection.object)
            surface = (
                known.cloud if known else _flat_cloud(detection, detection.pose, result.camera)
            )
            parts.append(np.zeros(len(surface), _POINT))
            parts[-1]["xyz"], parts[-1]["instance"] = (
                apply(from_camera @ detection.pose.matrix, surface),
                detection.instance + _SHAPES_FROM * bool(detection.parts),
            )
    points = np.concatenate(parts)
    kinds = {**dict.fromkeys("xyz", PointField.FLOAT32), "instance": PointField.UINT32}
    return {
        "header": header,
        "height": 1,
        "width": len(points),
        "fields": [
            {"name": name, "offset": 4 * i, "datatype": kind, "count": 1}
            for i, (name, kind) in enumerate(kinds.items())
        ],
        "point_step": _POINT.itemsize,
        "row_step": points.nbytes,
        "is_dense": True,
        "data": points.view(np.uint8),
    }
