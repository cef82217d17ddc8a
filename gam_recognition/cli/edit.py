"""gamrec edit."""

import argparse
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from gam_recognition.base.errors import InputError
from gam_recognition.cli.console import say
from gam_recognition.cli.options import command, numbers
from gam_recognition.grasping.points import mark_point
from gam_recognition.io.model_file import load_model, write_model
from gam_recognition.io.model_folder import locked
from gam_recognition.model.model import Model
from gam_recognition.teaching.summary import summarise


def add_commands(commands: Any) -> None:
    parser = command(commands, "edit", edit)
    parser.add_argument("model", type=Path, metavar="MODEL", help="a .gam file")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument(
        "--grasp",
        nargs=3,
        metavar=("NAME", "VIEW", "X,Y"),
        help="mark a grasp point at a pixel of a taught photo",
        **repeated,
    )
    parser.add_argument("--remove-grasp", metavar="NAME", help="remove a grasp point", **repeated)
    parser.add_argument(
        "--rename", nargs=2, metavar=("OLD", "NEW"), help="name a part or joint", **repeated
    )
    parser.add_argument(
        "--widen",
        nargs=2,
        metavar=("NAME", "BY"),
        help="widen a joint's or part's search range, by 30deg or 20px",
        **repeated,
    )


def edit(options: argparse.Namespace) -> None:
    """Mark grasp points, name parts and joints, or widen a range, without teaching again."""
    if not (options.grasp or options.remove_grasp or options.rename or options.widen):
        raise InputError("nothing to do; see gamrec edit --help")
    with locked(options.model.resolve().parent):
        model = _edit_points(_edit_parts(load_model(options.model), options), options)
        write_model(model, options.model.resolve())
    say(str(summarise(model)))


def _edit_points(model: Model, options: argparse.Namespace) -> Model:
    for name in options.remove_grasp:
        if all(mark.name != name for mark in model.marks):
            raise InputError(f"{model.name} has no grasp point {name}")
        model = replace(model, marks=tuple(mark for mark in model.marks if mark.name != name))
    for name, view, pixel in options.grasp:
        try:
            x, y = numbers(float, 2)(pixel)
        except argparse.ArgumentTypeError as error:
            raise InputError(f"--grasp: {error}") from None
        model = mark_point(model, name, view, x, y)
    return model


def _edit_parts(model: Model, options: argparse.Namespace) -> Model:
    for old, new in options.rename:
        model = model.renamed(old, new)
    for name, amount in options.widen:
        if not (parsed := re.fullmatch(r"(\d+\.?\d*) ?(deg|px)", amount)):
            raise InputError(f"--widen takes an amount such as 30deg or 20px, not {amount!r}")
        model = model.widened(
            name, **{"degrees" if parsed[2] == "deg" else "pixels": float(parsed[1])}
        )
    return model
