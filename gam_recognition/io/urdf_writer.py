"""Writing a URDF, with a folder of meshes beside it."""

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from scipy.spatial.transform import Rotation

from gam_recognition.base.errors import InputError
from gam_recognition.base.names import frame_name
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import apply, rigid
from gam_recognition.io.meshes import write_mesh
from gam_recognition.io.outputs import Kind, check_output, writing
from gam_recognition.model.joints import REVOLUTE, Joint
from gam_recognition.model.robot import Link, Robot

_MASS = 0.1
"""Kilograms. Simulators need one, and a camera cannot measure it."""


def write_urdf(path: Path, name: str, robot: Robot) -> None:
    """Joints are named as in parts/joint_states, and links as the last piece of their TF frames."""
    if path.suffix.lower() != ".urdf":
        raise InputError(f"{path}: the name of a URDF ends in .urdf")
    files = [Path(f"{path.stem}_meshes", f"{frame_name(own.name)}.stl") for own in robot.links]
    check_output(path, Kind.URDF)
    for file in files:
        check_output(path.parent / file, Kind.MESH)
    root = Element("robot", name=name)
    # Or MuJoCo looks for the meshes beside the URDF.
    SubElement(SubElement(root, "mujoco"), "compiler", strippath="false")
    for link, file in zip(robot.links, files, strict=True):
        vertices = apply(np.linalg.inv(link.frame), link.mesh.vertices)
        write_mesh(
            path.parent / file, vertices, link.mesh.faces, np.zeros(vertices.shape, np.uint8)
        )
        _add_link(root, frame_name(link.name), file, vertices)
    for joint in robot.joints:
        ends = robot.links[joint.parent], robot.links[joint.child]
        _add_joint(root, f"{name}/{joint.name}", joint, *ends)
    ElementTree.indent(root)
    with writing(path, Kind.URDF) as draft:
        draft.write_bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n")


def _add_link(root: Element, name: str, file: Path, vertices: Array) -> None:
    link = SubElement(root, "link", name=name)
    for kind in ("visual", "collision"):
        SubElement(SubElement(SubElement(link, kind), "geometry"), "mesh", filename=file.as_posix())
    inertial, squares = SubElement(link, "inertial"), np.ptp(vertices, axis=0) ** 2
    SubElement(inertial, "origin", xyz=_words(vertices.mean(axis=0)))
    SubElement(inertial, "mass", value=str(_MASS))
    ixx, iyy, izz = _words(_MASS * (squares.sum() - squares) / 12 + 1e-8).split()
    SubElement(inertial, "inertia", ixx=ixx, iyy=iyy, izz=izz, ixy="0", ixz="0", iyz="0")


def _add_joint(root: Element, name: str, joint: Joint, parent: Link, child: Link) -> None:
    assert joint.line
    first, last = frame_name(parent.name), frame_name(child.name)
    line, origin = joint.line.moved(np.linalg.inv(child.frame)), child.frame
    # A URDF turns a link about its origin, so one whose frame lies elsewhere needs another between.
    if joint.type == REVOLUTE and np.linalg.norm(np.cross(line.point, line.direction)) > 1e-6:
        pivot, step = f"{last}@pivot", rigid(np.eye(3), np.array(line.point))
        SubElement(root, "link", name=pivot)
        _connect(root, f"{name}@pivot", "fixed", pivot, last, np.linalg.inv(step))
        last, origin = pivot, origin @ step
    element = _connect(root, name, joint.type, first, last, np.linalg.solve(parent.frame, origin))
    SubElement(element, "axis", xyz=_words(np.array(line.direction)))
    lower, upper = _words(np.array(joint.limits)).split()
    SubElement(element, "limit", lower=lower, upper=upper, effort="10", velocity="1")


def _connect(
    root: Element, name: str, kind: str, parent: str, child: str, origin: Array
) -> Element:
    element = SubElement(root, "joint", name=name, type=kind)
    SubElement(element, "parent", link=parent)
    SubElement(element, "child", link=child)
    angles = Rotation.from_matrix(origin[:3, :3]).as_euler("xyz")
    SubElement(element, "origin", xyz=_words(origin[:3, 3]), rpy=_words(angles))
    return element


def _words(numbers: Array) -> str:
    return " ".join(f"{own:.9g}" for own in numbers.round(12) + 0)
