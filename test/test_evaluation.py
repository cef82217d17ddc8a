import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import write_camera, write_images
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import gam_recognition as gam
from gam_recognition.drawing.pen import Pen, colour
from gam_recognition.evaluation.curves import Curve
from gam_recognition.evaluation.gallery import Gallery
from gam_recognition.evaluation.labels import Label
from gam_recognition.evaluation.metrics import ABSENT, MISSED, Evaluation
from gam_recognition.evaluation.truth_files import read_truth
from gam_recognition.geometry.transforms import rigid
from gam_recognition.io.frame import SourceFrame
from gam_recognition.model.result import Detection, JointPosition, Pose, Result

SIZE = (120, 100)


def detection(name, score, x, y, width=20, height=20, instance=0, **more):
    corners = np.array(
        [(x, y), (x + width - 1, y), (x + width - 1, y + height - 1), (x, y + height - 1)], np.int32
    )
    return Detection(name, instance, score, (x, y, width, height), (corners,), **more)


def result(*detections, near_misses=()):
    return Result(detections, SIZE, (), (), {"search": 2.0}, {}, None, near_misses)


def encoded(found):
    code = coco_mask.encode(np.asfortranarray(found.mask(SIZE), np.uint8))
    return code | {"counts": code["counts"].decode()}


@pytest.mark.parametrize("kind", ["bbox", "segm"])
def test_average_precision_is_that_of_pycocotools(tmp_path, kind):
    random, annotations, found, frames = np.random.default_rng(0), [], [], [[] for _ in range(30)]
    for _ in range(120):
        image = int(random.integers(30))
        category = int(random.integers(2))
        (x, y) = random.integers(8, 70, 2).tolist()
        truth = detection("ab"[category], 1, x, y)
        common = {"image_id": image, "category_id": category}
        shape = {"segmentation": encoded(truth)} if kind == "segm" else {}
        annotations.append(
            common
            | shape
            | {
                "id": len(annotations) + 1,
                "bbox": truth.bbox,
                "area": 400,
                "iscrowd": int(random.random() < 0.1),
            }
        )
        for _ in range(random.integers(3)):
            frames[image].append(
                detection(
                    truth.object, random.random(), *((x, y) + random.integers(-7, 8, 2)).tolist()
                )
            )
            shape = (
                {"segmentation": encoded(frames[image][-1])}
                if kind == "segm"
                else {"bbox": list(frames[image][-1].bbox)}
            )
            found.append(common | shape | {"score": frames[image][-1].score})
    images = [{"id": i, "file_name": f"{i}.png", "width": 120, "height": 100} for i in range(30)]
    path = tmp_path / "coco.json"
    path.write_text(
        json.dumps(
            {
                "info": {},
                "images": images,
                "annotations": annotations,
                "categories": [{"id": 0, "name": "a"}, {"id": 1, "name": "b"}],
            }
        )
    )
    reference = COCOeval(COCO(path), COCO(path).loadRes(found), kind)
    reference.evaluate(), reference.accumulate(), reference.summarize()

    evaluation, table = Evaluation("ab"), read_truth(path, "ab")
    for index, own in enumerate(frames):
        evaluation.add(
            result(
                *(d for d in own if d.score >= 0.5),
                near_misses=tuple(d for d in own if d.score < 0.5),
            ),
            table.of(str(index)),
        )
    assert 0.1 < reference.stats[1] < 0.9
    assert evaluation.summary()["overall"]["ap"] == pytest.approx(reference.stats[1])


def test_figures_worked_out_by_hand():
    evaluation = Evaluation(["a"])
    here = Label("a", (0, 0, 20, 20), pose=np.eye(4), joints={"j": 3.1})
    hinge = JointPosition("j", "revolute", "p", "c", -3.1, True)
    moved = Pose(rigid(np.eye(3), np.array([0.003, 0, 0.004])), np.eye(6))
    evaluation.add(
        result(
            detection("a", 0.9, 0, 0, pose=moved, joints=(hinge,)),
            detection("a", 0.8, 60, 60, instance=5),
        ),
        [here],
        tracked=True,
    )
    evaluation.add(
        result(detection("a", 0.7, 0, 0, 20, 15, instance=1)),
        [here, Label("untaught")],
        tracked=True,
    )
    evaluation.add(result(near_misses=(detection("a", 0.3, 0, 0),)), [replace(here)], tracked=True)
    evaluation.add(result(), [here], tracked=True)
    evaluation.add(result(detection("a", 0.99, 50, 50)), None, tracked=True)
    summary = evaluation.summary()
    assert summary["objects"]["a"] == pytest.approx(
        {
            **{
                "detection_rate": 0.6,
                "present": 4,
                "found": 2,
                "false": 1,
                "precision": 2 / 3,
                "recall": 0.5,
            },
            "ap": (26 * 1 + 50 * 0.75) / 101,
            **{"id_switches": 1, "poses": 1, "good_poses": 1, "wrong_poses": 0, "box_iou": 0.875},
            **{
                "position_error_mm": 5,
                "rotation_error_deg": 0,
                "joint_error_deg": np.degrees(2 * np.pi - 6.2),
            },
        }
    )
    assert (summary["labelled_frames"], summary["not_taught"], summary["ms"]["total"]["mean"]) == (
        4,
        ["untaught"],
        2,
    )


def test_untaught_objects_count_as_missed():
    evaluation = Evaluation(["a"], count_untaught=True)
    evaluation.add(result(detection("a", 0.9, 0, 0)), [Label("a")])
    evaluation.add(result(detection("a", 0.9, 0, 0)), [Label("a"), Label("b"), Label("b")])
    summary = evaluation.summary()
    assert [summary["overall"][key] for key in ("recall", "taught_recall", "ap")] == [0.5, 1, 0.5]
    assert (summary["objects"]["b"]["present"], summary["not_taught"]) == (2, ["b"])
    assert list(evaluation.records["b"].timeline) == [ABSENT, MISSED]


def test_the_worst_misses_are_of_every_stage_and_not_the_first_frames():
    evaluation, gallery = Evaluation("abc"), Gallery("abc")
    for index in range(40):
        label = Label("a", (10, 10, 20 + index, 20))
        found = {
            25: result(detection("b", 0.8, 10, 10, 45)),
            26: result(near_misses=(detection("a", 0.4, 10, 10, 46),)),
            27: result(detection("a", 0.9, 10, 10, 12)),
        }.get(index, result())
        frame = SourceFrame(f"{index}.png", 0, str(index), np.zeros((*SIZE[::-1], 3), np.uint8))
        gallery.add(frame, found, evaluation.add(found, [label]))
    worst = gallery.misses.worst()
    assert (worst[0].frame, worst[0].reason) == ("25", "It was taken for b, with a score of 0.80.")
    assert {own.stage for own in worst[:4]} == {"name", "score", "outline", "matching"}
    assert [int(own.frame) for own in worst if own.stage == "matching"] == [*range(39, 30, -1)]
    assert ["matching", "37"] in gallery.stage_rows()
    assert "It is a, and was given this name" in "".join(
        own.reason for own in gallery.false_alarms.worst()
    )


@pytest.mark.parametrize("corner", [(0, 0), (150, 100), (400, 300)])
def test_labels_cover_no_other_and_stay_in_the_picture(corner):
    pen = Pen(np.zeros((300, 400, 3), np.uint8))
    for number in range(8):
        pen.label(f"object #{number} 0.99", np.add(corner, number), colour(number))
    areas = np.zeros((8, 301, 401), bool)
    for area, (left, top, right, bottom) in zip(areas, pen.labels, strict=True):
        assert 0 <= left < right <= 400 and 0 <= top < bottom <= 300
        area[top : bottom + 1, left : right + 1] = True
    assert areas.sum(axis=0).max() == 1
    for number, (left, top, _, _) in enumerate(pen.labels):
        assert tuple(pen.canvas[top + 1, left + 1]) == colour(number)


def test_the_suggested_threshold_lies_in_the_gap():
    assert Curve.of([0.9, 0.7, 0.3, 0.2], [1, 1, 0, 0], 2).best_threshold == pytest.approx(0.5)


def test_jitter_ignores_steady_motion():
    evaluation = Evaluation("ab")
    for frame in range(6):
        evaluation.add(
            result(detection("a", 1, 7 * frame, 0), detection("b", 1, 3 * (frame % 2), 50)),
            tracked=True,
        )
    assert [own["jitter_px"] for own in evaluation.summary()["objects"].values()] == [0, 3]


def test_eval_gives_a_status_and_a_report_in_which_names_stay_text(
    gamrec, model_folder, sweep, tmp_path
):
    folder = write_images(
        tmp_path / "<i>frames", [r.image for r in sweep[:2]] + [0 * sweep[0].image]
    )
    truth = {
        "00.png": ["cereal", "soup", "leaflet"],
        "01.png": ["cereal", "soup"],
        "02.png": ["soup", "<script>x</script>"],
    }
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    arguments = ("eval", folder, "--models", model_folder, "--truth", "truth.json")
    status, output, _ = gamrec(*arguments, "--json", "--report", "r.html", "--min-recall", 0.7)
    assert (
        status,
        [json.loads(output)["overall"][key] for key in ("present", "found", "false")],
    ) == (0, [7, 5, 1])
    page = (tmp_path / "r.html").read_text()
    assert page.count("data:image/jpeg") == 2
    assert "No model view matched" in page
    assert "&lt;script&gt;x" in page
    assert not any(raw in page for raw in ("<script>", "<i>", "http"))
    assert gamrec(*arguments, "--min-recall", 0.8)[0] == 1
    assert gamrec(*arguments, "--min-recall", 0.8, "--taught-only")[0] == 0
    status, output, errors = gamrec(*arguments, "--min-precision", 0.9)
    assert (status, errors.splitlines()[-1]) == (
        1,
        "gamrec: precision 0.833 is below the minimum of 0.9",
    )


def test_bop_poses(gamrec, models, sweep, tmp_path):
    gam.save_model(replace(models["soup"], name="obj_000004"), "m")
    pose = sweep[0].poses[1]
    entry = {
        "obj_id": 4,
        "cam_R_m2c": pose[:3, :3].ravel().tolist(),
        "cam_t_m2c": (1000 * pose[:3, 3]).tolist(),
    }
    (tmp_path / "scene_gt.json").write_text(json.dumps({"0": [entry]}))
    frames = write_images(tmp_path / "rgb", [sweep[0].image])
    camera = write_camera(tmp_path / "c.yaml", sweep[0].camera)
    _, output, _ = gamrec(
        "eval", frames, "--models", "m", "--truth", "scene_gt.json", "--camera", camera, "--json"
    )
    assert json.loads(output)["overall"]["position_error_mm"] < 5
