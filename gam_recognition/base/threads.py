"""How many threads are used."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from gam_recognition.base.errors import InputError

_Item = TypeVar("_Item")
_Done = TypeVar("_Done")

MAX_THREADS = 64
_DEFAULT_LIMIT = 4
"""A frame has too little work for more, and a robot has other uses for them."""


def thread_count(requested: int) -> int:
    """The requested number, or for 0 the processors that this process may use, up to four."""
    if not 0 <= requested <= MAX_THREADS:
        raise InputError(f"threads must be 0 to {MAX_THREADS}, not {requested}")
    return requested or min(len(os.sched_getaffinity(0)), _DEFAULT_LIMIT)


def each(
    work: Callable[[_Item], _Done],
    items: Iterable[_Item],
    threads: int,
    report: Callable[[int], None] = lambda _: None,
) -> list[_Done]:
    """In order. It pays for work in NumPy, OpenCV and the core, which release the GIL.

    `report` gets the number that are done, in the caller's thread, and may raise to cancel.
    """
    pool, done = ThreadPoolExecutor(threads), list[_Done]()
    try:
        for result in pool.map(work, items):
            done.append(result)
            report(len(done))
    finally:
        pool.shutdown(cancel_futures=True)
    return done
