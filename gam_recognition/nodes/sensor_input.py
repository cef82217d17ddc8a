"""The calibration and depth that go with an image."""

from dataclasses import replace
from typing import Any

from sensor_msgs.msg import CameraInfo

from gam_recognition.base.errors import InputError
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.depth import with_scale
from gam_recognition.geometry.frames import nanoseconds
from gam_recognition.io.ros_images import decode_depth
from gam_recognition.io.stamps import StampBuffer
from gam_recognition.io.topics import is_rectified
from gam_recognition.model.frame import Frame
from gam_recognition.model.result import Result
from gam_recognition.nodes.frame_input import info_topic
from gam_recognition.nodes.health import Fault, Health
from gam_recognition.nodes.image_input import ImageInput
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.qos import BEST_EFFORT, LATCHED
from gam_recognition.scoring.verify import DEPTH_DISAGREES


class SensorInput:
    def __init__(self, node: ManagedNode) -> None:
        self._node = node
        self._info_topic = info_topic(node)
        self._image_topic = node.resolve_topic_name("image")
        self._infos, self._depths = StampBuffer(), StampBuffer(15)
        self._uncalibrated, self._fault = Fault(), Fault()
        self.depth = ImageInput(node, "depth", self._depths.add, suffix="compressedDepth", queue=3)
        node.subscription(CameraInfo, self._info_topic, self._infos.add, BEST_EFFORT)
        # Some drivers publish their calibration only once, latched.
        self._latched: Any = None
        node.while_active.callback(
            lambda: self._latched and node.destroy_subscription(self._latched)
        )

    def follow(self, wanted: bool = True) -> None:
        self.depth.follow(wanted)
        if self._latched is None and self._infos.newest < 0:
            publishers = self._node.get_publishers_info_by_topic(self._info_topic)
            if any(p.qos_profile.durability == LATCHED.durability for p in publishers):
                self._latched = self._node.create_subscription(
                    CameraInfo, self._info_topic, self._infos.add, LATCHED
                )

    def awaits_depth(self, header: Any) -> bool:
        stamp, tolerance = nanoseconds(header.stamp), self._node.setting("depth_tolerance")
        return (
            self.depth.flowing
            and self._depths.newest < stamp
            and self._depths.nearest(stamp, tolerance / 2) is None
        )

    def complete(self, frame: Frame, header: Any) -> Frame:
        """With its calibration and depth."""
        stamp = nanoseconds(header.stamp)
        # The nearest, however old: the calibration rarely changes, but then between two frames.
        info = self._infos.nearest(stamp, float("inf"))
        if info is None:
            self._uncalibrated.set(f"no calibration on {self._info_topic}, so no poses")
            return frame
        setting = self._node.setting("rectified")
        camera = depth = None
        try:
            found = is_rectified(self._image_topic, info)
            camera = Camera.from_info(
                info, rectified=found if setting == "auto" else setting == "yes"
            )
            depth = self._depth(header)
        except InputError as error:
            self._fault.set(problem := str(error) if camera else f"no calibration: {error}")
            frame = replace(frame, problem=problem)
        return frame.with_sensors(camera, depth)

    def note(self, result: Result) -> None:
        """Report why the pipeline did without the calibration or the depth."""
        self._fault.set(result.problem if self._infos.newest >= 0 else "")
        for found in result.detections:
            if found.no_pose_reason.startswith(DEPTH_DISAGREES):
                self._fault.set(f"{found.object}: {found.no_pose_reason}")

    def _depth(self, header: Any) -> Any:
        if not self.depth.flowing:
            return None
        message = self._depths.nearest(
            nanoseconds(header.stamp), self._node.setting("depth_tolerance")
        )
        if message is None:
            raise InputError(
                f"no depth on {self.depth.topic} is stamped within depth_tolerance of the image"
            )
        if self._node.setting("check_depth_frame") and message.header.frame_id != header.frame_id:
            raise InputError(
                f"depth is in the frame {message.header.frame_id!r} and the image in "
                f"{header.frame_id!r}, so it is not registered"
            )
        return with_scale(decode_depth(message), self._node.setting("depth_scale"))

    def report(self, health: Health, *, poses_expected: bool) -> None:
        self._uncalibrated.add_to(health.warnings if poses_expected else health.notes)
        self._fault.add_to(health.warnings)
        asked_for = self._node.is_remapped("depth")
        if (asked_for or self.depth.connected) and (problem := self.depth.problem()):
            health.warnings.append(problem)
