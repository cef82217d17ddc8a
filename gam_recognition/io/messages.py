"""Results as the fields of standard ROS messages, for the nodes and for result bags alike."""

from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np

from gam_recognition.base.names import frame_name
from gam_recognition.base.pixels import Array, size_of
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.transforms import quaternion_of
from gam_recognition.model.result import Detection, Result

Fields = dict[str, Any]

_ENCODINGS = {
    (2, "uint8"): "mono8",
    (3, "uint8"): "bgr8",
    (2, "uint16"): "16UC1",
    (2, "float32"): "32FC1",
}


def header(stamp: int, frame_id: str) -> Fields:
    return {"stamp": {"sec": stamp // 10**9, "nanosec": stamp % 10**9}, "frame_id": frame_id}


def vector(values: Any) -> Fields:
    return dict(zip("xyzw", map(float, values), strict=False))


def pose(matrix: Array) -> Fields:
    return {"position": vector(matrix[:3, 3]), "orientation": vector(quaternion_of(matrix))}


def instance_id(detection: Detection, prefix: str = "") -> str:
    return frame_name(f"{prefix}{detection.object}_{detection.instance}")


def image(head: Any, pixels: Array) -> Fields:
    width, height = size_of(pixels)
    data = np.ascontiguousarray(pixels).view(np.uint8).ravel()
    encoding = _ENCODINGS[pixels.ndim, pixels.dtype.name]
    return {
        "header": head,
        "width": width,
        "height": height,
        "encoding": encoding,
        "step": len(data) // height,
        "data": data,
    }


def jpeg(head: Any, pixels: Array) -> Fields:
    data = cv2.imencode(".jpg", pixels)[1].ravel()
    return {"header": head, "format": "bgr8; jpeg compressed bgr8", "data": data}


def camera_info(head: Any, camera: Camera) -> Fields:
    return {
        "header": head,
        "width": camera.size[0],
        "height": camera.size[1],
        "distortion_model": camera.model,
        "d": camera.distortion,
        "k": camera.matrix.ravel(),
        "r": np.eye(3).ravel(),
        "p": np.column_stack([camera.matrix, np.zeros(3)]).ravel(),
    }


def _hypothesis(detection: Detection) -> Fields:
    fields: Fields = {"hypothesis": {"class_id": detection.object, "score": float(detection.score)}}
    if detection.pose:
        fields["pose"] = {
            "pose": pose(detection.pose.matrix),
            "covariance": detection.pose.covariance.ravel(),
        }
    elif detection.box:
        # Depth alone says where the object is, but nothing of how it is turned.
        variances = [*[float(detection.box.size.max() / 4) ** 2] * 3, *[1e6] * 3]
        fields["pose"] = {
            "pose": pose(detection.box.frame),
            "covariance": np.diag(variances).ravel(),
        }
    return fields


def detections_2d(head: Any, result: Result, prefix: str = "") -> Fields:
    def one(detection: Detection) -> Fields:
        x, y, width, height = detection.bbox
        centre = vector((x + (width - 1) / 2, y + (height - 1) / 2))
        box = {"center": {"position": centre}, "size_x": float(width), "size_y": float(height)}
        return {
            "header": head,
            "id": instance_id(detection, prefix),
            "bbox": box,
            "results": [_hypothesis(detection)],
        }

    return {"header": head, "detections": [one(detection) for detection in result.detections]}


def detections_3d(head: Any, result: Result, prefix: str = "") -> Fields:
    detections = [
        {
            "header": head,
            "id": instance_id(detection, prefix),
            "bbox": {"center": pose(detection.box.frame), "size": vector(detection.box.size)},
            "results": [_hypothesis(detection)],
        }
        for detection in result.detections
        if detection.box
    ]
    return {"header": head, "detections": detections}


def frames_of(detection: Detection, prefix: str = "") -> Iterator[tuple[str, Array]]:
    """The name and pose of the object, its grasp points and its parts, where those are known."""
    name = instance_id(detection, prefix)
    if detection.pose:
        yield name, detection.pose.matrix
    members = [(p.name, p.frame) for p in detection.grasp_points] + [
        (p.name, p.frame) for p in detection.parts
    ]
    yield from ((f"{name}/{frame_name(own)}", frame) for own, frame in members if frame is not None)


def transform(head: Any, child: str, matrix: Array) -> Fields:
    moved = {"translation": vector(matrix[:3, 3]), "rotation": vector(quaternion_of(matrix))}
    return {"header": head, "child_frame_id": child, "transform": moved}


def transforms(head: Any, detections: Sequence[Detection], prefix: str = "") -> Fields:
    frames = [frame for detection in detections for frame in frames_of(detection, prefix)]
    return {"transforms": [transform(head, name, matrix) for name, matrix in frames]}
