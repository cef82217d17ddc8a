"""From the links of a URDF to a model, and back."""

from dataclasses import replace

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.names import check_name
from gam_recognition.base.pixels import Array
from gam_recognition.base.records import records, shuffled
from gam_recognition.geometry.mesh import SAMPLES, Mesh, face_normals
from gam_recognition.geometry.planar import jacobian, move
from gam_recognition.geometry.transforms import frame_along, rigid
from gam_recognition.geometry.units import size_problem
from gam_recognition.model.joints import REVOLUTE, Axis, Joint
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.model.model import Mechanism, Model
from gam_recognition.model.robot import Link, Robot
from gam_recognition.model.shape import Shape
from gam_recognition.teaching.meshes import prepare_mesh
from gam_recognition.teaching.part_bodies import mesh_around, part_of
from gam_recognition.teaching.rendered_views import render_views
from gam_recognition.teaching.solid import solid_of

_CONTOURS, _CREASE = 1200, np.cos(np.radians(35))


def teach_robot(name: str, robot: Robot) -> Model:
    """Learn a mechanism from what `read_urdf` gives. It is then found in frames with depth."""
    check_name(name)
    whole = SourceMesh.joined([link.mesh for link in robot.links])
    if not (first := next(render_views(whole, prepare_mesh(whole)), None)):
        raise InputError(f"{name}: its links are too thin to be seen")
    view, pose = first
    parts = []
    for link in robot.links:
        mesh, own = prepare_mesh(link.mesh), _plain_name(link.name, "a part")
        parts.append(part_of(own, mesh, _creases(mesh), [view], pose[None], link.frame, "mesh"))
    if not any(len(part.contours) for part in parts if part.contours is not None):
        raise InputError(f"{name}: no link has a sharp edge to be found by")
    taken = {part.name for part in parts}
    joints = [replace(joint, name=_plain_name(joint.name, "a joint")) for joint in robot.joints]
    joints = [replace(j, name=f"{j.name}_joint") if j.name in taken else j for j in joints]
    if len(taken | {joint.name for joint in joints}) < len(parts) + len(joints):
        raise InputError(f"{name}: its links and joints need different names after their last /")
    mechanism = Mechanism.at_rest(len(parts))
    return Model(name, tuple(parts), tuple(joints), mechanism=mechanism)


def _plain_name(name: str, what: str) -> str:
    return check_name(name.rpartition("/")[2].replace("~", " "), what)


def _creases(mesh: Mesh) -> Array:
    """CONTOUR records along the edges at which the surface ends or bends sharply."""
    normals = face_normals(mesh.vertices, mesh.faces)
    areas = np.linalg.norm(normals, axis=1)
    normals = np.repeat(normals / (areas[:, None] + 1e-20), 3, axis=0)
    ends = np.stack([mesh.faces, np.roll(mesh.faces, -1, axis=1)], axis=2).reshape(-1, 2)
    _, edge, counts = np.unique(
        np.sort(ends) @ (1, 1 << 32), return_inverse=True, return_counts=True
    )
    means = np.column_stack([np.bincount(edge, axis) for axis in normals.T]) / counts[:, None]
    is_sharp = (counts == 1) | (np.sum(means**2, axis=1) < (1 + _CREASE) / 2)
    starts, ways = mesh.vertices[ends[:, 0]], np.diff(mesh.vertices[ends], axis=1)[:, 0]
    lengths = np.linalg.norm(ways, axis=1).astype(float) * is_sharp[edge]
    if not lengths.any():
        return np.zeros(0, _core.CONTOUR)
    # A depth image does not show a narrow face.
    widths = np.repeat(areas, 3) / (lengths + 1e-9)
    weights = lengths * np.clip(widths / (0.25 * mesh.radius), 0.05, 1)
    random = np.random.default_rng(1)
    own = random.choice(len(ends), _CONTOURS, p=weights / weights.sum())
    return records(
        _core.CONTOUR,
        position=starts[own] + random.random((_CONTOURS, 1)) * ways[own],
        normal=normals[own],
        outward=np.cross(ways[own], normals[own]) / lengths[own, None],
    )


def robot_of(model: Model, metres_per_pixel: float | None = None) -> Robot:
    """A mechanism that was taught without depth needs the size of a pixel of its model image."""
    if metres_per_pixel is not None and not model.shapes:
        raise InputError(f"{model.name} takes no size of a pixel")
    if not model.has_parts:
        return Robot((Link(model.root.name, np.eye(4), SourceMesh(*solid_of(model)[:2])),), ())
    if model.is_spatial:
        links = [
            Link(part.name, part.frame, SourceMesh(part.mesh.vertices, part.mesh.faces))
            for part in model.parts
            if part.mesh
        ]
        return Robot(tuple(links), model.joints)
    if metres_per_pixel is None:
        raise InputError(f"{model.name} was taught without depth; give --metres-per-pixel")
    if problem := size_problem(2 * model.shapes[0].radius * metres_per_pixel, model.root.name):
        raise InputError(problem)
    if len(model.joints) < len(model.parts) - 1:
        raise InputError(f"{model.name} has a part without a joint; merge or delete it first")
    # x to the right and y up, so that z faces the camera as in the parts' frames.
    to_metres = np.diag([metres_per_pixel, -metres_per_pixel, 1])
    plane = to_metres @ model.mechanism.plane
    links = [_plate(p.name, own, plane) for p, own in zip(model.parts, model.shapes, strict=True)]
    return Robot(tuple(links), tuple(_in_space(joint, to_metres) for joint in model.joints))


def _plate(name: str, shape: Shape, plane: Array) -> Link:
    low, side = shape.region.min(axis=0), np.ptp(shape.region, axis=0).max() + 1
    canvas = np.zeros((200, 200), np.uint8)
    cv2.fillPoly(canvas, [((shape.region - low) * 199 / side).astype(np.int32)], (1,))
    points = move(plane, np.argwhere(canvas)[:, ::-1] * side / 199 + low)
    points = shuffled(np.pad(points, ((0, 0), (0, 1))))[: 2 * SAMPLES]
    mesh = mesh_around(records(_core.SAMPLE, position=points, normal=(0, 0, 1)))
    right, middle = jacobian(plane, shape.reference)[:, 0], move(plane, shape.reference)
    frame = rigid(frame_along(np.array([0.0, 0, 1]), np.append(right, 0)), np.append(middle, 0))
    return Link(name, frame, SourceMesh(mesh.vertices, mesh.faces))


def _in_space(joint: Joint, to_metres: Array) -> Joint:
    axis = np.append(move(to_metres, np.array(joint.axis)), 0)
    if joint.type == REVOLUTE:
        return replace(joint, line=Axis.of(axis, np.array([0.0, 0, 1])))
    low, high = np.multiply(joint.limits, to_metres[0, 0]).tolist()
    return replace(joint, line=Axis.of(np.zeros(3), axis), limits=(low, high))
