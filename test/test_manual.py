"""The manual's commands and programs run, and its tables are true."""

import json
import re
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import trimesh
from helpers import camera_records, write_bag, write_camera, write_images

import gam_recognition as gam
from gam_recognition.cli.main import make_parser
from gam_recognition.geometry.transforms import quaternion_of
from gam_recognition.nodes.parameters import NODES
from gam_recognition.synthetic import mechanisms
from gam_recognition.synthetic.render import sensed_depth
from gam_recognition.synthetic.solids import SOLIDS, mesh_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def user_files(tmp_path_factory, photos, sweep):
    """The files that the manual speaks of. The rendered box plays the mug."""
    root, arm, lines = tmp_path_factory.mktemp("manual"), mechanisms.chain(), []
    for folder in ("photos/mug", "photos/depth", "scenes"):
        (root / folder).mkdir(parents=True)
    for index, photo in enumerate(photos):
        cv2.imwrite(str(root / f"photos/mug/{index}.jpg"), photo.image)
        cv2.imwrite(str(root / f"photos/depth/{index}.png"), sensed_depth(photo))
        pose = np.linalg.inv(photo.poses[0])
        lines.append(" ".join(map(str, (f"{index}.jpg", *pose[:3, 3], *quaternion_of(pose)))))
    (root / "photos/poses.txt").write_text("\n".join(lines))
    for index in range(2):
        cv2.imwrite(str(root / f"scenes/{index}.jpg"), sweep[8 * index].image)
    write_camera(root / "camera.yaml", photos[0].camera)
    write_bag(root / "recording", camera_records(sweep[:3]))
    (root / "truth.csv").write_text("frame,object\n0,mug\n1,mug\n2,mug\n")
    write_images(root / "arm/examples", [mechanisms.posed(arm, seed).image for seed in range(6)])
    cv2.imwrite(str(root / "arm/model.png"), mechanisms.model_image(arm))
    bracket = mesh_of(SOLIDS["bracket"])
    trimesh.Trimesh(1000 * bracket.vertices, bracket.faces).export(root / "bracket.stl")
    return root


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_programs_and_links(page, user_files, gamrec, models, tmp_path):
    text = page.read_text()
    shutil.copytree(user_files, tmp_path, dirs_exist_ok=True)
    if page.name == "evaluation.md":
        gam.save_model(models["cereal"], "models").rename("models/mug.gam")
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(block, {})
            continue
        for words in (shlex.split(line, comments=True) for line in block.splitlines()):
            if words[0] == "gamrec" and words[1] in ("run", "replay", "studio"):
                # They run until they are ended, and have tests of their own.
                make_parser(words[1:]).parse_args(words[1:])
            elif words[0] == "gamrec":
                status, _, errors = gamrec(*words[1:])
                assert status == 0, (words, errors)
            elif words[:2] == ["ros2", "launch"]:
                arguments = ElementTree.parse(ROOT / "launch" / words[3]).findall("arg")
                assert {word.split(":=")[0] for word in words[4:]} <= {
                    a.get("name") for a in arguments
                }
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / target).exists(), target


def test_the_reference_has_every_parameter():
    text = (ROOT / "docs/nodes.md").read_text()
    for parameter in {parameter for parameters in NODES.values() for parameter in parameters}:
        ending = re.escape(f"| `{json.dumps(parameter.default)}` | {parameter.description} |")
        assert re.search(rf"^\| `{parameter.name}` .*{ending}$", text, re.MULTILINE)
