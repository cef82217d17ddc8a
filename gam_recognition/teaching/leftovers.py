"""What no joint explains: a part that moves freely, or motion out of the plane."""

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import misfit, rotation
from gam_recognition.model.shape import Shape, everywhere
from gam_recognition.teaching.components import MIN_POINTS, WIDE_GAP, connected, direction_spread
from gam_recognition.teaching.motions import is_known
from gam_recognition.teaching.pieces import Piece, Pieces

_FREE_SCORE, _FREE_SHOWN = 0.85, 0.85
"""Nothing else vouches for a free part, so it must match well in nearly all examples."""
_MIN_SHARE = 0.06
"""Of all edge points, for a piece that leaves the plane."""
_FOUND, _LEAD = 0.5, 0.12
_DEFORMATIONS = [(np.eye(2), (1.1, 1.9)), (np.eye(2), (0.55, 0.9))] + [
    (rotation(angle) @ np.diag([1, squeeze]) @ rotation(-angle), (1.0, 1.25))
    for squeeze in (0.85, 0.7, 0.55)
    for angle in np.radians(np.arange(0, 180, 22.5))
]


def free_part(pieces: Pieces) -> Piece | None:
    """A whole outline of its own, as a letter of a print whose letters shift."""
    examples, base = pieces.examples, pieces.all[0]
    labels, shares = connected(examples.points, 5), pieces.unexplained().mean(axis=0)
    sizes = np.bincount(labels)
    is_open = (np.bincount(labels, shares) > 0.3 * sizes) & (sizes >= 3 * MIN_POINTS)
    for label in sorted(np.flatnonzero(is_open), key=lambda own: -sizes[own])[:6]:
        members = labels == label
        shape, claims = examples.shape(members), pieces.claims(without=members)
        if direction_spread(shape.points["normal"]) < 0.15:
            continue
        options: list[list[Array]] = [[] for _ in examples.all]
        for index in np.flatnonzero(is_known(base.motions)).tolist():
            hits = examples.find(index, shape, everywhere(), _FREE_SCORE, 12)
            free = [hit.motion for hit in hits if claims[index].unclaimed_score(hit) > _FREE_SCORE]
            # Of look-alikes, the one nearest to its taught place is meant.
            free.sort(key=lambda own: misfit(base.motions[index], own, shape.few))
            options[index] = free[:1]
        piece = Piece(members, shape, options)
        if is_known(piece.motions).sum() >= _FREE_SHOWN * is_known(base.motions).sum() and all(
            piece.travel_against(other) > 0.05 for other in pieces.all
        ):
            return piece
    return None


def out_of_plane(pieces: Pieces) -> list[str]:
    """Examples in which a large piece matches only when it is foreshortened or scaled."""
    examples, base, names = pieces.examples, pieces.all[0], []
    claims = pieces.claims(without=np.zeros(len(examples.points), bool))
    shown = np.flatnonzero(is_known(base.motions)).tolist()
    for index, unexplained in zip(shown, pieces.unexplained(), strict=True):
        left = np.flatnonzero(examples.without_crumbs(unexplained))
        if len(left) < _MIN_SHARE * len(unexplained):
            continue
        labels = connected(examples.points[left], WIDE_GAP)
        shape = examples.shape(left[labels == np.bincount(labels).argmax()])
        is_large = len(shape.points) > max(_MIN_SHARE * len(unexplained), 4 * MIN_POINTS)
        if is_large and _is_deformed(pieces, shape, index, base.motions[index], claims[index]):
            names.append(examples.all[index].name)
            if len(names) > 1:
                break
    return names


def _is_deformed(
    pieces: Pieces, shape: Shape, index: int, base: Array, claims: _core.Claims
) -> bool:
    def best(linear: Array, scales: tuple[float, float], least: float, turn: float) -> float:
        reach = 1.2 * shape.radius * np.eye(2)
        where = _core.SearchRange(
            shape.reference, reach, np.zeros(2), (-turn, turn), scales, linear, base
        )
        hits = pieces.examples.find(index, shape, where, least, 2)
        return max((claims.unclaimed_score(hit) for hit in hits), default=0)

    if direction_spread(shape.points["normal"]) < 0.1:
        return False
    least = max(_FOUND, best(np.eye(2), (1, 1), _FOUND - _LEAD, np.pi) + _LEAD)
    return least < 1 and any(
        best(linear, scales, least - 0.1, 0.25) > least for linear, scales in _DEFORMATIONS
    )
