"""The HTML report: one file, with nothing to fetch."""

from itertools import groupby
from pathlib import Path

import jinja2
import numpy as np

from gam_recognition.evaluation.curves import Curve
from gam_recognition.evaluation.gallery import Gallery
from gam_recognition.evaluation.metrics import ABSENT, FALSE, FOUND, MISSED, UNLABELLED, Evaluation
from gam_recognition.evaluation.table import confusion_rows, figure_rows, time_rows, untaught_text
from gam_recognition.io.outputs import Kind, writing

_STATES = {FOUND: "found", MISSED: "missed", FALSE: "false", UNLABELLED: "detected"}
_SEVERITY = (ABSENT, UNLABELLED, FOUND, MISSED, FALSE)
_COLUMNS = 1000


def _runs(timeline: bytearray) -> list[tuple[int, int, str]]:
    """Start, length and state, in frames. Where frames share a column, a mistake wins."""
    step = -(-len(timeline) // _COLUMNS)
    states = [
        max(timeline[i : i + step], key=_SEVERITY.index) for i in range(0, len(timeline), step)
    ]
    runs, start = [], 0
    for state, group in groupby(states):
        length = step * len(list(group))
        if state != ABSENT:
            runs.append((start, min(length, len(timeline) - start), _STATES[state]))
        start += length
    return runs


def _polyline(curve: Curve) -> str:
    points = np.column_stack([100 * curve.recall, 100 - 100 * curve.precision])
    points = np.vstack([points[:1] * (0, 1), points]).round(1)
    return " ".join(dict.fromkeys(f"{x},{y}" for x, y in points))


def write_report(
    path: Path, title: str, evaluation: Evaluation, gallery: Gallery, min_score: float
) -> None:
    summary = evaluation.summary()
    taught = evaluation.records.keys() - summary["not_taught"]
    curves = [
        (name, _polyline(record.curve), summary["objects"][name])
        for name, record in evaluation.records.items()
        if record.counts["present"] and name in taught
    ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True
    )
    page = environment.get_template("report.html").render(
        title=title,
        summary=summary,
        min_score=min_score,
        figures=figure_rows(summary),
        confusions=confusion_rows(summary),
        times=time_rows(summary),
        curves=curves,
        timelines={name: _runs(record.timeline) for name, record in evaluation.records.items()},
        untaught=summary["not_taught"] and untaught_text(summary),
        stages=gallery.stage_rows(),
        misses=gallery.misses.worst(),
        false_alarms=gallery.false_alarms.worst(),
    )
    with writing(path, Kind.REPORT) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
