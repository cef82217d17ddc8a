"""Every parameter, declared once. config/ and docs/nodes.md are tested against these tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gam_recognition.base.errors import InputError
from gam_recognition.base.threads import MAX_THREADS
from gam_recognition.geometry.units import DEFAULT_RANGE, MAX_DISTANCE
from gam_recognition.io.stamps import DEPTH_TOLERANCE
from gam_recognition.matching.regions import DEFAULT_MAX_SIZE, MAX_SIZE_RANGE
from gam_recognition.model.result import DEFAULT_MIN_SCORE, MIN_SCORE_RANGE


@dataclass(frozen=True)
class Parameter:
    name: str
    default: bool | int | float | str
    description: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    live: bool = True
    """Whether it can be changed while the node runs."""

    def read(self, value: Any) -> Any:
        """The value in the parameter's own type. YAML makes 1 an integer and `yes` a boolean."""
        kind: Any = type(self.default)
        if kind is str and isinstance(value, bool):
            value = "yes" if value else "no"
        elif kind is str and value is not None and not isinstance(value, str):
            value = ",".join(map(str, value)) if isinstance(value, Sequence) else str(value)
        elif (kind, type(value)) == (float, int) or (
            (kind, type(value)) == (int, float) and value.is_integer()
        ):
            value = kind(value)
        if type(value) is not kind:
            raise InputError(f"{self.name} must be of the type {kind.__name__}, not {value!r}")
        if self.choices and value not in self.choices:
            raise InputError(f"{self.name} is one of {', '.join(self.choices)}, not {value!r}")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            raise InputError("{} must be {} to {}, not {}".format(self.name, *self.limits, value))
        return value


_COMMON = (
    Parameter(
        "autostart",
        True,
        "Configure and activate at once, without a lifecycle manager.",
        live=False,
    ),
    Parameter(
        "transport",
        "auto",
        "Which form of the image topic to read; auto prefers raw, unless that is silent.",
        choices=("auto", "raw", "compressed"),
    ),
    Parameter(
        "reliability",
        "auto",
        "Of the camera subscriptions; auto matches the publisher.",
        choices=("auto", "reliable", "best_effort"),
    ),
)
_MODELS = Parameter(
    "models",
    "",
    "Folder of model files. If empty, they come from model_builder over ROS.",
    live=False,
)
_THREADS = Parameter(
    "threads", 0, "Worker threads; 0 for one a processor, up to 4.", (0, MAX_THREADS)
)
_SEARCH = (
    _THREADS,
    Parameter(
        "track",
        True,
        "Follow objects from frame to frame. If false, each frame is searched afresh.",
    ),
    Parameter("objects", "", "Comma-separated names to look for; empty for all."),
)
_GEOMETRY = (
    Parameter(
        "rectified",
        "auto",
        "Whether the image is rectified; auto goes by the topic's name and the CameraInfo.",
        choices=("auto", "yes", "no"),
    ),
    Parameter(
        "depth_scale",
        0.0,
        "Metres of one unit of depth; 0 for millimetres in 16 bits and metres in floats.",
        (0, 1),
    ),
    Parameter(
        "depth_tolerance",
        DEPTH_TOLERANCE,
        "Seconds by which the stamps of depth and image may differ.",
        (0, 1),
    ),
    Parameter(
        "check_depth_frame",
        True,
        "Refuse depth whose frame_id is not the image's, as unregistered.",
    ),
)
_OUTLINES = (
    Parameter(
        "max_size",
        DEFAULT_MAX_SIZE,
        "Larger images are scaled down to this longer side, and for outlines to 5/8 of it.",
        MAX_SIZE_RANGE,
    ),
    Parameter(
        "near",
        DEFAULT_RANGE[0],
        "Metres from which plain objects of known size are sought.",
        (0.01, MAX_DISTANCE),
    ),
    Parameter(
        "far",
        DEFAULT_RANGE[1],
        "Metres up to which plain objects of known size are sought.",
        (0.01, MAX_DISTANCE),
    ),
)
_RESULTS = (
    Parameter(
        "min_score", DEFAULT_MIN_SCORE, "Detections that score less are dropped.", MIN_SCORE_RANGE
    ),
    Parameter("publish_tf", True, "Publish a TF frame for each object, grasp point and part."),
)

NODES = {
    "model_builder": (
        *_COMMON,
        Parameter("models", "models", "Folder of model files.", live=False),
        Parameter(
            "photos",
            "",
            "The only folder that teaching may read from. If empty, it can only capture.",
            live=False,
        ),
        _THREADS,
        *_GEOMETRY,
    ),
    "view_matcher": (
        *_COMMON,
        _MODELS,
        *_SEARCH,
        Parameter("shares", 1, "Among how many matchers the objects are divided.", (1, 64)),
        Parameter("share", 0, "Which of those shares this matcher takes.", (0, 63)),
        *_OUTLINES,
        *_GEOMETRY,
    ),
    "gam_scorer": (
        *_COMMON,
        _MODELS,
        _THREADS,
        *_OUTLINES,
        *_RESULTS,
        *_GEOMETRY,
        Parameter(
            "max_latency",
            1.0,
            "Seconds that a frame may take to arrive; used if the camera's clock is ahead.",
            (0, 60),
        ),
        Parameter(
            "collision_objects",
            True,
            "Keep MoveIt's planning scene up to date, if moveit_msgs is installed.",
        ),
        Parameter(
            "collision_timeout",
            1.0,
            "Seconds for which an object's place must look empty before it leaves the scene.",
            (0.1, 3600),
        ),
        Parameter("collision_table", True, "Add the table to the planning scene, as a plane."),
        Parameter(
            "target_frame", "", "The fixed TF frame of poses and grasps; empty for the image's."
        ),
        Parameter(
            "gripper", "", "parallel:OPENING, suction:DIAMETER or a file; empty for no grasps."
        ),
        Parameter("prefer", "", "The marked grasp point near which grasps are preferred."),
    ),
    "part_tracker": (
        *_COMMON,
        _MODELS,
        *_SEARCH,
        *_RESULTS,
        *_GEOMETRY,
        Parameter(
            "work_plane",
            "",
            "a, b, c, d of the plane ax + by + cz + d = 0 in which parts lie, in the optical "
            "frame.",
        ),
        Parameter(
            "metres_per_pixel",
            0.0,
            "Gives prismatic joints in metres without depth or a work plane; 0 if unknown.",
            (0, 1),
        ),
    ),
}
