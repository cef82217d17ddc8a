"""Shapes, parts and joints, on one thread"""

import cv2
import numpy as np
from photo_sets import PhotoSets, evaluate, untaught
from plain_sets import PlainSets
from report import figure, timed

import gam_recognition as gam
from gam_recognition import _core
from gam_recognition.base.pixels import Array, size_of, to_grey
from gam_recognition.evaluation.labels import Label
from gam_recognition.geometry.planar import motion_of, move
from gam_recognition.io.images import list_images
from gam_recognition.model.shape import everywhere
from gam_recognition.parts.search import PartsSearch, SearchOptions
from gam_recognition.synthetic import mechanisms
from gam_recognition.synthetic.demo import teach_mechanism


def run(data: PhotoSets) -> None:
    for name in ("figure", "chain", "slider"):
        _mechanism(name, getattr(mechanisms, name)())
    _rigid()
    _gauge(data)
    _other_photos(data)
    _household(data)
    for name, scene in (("metal-part", "test.png"), ("pads", "scene.png")):
        template, image = (
            gam.read_image(data.root / "shapes" / name / file) for file in ("template.png", scene)
        )
        ours = gam.Recognizer([gam.teach_parts(name, template)], threads=1)
        results, times = zip(*(timed(ours.detect, image) for _ in range(9)), strict=True)
        own = float(np.median(times))
        other = timed(_rotating_search, to_grey(template), to_grey(image))[1]
        figure(
            f"{name}: time over a rotating template search's",
            own / other,
            note=f"{own:.1f} ms against {other:.0f} ms; {len(results[0].detections)} found",
        )


def _rotating_search(template: Array, image: Array) -> float:
    """The baseline: correlation at half size, every 2 degrees, on one thread."""
    threads, (template, image) = cv2.getNumThreads(), (cv2.pyrDown(template), cv2.pyrDown(image))
    cv2.setNumThreads(1)
    width, height = size_of(template)
    best = max(
        cv2.matchTemplate(
            image,
            cv2.warpAffine(
                template,
                cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1),
                (width, height),
                borderMode=cv2.BORDER_REPLICATE,
            ),
            cv2.TM_CCOEFF_NORMED,
        ).max()
        for angle in range(0, 360, 2)
    )
    cv2.setNumThreads(threads)
    return float(best)


def _mechanism(name: str, mechanism: mechanisms.Mechanism) -> None:
    model = teach_mechanism(name, mechanism)
    figure(
        f"{name}: parts beyond or short of {len(mechanism)}",
        abs(len(model.parts) - len(mechanism)),
        most=0,
        note=f"{len(model.joints)} {model.joints[0].type} joint(s)",
    )
    ours = gam.Recognizer([model], threads=1)
    scenes = [mechanisms.posed(mechanism, 100 + i, clutter=40, noise=6) for i in range(30)]
    errors = []
    for scene in scenes:
        (found,) = ours.detect(scene.image).detections
        truth = mechanisms.true_positions(mechanism, model, scene)
        errors += [abs(joint.position - truth[joint.name]) for joint in found.joints]
    unit, scale = ("px", 1.0) if name == "slider" else ("degrees", 180 / np.pi)
    figure(
        f"{name}: worst joint error in 30 scenes, {unit}",
        scale * max(errors),
        most=0.5,
        note=f"median {scale * np.median(errors):.2f}",
    )
    if name != "figure":
        return
    edges, tree, separate = _core.Scene(1), 0.0, 0.0
    search = PartsSearch(model, edges, 0.5, SearchOptions())
    for scene in scenes:
        edges.load(scene.image)
        tree += timed(search.search, _core.Claims(*size_of(scene.image)))[1]
        separate += sum(
            timed(edges.find, s.core, everywhere(), 0.5, _core.Polarity.use, 48)[1]
            for s in model.shapes
        )
    figure(
        "figure: tree search over searching each part",
        tree / separate,
        most=0.15,
        note=f"{tree / 30:.1f} ms against {separate / 30:.0f} ms",
    )


def _rigid() -> None:
    body = mechanisms.figure()[:1]
    model = gam.teach_parts("body", mechanisms.model_image(body))
    ours, reference = gam.Recognizer([model], threads=1), model.shapes[0].reference
    errors, hidden = [], 0
    for seed in range(40):
        scene = mechanisms.posed(body, seed, clutter=20)
        part = ours.detect(scene.image).detections[0].parts[0]
        motion = motion_of((part.x, part.y, part.angle, 1), reference) @ np.linalg.inv(
            scene.motions[0]
        )
        errors.append(
            (
                np.linalg.norm(move(scene.motions[0], reference) - (part.x, part.y)),
                abs(np.degrees(np.arcsin(motion[0, 1]))),
            )
        )
        edges = move(scene.motions[0], model.parts[0].edges["position"])
        scene.image[:, : int(np.percentile(edges[:, 0], 40))] = 128
        hidden += any(
            np.hypot(d.parts[0].x - part.x, d.parts[0].y - part.y) < 1
            for d in ours.detect(scene.image).detections
        )
    pixels, degrees = np.median(errors, axis=0)
    figure("rigid shape: median error, px", pixels, most=0.05)
    figure("rigid shape: median error, degrees", degrees, most=0.02)
    figure("rigid shape: found of 40 with 40% hidden", hidden, least=40)


def _gauge(data: PhotoSets) -> None:
    paths = list_images(data.root / "parts/pressure-gauge")
    images = data.images("parts/pressure-gauge")
    model = gam.teach_parts("gauge", images[0], images[5::5])
    ours, paths, images = gam.Recognizer([model]), untaught(paths, 0, 5), untaught(images, 0, 5)
    joints = [ours.detect(image).detections[0].joints[0] for image in images]
    readings = [float(path.name[6:10]) for path in paths]
    angles = np.degrees([joint.position for joint in joints])
    line = np.polyfit(readings, angles, 1)
    figure(
        f"pressure-gauge: of {len(images)} other frames, with dial and needle",
        sum(j.found for j in joints),
        least=len(images),
        note=f"{len(model.parts)} parts, {joints[0].type}",
    )
    figure(
        "pressure-gauge: RMS from a line, degrees",
        np.std(np.polyval(line, readings) - angles),
        most=0.4,
        note=f"{abs(line[0]):.1f} degrees a bar",
    )


def _household(data: PhotoSets) -> None:
    """Objects in the round, which `teach` suits better, taught from the edges of one photo."""
    shots = PlainSets(data).household_shots
    for name, most in (("lemon", 0), ("knife", None), ("scissors_silver", None)):
        mask = list_images(data.root / "household/masks" / name)[0]
        photo = gam.read_image(data.root / f"household/teaching/{mask.stem}.jpg")
        ours = gam.Recognizer(gam.teach_parts(name, photo, mask=gam.read_image(mask)))
        labels = [
            [Label(own.object, own.bbox) for own in s.truths if own.object == name] for s in shots
        ]
        scenes = [(shot.image, own, None) for shot, own in zip(shots, labels, strict=True)]
        counts = evaluate(ours, scenes, 0.25)["overall"]
        note = f"recall {counts['recall']:.2f}"
        figure(f"{name}: false in {len(shots)} scenes", counts["false"], most=most, note=note)


def _other_photos(data: PhotoSets) -> None:
    picks = data.images("shapes/guitar-pick")
    figure("guitar-pick: parts", len(gam.teach_parts("pick", picks[0], picks[1:]).parts), most=1)
    *scenes, template = data.images("shapes/clips")
    clips = gam.Recognizer([gam.teach_parts("clip", template)])
    for scene, count in zip(scenes, (3, 4), strict=True):
        figure(
            f"clips: instances beyond or short of {count}",
            abs(len(clips.detect(scene).detections) - count),
            most=0,
        )
    for name, step, least in (("double-pendulum", 20, 0.85), ("gripper-cap", 2, None)):
        images, shares, found, joints = data.images(f"parts/{name}"), [], [], []
        # What is learned depends on the examples, so the pendulum is taught from four sets.
        for first in range(0, step, 5):
            model = gam.teach_parts(name, images[first], images[first + step :: step])
            largest = np.argsort([-len(part.edges) for part in model.parts])[:2]
            results = map(gam.Recognizer([model]).track, images)
            shares.append(
                np.mean(
                    [
                        len(r.detections) == 1
                        and all(r.detections[0].parts[i].found for i in largest)
                        for r in untaught(list(results), first, step)
                    ]
                )
            )
            found.append(f"{shares[-1]:.2f} ({len(model.parts)} parts, {len(model.joints)} joints)")
            joints.append(len(model.joints) == 1)
        figure(f"{name}: teaching sets that give its joint", sum(joints), least=len(joints))
        figure(
            f"{name}: other frames with its two largest parts",
            np.median(shares),
            least=least,
            note=", ".join(found),
        )
