"""Teach an object from a few photos, then recognise it in clutter."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gam_recognition.api.exports import *  # noqa: F403
else:
    # Loaded at first use, so that the programs are in charge of Ctrl-C before NumPy is imported.
    def __getattr__(name: str) -> Any:
        if name.startswith("_") and name != "__all__":
            raise AttributeError(name)
        return getattr(import_module("gam_recognition.api.exports"), name)

    def __dir__() -> list[str]:
        return __getattr__("__all__")
