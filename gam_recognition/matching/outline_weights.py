"""How the measures of an outline's fit are weighed. benchmarks/fit_weights.py makes the file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.base.records import to_rows

MEASURES = _core.OUTLINE["measures"].names or ()
PHOTO, MESH, MESH_WITH_DEPTH = KINDS = ("photo", "mesh", "mesh_with_depth")


def objections(sums: Array) -> Array:
    """The hidden units. Each can speak against a fit without limit, but never for it."""
    return np.minimum(sums, 0) - np.log1p(np.exp(-2 * abs(sums))) / 2


@dataclass(frozen=True, eq=False)
class Weights:
    """For one kind of fit. Each has a row for each measure."""

    ranking: Array
    """A column for each stage of the search, by which it chooses the fits that go on."""
    hidden: Array
    """Of a network with one hidden layer. Its last row is the bias."""
    output: Array
    """A row for each hidden unit, and the bias."""

    def log_odds(self, fits: Array) -> Array:
        """That each fit is right, if nothing else competes for its place."""
        units = objections(to_rows(fits["measures"]) @ self.hidden[:-1] + self.hidden[-1])
        return np.nan_to_num(units @ self.output[:-1] + self.output[-1], nan=-20)

    @cached_property
    def stages(self) -> Array:
        return np.ascontiguousarray(self.ranking.T, np.float32)

    @staticmethod
    def mean(folds: Sequence["Weights"]) -> "Weights":
        outputs = np.array([fold.output for fold in folds]) / len(folds)
        return Weights(
            np.mean([fold.ranking for fold in folds], axis=0),
            np.hstack([fold.hidden for fold in folds]),
            np.append(outputs[:, :-1], outputs[:, -1].sum()),
        )


@cache
def folds_of(kind: str) -> list[Weights]:
    """Each was fitted with other objects left out."""
    text = files("gam_recognition.matching").joinpath("outline_weights.json").read_text()
    return [
        Weights(
            np.array([fold["ranking"][name] for name in MEASURES]),
            np.array([fold["hidden"][name] for name in (*MEASURES, "bias")]),
            np.array(fold["output"]),
        )
        for fold in json.loads(text)[kind]
    ]


@cache
def _mean_of(kind: str) -> Weights:
    return Weights.mean(folds_of(kind))


def usual_weights(kind: str, _object: str) -> Weights:
    return _mean_of(kind)
