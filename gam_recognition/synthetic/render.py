"""A pinhole camera with a depth buffer, one light, and sensor noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, Size
from gam_recognition.geometry.camera import Camera
from gam_recognition.synthetic.shapes import Face, Shape

_UNIT_SQUARE = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]], float)


@dataclass(frozen=True, eq=False)
class Placed:
    """A shape on the table, turned anticlockwise by `yaw` degrees."""

    shape: Shape
    x: float = 0
    y: float = 0
    yaw: float = 0
    z: float = 0

    @property
    def pose(self) -> Array:
        pose = np.eye(4)
        pose[:3, :3] = cv2.Rodrigues(np.radians([0, 0, self.yaw]))[0]
        pose[:3, 3] = self.x, self.y, self.z
        return pose


@dataclass(frozen=True)
class Viewpoint:
    """Looks at `target` from `distance`. At azimuth 0 it stands towards -y. Angles are degrees."""

    azimuth: float = 0
    elevation: float = 35
    distance: float = 0.7
    target: tuple[float, float, float] = (0, 0, 0.06)
    size: Size = (640, 480)

    @property
    def matrix(self) -> Array:
        width, height = self.size
        focal = 1.35 * height
        return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])

    @property
    def from_world(self) -> Array:
        """To the optical frame: z forward, x right, y down."""
        turn, rise = np.radians([self.azimuth, self.elevation])
        right = np.array([np.cos(turn), np.sin(turn), 0])
        ahead = np.array([-np.sin(turn) * np.cos(rise), np.cos(turn) * np.cos(rise), -np.sin(rise)])
        pose = np.eye(4)
        pose[:3, :3] = right, np.cross(ahead, right), ahead
        pose[:3, 3] = pose[:3, :3] @ (self.distance * ahead - self.target)
        return pose


@dataclass(frozen=True)
class Light:
    direction: tuple[float, float, float] = (0.3, -0.5, 0.8)
    """Towards the lamp, in the world."""
    gain: tuple[float, float, float] = (1, 1, 1)
    """For blue, green and red."""
    noise: float = 2
    """Standard deviation, in grey levels."""


@dataclass(frozen=True, eq=False)
class Rendering:
    image: Array
    labels: Array
    """Per pixel, the position of the item that is seen there, or -1."""
    depth: Array
    """Metres along z; infinite where there is nothing."""
    poses: tuple[Array, ...]
    """Each item in the camera's optical frame."""
    camera: Camera


def distorted(rendering: Rendering, distortion: Sequence[float]) -> Rendering:
    """As a lens with these plumb_bob coefficients would show it."""
    camera = replace(rendering.camera, distortion=np.array(distortion))
    width, height = camera.size
    rays = camera.rays(np.mgrid[:height, :width][::-1].reshape(2, -1).T)
    source = (
        (rays * camera.focal + camera.matrix[:2, 2]).reshape(height, width, 2).astype(np.float32)
    )
    image, labels, depth = (
        cv2.remap(layer, source, None, method, borderMode=cv2.BORDER_REPLICATE)
        for layer, method in (
            (rendering.image, cv2.INTER_CUBIC),
            (rendering.labels, cv2.INTER_NEAREST),
            (rendering.depth, cv2.INTER_NEAREST),
        )
    )
    return Rendering(image, labels, depth, rendering.poses, camera)


def render(
    items: Sequence[Placed], viewpoint: Viewpoint, light: Light | None = None, seed: int = 0
) -> Rendering:
    light = light or Light()
    shape = viewpoint.size[::-1]
    from_world = viewpoint.from_world
    out = Rendering(
        np.full((*shape, 3), 70, np.uint8),
        np.full(shape, -1, np.int16),
        np.full(shape, np.inf, np.float32),
        tuple(from_world @ item.pose for item in items),
        Camera(viewpoint.size, viewpoint.matrix),
    )
    lamp = from_world[:3, :3] @ light.direction / np.linalg.norm(light.direction)
    for index, item in enumerate(items):
        for face in item.shape.faces:
            _draw(out, index, face, viewpoint, lamp)
    exposed = cv2.GaussianBlur(out.image.astype(np.float32), (0, 0), 0.6)
    exposed *= np.array(light.gain, np.float32)
    exposed += light.noise * np.random.default_rng(seed).standard_normal(exposed.shape, np.float32)
    out.image[:] = np.clip(exposed + 0.5, 0, 255)
    return out


def _draw(out: Rendering, index: int, face: Face, viewpoint: Viewpoint, lamp: Array) -> None:
    turn, shift = out.poses[index][:3, :3], out.poses[index][:3, 3]
    right, down, corner = turn @ face.right, turn @ face.down, turn @ face.corner + shift
    normal = np.cross(down, right)
    if normal @ corner >= -1e-12:
        return
    # Sends (u, v, 1) of the unit square to depth times (x, y, 1).
    projection = viewpoint.matrix @ np.column_stack([right, down, corner])
    corners = _UNIT_SQUARE @ projection.T
    low, high = np.zeros(2, int), np.array(viewpoint.size)
    if (corners[:, 2] > 1e-3).all():
        pixels = corners[:, :2] / corners[:, 2:]
        low = np.clip(np.floor(pixels.min(axis=0)), 0, high).astype(int)
        high = np.clip(np.ceil(pixels.max(axis=0)) + 1, 0, high).astype(int)
    if (high <= low).any():
        return

    window = np.s_[low[1] : high[1], low[0] : high[0]]
    y, x = (axis.astype(np.float32) for axis in np.ogrid[window])
    u, v, nearness = (
        a * x + (b * y + c) for a, b, c in np.linalg.inv(projection).astype(np.float32)
    )
    depth = 1 / np.maximum(nearness, np.float32(1e-6))
    u, v = u * depth - 0.5, v * depth - 0.5
    inside = u * u + v * v <= 0.25 if face.round else np.maximum(abs(u), abs(v)) <= 0.5001
    visible = inside & (nearness > 1e-6) & (depth < out.depth[window])
    if not visible.any():
        return

    # Texels are averaged down to about the size of a pixel, or they would alias.
    pixels_per_metre = viewpoint.matrix[0, 0] / float(depth[visible].mean())
    height, width = face.texture.shape[:2]
    texture = face.texture
    while width > 2 * pixels_per_metre * np.linalg.norm(right) and min(width, height) > 3:
        width, height = width // 2, height // 2
        texture = cv2.resize(texture, (width, height), interpolation=cv2.INTER_AREA)
    colours = cv2.remap(
        texture,
        (u + 0.5) * width - 0.5,
        (v + 0.5) * height - 0.5,
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    shade = 0.6 + 0.4 * max(float(normal @ lamp / np.linalg.norm(normal)), 0)
    np.copyto(
        out.image[window], cv2.convertScaleAbs(colours, alpha=shade), where=visible[..., None]
    )
    out.labels[window][visible] = index
    np.copyto(out.depth[window], depth, where=visible)


def sensed_depth(rendering: Rendering, seed: int = 0) -> Array:
    """Millimetres as a depth camera gives them: with noise that grows with distance, and holes."""
    random = np.random.default_rng(seed)
    depth = np.where(rendering.depth < 10, rendering.depth, 0)
    depth += 0.004 * depth**2 * random.standard_normal(depth.shape, np.float32)
    holes = cv2.resize(random.random((40, 50), np.float32), rendering.camera.size) > 0.8
    return np.rint(1000 * np.where(holes, 0, depth)).astype(np.uint16)
