"""Grasps on real frames."""

from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np
from captures import Capture
from grasp_truth import encloses, height_over
from photo_sets import PhotoSets
from plain_sets import PlainSets
from report import OUTPUT, figure

import gam_recognition as gam
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.depth import depth_noise, to_metres
from gam_recognition.geometry.planes import facing, largest_plane, moved_plane
from gam_recognition.geometry.transforms import apply
from gam_recognition.teaching.meshes import prepare_mesh

GRIPPER = gam.ParallelGripper(0.085)


def _cloud(depth: Array, camera: gam.Camera) -> Array:
    metres = to_metres(depth)
    rows, columns = (2 * own for own in np.nonzero(metres[::2, ::2] < 1.5))
    return camera.lift(np.column_stack([columns, rows]), metres[rows, columns])


def _table(points: Array, above: Array) -> Array:
    return facing(largest_plane(points, np.full(len(points), depth_noise(0.7))), above)


def _keep(name: str, number: int, image: Array, result: gam.Result) -> None:
    (OUTPUT / "grasps").mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(OUTPUT / f"grasps/{name}_{number:03}.jpg"), gam.draw_overlay(image, result))


def _speed(name: str, results: Sequence[gam.Result]) -> None:
    times = [r.stage_ms["grasps"] / len(r.detections) for r in results if r.detections]
    figure(f"{name}: ms an instance, median", np.median(times), most=10)


def _judge(
    name: str,
    gripper: gam.ParallelGripper,
    results: list[gam.Result],
    truths: list[tuple[Array, Array]],
) -> None:
    """Each truth is the reference surface and the table, in the optical frame."""
    name += f", {1000 * gripper.opening:g} mm"
    best = [
        (result.detections[0].grasps[0], *truth)
        for result, truth in zip(results, truths, strict=True)
        if result.detections and result.detections[0].grasps
    ]
    reasons = Counter(
        " ".join(r.detections[0].no_grasp_reason.split()[-6:]) if r.detections else "not found"
        for r in results
        if not (r.detections and r.detections[0].grasps)
    )
    figure(f"{name}: frames with a grasp, of {len(results)}", len(best), note=str(dict(reasons)))
    enclosing = [encloses(grasp, gripper, surface) for grasp, surface, _ in best]
    figure(f"{name}: best grasps that enclose it", np.mean(enclosing), least=1)
    lowest = min(height_over(table, grasp, gripper) for grasp, _, table in best)
    figure(f"{name}: least mm over the table", 1000 * lowest, least=0)
    _speed(name, results)


def _mustard(sets: PlainSets, gripper: gam.ParallelGripper) -> None:
    mesh = prepare_mesh(gam.read_mesh(sets.root / "mustard-rgbd/mesh.ply"))
    recognizer, results, truths = gam.Recognizer(sets.mustard, gripper=gripper), [], []
    first = sets.mustard_shots[0]
    assert first.camera and first.depth is not None
    table = _table(_cloud(first.depth, first.camera), np.zeros(3))
    for number, shot in enumerate(sets.mustard_shots[1:]):
        results.append(recognizer.detect(shot.image, shot.camera, shot.depth))
        pose = shot.truths[0].pose
        assert pose is not None
        truths.append((apply(pose, mesh.samples["position"]), table))
        _keep("mustard", number, shot.image, results[-1])
    _judge("mustard-rgbd", gripper, results, truths)


def _mug(sets: PlainSets) -> None:
    """Half of the frames teach. The reference is the depth of the others, by the robot's poses."""
    capture = Capture.read(sets.root / "scans/wrist-mug")
    recognizer, test = gam.Recognizer(capture[::2].teach(), gripper=GRIPPER), capture[1::2]
    assert test.camera and test.depths and test.poses
    frames = list(zip(test.images, test.depths, test.poses, strict=True))
    points = np.concatenate([apply(pose, _cloud(depth, test.camera)) for _, depth, pose in frames])
    low, high = np.loadtxt(sets.root / "scans/wrist-mug/box.txt")
    surface = points[((points > low) & (points < high)).all(axis=1)]
    table = _table(points[np.linalg.norm(points - (low + high) / 2, axis=1) < 0.2], high)
    results, truths = [], []
    for number, (image, depth, pose) in enumerate(frames):
        results.append(recognizer.detect(image, test.camera, depth))
        back = np.linalg.inv(pose)
        truths.append((apply(back, surface), moved_plane(back, table)))
        _keep("mug", number, image, results[-1])
    _judge("wrist-mug", GRIPPER, results, truths)


def _household(sets: PlainSets) -> None:
    """It has no truth for grasps: look at the overlays."""
    shots = [shot for shot in sets.household_shots if shot.depth is not None]
    for gripper in (GRIPPER, gam.SuctionCup(0.02)):
        recognizer, name = gam.Recognizer(sets.household, gripper=gripper), gripper.kind
        results = [recognizer.detect(shot.image, shot.camera, shot.depth) for shot in shots]
        for number, (shot, result) in enumerate(zip(shots, results, strict=True)):
            _keep(f"household_{name}", number, shot.image, result)
        found = [bool(own.grasps) for result in results for own in result.detections]
        figure(f"household, {name}: share of {len(found)} detections with a grasp", np.mean(found))
        _speed(f"household, {name}", results)


def run(data: PhotoSets) -> None:
    sets = PlainSets(data)
    _mustard(sets, GRIPPER)
    _mustard(sets, gam.ParallelGripper(0.11))  # It lies on its side at first, 96 mm wide.
    _mug(sets)
    _household(sets)
