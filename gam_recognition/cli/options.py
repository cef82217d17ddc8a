"""Arguments that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gam_recognition.geometry.depth import check_depth_scale
from gam_recognition.io.calibration import FORMATS, read_calibration
from gam_recognition.io.sources import SourceOptions


def command(
    commands: Any, name: str, run: Callable[[argparse.Namespace], int | None]
) -> argparse.ArgumentParser:
    parser = commands.choices[name]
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


def add_models(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models", type=Path, required=True, metavar="DIR", help="folder of model files"
    )


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads", type=int, default=0, metavar="N", help="default: one a processor, up to 4"
    )


def add_source_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--camera", type=Path, metavar="FILE", help=f"calibration: {FORMATS}")
    parser.add_argument(
        "--depth",
        type=Path,
        metavar="DIR",
        help="16-bit depth images, paired by stem",
    )
    parser.add_argument(
        "--depth-scale",
        type=float,
        metavar="METRES",
        help="of one unit of depth; default: as the calibration says, or else 0.001",
    )
    parser.add_argument("--topic", help="a bag's image topic, if it has several")
    parser.add_argument("--depth-topic", metavar="TOPIC", help="a bag's registered depth topic")


def source_options(options: argparse.Namespace, *, depth_optional: bool = False) -> SourceOptions:
    if options.depth_scale is not None:
        check_depth_scale(options.depth_scale)
    calibration = read_calibration(options.camera) if options.camera else None
    return SourceOptions(
        calibration,
        options.depth,
        options.depth_scale,
        options.topic,
        options.depth_topic,
        depth_optional,
    )
