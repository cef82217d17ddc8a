"""What all nodes share: their domain, and their answer to a fault."""

import os
import subprocess
import sys

from gam_recognition.action import Teach
from gam_recognition.nodes.actions import Action
from gam_recognition.nodes.managed import ManagedNode


def test_two_demos_never_share_a_domain(context):
    code = "import os, gam_recognition.nodes.runner as r; r.stay_on_this_machine()\n"
    code += "print(os.environ['ROS_DOMAIN_ID'])"
    other = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert int(other) != int(os.environ["ROS_DOMAIN_ID"])


def test_a_fault_in_an_action_is_no_success(robot):
    async def execute(goal):
        raise MemoryError("too large")

    node = ManagedNode("model_builder")
    robot.callback(node.destroy_node)
    Action(node, Teach, "/faulty", execute)
    robot.executor.add_node(node)
    node.begin()
    result = robot.act(Teach, "/faulty")
    assert (result.error, "too large" in result.message) == (result.FAILED, True)
