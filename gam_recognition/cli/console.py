"""Messages and progress bars, on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from gam_recognition.base.names import printable
from gam_recognition.base.progress import Progress

BAD_INPUT = 2


def complain(message: str) -> None:
    tqdm.write("gamrec: " + " ".join(printable(message).splitlines()), file=sys.stderr)


def say(text: str) -> None:
    """A result, on standard output, clear of any progress bar."""
    tqdm.write(printable(text), file=sys.stdout)
    sys.stdout.flush()


class Warnings:
    """Says each thing once."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def __call__(self, message: str) -> None:
        if message and message not in self._said:
            self._said.add(message)
            complain(message)


def bar(**options: Any) -> "tqdm[Any]":
    """Only on a terminal."""
    return tqdm(disable=None, leave=False, **options)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    with bar(bar_format="{l_bar}{bar}| {elapsed}") as shown:

        def progress(stage: str, done: int, total: int) -> None:
            shown.total, shown.n = total, done
            shown.set_description(stage)

        yield progress
