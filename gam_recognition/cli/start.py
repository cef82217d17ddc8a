"""The entry of every program. It imports nothing heavy until Ctrl-C is taken care of."""

import os
import signal
from importlib import import_module

INTERRUPTED = 130


def start(module: str) -> int:
    """Run the `main` of a module."""
    # An exception would not do: compiled modules turn it into an ImportError.
    before = signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    main = import_module(module).main
    signal.signal(signal.SIGINT, before)
    return main()


def gamrec() -> int:
    return start("gam_recognition.cli.main")
