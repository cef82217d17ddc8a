"""The simulated robot of examples/pick."""

import json
import subprocess
import sys
from ctypes.util import find_library
from importlib.util import find_spec
from pathlib import Path

import pytest


def test_things_are_taught_found_and_lifted():
    if not find_spec("mujoco") or not find_library("OSMesa"):
        pytest.skip("needs mujoco and libosmesa6")
    script = Path(__file__).parents[2] / "examples/pick/simulate.py"
    command = [sys.executable, script, "soap", "flange", "--scenes", "2", "--json"]
    run = subprocess.run(command, capture_output=True, text=True, check=False, timeout=600)
    assert run.returncode == 0, run.stderr.splitlines()[::-1]  # A summary shows only the start.
    attempts = [json.loads(line) for line in run.stdout.splitlines()]
    assert [own["lifted"] for own in attempts] == [["soap"], ["soap"], ["flange"], ["flange"]]
