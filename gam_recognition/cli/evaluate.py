"""gamrec eval."""

import argparse
import json
from pathlib import Path
from typing import Any

from gam_recognition.base.errors import InputError
from gam_recognition.cli.batch import Batch, add_batch_options
from gam_recognition.cli.console import BAD_INPUT, complain
from gam_recognition.cli.options import command
from gam_recognition.evaluation.gallery import Gallery
from gam_recognition.evaluation.labels import Truth, TruthTable
from gam_recognition.evaluation.metrics import Evaluation
from gam_recognition.evaluation.pose_errors import PoseMeter
from gam_recognition.evaluation.report import write_report
from gam_recognition.evaluation.table import summary_text
from gam_recognition.evaluation.truth_files import read_truth, truth_from_tf
from gam_recognition.io.outputs import Kind, check_output

_MINIMA = ("recall", "precision", "ap")
_BELOW_MINIMUM = 1


def add_commands(commands: Any) -> None:
    parser = command(commands, "eval", evaluate)
    parser.add_argument(
        "source", type=Path, metavar="SOURCE", help="a bag, a video or a folder of images"
    )
    add_batch_options(parser)
    parser.add_argument(
        "--truth",
        metavar="FILE",
        help="names per frame (JSON, CSV), COCO or BOP; or tf, or tf:PREFIX, for a bag's TF frames",
    )
    parser.add_argument(
        "--report",
        type=Path,
        metavar="FILE.html",
        help="write a report with curves, timelines and the worst cases",
    )
    parser.add_argument(
        "--iou",
        type=float,
        default=0.5,
        metavar="X",
        help="least overlap with a true box or mask; default: %(default)s",
    )
    parser.add_argument(
        "--taught-only",
        action="store_true",
        help="leave out the truth's objects that have no model, instead of counting them as missed",
    )
    for name in _MINIMA:
        parser.add_argument(
            f"--min-{name}",
            type=float,
            metavar="X",
            help=f"exit with status 1 if the {name} is lower",
        )


def evaluate(options: argparse.Namespace) -> int:
    minima = {
        name: least for name in _MINIMA if (least := getattr(options, f"min_{name}")) is not None
    }
    if minima and not options.truth:
        raise InputError("a minimum needs --truth")
    if not all(0 <= value <= 1 for value in (options.iou, *minima.values())):
        raise InputError("--iou and the minima lie between 0 and 1")
    batch = Batch(options, [options.source], near_misses=bool(options.truth))
    inputs = [options.truth, *(source.name for source in batch.sources)]
    check_output(options.report, Kind.REPORT, inputs)
    if not batch.sources:
        return BAD_INPUT
    truth = _open_truth(options.truth, batch) if options.truth else None
    meters = {name: PoseMeter.of(surface) for name, surface in batch.surfaces.items() if truth}
    evaluation = Evaluation(
        batch.recognizer.objects,
        min_overlap=options.iou,
        meters=meters,
        count_untaught=not options.taught_only,
    )
    gallery = Gallery(batch.recognizer.objects)
    for frame, result, tracked in batch.results():
        mistakes = evaluation.add(result, truth(frame) if truth else None, tracked=tracked)
        if options.report:
            gallery.add(frame, result, mistakes)
    if not evaluation.frames:
        return BAD_INPUT
    summary = evaluation.summary()
    _check_truth(options, truth, summary)

    print(json.dumps(summary) if options.json else summary_text(summary))
    if options.report:
        write_report(options.report, str(options.source), evaluation, gallery, options.min_score)
    short = {
        name: least for name, least in minima.items() if (summary["overall"][name] or 0) < least
    }
    for name, least in short.items():
        complain(f"{name} {summary['overall'][name] or 0:.3f} is below the minimum of {least}")
    return BAD_INPUT if batch.failed else _BELOW_MINIMUM if short else 0


def _open_truth(name: str, batch: Batch) -> Truth:
    if name.partition(":")[0] == "tf":
        return truth_from_tf(batch.recognizer.objects, name.partition(":")[2])
    return read_truth(
        Path(name),
        batch.recognizer.objects,
        [source.name for source in batch.sources if not source.is_stream],
    )


def _check_truth(options: argparse.Namespace, truth: Truth | None, summary: dict[str, Any]) -> None:
    if isinstance(truth, TruthTable):
        if not summary["labelled_frames"]:
            raise InputError(
                f"{options.truth}: none of its frames, such as {truth.unused[0]}, is in "
                f"{options.source}"
            )
        if truth.unused:
            complain(
                f"{options.truth}: {len(truth.unused)} of its frames, such as {truth.unused[0]}, "
                f"are not in {options.source}"
            )
    elif truth and not summary["overall"]["present"]:
        raise InputError(
            f"{options.source}: TF connects the camera to no frame that is named after an object"
        )
