"""Starting and ending a ROS process."""

import os
import shutil
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import rclpy
from ament_index_python.packages import get_package_share_directory
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from gam_recognition.base import deferred
from gam_recognition.base.errors import InputError

_DOMAINS = range(215, 232)
"""Their ports lie above those that Linux hands out."""
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_SHARED_MEMORY_NEEDED = 400 << 20
_OLD_VARIABLE_DISTROS = ("", "humble", "iron", "jazzy")


def use_transport_profile() -> None:
    """Give Fast DDS room for images, unless the user has a profile of their own."""
    if any(name in os.environ for name in _PROFILE_VARIABLES) or any(
        Path().glob("DEFAULT_FAST*_PROFILES.xml")
    ):
        return
    if shutil.disk_usage("/dev/shm").free < _SHARED_MEMORY_NEEDED:  # As in a default container.
        return
    variable = _PROFILE_VARIABLES[os.environ.get("ROS_DISTRO", "") not in _OLD_VARIABLE_DISTROS]
    os.environ[variable] = str(
        Path(get_package_share_directory("gam_recognition"), "config", "fastdds.xml")
    )


@cache
def _claim_domain() -> tuple[int, socket.socket]:
    """One that none of our other programs has. The socket's name holds it until we end."""
    claim = socket.socket(socket.AF_UNIX)
    for domain in _DOMAINS:
        with suppress(OSError):
            claim.bind(f"\0gam_recognition/domain/{domain}")
            return domain, claim
    raise InputError(f"{len(_DOMAINS)} demos or tests run on this machine already")


def stay_on_this_machine() -> None:
    """For this process and its children, so that a demo or a test never talks to a real robot."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_DOMAIN_ID"] = str(_claim_domain()[0])
    os.environ.pop("ROS_STATIC_PEERS", None)
    os.environ.pop("ROS_DISCOVERY_SERVER", None)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


@contextmanager
def ros_context(arguments: list[str] | None = None) -> Iterator[None]:
    """rclpy, with signals left to Python, so that nodes can still publish while they end."""
    use_transport_profile()
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield
    finally:
        rclpy.try_shutdown()


def run_node(make: Callable[[], Any]) -> int:
    stopping: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: stopping.append(received))
    deferred.import_all()
    with ros_context():
        try:
            node = make()
        except ParameterException as error:
            print(
                f"{Path(sys.argv[0]).name}: {' '.join(map(str, error.args[:1]))}",
                *error.args[1:],
                file=sys.stderr,
            )
            return 2
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        node.begin()
        while not stopping:
            executor.spin_once(timeout_sec=0.2)
        node.end()
        node.destroy_node()
    return 0
