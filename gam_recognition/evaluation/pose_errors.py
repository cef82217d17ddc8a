"""The pose errors of the BOP challenge, which take symmetry into account."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull, distance
from scipy.spatial.transform import Rotation

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.symmetry import EqualPoses, Symmetry
from gam_recognition.geometry.transforms import rigid
from gam_recognition.model.surface import Surface

_STEPS = np.arange(1, 11)
_CONTINUOUS_STEPS, _CORNERS = 120, 200


@dataclass(frozen=True)
class PoseErrors:
    mssd: Array
    """The largest distance between a point's two places, as a share of the diameter."""
    mspd: Array
    """The same in the image, in pixels of one that is 640 wide."""

    @property
    def mssd_recall(self) -> Array:
        return (self.mssd[:, None] < 0.05 * _STEPS).mean(axis=1)

    @property
    def mspd_recall(self) -> Array:
        return (self.mspd[:, None] < 5 * _STEPS).mean(axis=1)


class PoseMeter:
    """For an object with these points. `equal` are the 4x4 motions that leave it the same."""

    def __init__(self, points: Array, equal: Sequence[Array] = ()) -> None:
        corners = points[ConvexHull(points, qhull_options="QJ").vertices].astype(float)
        self.diameter = float(distance.pdist(corners[:: 1 + len(corners) // 2000]).max())
        corners = corners[:: 1 + len(corners) // _CORNERS]
        self._points = np.column_stack([corners, np.ones(len(corners))]).T
        self.equal = np.array([np.eye(4), *equal])

    @staticmethod
    def of(surface: Surface) -> "PoseMeter":
        """With the shape and the symmetries that teaching has found."""
        if mesh := surface.mesh:
            return PoseMeter(mesh.vertices, equal_motions(mesh.symmetries))
        return PoseMeter(surface.cloud)

    def nearest(self, truth: Array, pose: Array) -> Array:
        """The true pose, or that of its equals whose rotation is nearest to the other."""
        equals = truth @ self.equal
        return equals[np.tensordot(equals[:, :3, :3], pose[:3, :3]).argmax()]

    def errors(self, poses: Array, truth: Array, camera: Camera) -> PoseErrors:
        """Of each of the poses."""
        own, true = poses[:, :3] @ self._points, (truth @ self.equal)[:, :3] @ self._points
        focals = camera.matrix.diagonal()[:2, None] * 640 / camera.size[0]

        def farthest(first: Array, second: Array) -> Array:
            return np.min([np.linalg.norm(first - one, axis=1).max(axis=1) for one in second], 0)

        pixels = (focals * points[:, :2] / points[:, 2:] for points in (own, true))
        return PoseErrors(farthest(own, true) / self.diameter, farthest(*pixels))


def equal_motions(symmetries: Sequence[Symmetry]) -> list[Array]:
    """With each continuous symmetry in fine steps."""
    group = EqualPoses(symmetries)
    turns = group.turns
    if len(group.free_axes) > 1:
        turns = Rotation.random(2000, 1).as_matrix()
    elif group.free_axes:
        angles = np.linspace(0, 2 * np.pi, _CONTINUOUS_STEPS, endpoint=False)
        spins = Rotation.from_rotvec(np.outer(angles, group.free_axes[0])).as_matrix()
        turns = (turns[:, None] @ spins).reshape(-1, 3, 3)
    point = np.array(symmetries[0].point if symmetries else np.zeros(3))
    return [rigid(turn, point - turn @ point) for turn in turns]
