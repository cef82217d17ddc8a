"""Joint positions under names that each belong to one instance."""

from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from gam_recognition.base.names import frame_name
from gam_recognition.model.joints import REVOLUTE
from gam_recognition.model.result import Result
from gam_recognition.nodes.health import Fault
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.outputs import Output
from gam_recognition.scoring.identities import MEMORY, Identities, Sighting


class JointNames:
    """The first instance has the object's own name. Only a new one can inherit it."""

    def __init__(self) -> None:
        self._frame = 0
        self._seen: dict[tuple[str, int], int] = {}
        self._owners: dict[str, int] = {}

    def prefixes(self, instances: list[tuple[str, int]]) -> list[str]:
        """For each object and id of one frame."""
        self._frame += 1
        self._seen = {key: when for key, when in self._seen.items() if self._frame - when <= MEMORY}
        for name, number in sorted(instances):
            vacant = (name, self._owners.get(name)) not in self._seen
            if vacant and (name, number) not in self._seen:
                self._owners[name] = number
            self._seen[name, number] = self._frame
        return [
            name if self._owners.get(name) == number else frame_name(f"{name}_{number}")
            for name, number in instances
        ]


class JointStates:
    def __init__(self, node: ManagedNode) -> None:
        # Not joint_states, which is the robot's own: MoveIt takes any message there as fresh.
        self._node, self._output = node, Output(node, JointState, "parts/joint_states")
        self._names, self._untracked = JointNames(), Identities()
        self.no_scale = Fault()

    def publish(self, header: Any, result: Result, *, tracked: bool) -> None:
        """Measured joints, in radians and metres."""
        found, scale = result.detections, self._node.setting("metres_per_pixel")
        numbers = [detection.instance for detection in found]
        if not tracked:  # The ids then start anew in each frame.
            numbers = [own.number for own in self._untracked.assign([*map(Sighting.of, found)])]
        prefixes = self._names.prefixes(
            [(d.object, n) for d, n in zip(found, numbers, strict=True)]
        )
        positions = {}
        for prefix, detection in sorted(
            zip(prefixes, found, strict=True), key=lambda pair: pair[0]
        ):
            for joint in (joint for joint in detection.joints if joint.found):
                metres = scale * joint.position if scale and not joint.axis else joint.metres
                if (position := joint.position if joint.type == REVOLUTE else metres) is not None:
                    positions[f"{prefix}/{joint.name}"] = position
                else:
                    self.no_scale.set(
                        "prismatic joints are not in parts/joint_states without depth, work_plane "
                        "or metres_per_pixel"
                    )
        if positions:
            values = np.array([*positions.values()])
            self._output.offer(
                lambda: {"header": header, "name": list(positions), "position": values}
            )
