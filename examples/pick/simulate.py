"""Teach things and pick them in MuJoCo, through the real nodes. Only images and TF reach those."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

try:
    from cell import CAMERA, GRIPPER
except (ImportError, AttributeError) as error:  # PyOpenGL raises the latter without a library.
    sys.exit(f"This needs `pip install mujoco` and `apt install libosmesa6`: {error}")
from robot import BASE, Robot
from things import things
from trials import Trial, captures, top_down

from gam_recognition.geometry.transforms import quaternion_of
from gam_recognition.nodes.conversions import detection_from, matrix_from
from gam_recognition.nodes.graph import NodeGraph
from gam_recognition.nodes.runner import ros_context, stay_on_this_machine

_FRAMES = 3
"""That one request may look at."""


def teach(robot: Robot, name: str, photos: Path) -> None:
    lines = []
    for number, (image, depth, pose) in enumerate(captures(name)):
        for kind, pixels in (("color", image), ("depth", depth)):
            (photos / name / kind).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(photos / name / kind / f"{number:02}.png"), pixels)
        lines.append(" ".join(map(str, (f"{number:02}.png", *pose[:3, 3], *quaternion_of(pose)))))
    (photos / name / "poses.txt").write_text("\n".join(lines))
    np.savetxt(photos / "camera.txt", CAMERA.matrix)
    result = robot.teach(
        name=name,
        sources=[f"{name}/color"],
        depth=f"{name}/depth",
        poses=f"{name}/poses.txt",
        camera="camera.txt",
    )
    if result.error:
        sys.exit(result.message)
    print(f"taught {name}", file=sys.stderr)


def attempt(robot: Robot, trial: Trial, seed: int) -> dict[str, Any]:
    """What the first grasp lifts, and what a grasp from above lifts in the same scene."""
    result, seen = robot.find(trial.wanted, trial.view, trial.camera, _FRAMES, seed)
    outcome: dict[str, Any] = {"wanted": trial.wanted, "lifted": [], "top_down": [], "why": ""}
    if result.error:
        outcome["why"] = seen[0].no_grasp_reason if seen else "not found"
    else:
        grasp = result.detections[0].grasps[0]
        poses = matrix_from(grasp.pre_grasp), matrix_from(grasp.pose)
        outcome["lifted"] = trial.cell.pick(*poses, grasp.opening)
    if seen:
        simple = top_down(detection_from(seen[0]).outline, robot.depth, trial.camera)
        outcome["top_down"] = trial.cell.pick(*simple)
    return outcome


def run(options: argparse.Namespace, photos: Path) -> Iterator[dict[str, Any]]:
    names, models = options.things or list(things()), options.models or photos / "models"
    settings = {
        "models": models.absolute(),
        "objects": ",".join(names),
        "target_frame": BASE,
        "gripper": f"parallel:{GRIPPER.opening}",
        "track": False,  # Each request is for a new scene.
    }
    robot = Robot()
    if untaught := [name for name in names if not (models / f"{name}.gam").exists()]:
        with NodeGraph({"models": settings["models"], "photos": photos}, nodes=["model_builder"]):
            for name in untaught:
                teach(robot, name, photos)
    with NodeGraph(settings, nodes=["view_matcher", "gam_scorer"]):
        for number in range(options.scenes):
            for cluttered in (False, True):
                trial = Trial.of(
                    names, number, options.seed, cluttered=cluttered, dropped=options.dropped
                )
                if not (number or cluttered):
                    robot.wait_for(names, trial.view, trial.camera)
                yield {"cluttered": cluttered} | attempt(robot, trial, number)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("things", nargs="*", help=f"of {', '.join(things())}; default: all")
    parser.add_argument("--scenes", type=int, default=5, help="of each kind: alone, and in clutter")
    parser.add_argument("--models", type=Path, help="keep the taught models in this folder")
    parser.add_argument("--dropped", action="store_true", help="in a heap, and with any side up")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true", help="print a line of JSON an attempt")
    options = parser.parse_args()
    if unknown := set(options.things) - things().keys():
        parser.error(f"no thing is named {unknown.pop()}")
    stay_on_this_machine()
    with ros_context([]), TemporaryDirectory() as photos:
        for own in run(options, Path(photos)):
            lifted = ", ".join(own["lifted"]) or "nothing"
            text = (
                f"{own['wanted']} {'in clutter' if own['cluttered'] else 'alone'}: lifted {lifted}"
            )
            print(json.dumps(own) if options.json else f"{text}. {own['why']}".strip(), flush=True)


if __name__ == "__main__":
    main()
