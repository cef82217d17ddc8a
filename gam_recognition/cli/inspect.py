"""gamrec inspect."""

import argparse
from pathlib import Path
from typing import Any

from gam_recognition.cli.console import say
from gam_recognition.cli.options import command
from gam_recognition.drawing.models import draw_model
from gam_recognition.io.images import write_image
from gam_recognition.io.model_file import load_model
from gam_recognition.io.outputs import Kind, check_output, free_name
from gam_recognition.teaching.summary import summarise


def add_commands(commands: Any) -> None:
    parser = command(commands, "inspect", inspect)
    parser.add_argument("model", type=Path, metavar="MODEL", help="a .gam file")
    parser.add_argument(
        "--picture", type=Path, metavar="FILE", help="default: NAME.gam.png beside the model"
    )


def inspect(options: argparse.Namespace) -> None:
    """Show what was learned, as text and as a picture."""
    model = load_model(options.model)
    check_output(options.picture, Kind.MODEL_PICTURE, [options.model])
    say(str(summarise(model)))
    # Not NAME.png, which may be the user's photo.
    default = options.model.with_name(options.model.name + ".png")
    picture = options.picture or free_name(default, Kind.MODEL_PICTURE)
    write_image(picture, draw_model(model), Kind.MODEL_PICTURE)
    say(f"Picture: {picture}")
