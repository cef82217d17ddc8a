"""No command loses a file of the user's."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import detections_in, write_camera, write_images

import gam_recognition as gam
from gam_recognition.synthetic.render import sensed_depth

GAMREC = [sys.executable, "-m", "gam_recognition"]


@pytest.fixture
def files(gamrec, tmp_path, model_folder, sweep):
    shutil.copytree(model_folder, tmp_path / "m")
    write_images(tmp_path / "scenes", [frame.image for frame in sweep[:2]])
    write_images(tmp_path / "depth", [sensed_depth(frame) for frame in sweep[:2]])
    write_camera(tmp_path / "camera.yaml", sweep[0].camera)
    for name in ("photo.png", "recording.mp4", "notes.html", "m/soup.gam.png"):
        (tmp_path / name).write_text("the user's")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    yield
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize(
    "command",
    [
        "eval scenes --models m --report m/soup.gam",
        "eval scenes --models m --report notes.html",
        "detect scenes --models m --video recording.mp4",
        "inspect m/soup.gam --picture photo.png",
        "match scenes/00.png scenes/01.png --picture photo.png",
    ],
)
def test_a_named_output_replaces_no_other_file(gamrec, files, command):
    status, output, errors = gamrec(*command.split())
    assert (status, output) == (2, "")
    assert "exists, and is not an earlier" in errors


@pytest.mark.parametrize(
    ("command", "written"),
    [
        (
            "detect scenes --models m --camera camera.yaml --depth depth --overlay depth",
            ["depth/00_overlay.png", "depth/01_overlay.png"],
        ),
        (
            "detect scenes --models m --overlay scenes",
            ["scenes/00_overlay.png", "scenes/01_overlay.png"],
        ),
        ("inspect m/soup.gam", ["m/soup.gam_picture.png"]),
        ("eval scenes --models m --report a.html --video a.avi", ["a.avi", "a.html"]),
        ("match scenes/00.png scenes/01.png", ["00_01_matches.png"]),
    ],
)
def test_a_second_run_replaces_only_what_the_first_wrote(gamrec, files, command, written):
    before = set(Path().rglob("*"))
    for _ in range(2):
        assert gamrec(*command.split())[0] == 0
        assert sorted(map(str, set(Path().rglob("*")) - before)) == written


def test_an_output_of_another_kind_is_kept(gamrec, files):
    gamrec("detect", "scenes", "--models", "m", "--overlay", "found")
    assert gamrec("inspect", "m/soup.gam", "--picture", "found/00.png")[0] == 2


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv"])
def test_names_that_are_not_utf_8(gamrec, files, photos, suffix):
    folder = Path(os.fsdecode(b"caf\xe9"))
    shutil.copytree("scenes", folder)
    (folder / "00.png").rename(folder / os.fsdecode(b"\xe0.png"))
    video = folder / os.fsdecode(b"\xe9" + suffix.encode())
    assert gamrec("detect", folder, "--models", "m", "--overlay", "found", "--video", video)[0] == 0
    assert sorted(os.listdir(b"found")) == [b"01.png", b"\xe0.png"]  # noqa: PTH208
    status, output, _ = gamrec("detect", video, "--models", "m", "--json")
    assert (status, [len(found) for found in detections_in(output)]) == (0, [3, 3])
    photo = (write_images(Path("one"), [photos[0].image]) / "00.png").rename(
        folder / f"{folder}.png"
    )
    assert gamrec("teach", "box", photo, "--models", folder)[0] == 0
    assert gamrec("inspect", folder / "box.gam")[0] == 0


def test_edits_at_the_same_time_all_survive(model_folder, tmp_path):
    path = shutil.copy(model_folder / "cereal.gam", tmp_path)
    edits = [
        subprocess.Popen([*GAMREC, "edit", path, "--grasp", name, "0", "320,240"], cwd=tmp_path)
        for name in "abc"
    ]
    assert [edit.wait() for edit in edits] == [0, 0, 0]
    assert sorted(gam.summarise(gam.load_model(path)).grasp_points) == ["a", "b", "c", "front"]


def test_ctrl_c_during_the_imports_prints_no_traceback(tmp_path):
    program = subprocess.Popen(
        [sys.executable, "-X", "importtime", *GAMREC[1:], "detect", "a", "--models", "b"],
        stderr=subprocess.PIPE,
        text=True,
        cwd=tmp_path,
    )
    next(line for line in program.stderr if "numpy" in line)
    program.send_signal(signal.SIGINT)
    assert "Traceback" not in program.stderr.read()
    assert program.wait() == 130
