"""Text files, and tables as spreadsheets save them."""

import csv
import json
import math
from pathlib import Path
from typing import Any

from gam_recognition.base.errors import InputError


def read_text(path: str | Path) -> str:
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it with that encoding")
    return text


def read_json(path: Path) -> Any:
    def finite(word: str) -> float:
        if not math.isfinite(number := float(word)):
            raise InputError(f"{path}: holds {word}, which is no number")
        return number

    try:
        return json.loads(read_text(path), parse_float=finite, parse_constant=finite)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: line {error.lineno}: not JSON ({error.msg})") from None


def read_rows(path: str | Path) -> list[tuple[int, list[str]]]:
    """Each line that has content, with its number and cells.

    A line is split at tabs, semicolons, bars or commas, whichever it has first in that order.
    """
    rows = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        delimiter = next((mark for mark in "\t;|" if mark in line.strip()), ",")
        try:
            cells = [
                cell.strip()
                for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            ]
        except csv.Error as error:
            raise InputError(f"{path}: line {number}: {error}") from None
        if any(cells):
            rows.append((number, cells))
    return rows
