"""Poses and grasp points"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
from bench_photos import YCB_OVERLAP
from photo_sets import PhotoSets, evaluate
from rendered_truth import product_models
from report import figure
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

import gam_recognition as gam
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.depth import depth_at
from gam_recognition.geometry.pnp import ransac_pose
from gam_recognition.geometry.transforms import apply, difference, rigid
from gam_recognition.io.images import list_images
from gam_recognition.io.pose_files import read_poses
from gam_recognition.synthetic.render import Light, Placed, Viewpoint, render, sensed_depth
from gam_recognition.synthetic.scenes import orbit, photograph, point_on_sheet, products, table


def run(data: PhotoSets) -> None:
    _cube(data)
    _ycb(data)
    _orbits()
    _steadiness()
    _flat_crossing()
    _bent_sheet()


def _steadiness() -> None:
    ours, scene = gam.Recognizer(product_models()), [Placed(products()[0], yaw=25), table()]
    frames = [render(scene, Viewpoint(), Light(noise=4), seed) for seed in range(60)]
    spreads = []
    for method in (ours.track, ours.detect):
        poses = [method(frame.image, frame.camera).detections[0].pose for frame in frames]
        spreads.append(
            np.median(
                [difference(a.matrix, b.matrix) for a, b in pairwise(poses) if a and b], axis=0
            )
        )
    for unit, ratio in zip(("position", "turn"), spreads[0] / spreads[1], strict=True):
        figure(f"a still object's jitter in {unit}, tracked over untracked", ratio, most=0.5)


def _errors(
    name: str, pairs: Sequence[tuple[Array, Array]], millimetres: float, degrees: float
) -> None:
    metres, angle = np.median([difference(*pair) for pair in pairs], axis=0)
    figure(f"{name}: median error, mm", 1000 * metres, most=millimetres)
    figure(f"{name}: median error, degrees", angle, most=degrees)


def _cube(data: PhotoSets) -> None:
    folder = data.root / "cube-rgbd"
    camera, images, depths = (
        gam.read_camera(folder / "camera.yaml"),
        data.images(folder / "color"),
        data.images(folder / "depth"),
    )
    masks = data.images(folder / "masks")
    model = gam.teach("cube", images[:1], masks, camera=camera, depths=depths[:1])
    assert model.root.surface
    ours, first = gam.Recognizer([model]), np.linalg.inv(model.root.surface.view_poses[0])
    results = [
        ours.track(image, camera, depth) for image, depth in zip(images, depths, strict=True)
    ]
    poses = {
        i: r.detections[0].pose.matrix
        for i, r in enumerate(results)
        if i > 0 and r.detections and r.detections[0].pose
    }
    figure("cube-rgbd: poses in the 32 other frames", len(poses), least=32)
    given = np.array(
        read_poses(folder / "poses.txt", [path.name for path in list_images(folder / "color")])
    )
    _errors(
        "cube-rgbd, against poses.txt",
        [(pose, np.linalg.inv(given[i]) @ given[0] @ first) for i, pose in poses.items()],
        3,
        1.5,
    )

    # The given motion fits the far tag board but not what is near, so here is a second opinion:
    # the camera's motion from SIFT and depth on everything but the cube.
    sift = cv2.SIFT_create()
    keypoints, descriptors = sift.detectAndCompute(
        images[0], 255 - cv2.dilate(masks[0], np.ones((15, 15), np.uint8))
    )
    pixels = cv2.KeyPoint_convert(keypoints)
    points = camera.lift(pixels, depth_at(depths[0], pixels))
    pairs, offsets = [], []
    for index, pose in poses.items():
        others, described = sift.detectAndCompute(images[index], None)
        matches = [
            a
            for a, b in cv2.BFMatcher().knnMatch(descriptors, described, 2)
            if a.distance < 0.7 * b.distance and np.isfinite(points[a.queryIdx, 2])
        ]
        rays = camera.rays(np.array([others[m.trainIdx].pt for m in matches]))
        motion, _ = ransac_pose(points[[m.queryIdx for m in matches]], rays, 2 / camera.focal)
        assert motion is not None
        pairs.append((pose, motion @ first))
        offsets.append(
            difference(motion @ first, np.linalg.inv(given[index]) @ given[0] @ first)[0]
        )
    _errors("cube-rgbd, against the scene's own motion", pairs, 3, 1.5)
    figure("cube-rgbd: poses.txt against the scene's own motion, mm", 1000 * np.median(offsets))


def _ycb(data: PhotoSets) -> None:
    given = evaluate(gam.Recognizer(data.ycb), data.ycb_scenes, YCB_OVERLAP)["overall"]
    figure(
        "ycb, given poses: within 5 cm and 5 degrees, of 28",
        given["good_poses"],
        least=20,
        note=f"{given['poses']} published",
    )
    figure("ycb, given poses: off by over 10 cm or 20 degrees", given["wrong_poses"], most=0)
    figure(
        "ycb, given poses: median error, mm",
        given["position_error_mm"],
        note=f"and {given['rotation_error_deg']:.1f} degrees",
    )
    models, alignments = [], {}
    for folder in data.ycb_folders:
        points = np.loadtxt(folder / "points.xyz")
        model = data.teach_ycb(folder, size=float(np.ptp(points, axis=0).max()))
        if not model.root.surface:
            print(f"  {model.name}: {model.warnings[0]}")
            continue
        both = [
            (a, b)
            for a, b in zip(data.ycb_poses(folder), model.root.surface.view_poses, strict=True)
            if a is not None and np.isfinite(b).all()
        ]
        turn = Rotation.from_matrix([a[:3, :3] @ b[:3, :3].T for a, b in both]).mean().as_matrix()
        alignments[model.name] = rigid(turn, (points.min(axis=0) + points.max(axis=0)) / 2)
        models.append(model)
    scenes = [
        (
            image,
            [replace(one, pose=one.pose @ alignments.get(one.object, np.eye(4))) for one in labels],
            camera,
        )
        for image, labels, camera in data.ycb_scenes
    ]
    own = evaluate(gam.Recognizer(models), scenes, YCB_OVERLAP)["overall"]
    placed = sum(int(model.root.surface.placed.sum()) for model in models if model.root.surface)
    figure(
        "ycb, photos and a size: within 5 cm and 5 degrees",
        own["good_poses"],
        least=given["good_poses"] - 3,
        note=f"{placed} of 89 views placed",
    )
    figure("ycb, photos and a size: off by over 10 cm or 20 degrees", own["wrong_poses"], most=0)


def _orbits() -> None:
    renderings = [rendering for shape in products()[:2] for rendering in orbit(shape, 60)]
    for with_depth in (True, False):
        ours, name = (
            gam.Recognizer(product_models()),
            "orbit with depth" if with_depth else "orbit without depth",
        )
        pairs, inside, times = [], [], []
        for index, rendering in enumerate(renderings):
            result = ours.track(
                rendering.image,
                rendering.camera,
                sensed_depth(rendering, index) if with_depth else None,
            )
            for pose in (found.pose for found in result.detections if found.pose):
                truth = rendering.poses[0]
                turn = Rotation.from_matrix(pose.matrix[:3, :3] @ truth[:3, :3].T).as_rotvec()
                error = np.concatenate([pose.position - truth[:3, 3], turn])
                inside.append(error @ np.linalg.solve(pose.covariance, error) < chi2.ppf(0.95, 6))
                pairs.append((pose.matrix, truth))
                times.append(result.stage_ms["poses"] / len(result.detections))
        figure(f"{name}: poses in {len(renderings)} frames", len(pairs))
        _errors(
            name,
            pairs,
            2
            if with_depth
            else round(10 * float(np.median([truth[2, 3] for _, truth in pairs])), 1),
            1,
        )
        figure(f"{name}: share within the stated 95% region", np.mean(inside), least=0.85)
        figure(f"{name}: ms an instance", np.median(times), most=2)


def _flat_crossing() -> None:
    ours, leaflet = gam.Recognizer(product_models()), products()[2]
    angles = []
    for frame, elevation in enumerate(np.linspace(65, 115, 51)):
        rendering = render(
            [Placed(leaflet), table()], Viewpoint(0, elevation, 0.8, (0, 0, 0)), seed=frame
        )
        found = ours.track(rendering.image, rendering.camera).detections
        angles += [difference(one.pose.matrix, rendering.poses[0])[1] for one in found if one.pose]
    figure(
        "flat object through the optical axis: worst error, degrees",
        max(angles),
        most=5,
        note=f"{len(angles)} poses in 51 frames",
    )


def _bent_sheet() -> None:
    model, flat, bent = product_models()[2], products()[2], products(bend=100)[2]
    photo, places = (
        photograph(flat)[0],
        [(u, v) for u in (0.15, 0.5, 0.85) for v in (0.2, 0.55, 0.85)],
    )
    for number, place in enumerate(places):
        x, y = photo.camera.project(apply(photo.poses[0], point_on_sheet(flat, *place)))[0]
        model = gam.mark_point(model, f"p{number}", 0, x, y)
    ours, pixels, metres, rigid_poses = gam.Recognizer([model]), [], [], 0
    for frame in range(12):
        rendering = render(
            [Placed(bent, yaw=30 * frame), table()],
            Viewpoint(0, 65, 0.55, (0, 0, 0.02)),
            seed=frame,
        )
        (found,) = ours.detect(
            rendering.image, rendering.camera, sensed_depth(rendering, frame)
        ).detections
        rigid_poses += found.pose is not None
        for point, place in zip(found.grasp_points, places, strict=True):
            truth = apply(rendering.poses[0], point_on_sheet(bent, *place))
            if point.visible and point.frame is not None:
                pixels.append(np.linalg.norm(rendering.camera.project(truth)[0] - point.pixel))
                metres.append(np.linalg.norm(point.frame[:3, 3] - truth))
    figure(
        "bent sheet: worst grasp point, px",
        max(pixels),
        most=3,
        note=f"{len(pixels)} of {12 * len(places)} located",
    )
    figure("bent sheet: worst grasp point, mm", 1000 * max(metres), most=5)
    figure("bent sheet: rigid poses published", rigid_poses, most=0)
