"""gamrec edit."""

import argparse
import math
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
from gam_recognition.model.joints import REVOLUTE, Reading
from gam_recognition.model.model import Model
from gam_recognition.teaching.editing import delete_part, merge_parts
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
        help="widen a joint's or part's search range, by 30deg, 20px or 50mm",
        **repeated,
    )
    parser.add_argument(
        "--merge", nargs=2, metavar=("KEPT", "OTHER"), help="make two parts one", **repeated
    )
    parser.add_argument("--delete", metavar="PART", help="delete a part and its joint", **repeated)
    parser.add_argument(
        "--reading",
        nargs=4,
        metavar=("JOINT", "POSITION=VALUE", "POSITION=VALUE", "UNIT"),
        help="map a joint to a scale, as in: needle 0deg=1 -69deg=2 bar",
        **repeated,
    )
    # A position may start with a minus sign.
    parser._negative_number_matcher = re.compile(r"-\.?\d")


def edit(options: argparse.Namespace) -> None:
    changes = ("grasp", "remove_grasp", "rename", "widen", "merge", "delete", "reading")
    if not any(getattr(options, change) for change in changes):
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
    for kept, other in options.merge:
        model = merge_parts(model, kept, other)
    for name in options.delete:
        model = delete_part(model, name)
    for old, new in options.rename:
        model = model.renamed(old, new)
    for name, amount in options.widen:
        number, unit = _amount(amount, "--widen takes an amount such as 30deg, 20px or 50mm")
        key = {"deg": "degrees", "px": "pixels", "mm": "metres"}[unit]
        model = model.widened(name, **{key: number / 1000 if unit == "mm" else number})
    for name, *pairs, unit in options.reading:
        (first, low), (second, high) = (_marked(model, name, pair) for pair in pairs)
        model = model.with_reading(name, Reading((first, second), (low, high), unit))
    return model


def _amount(text: str, advice: str) -> tuple[float, str]:
    if not (parsed := re.fullmatch(r"(-?\d*\.?\d+)\.? ?(deg|px|mm)", text)):
        raise InputError(f"{advice}, not {text!r}")
    return float(parsed[1]), parsed[2]


def _marked(model: Model, name: str, pair: str) -> tuple[float, float]:
    """A position in the joint's own unit, and its value."""
    (position, _, value), advice = pair.partition("="), "--reading takes pairs such as -69deg=2"
    number, unit = _amount(position, advice)
    for joint in (joint for joint in model.joints if joint.name == name):
        if unit != (own := "deg" if joint.type == REVOLUTE else "mm" if joint.line else "px"):
            raise InputError(f"the positions of {name} are in {own}")
    try:
        return number * {"deg": math.pi / 180, "px": 1, "mm": 0.001}[unit], float(value)
    except ValueError:
        raise InputError(f"{advice}, not {pair!r}") from None
