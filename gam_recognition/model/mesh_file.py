"""A mesh as a file holds it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.mesh import face_normals
from gam_recognition.geometry.transforms import apply


@dataclass(frozen=True, eq=False)
class Rendering:
    depth: Array
    """An image, 0 beside the mesh. The others have a row for each pixel on it."""
    colours: Array
    normals: Array
    """Towards the camera, in its optical frame."""

    @property
    def light(self) -> Array:
        """From 0 to 1, of a lamp beside the camera."""
        return 0.35 + 0.65 * abs(self.normals @ (0.3, 0.4, 0.866))


@dataclass(frozen=True, eq=False)
class SourceMesh:
    vertices: Array
    """In metres."""
    faces: Array
    paint: Callable[[Array, Array], Array] | None = None
    """From faces and barycentric weights to BGR colours; None if it has no colours."""

    @staticmethod
    def joined(meshes: Sequence["SourceMesh"]) -> "SourceMesh":
        """Without their colours."""
        starts = np.cumsum([0, *(len(own.vertices) for own in meshes)])
        faces = [own.faces + start for own, start in zip(meshes, starts, strict=False)]
        return SourceMesh(np.concatenate([own.vertices for own in meshes]), np.concatenate(faces))

    def render(self, camera: Camera, camera_from_object: Array) -> Rendering:
        """For a camera without distortion."""
        arrays = self.vertices.astype(np.float32), self.faces.astype(np.int32)
        depth, faces = _core.render(*arrays, camera_from_object, camera.matrix, *camera.size)
        faces, seen = faces[depth > 0], camera.lift(np.argwhere(depth)[:, ::-1], depth[depth > 0])
        normals = face_normals(self.vertices, self.faces[faces])
        lengths = np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
        colours = np.full((len(faces), 3), 200.0)
        if self.paint:
            points = apply(np.linalg.inv(camera_from_object), seen)
            corners = self.vertices[self.faces[faces]] - points[:, None]
            opposite = np.cross(np.roll(corners, -1, axis=1), np.roll(corners, -2, axis=1))
            weights = np.einsum("nkc,nc->nk", opposite, normals) / lengths**2
            painted = self.paint(faces, weights.clip(0, 1))
            colours = np.where(painted >= 0, painted, colours)
        normals = normals / lengths @ camera_from_object[:3, :3].T
        return Rendering(
            depth, colours, -normals * np.sign(np.sum(normals * seen, axis=1))[:, None]
        )
