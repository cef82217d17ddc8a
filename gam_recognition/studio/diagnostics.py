"""The nodes' diagnostics in plain words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gam_recognition.nodes.live_view import NodeReport

_JOBS = {
    "view_matcher": "Searching the pictures",
    "gam_scorer": "Deciding what is where",
    "part_tracker": "Following mechanisms",
    "model_builder": "Keeping the objects",
}
_NEEDED = ("view_matcher", "gam_scorer")


def in_plain_words(reports: Sequence["NodeReport"]) -> list[dict[str, str]]:
    if not reports:
        text = "No node is running, so nothing is outlined. Start them with `gamrec run`."
        return [{"job": "Recognition", "node": "", "level": "error", "text": text}]
    lines = [(own.name, own.level, _text(own)) for own in reports]
    lines += [
        (name, "error", "Not running.")
        for name in _NEEDED
        if not any(own.name.startswith(name) for own in reports)
    ]
    return [
        {"job": _job(name), "node": name, "level": level, "text": text}
        for name, level, text in lines
    ]


def _job(node: str) -> str:
    return next((job for name, job in _JOBS.items() if node.startswith(name)), "Another node")


def _text(report: "NodeReport") -> str:
    rate, delay = (float(report.values.get(key) or 0) for key in ("rate_hz", "delay_ms"))
    causes = (
        [] if report.message == "OK" else [f"{report.message[:1].upper()}{report.message[1:]}."]
    )
    if rate:
        return " ".join([f"{rate:.3g} frames a second, {delay:.0f} ms behind the camera.", *causes])
    return " ".join(causes) or "Ready."
