"""gamrec run and replay. They import ROS only when they are called."""

import argparse
import signal
import time
from contextlib import nullcontext, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gam_recognition.base.errors import InputError
from gam_recognition.cli.console import Warnings, complain, frame_bar
from gam_recognition.cli.options import add_models, add_source_options, command, source_options
from gam_recognition.io.sources import open_sources


def add_commands(commands: Any) -> None:
    parser = command(commands, "run", run)
    add_models(parser)
    parser.add_argument(
        "--image", default="image", metavar="TOPIC", help="camera topic, raw or compressed"
    )
    parser.add_argument(
        "--camera-info", metavar="TOPIC", help="if it does not lie beside the image topic"
    )
    parser.add_argument("--depth", metavar="TOPIC", help="depth, registered to the image")
    parser.add_argument(
        "--photos", type=Path, metavar="DIR", help="folder that the teach action may read from"
    )
    parser.add_argument("--namespace", metavar="NS", help="one for each camera")
    parser.add_argument(
        "--params", type=Path, metavar="YAML", help="parameter file, like config/parameters.yaml"
    )
    parser.add_argument(
        "-p",
        "--param",
        action="append",
        default=[],
        metavar="NAME:=VALUE",
        help="for the nodes that have it",
    )

    parser = command(commands, "replay", replay)
    parser.add_argument(
        "source", type=Path, metavar="SOURCE", help="a bag, a video or a folder of images"
    )
    add_source_options(parser)
    parser.add_argument(
        "--models", type=Path, metavar="DIR", help="start the nodes too, and end them afterwards"
    )


def require_ros() -> None:
    if not (find_spec("rclpy") and find_spec("gam_recognition.msg")):
        raise InputError(
            "this needs the ROS 2 package: source its colcon workspace, or run `make` and use "
            "`tools/run gamrec`"
        )


def run(options: argparse.Namespace) -> None:
    require_ros()
    from gam_recognition.nodes.graph import NodeGraph

    parameters = {
        "models": options.models.absolute(),
        **({"photos": options.photos.absolute()} if options.photos else {}),
    }
    for assignment in options.param:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"-p takes NAME:=VALUE, not {assignment!r}")
        parameters[name.removesuffix(":")] = value
    if options.params and not options.params.is_file():
        raise InputError(f"{options.params}: no such file")
    namespace = options.namespace and "/" + options.namespace.strip("/")
    topics = {
        "image": options.image,
        # A bare camera_info would mean the one beside the image.
        "camera_info": f"{namespace or ''}/camera_info"
        if options.camera_info == "camera_info"
        else options.camera_info,
        "depth": options.depth,
        "__ns": namespace,
    }
    extra = ["--params-file", str(options.params)] if options.params else []
    # A script that starts us in the background hands down an ignored SIGINT.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        NodeGraph(
            parameters, {name: to for name, to in topics.items() if to}, extra=extra
        ) as graph,
    ):
        complain(f"looking for the objects of {options.models} on {options.image}; Ctrl-C ends it")
        while True:
            time.sleep(0.2)
            graph.respawn()


def replay(options: argparse.Namespace) -> None:
    require_ros()
    from gam_recognition.nodes.graph import NodeGraph
    from gam_recognition.nodes.player import Player
    from gam_recognition.nodes.runner import ros_context

    sources = open_sources(options.source, source_options(options), Warnings())
    frames = detections = 0
    settings = {"models": options.models and options.models.absolute(), "use_sim_time": True}
    with (
        NodeGraph(settings) if options.models else nullcontext(),
        ros_context(),
        frame_bar(sum(source.length or 0 for source in sources)) as count_frame,
    ):
        player = Player(clock=True)
        for frame in (frame for source in sources for frame in source.frames()):
            detections += len({d.id for a in player.play(frame).values() for d in a.detections})
            frames += 1
            count_frame()
    print(f"{frames} frames answered, with {detections} detections")
