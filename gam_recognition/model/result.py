"""What recognition returns."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import cv2
import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, Size
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.symmetry import Symmetry
from gam_recognition.geometry.transforms import quaternion_of, rigid
from gam_recognition.model.joints import REVOLUTE, Axis

DEFAULT_MIN_SCORE = 0.5
MIN_SCORE_RANGE = (0.05, 0.99)


def check_min_score(score: float) -> float:
    low, high = MIN_SCORE_RANGE
    if not low <= score <= high:
        raise InputError(f"the minimum score must be {low} to {high}, not {score}")
    return score


def _rounded(values: Array, digits: int = 6) -> list[float]:
    return np.round(np.asarray(values, float), digits).tolist()


def _frame_json(matrix: Array) -> dict[str, Any]:
    return {"position": _rounded(matrix[:3, 3]), "orientation": _rounded(quaternion_of(matrix), 8)}


def bounds_of(outline: tuple[Array, ...]) -> tuple[int, int, int, int]:
    x, y, width, height = cv2.boundingRect(np.concatenate(outline))
    return x, y, width, height


@dataclass(frozen=True, eq=False)
class Pose:
    """The object's frame in the camera's optical frame, in metres."""

    matrix: Array
    covariance: Array
    """6x6, of x, y, z and of small turns about the camera's axes."""

    @property
    def position(self) -> Array:
        return self.matrix[:3, 3]

    @property
    def orientation(self) -> Array:
        """A quaternion as x, y, z, w."""
        return quaternion_of(self.matrix)


@dataclass(frozen=True, eq=False)
class Box:
    """Around the whole object if it has a pose; else around its visible surface, from depth."""

    frame: Array
    """Its centre and axes in the optical frame, as a 4x4 matrix."""
    size: Array


@dataclass(frozen=True, eq=False)
class GraspPoint:
    name: str
    pixel: tuple[float, float] | None
    visible: bool
    frame: Array | None
    """In the optical frame. Its z is the outward normal; its x points right in the marked photo."""

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "pixel": self.pixel and _rounded(np.array(self.pixel), 2),
            "visible": self.visible,
            "pose": None if self.frame is None else _frame_json(self.frame),
            "normal": None if self.frame is None else _rounded(self.frame[:3, 2]),
        }


@dataclass(frozen=True, eq=False)
class Grasp:
    """Where to put a gripper, in metres."""

    kind: str
    """Either "parallel" or "suction"."""
    frame: Array
    """Between the fingertips, or on the cup's lip. z is the approach, y the closing direction."""
    width: float
    """Of the object between the fingers, or of the cup."""
    opening: float
    """Of the fingers on their way in; 0 for a cup."""
    approach: float
    score: float

    @property
    def pre_grasp(self) -> Array:
        """The frame from which the straight way in is free."""
        return self.frame @ rigid(np.eye(3), np.array([0, 0, -self.approach]))

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            **_frame_json(self.frame),
            "width": round(self.width, 6),
            "opening": round(self.opening, 6),
            "score": round(self.score, 4),
            "pre_grasp": _frame_json(self.pre_grasp),
        }


@dataclass(frozen=True, eq=False)
class PartPose:
    """A rigid part's reference point in the image, and its anticlockwise turn since teaching."""

    name: str
    x: float
    y: float
    angle: float
    score: float
    found: bool
    """If not, the pose is predicted from the other parts."""
    covariance: Array | None = None
    """3x3, of x, y and the angle."""
    frame: Array | None = None
    """In the optical frame, where there is depth or a work plane."""

    def to_json(self) -> dict[str, Any]:
        numbers = {"x": round(self.x, 3), "y": round(self.y, 3), "angle": round(self.angle, 6)}
        rest = {
            "score": round(self.score, 4),
            "found": self.found,
            "pose": None if self.frame is None else _frame_json(self.frame),
        }
        return {"name": self.name, **numbers, **rest}


@dataclass(frozen=True)
class JointPosition:
    name: str
    type: str
    """Either "revolute" or "prismatic"."""
    parent: str
    child: str
    position: float
    """From the model image: anticlockwise radians; or pixels, or with an `axis` metres."""
    found: bool
    """Whether both of its parts were seen, and in one position only."""
    metres: float | None = None
    """A prismatic joint's position, where its parts have frames."""
    sigma: float | None = None
    """The standard deviation of the position, if it was found."""
    axis: Axis | None = None
    """In the optical frame; None where only the image plane is known."""
    reading: float | None = None
    """The position on the scale that the user gave the joint."""
    unit: str = ""

    def worded(self, position: float, digits: int) -> str:
        """A position of this joint, or a deviation of one, with its unit."""
        if self.type == REVOLUTE:
            return f"{math.degrees(position):.{digits}f} deg"
        return f"{1000 * position:.{digits}f} mm" if self.axis else f"{position:.{digits}f} px"

    @property
    def worded_reading(self) -> str:
        return "" if self.reading is None else f"{self.reading:.6g} {self.unit}".strip()


@dataclass(frozen=True, eq=False)
class Detection:
    """One instance of an object. Coordinates are the image's pixels, with centres at integers."""

    object: str
    instance: int
    """Unique among the frame's instances of this object. While tracking, it stays with the copy."""
    score: float
    """From 0 to 1, on the same scale for every object."""
    bbox: tuple[int, int, int, int]
    """The x, y, width and height of the visible area."""
    outline: tuple[Array, ...]
    """The visible area, as polygons of x and y. One inside another is a hole."""
    pose: Pose | None = None
    no_pose_reason: str = ""
    box: Box | None = None
    grasp_points: tuple[GraspPoint, ...] = ()
    parts: tuple[PartPose, ...] = ()
    joints: tuple[JointPosition, ...] = ()
    symmetry: tuple[Symmetry, ...] = ()
    """The turns under which the object stays the same. The pose is one of those equal ones."""
    grasps: tuple[Grasp, ...] = ()
    """Best first, if a gripper was given."""
    no_grasp_reason: str = ""

    def mask(self, size: Size) -> Array:
        """The visible area in a boolean image of this width and height."""
        canvas = np.zeros(size[::-1], np.uint8)
        return cv2.fillPoly(canvas, list(self.outline), (1,)).astype(bool)

    def to_json(self) -> dict[str, Any]:
        pose, box = None, None
        if self.pose:
            pose = _frame_json(self.pose.matrix) | {
                "covariance": _rounded(self.pose.covariance.ravel(), 12)
            }
        if self.box:
            box = _frame_json(self.box.frame) | {"size": _rounded(self.box.size)}
        return {
            "object": self.object,
            "instance": self.instance,
            "score": round(self.score, 4),
            "bbox": list(self.bbox),
            "outline": [polygon.tolist() for polygon in self.outline],
            "pose": pose,
            "no_pose_reason": self.no_pose_reason or None,
            "symmetry": [
                {"axis": _rounded(np.array(own.axis)), "point": list(own.point), "order": own.order}
                for own in self.symmetry
            ],
            "box": box,
            "grasps": [grasp.to_json() for grasp in self.grasps],
            "no_grasp_reason": self.no_grasp_reason or None,
            "grasp_points": [point.to_json() for point in self.grasp_points],
            "parts": [part.to_json() for part in self.parts],
            "joints": [asdict(joint) for joint in self.joints],
        }


@dataclass(frozen=True, eq=False)
class Gam:
    """A group of aggregated matches: a piece of smooth surface, seen in one model view."""

    object: str
    view: int
    size: float
    """The summed weights of its matches."""
    matches: Array
    """MATCH records."""


@dataclass(frozen=True, eq=False)
class Configuration:
    """A best set of mutually compatible GAMs, which may or may not have become a detection."""

    object: str
    gams: tuple[int, ...]
    """Positions in `Result.gams`."""
    score: float
    """The paper's configuration score."""
    evidence: float
    """The GAMs' weights, with each place in the frame counted once and for one instance."""
    instance: int | None
    """The detection that it became."""


@dataclass(frozen=True, eq=False)
class Result:
    """Everything found in one frame."""

    detections: tuple[Detection, ...]
    """Best first."""
    image_size: Size
    gams: tuple[Gam, ...]
    configurations: tuple[Configuration, ...]
    stage_ms: dict[str, float]
    counts: dict[str, int]
    camera: Camera | None = None
    """The calibration under which the poses hold."""
    near_misses: tuple[Detection, ...] = ()
    """The best candidates under the minimum score, if they were asked for."""
    problem: str = ""
    """Why the calibration or the depth was not used."""

    @property
    def ms(self) -> float:
        return sum(self.stage_ms.values())

    def instance_mask(self) -> Array:
        """A uint16 image: 0 where nothing was found, else 1 + the position in `detections`."""
        labels = np.zeros(self.image_size[::-1], np.uint16)
        for index, detection in reversed(list(enumerate(self.detections))):
            cv2.fillPoly(labels, list(detection.outline), (index + 1,))
        return labels
