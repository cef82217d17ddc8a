"""Meshes, lit and laid over a picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.model.mesh_file import SourceMesh


@dataclass(frozen=True)
class Light:
    towards: tuple[float, ...] = (-0.4, -0.6, -0.7)
    """The lamp's direction in the optical frame."""
    ambient: float = 0.45
    gloss: float = 0.1
    tint: tuple[float, ...] = (1, 1, 1)
    saturation: float = 1
    shadow: float = 0.2
    blur: float = 0.7
    """In pixels."""


def lay_over(
    picture: Array, mesh: SourceMesh, camera_from_object: Array, camera: Camera, light: Light
) -> tuple[Array, Array]:
    """The picture with the object and a soft shadow on it, and the object's depth."""
    seen, towards = mesh.render(camera, camera_from_object), np.array(light.towards)
    towards /= np.linalg.norm(towards)
    halfway = (towards - (0, 0, 1)) / np.linalg.norm(towards - (0, 0, 1))
    diffuse = light.ambient + (1 - light.ambient) * (seen.normals @ towards).clip(0)
    glint = 255 * light.gloss * (seen.normals @ halfway).clip(0) ** 20
    grey = seen.colours.mean(axis=1, keepdims=True)
    colours = grey + light.saturation * (seen.colours - grey)
    layer = np.zeros((*seen.depth.shape, 4), np.float32)
    layer[seen.depth > 0, :3] = light.tint * (colours * diffuse[:, None] + glint[:, None])
    layer[seen.depth > 0, 3] = 1
    reach = 0.08 * len(colours) ** 0.5 + 1
    shadow = cv2.warpAffine(
        layer[..., 3], np.column_stack([np.eye(2), -reach * towards[:2]]), camera.size
    )
    shadow = 1 - light.shadow * cv2.blur(shadow, (2 * int(reach / 2) + 1,) * 2)
    layer = cv2.GaussianBlur(layer, (0, 0), light.blur)
    image = layer[..., :3] + picture * (shadow * (1 - layer[..., 3]))[..., None]
    return image.clip(0, 255).astype(np.uint8), seen.depth
