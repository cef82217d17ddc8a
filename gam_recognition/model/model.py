"""What is known of one taught object: its parts, their views and their joints."""

import hashlib
import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.names import check_name
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.mesh import Mesh
from gam_recognition.model.joints import Joint, Reading
from gam_recognition.model.shape import Shape
from gam_recognition.model.surface import Surface
from gam_recognition.model.view import Tracks, View

MAX_EXAMPLES = 40
MAX_PARTS = 24
SCALE_LIMITS = (0.05, 2.5)


@dataclass(frozen=True, eq=False)
class Part:
    """A rigid piece of an object. It has those cues that its views offer."""

    name: str
    views: tuple[View, ...]
    tracks: Tracks = field(default_factory=Tracks.empty)
    surface: Surface | None = None
    edges: Array = field(default_factory=lambda: np.zeros(0, _core.EDGE))
    """EDGE points in its first view, for the hierarchical search."""
    margin: tuple[float, float] = (0.0, 0.0)
    """Pixels and radians that the user added to its search ranges."""
    contours: Array | None = None
    """CONTOUR points on its surface, if it is followed in depth images."""

    @property
    def has_print(self) -> bool:
        return any(len(view.regions) for view in self.views)

    @property
    def mesh(self) -> Mesh | None:
        return self.surface.mesh if self.surface else None

    @property
    def frame(self) -> Array:
        """Of a part in space: its own, in that of the object with all joints at 0."""
        return np.eye(4) if not self.surface or self.surface.anchor is None else self.surface.anchor

    @cached_property
    def graph(self) -> _core.ViewGraph:
        masks = [view.mask for view in self.views]
        return _core.ViewGraph(masks, self.tracks.owners, self.tracks.regions)

    def prepare(self) -> _core.Model:
        """For one region matcher."""
        return _core.Model([view.prepare() for view in self.views], self.graph)


@dataclass(frozen=True, eq=False)
class Mechanism:
    """How the parts moved in the examples, and how their edges are searched."""

    examples: tuple[Array, ...] = ()
    """Grey images."""
    motions: Array = field(default_factory=lambda: np.eye(3)[None, None])
    """For the model image, each example and each part: the 3x3 motion, or NaN if not found."""
    polarity: str = "use"
    scales: tuple[float, float] = (1.0, 1.0)
    plane: Array = field(default_factory=lambda: np.eye(3))
    """The homography from the model image to the plane in which the parts move rigidly."""
    flex: float = 0.0
    """The share of its radius by which perspective may deform a part beyond that."""

    @staticmethod
    def at_rest(parts: int) -> "Mechanism":
        """Without examples."""
        return Mechanism(motions=np.tile(np.eye(3), (1, parts, 1, 1)))


@dataclass(frozen=True)
class Mark:
    """A grasp point, at a pixel of the photo behind a view."""

    name: str
    view: int
    x: float
    y: float
    angle: float = 0.0
    """Radians, clockwise from the photo's x axis to that of the grasp frame."""

    @property
    def direction(self) -> Array:
        return np.array([np.cos(self.angle), np.sin(self.angle)])


@dataclass(frozen=True, eq=False)
class Model:
    """A taught object. A rigid one has a single part."""

    name: str
    parts: tuple[Part, ...]
    joints: tuple[Joint, ...] = ()
    marks: tuple[Mark, ...] = ()
    mechanism: Mechanism = field(default_factory=Mechanism)
    warnings: tuple[str, ...] = ()
    """What teaching noticed, and the model itself does not show."""
    is_tested: bool = False
    """Against its own photos."""

    @property
    def root(self) -> Part:
        """The part whose frame is the object's."""
        return self.parts[0]

    @cached_property
    def views(self) -> tuple[View, ...]:
        """Of all parts, which may share them."""
        return tuple(dict.fromkeys(view for part in self.parts for view in part.views))

    @cached_property
    def shapes(self) -> tuple[Shape, ...]:
        """The parts' edges, ready to be searched; none if it was not taught by its edges."""
        return tuple(Shape(p.views[0].image, p.edges) for p in self.parts if len(p.edges))

    @property
    def has_parts(self) -> bool:
        """Whether it is sought by the hierarchical search."""
        return bool(len(self.root.edges) or self.is_spatial)

    @property
    def is_spatial(self) -> bool:
        """Whether its parts are followed in depth images, and its joints lie in space."""
        return self.root.contours is not None

    @cached_property
    def version(self) -> str:
        """A fingerprint of the content, which keeps matches with the model that made them."""
        joints: list[object] = [
            (j.name, j.type, *map(float, (*j.axis, *j.limits))) for j in self.joints
        ]
        joints += [(j.line, j.reading) for j in self.joints]
        mechanism = self.mechanism
        settings = (self.marks, joints, mechanism.polarity, mechanism.scales, mechanism.flex)
        digest = hashlib.sha256(repr(settings).encode())
        arrays = [mechanism.motions, mechanism.plane]
        for part in self.parts:
            digest.update(repr((part.name, *map(float, part.margin))).encode())
            arrays += [
                part.tracks.regions,
                part.edges,
                *(part.surface.maps if part.surface else ()),
                *((part.mesh.vertices, part.mesh.samples) if part.mesh else ()),
            ]
        for array in arrays + [a for view in self.views for a in (view.image, view.mask)]:
            digest.update(array.tobytes())
        return digest.hexdigest()[:16]

    def renamed(self, old: str, new: str) -> "Model":
        """With a part or joint under another name."""
        self._check_known(old)
        if new != old and new in (*self.names, *(mark.name for mark in self.marks)):
            raise InputError(f"{self.name} has a part, joint or grasp point named {new} already")
        check_name(new, "a part or joint")
        parts = tuple(replace(p, name=new) if p.name == old else p for p in self.parts)
        joints = tuple(replace(j, name=new) if j.name == old else j for j in self.joints)
        return replace(self, parts=parts, joints=joints)

    def with_reading(self, name: str, reading: Reading | None) -> "Model":
        """With a joint that also reports on that scale."""
        if all(joint.name != name for joint in self.joints):
            known = ", ".join(joint.name for joint in self.joints) or "none"
            raise InputError(f"{self.name} has no joint {name}; it has {known}")
        joints = tuple(replace(j, reading=reading) if j.name == name else j for j in self.joints)
        return replace(self, joints=joints)

    def widened(
        self, name: str, *, pixels: float = 0, degrees: float = 0, metres: float = 0
    ) -> "Model":
        """With the search range of a joint, or of a part, wider on each side."""
        self._check_known(name)
        if not (0 <= pixels <= 8192 and 0 <= degrees <= 360):
            raise InputError("a range widens by 0 to 8192 pixels and 0 to 360 degrees")
        if not 0 <= metres <= 5 or (pixels if self.is_spatial else metres):
            unit = "up to 5 metres" if self.is_spatial else "pixels"
            raise InputError(f"the lengths of {self.name} widen by {unit}")
        angle = math.radians(degrees)

        def looser(part: Part) -> Part:
            shift, turn = np.minimum(np.add(part.margin, (pixels, angle)), (8192, math.pi)).tolist()
            return replace(part, margin=(shift, turn))

        parts = tuple(looser(p) if p.name == name else p for p in self.parts)
        joints = tuple(
            j.widened(pixels or metres, angle) if j.name == name else j for j in self.joints
        )
        return replace(self, parts=parts, joints=joints)

    @property
    def names(self) -> list[str]:
        """Of the parts and joints that results report."""
        return [*(p.name for p in self.parts if self.has_parts), *(j.name for j in self.joints)]

    def _check_known(self, name: str) -> None:
        if name not in self.names:
            known = ", ".join(self.names) or "none, since it was not taught with teach-parts"
            raise InputError(f"{self.name} has no part or joint {name}; it has {known}")
