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
        if name not in ("suggested_min_score", "taught_recall")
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


def untaught_text(summary: dict[str, Any]) -> str:
    names, overall = ", ".join(summary["not_taught"]), summary["overall"]
    if "taught_recall" not in overall:
        return f"In the truth but not taught, and left out: {names}."
    return (
        f"In the truth but not taught, and so missed: {names}. The recall of the taught objects "
        f"alone is {_cell(overall['taught_recall'])}."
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
        blocks.append(untaught_text(summary))
    return "\n\n".join(blocks)
