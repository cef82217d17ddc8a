"""gamrec export."""

import argparse
from pathlib import Path
from typing import Any

from gam_recognition.cli.console import say
from gam_recognition.cli.options import command
from gam_recognition.io.meshes import write_mesh
from gam_recognition.io.model_file import load_model
from gam_recognition.teaching.solid import solid_of


def add_commands(commands: Any) -> None:
    parser = command(commands, "export", export)
    parser.add_argument("model", type=Path, metavar="MODEL", help="a .gam file")
    parser.add_argument(
        "--mesh", type=Path, required=True, metavar="FILE", help="PLY, STL, OBJ or GLB, in metres"
    )


def export(options: argparse.Namespace) -> None:
    """Write a model's mesh, in the frame of its poses."""
    write_mesh(options.mesh, *solid_of(load_model(options.model)))
    say(f"Wrote {options.mesh}")
