"""The shape and place of one collision object."""

from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from shape_msgs.msg import Mesh as MeshMessage
from shape_msgs.msg import SolidPrimitive

from gam_recognition.base.names import frame_name
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.mesh import Mesh, simplified
from gam_recognition.geometry.transforms import apply
from gam_recognition.io import messages
from gam_recognition.io.messages import Fields
from gam_recognition.model.result import Box, Detection
from gam_recognition.nodes.conversions import matrix_from, to_message, xyz

_MAX_FACES = 1500
"""MoveIt checks each, and sends them all back at every move."""
_MIN_SIDE = 0.002
_STILL = 0.005
"""Metres by which a point of an object may seem to move while the object does not."""
_LATTICE = np.mgrid[-2:3, -2:3, -2:3].reshape(3, -1).T * 0.15
"""Well inside a unit box, whose corners an object rarely fills."""

_mesh_messages: "WeakKeyDictionary[Mesh, Any]" = WeakKeyDictionary()


@dataclass(eq=False)
class Solid:
    object: str
    pose: Array
    """In the fixed frame. All else is relative to it."""
    shape: Fields
    points: Array
    """On all sides of it, to tell whether it is still there. What depth showed comes first."""
    box: Box
    subframes: dict[str, Array] = field(default_factory=dict)
    is_whole: bool = True
    """If not, it is a box around what depth shows."""

    @property
    def centre(self) -> Array:
        return apply(self.pose, self.box.frame[:3, 3])

    @property
    def radius(self) -> float:
        return float(np.linalg.norm(self.box.size)) / 2

    def is_at(self, point: Array) -> bool:
        """Whether a copy with its centre there would be this one."""
        return float(np.linalg.norm(point - self.centre)) < self.radius / 2

    def still_describes(self, new: "Solid") -> bool:
        """Whether this shape will do for a new sighting; for a whole one, after a move."""
        if new.is_whole:
            changes = [new.box.size - self.box.size, (new.box.frame - self.box.frame)[:3, 3]]
            is_alike = self.is_whole and np.abs(changes).max() < _STILL
            return bool(is_alike) and self._has_subframes(new.subframes, np.eye(4))
        # What depth shows comes and goes with the view, but lies within what is known.
        own_from_new = np.linalg.inv(self.pose) @ new.pose
        visible = new.points[: len(new.points) // 2]
        local = apply(np.linalg.inv(self.box.frame) @ own_from_new, visible)
        is_inside = (abs(local) < self.box.size / 2 + 2 * _STILL).all(axis=1).mean() > 0.9
        return bool(is_inside) and (
            self.is_whole or self._has_subframes(new.subframes, own_from_new)
        )

    def _has_subframes(self, others: dict[str, Array], own_from_other: Array) -> bool:
        return all(
            name in self.subframes
            and abs(own_from_other @ frame - self.subframes[name])[:3, 3].max() < _STILL
            for name, frame in others.items()
        )

    def has_moved(self, pose: Array, covariance: Array) -> bool:
        shifts = np.linalg.norm(apply(pose, self.points) - apply(self.pose, self.points), axis=1)
        return bool(shifts.max() > max(_STILL, np.sqrt(np.trace(covariance[:3, :3]))))

    def fields(self) -> Fields:
        return self.shape | {
            "subframe_names": list(self.subframes),
            "subframe_poses": [messages.pose(frame) for frame in self.subframes.values()],
        }


def solid_of(found: Detection, mesh: Mesh | None, points: Array | None) -> Solid:
    """The detection and the points are in the fixed frame. Without points, its box stands in."""
    assert found.box
    pose = found.pose.matrix if found.pose else found.box.frame
    back = np.linalg.inv(pose)
    box = Box(back @ found.box.frame, np.maximum(found.box.size, _MIN_SIDE))
    local = _filling(box) if points is None else apply(back, points)
    shape: Fields = {
        "primitives": [{"type": SolidPrimitive.BOX, "dimensions": box.size}],
        "primitive_poses": [messages.pose(box.frame)],
    }
    if mesh and found.pose:
        shape = {"meshes": [_mesh_message(mesh)], "mesh_poses": [messages.pose(np.eye(4))]}
        local = mesh.samples["position"][:600].astype(float)
    subframes = {
        frame_name(p.name): back @ p.frame for p in found.grasp_points if p.frame is not None
    }
    return Solid(found.object, pose, shape, local, box, subframes, found.pose is not None)


def solid_from(message: Any, name: str, fixed_from_own: Array) -> Solid | None:
    """Of a CollisionObject that a scorer once sent; None if it is no mesh or box."""
    if message.meshes and message.mesh_poses and message.meshes[0].vertices:
        corners = np.array([xyz(vertex) for vertex in message.meshes[0].vertices])
        points = apply(matrix_from(message.mesh_poses[0]), corners)
        frame = np.eye(4)
        frame[:3, 3] = (points.min(axis=0) + points.max(axis=0)) / 2
        box = Box(frame, np.ptp(points, axis=0))
    elif message.primitive_poses and [len(own.dimensions) for own in message.primitives] == [3]:
        box = Box(
            matrix_from(message.primitive_poses[0]), np.array(message.primitives[0].dimensions)
        )
        points = _filling(box)
    else:
        return None
    keys = ("meshes", "mesh_poses", "primitives", "primitive_poses")
    subframes = zip(message.subframe_names, map(matrix_from, message.subframe_poses), strict=False)
    pose = fixed_from_own @ matrix_from(message.pose)
    shape = {key: getattr(message, key) for key in keys}
    return Solid(name, pose, shape, points, box, dict(subframes), bool(message.meshes))


def _filling(box: Box) -> Array:
    return apply(box.frame, _LATTICE * box.size)


def _mesh_message(mesh: Mesh) -> Any:
    if mesh not in _mesh_messages:
        vertices, faces, cell = mesh.vertices, mesh.faces, mesh.radius / 40
        while len(faces) > _MAX_FACES:
            vertices, faces = simplified(mesh.vertices, mesh.faces, cell)
            cell *= 1.2
        fields = {
            "vertices": [messages.vector(vertex) for vertex in vertices],
            "triangles": [{"vertex_indices": face} for face in faces],
        }
        _mesh_messages[mesh] = to_message(MeshMessage, fields)
    return _mesh_messages[mesh]
