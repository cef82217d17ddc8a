import json
import resource
import shutil
import signal
import subprocess
import sys

import cv2
import pytest
from helpers import detections_in, flat_grey, write_images

import gam_recognition as gam


@pytest.fixture
def folder(photos, tmp_path):
    return write_images(tmp_path / "photos", [photo.image for photo in photos[:2]])


def test_teach_inspect_and_detect(gamrec, folder, sweep, tmp_path):
    status, output, _ = gamrec("teach", "my cereal", folder, "--models", "m")
    assert status == 0
    assert "00.png" in output
    assert gamrec("edit", "m/my cereal.gam", "--grasp", "lid", "01.png", "320,240")[0] == 0
    assert "Grasp points: lid" in gamrec("inspect", "m/my cereal.gam")[1]
    assert gam.read_image("m/my cereal.gam.png").std() > 20
    scenes = write_images(tmp_path / "scenes", [sweep[0].image, flat_grey()])
    status, output, errors = gamrec(
        "detect", scenes, "--models", "m", "--json", "--overlay", scenes
    )
    first, second = map(json.loads, output.splitlines())
    assert (status, errors, second["detections"]) == (0, "", [])
    assert (first["source"], first["frame"], first["stamp"]) == (str(scenes / "00.png"), 0, None)
    (found,) = first["detections"]
    assert (found["object"], found["pose"], found["parts"], found["joints"]) == (
        "my cereal",
        None,
        [],
        [],
    )
    assert 0.5 < found["score"] < 1
    assert first["ms"] == pytest.approx(sum(first["stage_ms"].values()), abs=0.1)
    assert (gam.read_image(scenes / "00.png") == sweep[0].image).all()
    assert (gam.read_image(scenes / "00_overlay.png") != sweep[0].image).any()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("teach a/b photos --models m", "cannot name"),
        ("teach a empty --models m", "empty: no images"),
        ("teach a photos broken.png --models m", "broken.png: not a readable image"),
        ("teach a nowhere --models m", "nowhere: no such"),
        ("teach a photos --models m --mask photos/..", "no mask for 00.png"),
        ("teach a photos --models broken.png", "not a folder"),
        ("teach bad photos --models old", "--force"),
        ("teach a photos --models m --size 0.2", "calibration"),
        ("teach a photos --models m --camera broken.png", "broken.png"),
        ("teach-parts a photos/00.png --models m --roi 0,0,900,10", "does not lie"),
        ("teach-parts a photos/00.png --models m --roi 1,2", "4 numbers"),
        ("detect photos --models old", "bad.gam: damaged"),
        ("detect photos --models empty", "no .gam models"),
        ("teach a photos --models m --size 0.2 --depth photos", "not both"),
        ("match photos/00.png photos/01.png --picture photos/01.png", "this is an input"),
        ("inspect old/bad.gam", "damaged"),
        ("match photos/00.png broken.png", "broken.png"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(gamrec, folder, tmp_path, command, cause):
    for name in ("empty", "old"):
        (tmp_path / name).mkdir()
    for name in ("broken.png", "old/bad.gam"):
        (tmp_path / name).write_text("nonsense")
    before = sorted(tmp_path.rglob("*"))
    status, output, errors = gamrec(*command.split())
    assert (status, output, len(errors.splitlines())) == (2, "", 1)
    assert cause in errors
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(("command", "option"), [("detect", "--video"), ("eval", "--report")])
def test_an_output_never_replaces_an_input(gamrec, folder, model_folder, command, option):
    photo = folder / "00.png"
    before = photo.read_bytes()
    status, _, errors = gamrec(command, folder, "--models", model_folder, option, photo)
    assert (status, photo.read_bytes()) == (2, before)
    assert "this is an input" in errors


def test_a_batch_goes_on_past_bad_inputs(gamrec, folder, model_folder, tmp_path):
    shutil.copytree(model_folder, tmp_path / "m")
    for name in ("m/bad.gam", "photos/00b.png", "video.mp4", "cut.mcap"):
        (tmp_path / name).write_text("nonsense")
    status, output, errors = gamrec(
        "detect", "video.mp4", "cut.mcap", folder, "--models", "m", "--json"
    )
    assert (status, len(errors.splitlines())) == (2, 5)  # One says that poses need a camera.
    assert [[d["object"] for d in frame] for frame in detections_in(output)] == [["cereal"]] * 2


@pytest.mark.parametrize("killed", [False, True])
def test_the_old_model_survives_a_full_disk_and_a_kill(folder, model_folder, tmp_path, killed):
    """A limit on file size makes the write fail halfway, with an error or with a fatal signal."""
    shutil.copytree(model_folder, tmp_path / "m")
    program = (
        "import signal, sys; from gam_recognition.cli.main import main;"
        f"signal.signal(signal.SIGXFSZ, signal.{'SIG_DFL' if killed else 'SIG_IGN'}); "
        "sys.exit(main())"
    )

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    command = [sys.executable, "-c", program, "teach", "soup", folder, "--models", "m", "--force"]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=limit, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (
        (-signal.SIGXFSZ, "") if killed else (2, "gamrec: m/soup.gam: File too large\n")
    )
    assert (tmp_path / "m/soup.gam").read_bytes() == (model_folder / "soup.gam").read_bytes()
    assert len(gam.load_models(tmp_path / "m")) == 3


def test_match_draws_two_views(gamrec, sweep, tmp_path):
    write_images(tmp_path / "p", [sweep[0].image, sweep[8].image])
    status, output, _ = gamrec("match", "p/00.png", "p/01.png", "--json")
    assert status == 0
    assert len(json.loads(output)["inliers"]) > 200
    assert cv2.imread("00_01_matches.png").shape == (480, 1280, 3)
