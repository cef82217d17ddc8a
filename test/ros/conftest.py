from itertools import count

import pytest
from harness import Robot

from gam_recognition.nodes.runner import ros_context, stay_on_this_machine

_namespaces = count()


@pytest.fixture(scope="session")
def context():
    stay_on_this_machine()
    with ros_context([]):
        yield


@pytest.fixture(scope="module")
def module_robot(context):
    """Each robot has a namespace of its own, so no test hears the echo of an earlier one."""
    with Robot(f"robot{next(_namespaces)}") as robot:
        yield robot


@pytest.fixture
def robot(context):
    with Robot(f"robot{next(_namespaces)}") as own:
        yield own
