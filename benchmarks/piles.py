"""Piles of plain parts, dropped and rendered by MuJoCo, with a depth camera's faults."""

import os
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

import gam_recognition as gam
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import rigid
from gam_recognition.synthetic.depth_faults import sensed
from gam_recognition.synthetic.solids import SOLIDS, mesh_of
from gam_recognition.teaching.meshes import prepare_mesh

CAMERA = gam.Camera((640, 480), np.array([[615, 0, 319.5], [0, 615, 239.5], [0, 0, 1]]))
_COPIES = 8


@dataclass(frozen=True, eq=False)
class Pile:
    image: Array
    depth: Array
    poses: list[Array]
    visible: list[float]
    """The share of each copy."""


def _world(name: str, random: np.random.Generator) -> str:
    def words(values: Any) -> str:
        return " ".join(map(str, np.ravel(values)))

    pieces, colour = SOLIDS[name], words([*random.uniform(0.3, 0.7) + random.uniform(0, 0.1, 3), 1])
    meshes = "".join(f'<mesh name="m{n}" vertex="{words(p)}"/>' for n, p in enumerate(pieces))
    geoms = "".join(f'<geom type="mesh" mesh="m{n}" rgba="{colour}"/>' for n in range(len(pieces)))
    bodies = "".join(
        f'<body pos="{words([*random.uniform(-0.05, 0.05, 2), 0.1 + 0.13 * n])}" '
        f'quat="{words(random.normal(size=4))}"><freejoint/>{geoms}</body>'
        for n in range(_COPIES)
    )
    walls = "".join(
        f'<geom type="box" euler="0 0 {turn}" pos="{x} {y} 0.03" size="0.005 0.14 0.03"/>'
        for x, y, turn in ((0.135, 0, 0), (-0.135, 0, 0), (0, 0.135, 90), (0, -0.135, 90))
    )
    tilt, distance = random.uniform(0, 0.5), random.uniform(0.5, 0.7)
    place = words(distance * np.array([0, -np.sin(tilt), np.cos(tilt)]))
    field = 2 * np.degrees(np.arctan(240 / CAMERA.focal))
    return f"""<mujoco><visual><map znear="0.05"/><quality offsamples="0"/></visual>
      <asset>{meshes}</asset><worldbody>
      <light pos="{words([*random.uniform(-1, 1, 2), 1.5])}" dir="0.2 0.2 -1" cutoff="80"/>
      <camera pos="{place}" euler="{np.degrees(tilt)} 0 0" fovy="{field}"/>
      <geom type="plane" size="1 1 1" rgba="{words([*random.uniform(0.2, 0.7, 3), 1])}"/>
      {walls}{bodies}</worldbody></mujoco>"""


def pile(name: str, seed: int) -> Pile:
    os.environ.setdefault("MUJOCO_GL", "osmesa")
    import mujoco

    random = np.random.default_rng(seed)
    world = mujoco.MjModel.from_xml_string(_world(name, random))
    state = mujoco.MjData(world)
    mujoco.mj_step(world, state, 1200)
    mujoco.mj_forward(world, state)
    with mujoco.Renderer(world, 480, 640) as renderer:
        renderer.update_scene(state, 0)
        colours = cv2.GaussianBlur(renderer.render()[..., ::-1].astype(np.float32), (0, 0), 0.7)
        renderer.enable_depth_rendering()
        depth = renderer.render().copy()
    image = (colours + random.normal(0, 2, colours.shape)).clip(0, 255).astype(np.uint8)
    optical = state.cam_xmat[0].reshape(3, 3) * [1, -1, -1]
    camera_from_world = np.linalg.inv(rigid(optical, state.cam_xpos[0]))
    poses = [
        camera_from_world @ rigid(state.xmat[n].reshape(3, 3), state.xpos[n])
        for n in range(1, _COPIES + 1)
    ]
    mesh = prepare_mesh(mesh_of(SOLIDS[name]))
    alone = [mesh.render(pose, CAMERA.matrix, CAMERA.size)[0] for pose in poses]
    visible = [float((abs(own - depth) < 0.002).sum() / max((own > 0).sum(), 1)) for own in alone]
    return Pile(image, sensed(depth, random), poses, visible)
