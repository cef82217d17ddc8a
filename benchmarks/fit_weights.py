"""Fit gam_recognition/matching/outline_weights.json anew, after a change to the outlines' measures.

There are several folds of weights, each fitted with a fifth of the objects left out. The product
takes their mean. The benchmarks take, for each object, the one that has never seen it.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from photo_sets import PhotoSets
from plain_sets import FOLDS, PlainSets
from scipy.optimize import minimize
from weight_examples import Example, collect

from gam_recognition.base.pixels import Array
from gam_recognition.matching.outline_weights import KINDS, MEASURES, objections

_FILE = Path(__file__).parents[1] / "gam_recognition/matching/outline_weights.json"
_ROUGH_ERRORS = (1.1, 0.85, 0.5)
"""At each stage of the search: up to which a fit is worth going on with."""
_UNITS, _DECAY = 8, 8.0
_TEMPERATURE = 0.4
"""Of the soft maximum that stands for the best of several fits."""
_ERROR_COST = 2.0
"""Log odds, by which a precise fit should lead one that is nearly wrong."""
_FOR = (
    *("size", "slender", "in_frame", "edge", "edge_weakest", "edge_strongest", "edge_coloured"),
    *("edge_lead", "contrast", "inner_edge", "colour_rim", "colour_inside", "colour_likely"),
    *("shading", "pattern", "hue_pattern", "palette", "proportions", "depth_agrees", "depth_step"),
)
_SIGNS = {name: 1 if name in _FOR else -1 for name in MEASURES} | {"coloured": 0, "depth_known": 0}
"""Whether a measure speaks for a fit or against it. Holding to that keeps new objects safe."""


def fit_ranking(examples: Sequence[Example], most_error: float) -> Array:
    """Linear weights under which a softmax over each list picks its right fits."""
    lists = [own for own in examples if own.errors.min() < most_error < own.errors.max()]
    measures = np.concatenate([own.measures for own in lists])
    spread = measures.std(axis=0) + 0.05
    measures = (measures - measures.mean(axis=0)) / spread
    owner = np.repeat(np.arange(len(lists)), [len(own.errors) for own in lists])
    right = np.concatenate([own.errors < most_error for own in lists])
    wanted = right / np.bincount(owner, right)[owner]

    def loss(weights: Array) -> tuple[float, Array]:
        scores = measures @ weights.astype(np.float32)
        odds = np.exp(scores.clip(-60, 60), dtype=float)
        totals = np.bincount(owner, odds)
        slope = (odds / totals[owner] - wanted).astype(np.float32) @ measures / len(lists)
        value = (np.log(totals).sum() - wanted @ scores) / len(lists)
        return value + 0.004 * weights @ weights, slope + 0.008 * weights

    return minimize(loss, np.zeros(len(MEASURES)), jac=True, method="L-BFGS-B").x / spread


@dataclass(frozen=True, eq=False)
class _Places:
    """A row for each fit, but for the weights, which are of the places."""

    inputs: Array
    errors: Array
    place: Array
    weights: Array

    @staticmethod
    def of(examples: Sequence[Example]) -> "_Places":
        measures, errors, places = (
            np.concatenate([getattr(own, field) for own in examples])
            for field in ("measures", "errors", "places")
        )
        _, first, place = np.unique(places, return_index=True, return_inverse=True)
        weights = np.repeat(
            [own.weight for own in examples], [len(own.errors) for own in examples]
        )[first]
        # A tracked fit has had no search.
        measures[:, MEASURES.index("response")] = 0
        if not measures[:, zoom := MEASURES.index("zoom")].any():
            return _Places(measures, errors, place, weights)
        # The sets were taught at the distance of their tests. Half of users' objects will not be.
        elsewhere = measures.copy()
        elsewhere[:, zoom] = abs(np.random.default_rng(1).normal(0, 1, len(measures)))
        return _Places(
            np.vstack([measures, elsewhere]),
            np.tile(errors, 2),
            np.append(place, place + len(first)),
            np.tile(weights / 2, 2),
        )

    def loss(self, odds: Array) -> tuple[float, Array]:
        """Of a choice between each place's best right fit, its best wrong one, and none."""
        count, right = len(self.weights), self.errors < 1
        powers = np.exp(odds.clip(-80, 80) / _TEMPERATURE, dtype=float)
        side = 2 * self.place + right
        sums = np.bincount(side, powers, 2 * count) + 1e-300
        best = sums**_TEMPERATURE
        total = 1 + best[::2] + best[1::2]
        precise = powers * right * np.exp(-_ERROR_COST * self.errors / _TEMPERATURE)
        wanted = np.bincount(self.place, precise, count)
        value = np.log(total) - _TEMPERATURE * np.log(np.where(wanted > 0, wanted, 1))
        slope = (best / sums)[side] * powers / total[self.place] - precise / (wanted + 1e-300)[
            self.place
        ]
        return self.weights @ value, (self.weights[self.place] * slope).astype(np.float32)


def fit_network(examples: Sequence[Example], seed: int) -> tuple[Array, Array]:
    """The hidden and the output weights."""
    data = _Places.of(examples)
    middle, spread = data.inputs.mean(axis=0), data.inputs.std(axis=0)
    scale = (spread > 0) / (spread + np.float32(0.03))
    inputs = np.pad((data.inputs - middle) * scale, ((0, 0), (0, 1)), constant_values=1)
    count = inputs.shape[1] * _UNITS
    decay = _DECAY * np.repeat([1, 0.05, 0.025, 0], [count - _UNITS, _UNITS, _UNITS, 1])
    signs = np.append(np.repeat([*(_SIGNS[name] for name in MEASURES), 0, 1], _UNITS), 0)
    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]

    def loss(values: Array) -> tuple[float, Array]:
        hidden, output = np.split(values.astype(np.float32), [count])
        units = objections(inputs @ hidden.reshape(-1, _UNITS))
        value, slope = data.loss(units @ output[:-1] + output[-1])
        inner = inputs.T @ (slope[:, None] * output[:-1] * (1 - np.exp(2 * units)))
        gradient = np.concatenate([inner.ravel(), slope @ units, [slope.sum()]])
        return value + values @ (decay * values), gradient + 2 * decay * values

    start = np.append(np.random.default_rng(seed).normal(0, 0.1, count), [0.5] * _UNITS + [0])
    fit = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 150}
    )
    hidden, output = fit.x[:count].reshape(-1, _UNITS), fit.x[count:]
    scaled = hidden[:-1] * scale[:, None]
    return np.vstack([scaled, hidden[-1] - middle @ scaled]), output


def fit_folds(
    sets: PlainSets, stages: Sequence[Sequence[Example]], kind: str
) -> list[dict[str, Any]]:
    folds = []
    for fold in range(FOLDS):
        kept = [
            [own for own in examples if own.kind == kind and sets.folds.get(own.object) != fold]
            for examples in stages
        ]
        ranking = np.column_stack([*map(fit_ranking, kept, _ROUGH_ERRORS)])
        hidden, output = fit_network(kept[-1], fold)
        folds.append(
            {
                "ranking": dict(zip(MEASURES, ranking.round(2).tolist(), strict=True)),
                "hidden": dict(zip((*MEASURES, "bias"), hidden.round(3).tolist(), strict=True)),
                "output": output.round(3).tolist(),
            }
        )
    return folds


def write(weights: dict[str, Any]) -> None:
    _FILE.write_text(json.dumps(weights).replace("], ", "],\n") + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of real photos")
    sets = PlainSets(PhotoSets(parser.parse_args().data))
    stages = [list(collect(sets, stage, 1 if stage == 3 else 4)) for stage in (1, 2, 3)]
    write({kind: fit_folds(sets, stages, kind) for kind in KINDS})


if __name__ == "__main__":
    main()
