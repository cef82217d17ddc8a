"""gamrec detect."""

import argparse
import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gam_recognition.cli.batch import Batch, add_batch_options
from gam_recognition.cli.console import BAD_INPUT, say
from gam_recognition.cli.options import command
from gam_recognition.geometry.transforms import quaternion_of
from gam_recognition.io.frame import SourceFrame
from gam_recognition.model.result import Detection, JointPosition, Result


def add_commands(commands: Any) -> None:
    parser = command(commands, "detect", detect)
    parser.add_argument(
        "sources",
        nargs="+",
        type=Path,
        metavar="SOURCE",
        help="images, folders of them, videos or bags",
    )
    add_batch_options(parser)
    parser.add_argument(
        "--gripper",
        metavar="SPEC",
        help="plan grasps for parallel:OPENING or suction:DIAMETER in metres, or for a file",
    )
    parser.add_argument(
        "--prefer", default="", metavar="POINT", help="put grasps near this marked point first"
    )


def detect(options: argparse.Namespace) -> int:
    batch = Batch(options, options.sources, gripper=options.gripper, prefer=options.prefer)
    for frame, result, _ in batch.results():
        say(json.dumps(_as_json(frame, result)) if options.json else _as_text(frame, result))
    return BAD_INPUT if batch.failed else 0


def _as_json(frame: SourceFrame, result: Result) -> dict[str, Any]:
    return {
        "source": frame.source,
        "frame": frame.index,
        "stamp": None if frame.stamp is None else frame.stamp / 1e9,
        "ms": round(result.ms, 2),
        "detections": [detection.to_json() for detection in result.detections],
        "problem": (frame.camera and result.problem) or None,
        "stage_ms": {stage: round(ms, 2) for stage, ms in result.stage_ms.items()},
        "counts": result.counts,
    }


def _as_text(frame: SourceFrame, result: Result) -> str:
    place = frame.source if frame.stamp is None else f"{frame.source} frame {frame.index}"
    lines = [f"{place}: {len(result.detections) or 'nothing'} found in {result.ms:.0f} ms"]
    for found in result.detections:
        lines.append(
            "  {} #{}  score {:.2f}  box {},{},{},{}".format(
                found.object, found.instance, found.score, *found.bbox
            )
        )
        lines += [
            f"    {detail}" for detail in _details(found, calibrated=result.camera is not None)
        ]
    return "\n".join(lines)


def _listed(values: Iterable[float]) -> str:
    return ", ".join(f"{value:.4f}" for value in values)


def _details(found: Detection, *, calibrated: bool) -> Iterator[str]:
    if found.pose:
        yield (
            f"position {_listed(found.pose.position)} m, orientation "
            f"{_listed(found.pose.orientation)}"
        )
    elif calibrated and not found.parts:
        yield f"no pose: {found.no_pose_reason}"
    if found.box and not found.pose:
        yield (
            f"from depth: centre {_listed(found.box.frame[:3, 3])} m, size "
            f"{_listed(found.box.size)} m"
        )
    for grasp in found.grasps[:1]:
        yield (
            f"best of {len(found.grasps)} grasps: {_listed(grasp.frame[:3, 3])} m, orientation "
            f"{_listed(quaternion_of(grasp.frame))}, width {grasp.width:.4f} m, score "
            f"{grasp.score:.2f}"
        )
    if found.no_grasp_reason:
        yield f"no grasp: {found.no_grasp_reason}"
    for point in found.grasp_points:
        pixel = " at {:.1f},{:.1f}".format(*point.pixel) if point.pixel else ""
        metres = "" if point.frame is None else f", {_listed(point.frame[:3, 3])} m"
        yield f"grasp point {point.name}: {'visible' if point.visible else 'hidden'}{pixel}{metres}"
    for part in found.parts:
        state = f"score {part.score:.2f}" if part.found else "hidden, predicted"
        yield (
            f"{part.name}: {part.x:.2f},{part.y:.2f} at {math.degrees(part.angle):.2f} deg, {state}"
        )
    for joint in found.joints:
        yield f"{joint.name}: {', '.join(_joint_details(joint))}"


def _joint_details(joint: JointPosition) -> Iterator[str]:
    yield joint.worded(joint.position, 2)
    if joint.sigma is not None:
        yield f"sigma {joint.worded(joint.sigma, 2)}"
    if joint.reading is not None:
        yield f"reads {joint.worded_reading}"
    if joint.axis:
        yield f"axis through {_listed(joint.axis.point)} m along {_listed(joint.axis.direction)}"
    if not joint.found:
        yield "predicted"
