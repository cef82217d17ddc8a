"""gamrec inspect."""

import argparse
import json
from pathlib import Path
from typing import Any

from gam_recognition.base.errors import InputError
from gam_recognition.cli.console import say
from gam_recognition.cli.options import command
from gam_recognition.drawing.models import draw_model
from gam_recognition.io.images import write_image
from gam_recognition.io.model_file import load_model
from gam_recognition.io.outputs import Kind, check_output, free_name
from gam_recognition.model.model import Model
from gam_recognition.teaching.summary import as_json, summarise


def add_commands(commands: Any) -> None:
    parser = command(commands, "inspect", inspect)
    parser.add_argument("model", type=Path, metavar="MODEL", help="a .gam file")
    parser.add_argument(
        "--picture", type=Path, metavar="FILE", help="default: NAME.gam.png beside the model"
    )
    parser.add_argument(
        "--json", action="store_true", help="print the summary as JSON, and draw only on request"
    )
    parser.add_argument(
        "--masks", type=Path, metavar="DIR", help="write the masks, to be mended and given back"
    )


def inspect(options: argparse.Namespace) -> None:
    model = load_model(options.model)
    check_output(options.picture, Kind.MODEL_PICTURE, [options.model])
    if options.masks:
        _write_masks(model, options.masks)
    say(json.dumps(as_json(model)) if options.json else str(summarise(model)))
    if options.json and not options.picture:
        return
    # Not NAME.png, which may be the user's photo.
    default = options.model.with_name(options.model.name + ".png")
    picture = options.picture or free_name(default, Kind.MODEL_PICTURE)
    write_image(picture, draw_model(model), Kind.MODEL_PICTURE)
    if not options.json:
        say(f"Picture: {picture}")


def _write_masks(model: Model, folder: Path) -> None:
    photos = [view for view in model.views if not view.rendered]
    paths = [folder / f"{Path(view.name).stem or 'view'}.png" for view in photos]
    if len(set(paths)) < len(paths):
        raise InputError("two photos have the same stem, so their masks would have one name")
    for path in paths:
        check_output(path, Kind.MASK)
    for view, path in zip(photos, paths, strict=True):
        write_image(path, view.mask_at(view.photo_size), Kind.MASK)
