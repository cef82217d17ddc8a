"""Arguments that several commands share."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from gam_recognition.base.errors import InputError
from gam_recognition.io.calibration import read_camera
from gam_recognition.io.sources import SourceOptions


def command(
    commands: Any, name: str, run: Callable[[argparse.Namespace], int | None]
) -> argparse.ArgumentParser:
    """Its help is the docstring of `run`."""
    parser = commands.add_parser(
        name, help=(run.__doc__ or "").splitlines()[0], description=run.__doc__
    )
    parser.set_defaults(run=run)
    return parser


def numbers(kind: type, count: int) -> Callable[[str], tuple[Any, ...]]:
    def parse(text: str) -> tuple[Any, ...]:
        try:
            if len(values := tuple(kind(word) for word in text.split(","))) == count:
                return values
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(
            f"expected {count} numbers with commas between, not {text!r}"
        )

    return parse


def check_output(output: Path | None, inputs: Iterable[Path | str | None]) -> None:
    """A slip of the shell's completion must not cost the user a recording."""
    if output is None or not output.exists():
        return
    if any(path and Path(path).exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output}: this is an input; choose another name for the output")


def add_models(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models", type=Path, required=True, metavar="DIR", help="folder of model files"
    )


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads", type=int, default=0, metavar="N", help="default: one a processor, up to 4"
    )


def add_source_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--camera", type=Path, metavar="YAML", help="calibration, as camera_calibration writes it"
    )
    parser.add_argument(
        "--depth",
        type=Path,
        metavar="DIR",
        help="16-bit depth images in millimetres, paired by stem",
    )
    parser.add_argument("--topic", help="a bag's image topic, if it has several")
    parser.add_argument("--depth-topic", metavar="TOPIC", help="a bag's registered depth topic")


def source_options(options: argparse.Namespace) -> SourceOptions:
    camera = read_camera(options.camera) if options.camera else None
    return SourceOptions(camera, options.depth, options.topic, options.depth_topic)
