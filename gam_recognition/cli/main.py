"""gamrec: teach objects from photos, and find them in images, videos, bags and camera streams."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from gam_recognition.base.errors import InputError
from gam_recognition.cli.commands import COMMANDS, modules_for
from gam_recognition.cli.console import BAD_INPUT, complain
from gam_recognition.cli.start import INTERRUPTED


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: {message} (see --help)\n")


def make_parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="gamrec", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary, description=summary)
    for module in modules_for(words):
        import_module(module).add_commands(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    # A launch file appends these; rclpy reads them from the process's own arguments.
    options = make_parser(words).parse_args(
        words[: words.index("--ros-args")] if "--ros-args" in words else words
    )
    try:
        return options.run(options) or 0
    except BrokenPipeError:  # As with `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except InputError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return INTERRUPTED
    return BAD_INPUT
