"""Libraries that take longer to import than a photo takes to search, and that few searches need."""

import threading
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["import_all", "ndimage", "networkx", "optimize", "spatial", "special"]

_NAMES = ("networkx", "scipy.ndimage", "scipy.optimize", "scipy.spatial", "scipy.special")
_IMPORTING = threading.RLock()
"""SciPy's import fails if two threads start it at once."""


def _imported(module: str) -> Any:
    with _IMPORTING:
        return import_module(module)


class _Deferred:
    """Unlike importlib's LazyLoader before Python 3.12, it may be used from several threads."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(_imported(self._module), name)


if TYPE_CHECKING:
    import networkx
    from scipy import ndimage, optimize, spatial, special
else:
    networkx, ndimage, optimize, spatial, special = map(_Deferred, _NAMES)


@cache
def import_all() -> None:
    """At the start of a stream, so that none of its later frames has to wait."""
    for name in _NAMES:
        _imported(name)
