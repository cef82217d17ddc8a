"""gamrec board."""

import argparse
from pathlib import Path
from typing import Any

from gam_recognition.cli.console import say
from gam_recognition.cli.options import command
from gam_recognition.drawing.board import DOTS_PER_INCH, draw_board
from gam_recognition.io.images import write_page
from gam_recognition.io.outputs import Kind


def add_commands(commands: Any) -> None:
    parser = command(commands, "board", board)
    parser.add_argument("file", type=Path, metavar="FILE", help="a .pdf or .png file to write")


def board(options: argparse.Namespace) -> None:
    write_page(options.file, draw_board(), DOTS_PER_INCH, Kind.BOARD)
    say(f"Wrote {options.file}. Print it at 100%, and check its width with a ruler.")
