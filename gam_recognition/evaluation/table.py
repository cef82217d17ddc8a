"""An evaluation's summary as rows of text."""

from typing import Any


def _cell(value: Any) -> str:
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def figure_rows(summary: dict[str, Any]) -> list[list[str]]:
    """A heading row, a row for each object, and one for all of them if there is truth."""
    figures = [
        *summary["objects"].items(),
        *([("all", summary["overall"])] if summary["labelled_frames"] else []),
    ]
    columns = [
        name
        for name in dict.fromkeys(key for _, own in figures for key in own)
        if name != "suggested_min_score"
    ]
    return [
        ["object", *columns],
        *([name, *(_cell(own.get(column)) for column in columns)] for name, own in figures),
    ]


def confusion_rows(summary: dict[str, Any]) -> list[list[str]]:
    rows = [[*map(str, own.values())] for own in summary["confusions"]]
    return [["true object", "was called", "times"], *rows]


def time_rows(summary: dict[str, Any]) -> list[list[str]]:
    rows = [[stage, *(f"{ms:.2f}" for ms in own.values())] for stage, own in summary["ms"].items()]
    return [["stage", "mean ms", "median ms", "p99 ms"], *rows]


def aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            [
                row[0].ljust(widths[0]),
                *(cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True)),
            ]
        )
        for row in rows
    )


def summary_text(summary: dict[str, Any]) -> str:
    blocks = [
        f"{summary['frames']} frames, {summary['labelled_frames']} with truth",
        aligned(figure_rows(summary)),
        *([aligned(confusion_rows(summary))] if summary["confusions"] else []),
        aligned(time_rows(summary)),
    ]
    if threshold := summary["overall"].get("suggested_min_score"):
        blocks.append(f"Best F1 on this data at --min-score {threshold:.2f}")
    if summary["not_taught"]:
        blocks.append(
            f"In the truth but not taught, so left out: {', '.join(summary['not_taught'])}"
        )
    return "\n\n".join(blocks)
