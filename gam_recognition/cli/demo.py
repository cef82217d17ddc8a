"""gamrec demo."""

import argparse
import math
from collections import Counter
from contextlib import closing
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gam_recognition.api.saving import save_model
from gam_recognition.base.errors import InputError
from gam_recognition.cli.console import frame_bar, say
from gam_recognition.cli.options import command
from gam_recognition.cli.ros import require_ros
from gam_recognition.io.frame import SourceFrame
from gam_recognition.io.images import write_image
from gam_recognition.io.outputs import Kind, free_name
from gam_recognition.io.ros_images import decode_image
from gam_recognition.io.video import VideoWriter
from gam_recognition.synthetic.demo import demo_frames, demo_models, plain_models
from gam_recognition.teaching.summary import summarise


def add_commands(commands: Any) -> None:
    parser = command(commands, "demo", demo)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("demo"),
        metavar="DIR",
        help="for the picture and the video; default: %(default)s",
    )
    parser.add_argument("--frames", type=int, default=90, metavar="N", help="default: %(default)s")


def demo(options: argparse.Namespace) -> None:
    require_ros()
    if not 1 <= options.frames <= 3000:
        raise InputError("--frames takes 1 to 3000")
    with TemporaryDirectory() as folder:
        print("Teaching from rendered photos and a mesh...")
        for model in chain(demo_models(), plain_models()):
            save_model(model, folder)
            print(" ", str(summarise(model)).splitlines()[0])
        print("Streaming a scene through the nodes...")
        _stream(folder, options.out, options.frames)


def _stream(models: str, out: Path, count: int) -> None:
    from gam_recognition.nodes.graph import NodeGraph
    from gam_recognition.nodes.player import Player
    from gam_recognition.nodes.runner import ros_context, stay_on_this_machine

    stay_on_this_machine()
    seen: Counter[str] = Counter()
    picture = free_name(out / "demo.jpg", Kind.OVERLAY)
    film = free_name(out / "demo.mp4", Kind.VIDEO)
    with (
        NodeGraph({"models": models, "use_sim_time": True}),
        ros_context([]),
        closing(VideoWriter(film)) as video,
        frame_bar(count) as count_frame,
    ):
        player = Player(clock=True, overlays=True)
        for index, (image, camera) in enumerate(demo_frames(count)):
            answers = player.play(SourceFrame("demo", index, str(index), image, camera=camera))
            found = answers["detections"].detections
            seen.update(detection.object for detection in found)
            table = decode_image(answers["overlay"])
            video.write(table)
            count_frame()
            if index == 0:
                write_image(picture, table, Kind.OVERLAY)
    for detection in found:
        print(
            f"  {detection.object}: in {seen[detection.object]} of {count} frames; now "
            f"{_state(detection)}"
        )
    say(f"Wrote {picture} and {film}")


def _state(detection: Any) -> str:
    if detection.joints:
        return ", ".join(
            f"{joint.name} at {math.degrees(joint.position):.1f} deg" for joint in detection.joints
        )
    if not detection.has_pose:
        return f"without a pose: {detection.no_pose_reason}"
    position = detection.pose.pose.position
    return f"at {position.x:.3f}, {position.y:.3f}, {position.z:.3f} m"
