"""Links and joints, as a URDF holds them."""

from dataclasses import dataclass

from gam_recognition.base.pixels import Array
from gam_recognition.model.joints import Joint
from gam_recognition.model.mesh_file import SourceMesh


@dataclass(frozen=True, eq=False)
class Link:
    name: str
    frame: Array
    mesh: SourceMesh
    """Like the frame, in that of the first link and with all joints at 0."""


@dataclass(frozen=True, eq=False)
class Robot:
    """Each link but the first is the child of one joint, which has a `line`."""

    links: tuple[Link, ...]
    joints: tuple[Joint, ...]
