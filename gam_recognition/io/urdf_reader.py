"""Reading a URDF. Links that are fixed to each other become one."""

import math
import os
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import rigid
from gam_recognition.geometry.units import size_problem
from gam_recognition.io.meshes import load_pieces, mesh_library, mesh_of_pieces
from gam_recognition.model.joints import PRISMATIC, REVOLUTE, Axis, Joint
from gam_recognition.model.model import MAX_PARTS
from gam_recognition.model.robot import Link, Robot

_MAX_BYTES = 10 << 20


def read_urdf(path: str | Path) -> Robot:
    """With the meshes that it names, and its boxes, cylinders and spheres."""
    path = Path(path)
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path}: no such file, or larger than {_MAX_BYTES >> 20} MiB")
    try:
        return _robot(ElementTree.fromstring(path.read_bytes().lstrip()), path)
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None


def _robot(root: Element, path: Path) -> Robot:
    if any("xacro" in own.tag for own in root.iter()):
        raise ValueError("this is xacro; expand it to a URDF first")
    links = {_text(own, ".", "name"): own for own in root.findall("link")}
    leads_to = {_text(own, "child", "link"): own for own in root.findall("joint")}
    first = [name for name in links if name not in leads_to]
    if len(first) != 1 or len(leads_to) != len(root.findall("joint")):
        raise ValueError("its links and joints do not form one tree")
    parts: list[tuple[str, Array, list[Any]]] = [(first[0], np.eye(4), [])]
    joints: list[Joint] = []
    pending = [(first[0], np.eye(4), 0)]
    for name, frame, part in pending:
        pieces = _pieces(links[name], frame, path)
        if pieces and not parts[part][2]:
            # The first link often only carries a frame, as `world` does.
            parts[part] = (name, frame if part else np.eye(4), [])
        parts[part][2].extend(pieces)
        for child, own in leads_to.items():
            if _text(own, "parent", "link") != name or child not in links:
                continue
            origin, is_fixed = frame @ _origin(own), own.get("type") == "fixed"
            pending.append((child, origin, part if is_fixed else len(parts)))
            if not is_fixed:
                joints.append(_joint(own, origin, part, len(parts)))
                parts.append((child, origin, []))
        if len(parts) > MAX_PARTS:
            raise ValueError(f"it has more than the limit of {MAX_PARTS} moving links")
    if len(pending) != len(links) or len(pending) != len(leads_to) + 1:
        raise ValueError("its links and joints do not form one tree")
    return Robot(tuple(_link(*own, path) for own in parts), tuple(joints))


def _link(name: str, frame: Array, pieces: list[Any], path: Path) -> Link:
    if not pieces:
        raise ValueError(f"the link {name} has no geometry")
    mesh = mesh_of_pieces(pieces, path)
    if problem := size_problem(float(np.ptp(mesh.vertices, axis=0).max()), f"the link {name}"):
        raise ValueError(f"{problem} Check the scale of its mesh.")
    return Link(name, frame, mesh)


def _joint(element: Element, origin: Array, parent: int, child: int) -> Joint:
    name, kind = _text(element, ".", "name"), element.get("type")
    if kind not in (REVOLUTE, PRISMATIC, "continuous"):
        raise ValueError(f"{name} is {kind}, and not revolute, continuous, prismatic or fixed")
    low, high = (_numbers(element, "limit", key, "0").item() for key in ("lower", "upper"))
    limits = (-math.pi, math.pi) if kind == "continuous" else (low, high)
    direction = origin[:3, :3] @ _numbers(element, "axis", "xyz", "1 0 0")
    if not (direction.any() and limits[0] < limits[1]):
        raise ValueError(f"{name} needs an axis, and a lower limit below the upper one")
    line, kind = Axis.of(origin[:3, 3], direction), PRISMATIC if kind == PRISMATIC else REVOLUTE
    return Joint(name, kind, parent, child, (0, 0), limits, limits, 0, line)


def _pieces(link: Element, frame: Array, path: Path) -> list[Any]:
    pieces = []
    for element in link.findall("visual") or link.findall("collision"):
        for piece in _geometry(element, path):
            piece.apply_transform(frame @ _origin(element))
            pieces.append(piece)
    return pieces


def _geometry(element: Element, path: Path) -> list[Any]:
    create = mesh_library(path).creation

    def sizes(kind: str, key: str, default: str) -> Array:
        return _numbers(element, f"geometry/{kind}", key, default)

    match [own.tag for own in element.findall("geometry/*")]:
        case ["box"]:
            return [create.box(sizes("box", "size", "0 0 0"))]
        case ["cylinder"]:
            radius, length = (sizes("cylinder", key, "0").item() for key in ("radius", "length"))
            return [create.cylinder(radius, length)]
        case ["sphere"]:
            return [create.icosphere(radius=sizes("sphere", "radius", "0").item())]
        case ["mesh"]:
            pieces = load_pieces(_mesh_path(_text(element, "geometry/mesh", "filename"), path))
            return [piece.apply_scale(sizes("mesh", "scale", "1 1 1")) for piece in pieces]
    raise ValueError("a geometry is one box, cylinder, sphere or mesh")


def _mesh_path(name: str, urdf: Path) -> Path:
    """A package is an installed one, or a folder above the URDF."""
    if not name.startswith("package://"):
        return urdf.parent / name.removeprefix("file://")
    package, _, rest = name.removeprefix("package://").partition("/")
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    folders = [
        *(folder / package for folder in urdf.resolve().parents),
        *(Path(prefix, "share", package) for prefix in prefixes if prefix),
        *urdf.resolve().parents[:2],
    ]
    if found := next((own / rest for own in folders if (own / rest).is_file()), None):
        return found
    raise ValueError(f"{name} is neither above it nor in a sourced workspace")


def _origin(element: Element) -> Array:
    angles, position = (_numbers(element, "origin", key, "0 0 0") for key in ("rpy", "xyz"))
    return rigid(Rotation.from_euler("xyz", angles).as_matrix(), position)


def _text(element: Element, child: str, key: str, default: str = "") -> str:
    found = element.find(child)
    if not (text := default if found is None else found.get(key, default)):
        raise ValueError(f"a {element.tag} has no {key if child == '.' else child}")
    return text


def _numbers(element: Element, child: str, key: str, default: str) -> Array:
    text = _text(element, child, key, default)
    numbers = np.array(text.split(), float)
    if len(numbers) != len(default.split()) or not (abs(numbers) < 1e4).all():
        raise ValueError(f"{key}={text!r} is impossible")
    return numbers
