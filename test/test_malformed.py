"""Meshes and URDFs that are spoiled at random. Each is refused in one line, or works."""

import re

import numpy as np
import pytest
import trimesh
from helpers import LAPTOP

import gam_recognition as gam
from gam_recognition.synthetic.solids import SOLIDS, mesh_of

NUMBERS = [b"nan", b"inf", b"-1", b"0", b"1e-30", b"1e30", b"99999999999", b"", b"x", b"0,5"]


def spoiled(content, random):
    place, kind = random.integers(len(content)), random.integers(6)
    lines = content.splitlines(keepends=True)
    line = random.integers(len(lines))
    if kind == 0:
        return content[:place]
    if kind == 1:
        return content[:place] + random.bytes(4) + content[place + 4 :]
    if kind == 2:
        return b"".join(
            lines[:line] + lines[line : line + 1] * random.choice([0, 2]) + lines[line + 1 :]
        )
    numbers = list(re.finditer(rb"-?\d+\.?\d*", content))
    number = numbers[random.integers(len(numbers))]
    wild = NUMBERS[random.integers(len(NUMBERS))]
    return content[: number.start()] + wild + content[number.end() :]


def outcomes(path, content, count, read):
    """What is read of the spoiled copies that are not refused."""
    random, kept = np.random.default_rng(1), []
    for _ in range(count):
        path.write_bytes(spoiled(content, random))
        try:
            kept.append(read(path))
        except gam.InputError as error:
            assert path.name in str(error) and "\n" not in str(error)
    assert 0 < len(kept) < count
    return kept


def assert_sound(mesh):
    assert 0 <= mesh.faces.min() <= mesh.faces.max() < len(mesh.vertices)
    assert 0.001 <= np.ptp(mesh.vertices[mesh.faces].reshape(-1, 3), axis=0).max() <= 5


@pytest.mark.parametrize("kind", ["obj", "stl", "stl_ascii", "ply", "glb"])
def test_a_spoiled_mesh(kind, tmp_path):
    bracket = mesh_of(SOLIDS["bracket"])
    content = trimesh.Trimesh(bracket.vertices, bracket.faces).export(file_type=kind)
    content = content.encode() if isinstance(content, str) else content
    meshes = outcomes(tmp_path / f"a.{kind[:3]}", content, 150, gam.read_mesh)
    for mesh in meshes:
        assert_sound(mesh)
    strangest = max(meshes, key=lambda mesh: abs(mesh.vertices).max())
    assert gam.teach("a", mesh=strangest).root.surface.size.max() <= 5


def test_a_spoiled_urdf(tmp_path):
    robots = outcomes(tmp_path / "a.urdf", LAPTOP.encode(), 150, gam.read_urdf)
    for robot in robots:
        assert len(robot.joints) == len(robot.links) - 1
        for link in robot.links:
            assert_sound(link.mesh)
    for number, robot in enumerate(robots[:6]):
        path = gam.save_model(gam.teach_robot(f"a{number}", robot), tmp_path)
        assert len(gam.load_model(path).joints) == len(robot.joints)
