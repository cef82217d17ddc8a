"""A table, things, a camera and a parallel gripper, in MuJoCo. The table's top is z = 0."""

import os
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from things import things

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.transforms import apply, quaternion_of, rigid
from gam_recognition.grasping.grippers import ParallelGripper
from gam_recognition.synthetic.depth_faults import sensed

os.environ.setdefault("MUJOCO_GL", "osmesa")
import mujoco

CAMERA = Camera((640, 480), np.array([[615, 0, 319.5], [0, 615, 239.5], [0, 0, 1]]))
GRIPPER = ParallelGripper(0.085)
_FORCE, _FRICTION, _DENSITY = 30, 0.6, 700
"""Newtons a finger, and kilograms a cubic metre."""
_GAPS = (0.005, 0.03)
"""Between a thing in clutter and its nearest neighbour."""
_LIFT = 0.15
_PARKED = rigid(np.eye(3), np.array([0, 0, 3]))


def looking_at(point: Array, distance: float, tilt: float, azimuth: float) -> Array:
    """A camera's optical frame. The tilt is from straight down."""
    back = np.array([np.sin(tilt) * np.cos(azimuth), np.sin(tilt) * np.sin(azimuth), np.cos(tilt)])
    right = np.array([-np.sin(azimuth), np.cos(azimuth), 0])
    return rigid(np.column_stack([right, np.cross(right, back), -back]), point + distance * back)


def _words(values: Any) -> str:
    return " ".join(f"{value:.6g}" for value in np.ravel(values))


def _wxyz(pose: Array) -> Array:
    return np.roll(quaternion_of(pose), 1)


def _thing_xml(name: str, files: dict[str, bytes]) -> tuple[str, str]:
    thing, assets, geoms = things()[name], "", ""
    for n, piece in enumerate(thing.pieces):
        assets += f'<mesh name="{name}{n}" vertex="{_words(piece)}"/>'
        geoms += f'<geom type="mesh" mesh="{name}{n}" rgba="{_words(thing.rgb)} 1"/>'
    if own := thing.print:
        files[f"{name}.png"] = cv2.imencode(".png", own.texture)[1].tobytes()
        assets += f"""<texture name="{name}" type="2d" file="{name}.png"/>
          <material name="{name}" texture="{name}" specular="0.1"/>
          <mesh name="{name}" inertia="shell" vertex="{_words(own.vertices)}"
                face="{_words(own.faces)}" texcoord="{_words(own.uv)}"/>"""
        geoms += f"""<geom type="mesh" mesh="{name}" material="{name}" mass="0" contype="0"
                           conaffinity="0"/>"""
    return assets, f'<body name="{name}"><freejoint name="{name}"/>{geoms}</body>'


def _hand_xml() -> str:
    """The palm hangs on the arm by a stiff spring, and nothing of it is drawn."""
    own, common = GRIPPER, 'type="box" group="3" contype="2" condim="4"'
    finger = np.array([own.finger_width, own.finger_thickness, own.finger_length]) / 2
    fingers = "".join(
        f"""<body gravcomp="1"><joint name="finger{n}" type="slide" axis="0 {side} 0" damping="200"
              armature="0.5" range="0 {own.opening / 2}"/>
            <geom {common} mass="0.05" size="{_words(finger)}"
                  pos="{_words(finger * (0, side, -1))}"/>
            </body>"""
        for n, side in enumerate((1, -1))
    )
    return f"""<body name="arm" mocap="true"/>
      <body name="hand" gravcomp="1"><freejoint name="hand"/>{fingers}
        <geom {common} mass="1" size="{_words(np.array([*own.palm, 0.08]) / 2)}"
              pos="0 0 {-own.finger_length - 0.04}"/></body>"""


class Cell:
    def __init__(self, names: Sequence[str], random: np.random.Generator) -> None:
        """With a lamp and a table's colour by chance."""
        self.names, self._random, files = list(names), random, dict[str, bytes]()
        assets, bodies = zip(*(_thing_xml(name, files) for name in names), strict=True)
        lamp = np.array([*random.uniform(-0.7, 0.7, 2), 1.5])
        table = random.uniform(0.8, 1.2) * np.array([0.55, 0.5, 0.42])
        field = 2 * np.degrees(np.arctan(CAMERA.size[1] / 2 / CAMERA.focal))
        xml = f"""<mujoco>
          <option timestep="0.002" cone="elliptic" impratio="10" integrator="implicitfast"
                  noslip_iterations="2"/>
          <statistic extent="1"/>
          <visual><map znear="0.05"/><quality offsamples="0" shadowsize="2048"/>
            <headlight ambient="0.35 0.35 0.35" diffuse="0.25 0.25 0.25" specular="0 0 0"/></visual>
          <default><geom friction="{_FRICTION} 0.004" density="{_DENSITY}"
                         solref="0.005 1"/></default>
          <asset>{"".join(assets)}</asset>
          <worldbody>
            <light pos="{_words(lamp)}" dir="{_words(-lamp)}" diffuse="0.45 0.45 0.45"/>
            <camera fovy="{field}"/>
            <geom type="plane" size="1.5 1.5 0.1" rgba="{_words(table)} 1"/>
            {_hand_xml()}{"".join(bodies)}
          </worldbody>
          <equality><weld body1="arm" body2="hand" solref="0.01 1"/>
            <joint joint1="finger0" joint2="finger1" solref="0.005 1"/></equality>
          <actuator><position joint="finger0" kp="20000" forcerange="{-2 * _FORCE} {2 * _FORCE}"/>
          </actuator></mujoco>"""
        self._world = mujoco.MjModel.from_xml_string(xml, files)
        self._state = mujoco.MjData(self._world)
        self._jump(_PARKED)
        for n, name in enumerate(names):
            self._put(name, rigid(np.eye(3), np.array([n + 1, 0, 1])))

    def _put(self, name: str, pose: Array) -> None:
        self._state.joint(name).qpos = [*pose[:3, 3], *_wxyz(pose)]

    def _pose(self, name: str) -> Array:
        body = self._state.body(name)
        return rigid(body.xmat.reshape(3, 3), body.xpos)

    def _jump(self, pose: Array) -> None:
        self._put("hand", pose)
        self._state.mocap_pos[0], self._state.mocap_quat[0] = pose[:3, 3], _wxyz(pose)

    def _wait(self, seconds: float) -> None:
        mujoco.mj_step(self._world, self._state, round(seconds / self._world.opt.timestep))

    def _move(self, position: Array, seconds: float) -> None:
        start = self._state.mocap_pos[0].copy()
        for share in (1 - np.cos(np.linspace(0, np.pi, round(seconds / 0.01)))) / 2:
            self._state.mocap_pos[0] = start + share * (position - start)
            self._wait(0.01)

    def lay_out(self, spread: float) -> None:
        """The first within `spread` of the middle. Each other takes the nearest free place."""
        random, middle = self._random, self._random.uniform(-spread, spread, 2)
        for count, name in enumerate(self.names):
            turn = rigid(cv2.Rodrigues(np.array([0, 0, random.uniform(0, 7)]))[0], np.zeros(3))
            pose, angles = turn @ _at_rest(name), random.uniform(0, 7) + np.arange(8) * np.pi / 4
            gap, centre = random.uniform(*_GAPS), pose[:2, 3] + middle
            for distance, angle in product(np.arange(0, 0.4, 0.003), angles):
                pose[:2, 3] = centre + distance * np.array([np.cos(angle), np.sin(angle)])
                self._put(name, pose)
                if not self._is_near(name, self.names[:count], gap):
                    break
        self._wait(0.5)

    def heap_up(self) -> None:
        """Each falls onto those before it, turned by chance."""
        for name in self.names:
            turn = Rotation.random(None, self._random).as_matrix()
            place = np.array([*self._random.uniform(-0.04, 0.04, 2), 0])
            pose = rigid(turn, place - turn @ self._world.body(name).ipos)
            pose[2, 3] += 0.002 - apply(pose, np.concatenate(things()[name].pieces))[:, 2].min()
            self._put(name, pose)
            while self._is_near(name, [other for other in self.names if other != name], 0.002):
                pose[2, 3] += 0.005
                self._put(name, pose)
            self._state.joint(name).qvel = 0
            self._wait(0.6)
        self._wait(1.5)

    def _is_near(self, name: str, others: Sequence[str], gap: float) -> bool:
        mujoco.mj_kinematics(self._world, self._state)
        owners = self._world.geom_bodyid * (self._world.geom_contype > 0)
        own, rest = (
            np.flatnonzero(np.isin(owners, [self._world.body(n).id for n in names]))
            for names in ([name], others)
        )
        places, radii = self._state.geom_xpos, self._world.geom_rbound
        apart = np.linalg.norm(places[own, None] - places[rest], axis=2)
        near = np.argwhere(apart - radii[own, None] - radii[rest] < gap)
        gaps = (
            mujoco.mj_geomDistance(self._world, self._state, own[a], rest[b], 1, None)
            for a, b in near
        )
        return any(own < gap for own in gaps)

    def drop(self) -> Array:
        """Where the only thing comes to rest, with its centre of mass over the origin."""
        (name,) = self.names
        lowest = np.concatenate(things()[name].pieces)[:, 2].min()
        self._put(name, rigid(np.eye(3), np.array([0, 0, 0.001 - lowest])))
        self._wait(4)
        pose = self._pose(name)
        pose[:2, 3] -= self._state.body(name).xipos[:2]
        return pose

    def render(self, cameras: Sequence[Array]) -> list[tuple[Array, Array]]:
        """The true colours and depth from each optical frame."""
        views = []
        with mujoco.Renderer(self._world, *CAMERA.size[::-1]) as renderer:
            for pose in cameras:
                self._world.cam_pos[0] = pose[:3, 3]
                self._world.cam_quat[0] = _wxyz(pose * [1, -1, -1, 1])
                mujoco.mj_forward(self._world, self._state)
                renderer.update_scene(self._state, 0)
                renderer.disable_depth_rendering()
                colours = renderer.render()[..., ::-1].astype(np.float32)
                renderer.enable_depth_rendering()
                views.append((cv2.GaussianBlur(colours, (0, 0), 0.7), renderer.render().copy()))
        return views

    def pick(self, pre_grasp: Array, grasp: Array, opening: float) -> list[str]:
        """What hangs in the air after a lift and a shake. The scene is then put back."""
        state, before = self._state, self._state.qpos.copy()
        mujoco.mj_forward(self._world, state)
        heights = {name: state.body(name).xipos[2] for name in self.names}
        self._jump(pre_grasp)
        state.joint("finger0").qpos = state.joint("finger1").qpos = state.ctrl[0] = opening / 2
        self._move(grasp[:3, 3], 0.6)
        state.ctrl[0] = -0.01
        self._wait(0.5)
        for offset, seconds in ((0, 0.6), (0.03, 0.25), (-0.03, 0.25), (0, 0.25)):
            self._move(grasp[:3, 3] + (offset, 0, _LIFT), seconds)
        self._wait(0.5)
        lifted = [n for n in self.names if state.body(n).xipos[2] > heights[n] + _LIFT / 2]
        state.qpos, state.qvel = before, 0
        self._jump(_PARKED)
        return lifted


@cache
def _at_rest(name: str) -> Array:
    return Cell([name], np.random.default_rng(0)).drop()


def with_noise(view: tuple[Array, Array], random: np.random.Generator) -> tuple[Array, Array]:
    """As a camera would give it: 8-bit BGR, and millimetres."""
    colours, depth = view
    image = colours + 2 * random.standard_normal(colours.shape, np.float32)
    return image.clip(0, 255).astype(np.uint8), sensed(np.where(depth < 3, depth, 0), random)
