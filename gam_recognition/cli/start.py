"""The entry of every program. It imports nothing heavy until Ctrl-C is taken care of."""

import os
import signal
import sys
from importlib import import_module

from gam_recognition.cli.commands import modules_for

INTERRUPTED = 130


def start(module: str, *others: str) -> int:
    """Run the `main` of a module, which will need the `others`."""
    # Or its idle threads would spin for a tenth of a second after each product, on our cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # An exception would not do: compiled modules turn it into an ImportError.
    before = signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    first, *_ = map(import_module, (module, *others))
    signal.signal(signal.SIGINT, before)
    return first.main()


def gamrec() -> int:
    return start("gam_recognition.cli.main", *modules_for(sys.argv[1:]))
