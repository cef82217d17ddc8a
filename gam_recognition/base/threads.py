"""How many threads the core uses."""

import os

from gam_recognition.base.errors import InputError

MAX_THREADS = 64
_DEFAULT_LIMIT = 4
"""A frame has too little work for more, and a robot has other uses for them."""


def thread_count(requested: int) -> int:
    """The requested number, or for 0 the processors that this process may use, up to four."""
    if not 0 <= requested <= MAX_THREADS:
        raise InputError(f"threads must be 0 to {MAX_THREADS}, not {requested}")
    return requested or min(len(os.sched_getaffinity(0)), _DEFAULT_LIMIT)
