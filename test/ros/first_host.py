"""Runs inside the first network namespace of test_hosts.py. Its arguments start the second host."""

import subprocess
import sys

from harness import Robot

from gam_recognition.nodes.runner import ros_context
from gam_recognition.synthetic.scenes import sweep

with ros_context([]), Robot("cell") as robot:
    robot.frame, robot.compressed = next(sweep(90)), True
    robot.start("model_builder", "view_matcher", "gam_scorer", models=sys.argv[1], shares=2)
    for _ in range(2):
        robot.sees(["cereal", "soup"])
        robot.diagnoses("gam_scorer", "no view_matcher looks for leaflet")
        second = subprocess.Popen(sys.argv[2:])
        robot.callback(second.kill)
        assert robot.sees(["cereal", "leaflet", "soup"]).searched == ["cereal", "leaflet", "soup"]
        second.kill()
    robot.sees(["cereal", "soup"])
