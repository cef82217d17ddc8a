"""NumPy arrays of the core's records."""

from typing import Any

import numpy as np

from gam_recognition.base.pixels import Array


def records(kind: "np.dtype[np.void]", **fields: Any) -> Array:
    """The first field gives the length. Those that are left out are zero."""
    array = np.zeros(len(next(iter(fields.values()))), kind)
    for name, values in fields.items():
        array[name] = values
    return array


def to_rows(array: Array) -> Array:
    """As files and messages hold records: a row of numbers each."""
    number = array.dtype[0].base
    return np.ascontiguousarray(array).view(number).reshape(-1, array.itemsize // number.itemsize)


def from_rows(rows: Array, kind: "np.dtype[np.void]") -> Array:
    return np.ascontiguousarray(rows, kind[0].base).reshape(-1).view(kind)


def shuffled(rows: Array) -> Array:
    """The same order every time."""
    return rows[np.random.default_rng(1).permutation(len(rows))]


def joined(arrays: list[Array]) -> Array:
    """NumPy's own concatenation compares the fields anew for each array, which is slow."""
    return from_rows(np.concatenate([to_rows(array) for array in arrays]), arrays[0].dtype)
