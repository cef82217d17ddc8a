"""The error that users are meant to read."""

import sys
import sysconfig
from pathlib import Path


class InputError(ValueError):
    """A bad image, name, file or option. The message is one line that names it and the cause."""


def pip_advice(packages: str) -> str:
    """A command that installs them for this Python, also where its system forbids plain pip."""
    in_venv = sys.prefix != sys.base_prefix
    guarded = not in_venv and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()
    options = "--user --break-system-packages " if guarded else ""
    return f"`{sys.executable} -m pip install {options}{packages}`"
