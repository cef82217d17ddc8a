"""The scenes in which things are taught and picked, and a simple grasp to compare with."""

from dataclasses import dataclass

import cv2
import numpy as np
from cell import CAMERA, GRIPPER, Cell, looking_at, with_noise

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.depth import depth_at
from gam_recognition.geometry.transforms import apply, rigid
from gam_recognition.scoring.outline import pixels_within

_HAND_EYE_ERROR = 0.002
_CLUTTER = 6


def _miscalibration(random: np.random.Generator) -> Array:
    direction = random.normal(size=3)
    return rigid(np.eye(3), _HAND_EYE_ERROR * direction / np.linalg.norm(direction))


def captures(name: str) -> list[tuple[Array, Array, Array]]:
    """Image, depth and the pose that the robot reports, from two rings around the thing."""
    random = np.random.default_rng(list(name.encode()))
    cell, error = Cell([name], random), _miscalibration(random)
    cell.lay_out(0)
    cameras = [
        looking_at(
            random.normal((0, 0, 0.03), 0.015),
            random.uniform(0.36, 0.44),
            np.radians(tilt + random.uniform(-8, 8)),
            azimuth + tilt,
        )
        for tilt, count in ((55, 10), (20, 6))
        for azimuth in np.linspace(0, 2 * np.pi, count, endpoint=False)
    ]
    views = zip(cell.render(cameras), cameras, strict=True)
    return [(*with_noise(view, random), pose @ error) for view, pose in views]


@dataclass(frozen=True, eq=False)
class Trial:
    wanted: str
    cell: Cell
    view: tuple[Array, Array]
    camera: Array
    """Where the robot believes it to be."""

    @staticmethod
    def of(
        names: list[str], number: int, seed: int, *, cluttered: bool, dropped: bool = False
    ) -> "Trial":
        """The things take turns at being wanted, wherever they come to lie."""
        random = np.random.default_rng([seed, number, cluttered])
        wanted = names[number % len(names)]
        others = random.permutation([name for name in names if name != wanted]).tolist()
        present = [wanted, *others[: (_CLUTTER - 1) * cluttered]]
        cell = Cell(random.permutation(present).tolist(), random)
        if dropped:
            cell.heap_up()
        else:
            cell.lay_out(0.02 if cluttered else 0.08)
        distance, tilt, azimuth = random.uniform((0.5, 0, 0), (0.65, np.radians(30), 2 * np.pi))
        camera = looking_at(np.array([0, 0, 0.03]), distance, tilt, azimuth)
        return Trial(wanted, cell, cell.render([camera])[0], camera @ _miscalibration(random))


def top_down(outline: tuple[Array, ...], depth: Array, camera: Array) -> tuple[Array, Array, float]:
    """Wide open over the mask's centre, across its narrow side, and clear of the table."""
    pixels = pixels_within(outline, 1500)
    depths = depth_at(depth, pixels)
    points = apply(camera, CAMERA.lift(pixels, depths)[np.isfinite(depths)])
    raised = points[points[:, 2] >= points[:, 2].max() / 5, :2]
    x, y = raised.mean(axis=0)
    _, sides, degrees = cv2.minAreaRect(raised.astype(np.float32))
    angle = np.radians(degrees + 90 * (sides[0] > sides[1]))
    closing, down = np.array([np.cos(angle), np.sin(angle), 0]), np.array([0, 0, -1])
    height = max(np.percentile(points[:, 2], 95) - 0.7 * GRIPPER.finger_length, 0.005)
    grasp = rigid(
        np.column_stack([np.cross(closing, down), closing, down]), np.array([x, y, height])
    )
    return rigid(np.eye(3), -GRIPPER.approach * down) @ grasp, grasp, GRIPPER.opening
