"""A door, a drawer, a laptop and a lamp with exact joints, filmed in MuJoCo by a moving camera."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from mechanism_cases import axis_errors
from piles import CAMERA

import gam_recognition as gam
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import rigid
from gam_recognition.synthetic.depth_faults import sensed
from gam_recognition.synthetic.render import Viewpoint
from gam_recognition.synthetic.textures import label, tablecloth


def _box(place: str, half_sides: str, material: int) -> str:
    return f'<geom type="box" pos="{place}" size="{half_sides}" material="m{material}"/>'


def _rod(ends: str, radius: float, material: int) -> str:
    return f'<geom type="cylinder" fromto="{ends}" size="{radius}" material="m{material}"/>'


def _child(place: str, kind: str, axis: str, content: str) -> str:
    return f'<body pos="{place}"><joint type="{kind}" axis="{axis}"/>{content}</body>'


_CASE = "".join(
    [_box(f"{x} 0 0.13", "0.008 0.1 0.13", 0) for x in (-0.132, 0.132)]
    + [_box(f"0 0 {z}", "0.124 0.1 0.008", 0) for z in (0.008, 0.252)]
    + [_box("0 0.095 0.13", "0.124 0.005 0.114", 0)]
)
_DOOR = _box("0.14 -0.008 0", "0.138 0.008 0.125", 1) + _box("0.25 -0.026 0", "0.006 0.01 0.035", 2)
_DRAWER = (
    _box("0 -0.008 0", "0.13 0.008 0.055", 1)
    + _box("0 -0.026 0", "0.04 0.01 0.006", 2)
    + _box("0 0.09 -0.043", "0.115 0.09 0.004", 2)
    + "".join(_box(f"{x} 0.09 -0.005", "0.005 0.09 0.042", 2) for x in (-0.115, 0.115))
)
_SHADE = _rod("0.15 0 0.02 0.15 0 -0.05", 0.04, 2) + _box("0.06 0 0", "0.07 0.014 0.012", 2)
_ARM = _box("0 0 0.1", "0.014 0.016 0.1", 1) + _child("0 0 0.2", "hinge", "0 1 0", _SHADE)
MECHANISMS: dict[str, tuple[str, list[tuple[float, float]]]] = {
    "door": (_CASE + _child("-0.14 -0.1 0.13", "hinge", "0 0 -1", _DOOR), [(0, 1.3)]),
    "drawer": (
        _CASE
        + _box("0 -0.092 0.07", "0.124 0.008 0.06", 0)
        + _child("0 -0.1 0.19", "slide", "0 -1 0", _DRAWER),
        [(0, 0.14)],
    ),
    "laptop": (
        _box("0 0 0.009", "0.15 0.105 0.009", 0)
        + _child("0 0.105 0.018", "hinge", "1 0 0", _box("0 0.004 0.105", "0.15 0.004 0.105", 1)),
        [(-0.3, 1.2)],
    ),
    "lamp": (
        _box("0 0 0.015", "0.08 0.06 0.015", 0) + _child("-0.03 0 0.035", "hinge", "0 1 0", _ARM),
        [(-0.3, 0.5), (0.4, -0.6)],
    ),
}
"""Each has its bodies, and the positions between which each joint is moved."""


@dataclass(frozen=True, eq=False)
class Shot:
    image: Array
    depth: Array
    mask: Array
    positions: Array
    """From those of the first frame that teaches."""
    points: Array
    directions: Array
    """Of the axes, in the optical frame."""


def film(name: str, frames: int, *, printed: bool, teaching: bool, seed: int = 0) -> Iterator[Shot]:
    """The film that tests has other camera angles than that which teaches, and starts half open."""
    os.environ.setdefault("MUJOCO_GL", "osmesa")
    import mujoco

    bodies, ranges = MECHANISMS[name]
    colours = ("0.75 0.6 0.4", "0.8 0.8 0.75", "0.3 0.4 0.6")
    materials = "".join(
        f'<texture name="t{n}" type="cube" builtin="flat" width="256" height="1536"/>'
        f'<material name="m{n}" ' + (f'texture="t{n}"/>' if printed else f'rgba="{colour} 1"/>')
        for n, colour in enumerate(colours)
    )
    field = 2 * np.degrees(np.arctan(240 / CAMERA.focal))
    world = mujoco.MjModel.from_xml_string(
        f"""<mujoco><visual><map znear="0.05"/><quality offsamples="0" shadowsize="0"/>
        <headlight ambient="0.3 0.3 0.3" diffuse="0.25 0.25 0.25" specular="0 0 0"/></visual>
        <asset>{materials}<texture name="cloth" type="2d" builtin="flat" width="256" height="256"/>
        <material name="table" texture="cloth"/></asset><worldbody>
        <light directional="true" dir="0.3 0.5 -1" diffuse="0.5 0.5 0.5" specular="0 0 0"/>
        <camera fovy="{field}"/><geom type="plane" size="1 1 1" material="table"/>
        <body>{bodies}</body></worldbody></mujoco>"""
    )
    prints = [label(7 + n, (256, 1536)) for n in range(3)] + [tablecloth(0, 256)]
    world.tex_data[:] = np.concatenate([own.ravel() for own in prints])
    state, random = mujoco.MjData(world), np.random.default_rng(seed + teaching)
    low, high = np.array(ranges, float).T
    with mujoco.Renderer(world, 480, 640) as renderer:
        for phase in np.linspace(0, 1, frames):
            swing = 2 * np.pi * phase * (1 + 0.5 * np.arange(len(low))) + (0 if teaching else 2)
            state.qpos[:] = low + (high - low) * (1 - np.cos(swing)) / 2
            azimuth = 15 + 12 * np.sin(5 * phase) if teaching else 38 - 40 * phase
            height = 30 + 6 * np.sin(3 * phase) if teaching else 40 - 14 * phase
            camera = Viewpoint(azimuth, height, 0.8 - 0.08 * phase, (0, -0.03, 0.11)).from_world
            pose = np.linalg.inv(camera) @ rigid(np.diag([1, -1, -1]), np.zeros(3))
            world.cam_pos[0] = pose[:3, 3]
            mujoco.mju_mat2Quat(world.cam_quat[0], pose[:3, :3].ravel())
            mujoco.mj_forward(world, state)
            renderer.update_scene(state, 0)
            image = renderer.render()[..., ::-1] + random.normal(0, 2, (480, 640, 1))
            renderer.enable_depth_rendering()
            depth = renderer.render()
            renderer.disable_depth_rendering()
            heights = (
                CAMERA.lift(np.indices((640, 480)).T.reshape(-1, 2), depth.ravel()) - camera[:3, 3]
            ) @ camera[:3, 2]
            yield Shot(
                image.clip(0, 255).astype(np.uint8),
                sensed(np.where(depth < 5, depth, np.float32(0)), random),
                (heights.reshape(480, 640) > 0.002) & (depth < 1.5),
                state.qpos - low,
                state.xanchor @ camera[:3, :3].T + camera[:3, 3],
                state.xaxis @ camera[:3, :3].T,
            )


def taught(name: str, frames: int, *, printed: bool) -> gam.Model:
    """With a loose box around it in the first frame."""
    first, *others = shots = list(film(name, frames, printed=printed, teaching=True))
    roi = cv2.boundingRect(cv2.dilate(first.mask.astype(np.uint8), np.ones((17, 17))))
    images, depths = [own.image for own in others], [own.depth for own in shots]
    return gam.teach_parts(name, first.image, images, roi=roi, camera=CAMERA, depths=depths)


def joint_errors(result: gam.Result, shot: Shot) -> Array:
    """For each joint: degrees or millimetres of its position, and of its axis; or NaN."""
    errors = np.full((len(shot.positions), 3), np.nan)
    joints = result.detections[0].joints if result.detections else ()
    for row, joint, position, point, direction in zip(
        errors, joints, shot.positions, shot.points, shot.directions, strict=False
    ):
        if joint.found and joint.axis:
            error = abs(np.sign(direction @ joint.axis.direction) * joint.position - position)
            degrees, apart = axis_errors(joint.axis, point, direction)
            turns = joint.type == "revolute"
            row[:] = (np.degrees(error), degrees, apart) if turns else (1000 * error, degrees, 0)
    return errors
