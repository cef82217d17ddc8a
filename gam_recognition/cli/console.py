"""Messages and progress bars, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from gam_recognition.base.names import printable
from gam_recognition.base.progress import Progress

BAD_INPUT = 2

_bars: list[Any] = []
"""Those that are shown."""


def _write(text: str, file: TextIO) -> None:
    (_bars[0].write if _bars else print)(text, file=file)


def complain(message: str) -> None:
    _write("gamrec: " + " ".join(printable(message).splitlines()), sys.stderr)


def say(text: str) -> None:
    """A result, on standard output, clear of any progress bar."""
    _write(printable(text), sys.stdout)
    sys.stdout.flush()


class Warnings:
    """Says each thing once."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def __call__(self, message: str) -> None:
        if message and message not in self._said:
            self._said.add(message)
            complain(message)


@contextmanager
def _bar(**options: Any) -> Iterator[Any]:
    """Only on a terminal."""
    from tqdm import tqdm  # It takes as long to import as a photo takes to search.

    with tqdm(disable=None, leave=False, **options) as shown:
        _bars.append(shown)
        try:
            yield shown
        finally:
            _bars.pop()


@contextmanager
def frame_bar(total: int) -> Iterator[Callable[[], object]]:
    """Gives what to call after each frame. A total of 0 is unknown."""
    if total == 1:
        yield lambda: None
    else:
        with _bar(total=total, unit="frame") as shown:
            yield shown.update


@contextmanager
def progress_bar() -> Iterator[Progress]:
    with _bar(bar_format="{l_bar}{bar}| {elapsed}") as shown:

        def progress(stage: str, done: int, total: int) -> None:
            shown.total, shown.n = total, done
            shown.set_description(stage)

        yield progress
