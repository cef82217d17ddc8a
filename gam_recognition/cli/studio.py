"""gamrec studio. It imports the web framework, and ROS, only when it is called."""

import argparse
import os
import signal
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from typing import Any

from gam_recognition.base.errors import InputError, pip_advice
from gam_recognition.cli.console import complain, say
from gam_recognition.cli.options import add_models, command
from gam_recognition.cli.ros import require_ros
from gam_recognition.io.model_folder import locked

_BEHIND_THE_NODES = 5
"""The niceness beside a live camera, so that the nodes come before watching and teaching."""


def add_commands(commands: Any) -> None:
    parser = command(commands, "studio", studio)
    add_models(parser)
    parser.add_argument(
        "--port", type=int, default=8642, metavar="N", help="0 takes a free one; default: 8642"
    )
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="to listen on; default: this machine only",
    )
    parser.add_argument("--image", metavar="TOPIC", help="the live camera; it needs ROS")
    parser.add_argument(
        "--camera-info", metavar="TOPIC", help="if it does not lie beside the image topic"
    )
    parser.add_argument("--depth", metavar="TOPIC", help="depth, registered to the image")
    parser.add_argument("--namespace", metavar="NS", help="of the running nodes")


def studio(options: argparse.Namespace) -> None:
    if not options.image and (options.camera_info or options.depth or options.namespace):
        raise InputError("--camera-info, --depth and --namespace need --image")
    if not 0 <= options.port <= 65535:
        raise InputError(f"a port is 0 to 65535, not {options.port}")
    if missing := [name for name in ("flask", "plotly") if not find_spec(name)]:
        raise InputError(f"the studio needs {pip_advice(' '.join(missing))}")
    from gam_recognition.studio.server import Server

    # A script that starts us in the background hands down an ignored SIGINT.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        live = None
        if options.image:
            require_ros()
            from gam_recognition.nodes.live_view import live_view

            os.nice(_BEHIND_THE_NODES)
            topics = options.image, options.camera_info, options.depth
            live = stack.enter_context(live_view(*topics, options.namespace))
        server = stack.enter_context(Server(options.models, options.host, options.port, live))
        say(server.address)
        complain("open that address in a browser; Ctrl-C ends the studio")
        if not server.is_private:
            complain("the connection is not encrypted; on a shared network, use an SSH tunnel")
        server.run()
    # Threads may be in the middle of teaching, and would fail noisily while Python winds down.
    with locked(options.models):
        os._exit(0)
