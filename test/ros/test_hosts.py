"""Two hosts, as network namespaces that are joined only to each other."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ament_index_python.packages import get_package_prefix

ADDRESSES = ("10.213.0.1", "10.213.0.2")


@pytest.fixture
def hosts(context):
    """For each host, the words that run a command on it."""
    names = [f"gam{os.getpid()}{side}" for side in "ab"]
    if (
        not shutil.which("ip")
        or subprocess.run(["ip", "netns", "add", names[0]], capture_output=True).returncode
    ):
        pytest.skip("needs root and iproute2, to create network namespaces")
    try:
        steps = [
            f"netns add {names[1]}",
            f"link add wire netns {names[0]} type veth peer wire netns {names[1]}",
        ]
        for name, address in zip(names, ADDRESSES, strict=True):
            steps += [
                f"-n {name} address add {address}/30 dev wire",
                f"-n {name} link set wire up",
                f"-n {name} link set lo up",
            ]
        for step in steps:
            subprocess.run(["ip", *step.split()], check=True)
        # Each has shared memory of its own, so that everything crosses the wire.
        own_memory = ["sh", "-c", 'mount -t tmpfs shm /dev/shm && exec "$@"', "sh"]
        yield [
            ["ip", "netns", "exec", name, *own_memory, "env", f"ROS_STATIC_PEERS={peer}"]
            for name, peer in zip(names, ADDRESSES[::-1], strict=True)
        ]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


def test_a_second_host_gets_its_models_over_ros_dies_and_returns(hosts, model_folder):
    matcher = Path(get_package_prefix("gam_recognition"), "lib/gam_recognition/view_matcher")
    second = [
        *hosts[1],
        matcher,
        "--ros-args",
        "-r",
        "__ns:=/cell",
        "-r",
        "__node:=view_matcher_1",
        "-r",
        "image:=cam/image",
        "-p",
        "share:=1",
        "-p",
        "shares:=2",
    ]
    script = Path(__file__).with_name("first_host.py")
    assert (
        subprocess.run([*hosts[0], sys.executable, script, model_folder, *second]).returncode == 0
    )
