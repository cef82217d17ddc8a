"""What is said to a user whose machine lacks something."""

import os
import subprocess
import sys
from pathlib import Path

from gam_recognition.base.errors import pip_advice


def test_a_sourced_ros_is_checked_before_anything_is_built(tmp_path):
    (tmp_path / "share/rclpy").mkdir(parents=True)
    (tmp_path / "share/rclpy/package.xml").touch()
    script = Path(__file__).parents[1] / "tools/check-dependencies"
    environment = os.environ | {"AMENT_PREFIX_PATH": str(tmp_path)}
    run = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert run.returncode == 1
    assert "vision_msgs" in run.stderr
    assert "rclpy" not in run.stderr
    assert "rosdep install --from-paths" in run.stderr


def test_the_pip_advice_works_on_a_guarded_system(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", sys.base_prefix)
    monkeypatch.setattr("sysconfig.get_path", lambda _: tmp_path)
    assert "-m pip install mcap" in pip_advice("mcap")
    (tmp_path / "EXTERNALLY-MANAGED").touch()
    assert "--user --break-system-packages mcap" in pip_advice("mcap")
