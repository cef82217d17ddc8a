"""Which of the things in each photo is the object: the one that the photos have in common."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array

RIVAL_SHARE = 0.6
"""Of the winner's support. A rival with more leaves the choice open."""
_SAME = 0.25
"""The least likeness of two pieces that are one thing."""
_MOST_PIECES = 5


class UnclearError(InputError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} give a --box around the object in one photo or more")


class RivalsError(UnclearError):
    def __init__(self) -> None:
        super().__init__("the photos show more than one thing that may be meant;")


@dataclass(frozen=True, eq=False)
class Piece:
    """A thing that stands out in one photo."""

    label: int
    prominence: float
    """High for what is large, central and wholly in view."""
    palette: Array
    size: float
    """In metres if there is depth, and else in pixels of the shot."""
    place: Array | None = None
    """In a frame in which the object stands still, if there is one."""


def choose(pieces: Sequence[Sequence[Piece]], boxed: Sequence[bool]) -> list[Piece | None]:
    """For each photo. In one that has a box, the most prominent piece is the object."""
    ranked = [
        sorted(own, key=lambda piece: -piece.prominence)[: 1 if has_box else _MOST_PIECES]
        for own, has_box in zip(pieces, boxed, strict=True)
    ]
    flat = [piece for own in ranked for piece in own]
    owner = np.repeat(np.arange(len(ranked)), [len(own) for own in ranked])
    if not flat:
        return [None] * len(ranked)
    likeness, prominence = _likeness(flat), np.array([piece.prominence for piece in flat])
    leads = np.flatnonzero(np.array(boxed)[owner])
    # A box says what is meant, however little it stands out.
    worth = likeness[leads].mean(axis=0)[None] ** 6 if len(leads) else likeness**2
    worth = worth * prominence
    members = [np.flatnonzero(owner == photo) for photo in np.unique(owner)]
    picks = np.column_stack([own[worth[:, own].argmax(axis=1)] for own in members])
    worths = np.take_along_axis(worth, picks, axis=1)
    best = int(worths.sum(axis=1).argmax())
    if (worths * (picks != picks[best])).sum(axis=1).max() > RIVAL_SHARE * worths[best].sum():
        raise RivalsError
    chosen: list[Piece | None] = [None] * len(ranked)
    for pick in picks[best]:
        others = picks[best][picks[best] != pick]
        if pick in leads or not len(others) or likeness[pick, others].max() > _SAME:
            chosen[owner[pick]] = flat[pick]
    return chosen


def _likeness(pieces: Sequence[Piece]) -> Array:
    roots = np.sqrt([piece.palette for piece in pieces])
    sizes = np.array([piece.size for piece in pieces])
    likeness = (
        roots @ roots.T * np.sqrt(np.minimum.outer(sizes, sizes) / np.maximum.outer(sizes, sizes))
    )
    places = np.array([np.full(3, np.nan) if p.place is None else p.place for p in pieces])
    apart = np.linalg.norm(places[:, None] - places, axis=2) / np.maximum.outer(sizes, sizes)
    return likeness / (1 + np.nan_to_num(apart) ** 4)
