"""What each step adds: one is removed at a time. Cells are found / false"""

from dataclasses import replace
from typing import Any

from bench_photos import YCB_OVERLAP
from photo_sets import PhotoSets, Scene, evaluate
from rendered_truth import five_copies, labels_of, product_models

import gam_recognition as gam
from gam_recognition import _core
from gam_recognition.model.view import Tracks
from gam_recognition.synthetic.scenes import orbit, products

_NO_TRACKS = "no region tracks"
_VARIANTS: dict[str, dict[str, Any]] = {
    "as it is": {},
    "no sidedness": {"use_sidedness": False},
    "a greedy climb for the maximisation": {"maximise": False},
    "no comparison of distances": {"use_distances": False},
    "all GAMs merged": {"merge_all": True},
    "no GAMs combined": {"merge_none": True},
    "no margin for untaught sides": {"unseen_side_margin": 0},
    _NO_TRACKS: {},
}


def run(data: PhotoSets) -> None:
    orbits: list[Scene] = [
        (seen.image, labels_of(seen, [shape]), None)
        for shape in products()[:2]
        for seen in orbit(shape, 60)
    ]
    sets = {
        "ETHZ, negatives": (data.toys, data.toy_scenes + data.negatives, 0.5),
        "five copies": (product_models(), five_copies(), 0.2),
        "ycb": (data.ycb, data.ycb_scenes, YCB_OVERLAP),
        "orbits": (product_models(), orbits, 0.5),
    }
    print(" " * 40 + "".join(f"{name:>18}" for name in sets))
    for variant, changes in _VARIANTS.items():
        cells = []
        for models, scenes, overlap in sets.values():
            own = [_untracked(model) if variant == _NO_TRACKS else model for model in models]
            ours = gam.Recognizer(own, group=_core.GroupOptions(**changes))
            cells.append("{found} / {false}".format(**evaluate(ours, scenes, overlap)["overall"]))
        print(f"{variant:<40}" + "".join(f"{cell:>18}" for cell in cells), flush=True)


def _untracked(model: gam.Model) -> gam.Model:
    return replace(model, parts=(replace(model.root, tracks=Tracks.empty()),))
