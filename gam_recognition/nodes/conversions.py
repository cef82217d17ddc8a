"""Between the library's results and this package's messages."""

import array
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import MAX_PIXELS, Array
from gam_recognition.base.records import from_rows, to_rows
from gam_recognition.geometry.symmetry import Symmetry
from gam_recognition.geometry.transforms import from_quaternion
from gam_recognition.io import messages
from gam_recognition.io.messages import Fields
from gam_recognition.model.joints import Axis
from gam_recognition.model.matches import (
    FrameMatches,
    ObjectMatches,
    ObjectOutlines,
    rescale_matches,
)
from gam_recognition.model.model import Model
from gam_recognition.model.result import (
    Box,
    Detection,
    GraspPoint,
    JointPosition,
    PartPose,
    Pose,
    Result,
    bounds_of,
)
from gam_recognition.model.shape import MAX_SIDE

MAX_MATCHES = 20_000
_OPTIONAL_OF_JOINT = ("metres", "sigma", "reading")


@cache
def _member_type(kind: Any, field: str) -> Any:
    package, name = (
        kind.get_fields_and_field_types()[field].removeprefix("sequence<").rstrip(">").split("/")
    )
    return getattr(import_module(f"{package}.msg"), name)


def to_message(kind: Any, fields: Fields) -> Any:
    message = kind()
    _fill(message, fields)
    return message


def _fill(message: Any, fields: Fields) -> None:
    for name, value in fields.items():
        if isinstance(value, dict):
            _fill(getattr(message, name), value)
        elif isinstance(value, np.ndarray):
            # Anything but the field's own array type is checked element by element.
            target = getattr(message, name)
            if isinstance(target, array.array):
                target.frombytes(
                    np.ascontiguousarray(value, target.typecode).data.cast("B")
                    if value.size
                    else b""
                )
            else:
                target[:] = value
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            setattr(
                message,
                name,
                [to_message(_member_type(message.__class__, name), item) for item in value],
            )
        else:
            setattr(message, name, value)


def _stats(ms: dict[str, float], counts: dict[str, int]) -> Fields:
    return {
        "stages": list(ms),
        "ms": np.array([*ms.values()]),
        "counters": list(counts),
        "counts": np.array([*counts.values()]),
    }


def view_matches(frame: FrameMatches) -> Fields:
    return {
        "image_size": np.array(frame.image_size),
        "working_size": np.array(frame.working_size),
        "objects": [
            {"name": o.name, "version": o.version, "matches": to_rows(o.matches)}
            for o in frame.objects
        ],
        "outlines": [
            {
                "name": o.name,
                "version": o.version,
                "fits": to_rows(o.fits),
                "with_depth": o.with_depth,
            }
            for o in frame.outlines
        ],
        "stats": _stats(frame.ms, frame.counts),
    }


def frame_matches(parts: list[Any]) -> FrameMatches:
    """One frame's ViewMatches, from one matcher or several, in the first one's working size."""
    objects: dict[str, ObjectMatches] = {}
    outlines: dict[str, ObjectOutlines] = {}
    ms: dict[str, float] = {}
    counts: dict[str, int] = {}
    (width, height) = parts[0].image_size.tolist()
    (work_width, work_height) = parts[0].working_size.tolist()
    for part in parts:
        own_width, own_height = part.working_size.tolist()
        if part.image_size.tolist() != [width, height] or not (
            0 < own_width <= width and 0 < own_height <= height and width * height <= MAX_PIXELS
        ):
            raise InputError(f"the matches of {part.matcher} have an impossible image size")
        for found in part.objects:
            sizes = (own_width, own_height), (work_width, work_height)
            rows = rescale_matches(_records(found.matches, _core.MATCH, part.matcher), *sizes)
            objects.setdefault(found.name, ObjectMatches(found.name, found.version, rows))
        for found in part.outlines:
            fits = _records(found.fits, _core.OUTLINE, part.matcher)
            if not ((abs(to_rows(fits)) < 1e15).all() and (fits["pose"][:, 2, 3] > 0).all()):
                raise InputError(f"the outlines of {part.matcher} hold an impossible number")
            outlines.setdefault(
                found.name, ObjectOutlines(found.name, found.version, fits, found.with_depth)
            )
        for stage, time in zip(part.stats.stages, part.stats.ms, strict=False):
            ms[stage] = max(ms.get(stage, 0), time)
        for counter, count in zip(part.stats.counters, part.stats.counts, strict=False):
            counts[counter] = counts.get(counter, 0) + count
    return FrameMatches(
        (width, height),
        (work_width, work_height),
        tuple(objects[name] for name in sorted(objects)),
        ms=ms,
        counts=counts,
        outlines=tuple(outlines[name] for name in sorted(outlines)),
    )


def _records(field: Any, kind: "np.dtype[np.void]", matcher: str) -> Array:
    numbers = np.frombuffer(field, np.float32)
    count, rest = divmod(numbers.nbytes, kind.itemsize)
    if rest or count > MAX_MATCHES:
        raise InputError(f"the matches of {matcher} are truncated or too many")
    return from_rows(numbers, kind)


def _optional_pose(matrix: Array | None) -> Fields:
    return {} if matrix is None else {"has_pose": True, "pose": messages.pose(matrix)}


def _joint(joint: JointPosition) -> Fields:
    fields = {key: getattr(joint, key) for key in ("name", "type", "parent", "child", "unit")}
    fields |= {"position": float(joint.position), "found": bool(joint.found)}
    for key in _OPTIONAL_OF_JOINT:
        if (value := getattr(joint, key)) is not None:
            fields |= {f"has_{key}": True, key: float(value)}
    if joint.axis:
        fields |= {
            "has_axis": True,
            "axis_point": messages.vector(joint.axis.point),
            "axis_direction": messages.vector(joint.axis.direction),
        }
    return fields


def _detection(found: Detection, prefix: str) -> Fields:
    fields = {
        "object": found.object,
        "instance": found.instance,
        "id": messages.instance_id(found, prefix),
        "score": float(found.score),
        "bbox": np.array(found.bbox),
        "outline": [{"points": polygon} for polygon in found.outline],
        "no_pose_reason": found.no_pose_reason,
        "symmetry": [
            {
                "axis": messages.vector(np.array(s.axis)),
                "point": messages.vector(np.array(s.point)),
                "order": s.order,
            }
            for s in found.symmetry
        ],
        "grasp_points": [
            {
                "name": p.name,
                "visible": p.visible,
                "has_pixel": p.pixel is not None,
                "pixel": np.array(p.pixel or (0, 0)),
            }
            | _optional_pose(p.frame)
            for p in found.grasp_points
        ],
        "parts": [
            {
                "name": p.name,
                "found": p.found,
                "score": p.score,
                "x": p.x,
                "y": p.y,
                "angle": p.angle,
            }
            | {"covariance": np.zeros(9) if p.covariance is None else p.covariance.ravel()}
            | _optional_pose(p.frame)
            for p in found.parts
        ],
        "joints": [_joint(joint) for joint in found.joints],
        "grasps": [
            {
                "kind": g.kind,
                "pose": messages.pose(g.frame),
                "pre_grasp": messages.pose(g.pre_grasp),
                "width": g.width,
                "opening": g.opening,
                "score": g.score,
            }
            for g in found.grasps
        ],
        "no_grasp_reason": found.no_grasp_reason,
    }
    if found.pose:
        fields |= {
            "has_pose": True,
            "pose": {
                "pose": messages.pose(found.pose.matrix),
                "covariance": found.pose.covariance.ravel(),
            },
        }
    if found.box:
        fields |= {
            "has_box": True,
            "box_pose": messages.pose(found.box.frame),
            "box_size": messages.vector(found.box.size),
        }
    return fields


def xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def matrix_from(pose: Any) -> Array:
    q = pose.orientation
    return from_quaternion(np.array(xyz(pose.position)), np.array([q.x, q.y, q.z, q.w]))


def _joint_from(j: Any) -> JointPosition:
    known = {key: getattr(j, key) for key in _OPTIONAL_OF_JOINT if getattr(j, f"has_{key}")}
    axis = Axis(xyz(j.axis_point), xyz(j.axis_direction)) if j.has_axis else None
    return JointPosition(
        j.name, j.type, j.parent, j.child, j.position, j.found, axis=axis, unit=j.unit, **known
    )


def _frame_from(member: Any) -> Array | None:
    return matrix_from(member.pose) if member.has_pose else None


def detection_from(message: Any) -> Detection:
    """The reverse of what `detections` does to each, without the grasps."""
    outline = tuple(np.array(p.points, np.int32).reshape(-1, 2) for p in message.outline)
    if not outline or not all(len(p) and 0 <= p.min() <= p.max() < MAX_SIDE for p in outline):
        raise InputError(f"{message.id} has an impossible outline")
    pose, box = None, None
    if message.has_pose:
        pose = Pose(matrix_from(message.pose.pose), np.reshape(message.pose.covariance, (6, 6)))
    if message.has_box:
        box = Box(matrix_from(message.box_pose), np.array(xyz(message.box_size)))
    points = (
        GraspPoint(
            p.name, tuple(p.pixel.tolist()) if p.has_pixel else None, p.visible, _frame_from(p)
        )
        for p in message.grasp_points
    )
    parts = (
        PartPose(
            p.name, p.x, p.y, p.angle, p.score, p.found, p.covariance.reshape(3, 3), _frame_from(p)
        )
        for p in message.parts
    )
    return Detection(
        message.object,
        message.instance,
        message.score,
        bounds_of(outline),
        outline,
        pose,
        message.no_pose_reason,
        box,
        tuple(points),
        tuple(parts),
        tuple(map(_joint_from, message.joints)),
        tuple(Symmetry(xyz(s.axis), xyz(s.point), s.order) for s in message.symmetry),
    )


def detections(header: Any, result: Result, searched: list[str], prefix: str) -> Fields:
    found = [_detection(detection, prefix) for detection in result.detections]
    return {
        "header": header,
        "searched": searched,
        "detections": found,
        "stats": _stats(result.stage_ms, result.counts),
    }


def configurations(header: Any, result: Result) -> Fields:
    return {
        "header": header,
        "gams": [
            {"object": g.object, "view": g.view, "size": g.size, "matches": to_rows(g.matches)}
            for g in result.gams
        ],
        "configurations": [
            {
                "object": c.object,
                "gams": np.array(c.gams),
                "score": c.score,
                "evidence": c.evidence,
                "instance": -1 if c.instance is None else c.instance,
            }
            for c in result.configurations
        ],
    }


def model_info(model: Model) -> Fields:
    return {
        "name": model.name,
        "version": model.version,
        "kind": "parts" if model.has_parts else "appearance",
        "views": len(model.views) + len(model.mechanism.examples),
        "metric": model.root.surface is not None,
    }
