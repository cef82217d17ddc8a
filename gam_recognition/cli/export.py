"""gamrec export."""

import argparse
from pathlib import Path
from typing import Any

from gam_recognition.base.errors import InputError
from gam_recognition.cli.console import say
from gam_recognition.cli.options import command
from gam_recognition.io.meshes import write_mesh
from gam_recognition.io.model_file import load_model
from gam_recognition.io.urdf_writer import write_urdf
from gam_recognition.teaching.robots import robot_of
from gam_recognition.teaching.solid import solid_of


def add_commands(commands: Any) -> None:
    parser = command(commands, "export", export)
    parser.add_argument("model", type=Path, metavar="MODEL", help="a .gam file")
    parser.add_argument("--mesh", type=Path, metavar="FILE", help="PLY, STL, OBJ or GLB, in metres")
    parser.add_argument(
        "--urdf", type=Path, metavar="FILE", help="parts and joints, with a folder of meshes"
    )
    parser.add_argument(
        "--metres-per-pixel",
        type=float,
        metavar="M",
        help="in the model image, for the URDF of parts that were taught without depth",
    )


def export(options: argparse.Namespace) -> None:
    if not (options.mesh or options.urdf):
        raise InputError("give --mesh or --urdf")
    model = load_model(options.model)
    if options.mesh:
        write_mesh(options.mesh, *solid_of(model))
        say(f"Wrote {options.mesh}")
    if options.urdf:
        write_urdf(options.urdf, model.name, robot_of(model, options.metres_per_pixel))
        say(f"Wrote {options.urdf}")
