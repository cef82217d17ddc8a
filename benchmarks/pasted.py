"""Random objects on real pictures. The real sets have too few objects to learn weights from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from plain_sets import Shot, Truth
from scipy.spatial.transform import Rotation

import gam_recognition as gam
from gam_recognition.base.pixels import Array, size_of
from gam_recognition.evaluation.pose_errors import PoseMeter, equal_motions
from gam_recognition.geometry.transforms import rigid
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.synthetic import depth_faults
from gam_recognition.synthetic.plain import Light, lay_over
from gam_recognition.synthetic.solids import mesh_of, painted, random_solid

_RADIUS = 0.07
"""About that of a random object, in metres."""


@dataclass(frozen=True, eq=False)
class Pasted:
    model: gam.Model
    meter: PoseMeter
    shots: list[Shot]


def _random_mesh(random: np.random.Generator) -> SourceMesh:
    count = random.choice((1, 1, 1, 2, 3, 5))
    hsv = random.random((1, count, 3)) ** (1, random.choice((0.6, 3)), 0.7) * (180, 240, 220) + (
        0,
        0,
        30,
    )
    colours = cv2.cvtColor(hsv.astype(np.uint8), cv2.COLOR_HSV2BGR)[0]
    return painted(mesh_of(random_solid(random)), colours, random.uniform(0.015, 0.07))


def _light(random: np.random.Generator, change: float) -> Light:
    return Light(
        (*random.normal(0, 0.7, 2), -1),
        random.uniform(0.3, 0.8),
        random.uniform(0, 0.35),
        tuple(random.lognormal(-0.1, 0.3 * change) * random.lognormal(0, 0.07 * change, 3)),
        random.lognormal(0, 0.2 * change),
        random.uniform(0, 0.5),
        random.uniform(0.6, 1.5),
    )


def _pose(random: np.random.Generator, under: Shot, camera: gam.Camera) -> Array:
    pixel = random.uniform(0.08, 0.92, 2) * camera.size
    distance = _RADIUS * camera.focal / np.exp(random.uniform(np.log(28), np.log(130)))
    if under.depth is not None:
        x, y = pixel.astype(int)
        near = under.depth[max(y - 30, 0) : y + 30, max(x - 30, 0) : x + 30]
        distance = np.clip(
            np.percentile(near[near > 0], 20) / 1000 - 0.04 if near.any() else 1, 0.25, 1.4
        )
    return rigid(
        Rotation.random(None, random).as_matrix(), camera.lift(pixel, np.array([distance]))
    )


def _shot(
    random: np.random.Generator, name: str, mesh: SourceMesh, under: Shot, change: float
) -> Shot:
    camera = under.camera or gam.Camera.usual(size_of(under.image))
    pose = _pose(random, under, camera)
    # No mesh is quite its object.
    true = replace(mesh, vertices=mesh.vertices @ (np.eye(3) + random.normal(0, 0.012, (3, 3))))
    image, depth = lay_over(under.image, true, pose, camera, _light(random, change))
    for _ in range(random.choice((0, 0, 1, 1, 2))):
        shift = random.normal(0, 1, 2)
        place = pose[:3, 3] * (1 - 0.07 / pose[2, 3]) + (
            *(0.075 * shift / np.linalg.norm(shift)),
            0,
        )
        before = rigid(Rotation.random(None, random).as_matrix(), place)
        image, other = lay_over(image, _random_mesh(random), before, camera, _light(random, 1))
        depth = np.where(other > 0, other, depth)
    image = (image + cv2.GaussianBlur(random.normal(0, 4, image.shape), (0, 0), 0.8)).clip(0, 255)
    sensed = None
    if under.depth is not None:
        # Real depth is a little off in scale, and a pixel or two beside the colour.
        depth = np.roll(depth, random.integers(-2, 3, 2), (0, 1)) * np.float32(
            random.normal(1, 0.005)
        )
        whole = depth_faults.sensed(
            np.where(depth > 0, depth, under.depth / np.float32(1000)), random
        )
        sensed = np.where(cv2.dilate(depth, np.ones((5, 5))) > 0, whole, under.depth)
    return Shot(image.astype(np.uint8), camera, [Truth(name, pose=pose)], sensed)


def _teach(random: np.random.Generator, name: str, mesh: SourceMesh, way: int) -> gam.Model:
    if way < 2:
        return gam.teach(name, mesh=mesh if way else replace(mesh, paint=None))
    camera, count = gam.Camera.usual((320, 240)), 1 if way == 2 else 10
    poses = [
        rigid(turn, np.array([0, 0, 0.4])) for turn in Rotation.random(count, random).as_matrix()
    ]
    backdrop = np.full((240, 320, 3), 120)
    photos = [lay_over(backdrop, mesh, pose, camera, _light(random, 0.3)) for pose in poses]
    return gam.teach(
        name,
        [image for image, _ in photos],
        [depth > 0 for _, depth in photos],
        mesh=replace(mesh, paint=None) if way < 4 else None,
        camera=camera,
        poses=[*map(np.linalg.inv, poses)],
    )


def pasted(backgrounds: Sequence[Shot], count: int, shots: int) -> Iterator[Pasted]:
    """Taught in turn from a bare mesh, a painted one, one with a photo or ten, and photos alone."""
    for index in range(count):
        random, name = np.random.default_rng(index), f"pasted_{index}"
        mesh, way = _random_mesh(random), index % 5
        model = _teach(random, name, mesh, way)
        if model.root.mesh:
            meter = PoseMeter(mesh.vertices, equal_motions(model.root.mesh.symmetries))
            under = [backgrounds[n] for n in random.integers(len(backgrounds), size=shots)]
            changes = random.choice((0.3, 1), shots) + 0.3 * (way == 1)
            own = [_shot(random, name, mesh, *pair) for pair in zip(under, changes, strict=True)]
            yield Pasted(model, meter, own)
