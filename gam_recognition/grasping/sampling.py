"""Grasps on a mesh, in the object's frame. Nothing here trusts the sign of a normal."""

from weakref import WeakKeyDictionary

import numpy as np

from gam_recognition.base.deferred import spatial
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.mesh import Mesh, face_normals
from gam_recognition.grasping.candidates import (
    FULL_BITE,
    LEAST_BITE,
    MARGIN,
    Candidates,
    across,
    axes_of,
    joined,
    openings,
    spread_out,
)
from gam_recognition.grasping.grippers import Gripper, ParallelGripper, SuctionCup
from gam_recognition.grasping.suction import seals

_SEEDS, _CENTRAL_PAIRS, _OTHER_PAIRS, _CUPS, _APPROACHES = 2400, 150, 500, 600, 16
_FRICTION_CONE = np.radians(22)
_SOFTNESS = 0.002
"""Metres within which the surface counts as touching a finger."""
_LEAN = np.tan(np.radians(7))
_FULL_AREA = 1.5e-4
"""Square metres of contact beyond which a finger holds no better."""

_sampled: "WeakKeyDictionary[Mesh, dict[Gripper, Candidates]]" = WeakKeyDictionary()


def candidates_on(mesh: Mesh, gripper: Gripper) -> Candidates:
    known = _sampled.setdefault(mesh, {})
    if gripper not in known:
        known[gripper] = (
            _cups(mesh, gripper) if isinstance(gripper, SuctionCup) else _pinches(mesh, gripper)
        )
    return known[gripper]


def _surface(mesh: Mesh) -> tuple[Array, Array, float]:
    """Points, normals, and the area for which each stands."""
    points, normals = mesh.samples["position"].astype(float), mesh.samples["normal"].astype(float)
    area = np.linalg.norm(face_normals(mesh.vertices, mesh.faces), axis=1).sum() / 2
    if mesh.is_hull:  # Its faces show the grid in which it was carved.
        around = normals[spatial.cKDTree(points).query(points, 24)[1]]
        cosines = np.einsum("nkc,nc->nk", around, normals)
        normals = np.einsum("nk,nkc->nc", np.sign(cosines) * (abs(cosines) > 0.7), around)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return points, normals, float(area) / len(points)


def _cups(mesh: Mesh, cup: SuctionCup) -> Candidates:
    points, normals, area = _surface(mesh)
    return joined(
        [
            seals(points, points[chunk], sign * normals[chunk], cup, area)
            for chunk in np.array_split(np.arange(min(_CUPS, len(points))), 12)
            for sign in (1, -1)
        ]
    )


def _pinches(mesh: Mesh, gripper: ParallelGripper) -> Candidates:
    points, normals, area = _surface(mesh)
    centres, lines, widths, alignment = _opposite_pairs(points, normals, area, gripper)
    # Some pairs lie as near to the centre of mass as they can, and the rest anywhere.
    offsets = np.linalg.norm(np.cross(centres - points.mean(axis=0), lines), axis=1)
    squares = (lines[:, :, None] * lines[:, None]).reshape(-1, 9)
    places = np.column_stack([centres, 0.02 * squares, widths])
    chosen = [
        order[spread_out(places[order], apart, most)]
        for order, apart, most in (
            (np.argsort(offsets - 0.02 * alignment, kind="stable"), 0.004, _CENTRAL_PAIRS),
            (np.arange(len(offsets)), max(0.004, mesh.radius / 12), _OTHER_PAIRS),
        )
    ]
    return joined(
        [
            _around(points, area, centres[n], lines[n], widths[n], alignment[n], gripper)
            for n in np.union1d(*chosen)
        ]
    )


def _opposite_pairs(
    points: Array, normals: Array, area: float, gripper: ParallelGripper
) -> tuple[Array, Array, Array, Array]:
    """The centres, directions and lengths of lines that meet the surface squarely at both ends."""
    found, squares = [], np.square(points).sum(axis=1)
    least = np.cos(_FRICTION_CONE)
    for seeds in np.array_split(np.arange(min(_SEEDS, len(points))), 24):
        starts, lines = points[seeds], normals[seeds]
        along = lines @ points.T - np.sum(lines * starts, axis=1)[:, None]
        beside = squares + squares[seeds, None] - 2 * starts @ points.T - along**2
        row, end = np.nonzero((beside < 1.5 * area) & (abs(along) > 1e-4))
        lengths, cosines = along[row, end], np.sum(lines[row] * normals[end], axis=1)
        good = (abs(cosines) > least) & (abs(lengths) < gripper.opening - 2 * MARGIN)
        row, end, lengths, cosines = row[good], end[good], lengths[good], cosines[good]
        # Between two faces that lean, the fingers settle along the mean of their normals.
        mean = lines[row] + np.sign(cosines)[:, None] * normals[end]
        mean /= np.linalg.norm(mean, axis=1, keepdims=True)
        centres = starts[row] + lines[row] * lengths[:, None] / 2
        found.append((centres, mean, abs(lengths), (abs(cosines) - least) / (1 - least)))
    centres, lines, widths, alignment = map(np.concatenate, zip(*found, strict=True))
    return centres, lines, widths, alignment


def _around(
    points: Array,
    area: float,
    centre: Array,
    line: Array,
    width: float,
    alignment: float,
    gripper: ParallelGripper,
) -> Candidates:
    """The approaches to one pair from which neither fingers nor palm meet the object."""
    first, angles = across(line), np.linspace(0, 2 * np.pi, _APPROACHES, endpoint=False)[:, None]
    approaches = np.cos(angles) * first + np.sin(angles) * np.cross(line, first)
    axes = axes_of(np.tile(line, (_APPROACHES, 1)), approaches)
    offsets = points - centre
    y = offsets @ line
    beyond = abs(y) - width / 2

    def strip(chosen: Array, side: float) -> tuple[Array, Array]:
        """For each approach, those points' x, and their z or infinity outside that width."""
        own = offsets[chosen].T
        x = axes[:, 0] @ own
        return x, np.where(abs(x) < side / 2, approaches @ own, np.inf)

    outer = openings(gripper, np.array(width)) / 2 + gripper.finger_thickness + 2 * MARGIN
    aside = (beyond > _SOFTNESS) & (abs(y) < outer)
    x, z = strip(aside, gripper.finger_width + 2 * MARGIN)
    # A face may lean or curve a little under a finger. What stands out more is in its way.
    allowed = np.minimum(_SOFTNESS + _LEAN * np.hypot(x, z), 2 * MARGIN)
    fingers = np.where(beyond[aside] > allowed, z, np.inf)
    thickness, breadth = gripper.palm
    _, palm = strip(np.flatnonzero(abs(y) < breadth / 2 + MARGIN)[:2000], thickness + 2 * MARGIN)
    bites = np.minimum(
        fingers.min(axis=1, initial=np.inf) - MARGIN,
        palm.min(axis=1, initial=np.inf) + gripper.reach - 2 * MARGIN,
    ).clip(max=FULL_BITE)
    passed = np.where(z < bites[:, None], y[aside], 0)
    low, high = passed.min(axis=1, initial=-width / 2), passed.max(axis=1, initial=width / 2)
    widths = high - low

    pads = (strip((abs(beyond) < _SOFTNESS) & (s * y > 0), gripper.finger_width) for s in (1, -1))
    touched = np.min([(abs(z) < gripper.finger_width / 2).sum(axis=1) for _, z in pads], axis=0)
    quality = (0.5 + 0.5 * alignment) * np.sqrt(np.minimum(touched * area / _FULL_AREA, 1))
    quality /= 1 + (widths - width) / (4 * MARGIN)
    contacts = centre + np.outer((low + high) / 2, line)
    found = Candidates(axes, contacts, widths, openings(gripper, widths), bites, quality)
    return found[(bites >= LEAST_BITE) & (touched > 0) & (widths < gripper.opening - 2 * MARGIN)]
