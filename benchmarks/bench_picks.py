"""Picks in MuJoCo, through the nodes: 17 things that are taught from captures."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from photo_sets import PhotoSets
from report import figure

_EXAMPLE = Path(__file__).parents[1] / "examples/pick/simulate.py"


def report(attempts: list[dict[str, Any]], *, dropped: bool) -> None:
    """Dropped things have no target: they may be buried, or show a side that was never taught."""
    kind = "dropped" if dropped else "as taught"

    def failed(key: str) -> Any:
        return np.array([own[key] != [own["wanted"]] for own in attempts])

    ours, simple = failed("lifted"), failed("top_down")
    cluttered = np.array([own["cluttered"] for own in attempts])
    for name, chosen, least in (("alone", ~cluttered, 0.95), ("in clutter", cluttered, 0.85)):
        note = f"of {chosen.sum()}; top-down at the mask's centre: {1 - simple[chosen].mean():.3f}"
        figure(
            f"{kind}: lifted and held, {name}",
            1 - ours[chosen].mean(),
            least=None if dropped else least,
            note=note,
        )
    wrong = [bool(set(own["lifted"]) - {own["wanted"]}) for own in attempts]
    figure(f"{kind}: lifted a wrong object", np.mean(wrong), most=0.01)
    figure(
        f"{kind}: failures",
        ours.sum(),
        most=None if dropped else simple.sum() / 2,
        note=f"top-down: {simple.sum()}",
    )
    for own in np.array(attempts)[ours]:
        lifted = "lifted " + (", ".join(own["lifted"]) or "nothing")
        print(f"  {own['wanted']}: {own['why'] or lifted}")


def run(data: PhotoSets) -> None:
    with TemporaryDirectory() as models:
        for more in (["--scenes", "102"], ["--scenes", "34", "--dropped"]):
            command = [sys.executable, str(_EXAMPLE), "--json", "--models", models, *more]
            lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
            report([json.loads(line) for line in lines], dropped="--dropped" in more)
