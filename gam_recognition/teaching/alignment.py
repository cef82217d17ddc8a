"""Placing views by their depth, with or without print."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, connected_components, minimum_spanning_tree
from scipy.spatial.transform import Rotation

from gam_recognition.base.pixels import Array
from gam_recognition.base.records import shuffled
from gam_recognition.geometry.planes import moved_plane
from gam_recognition.geometry.transforms import align, apply, cross_matrix, rigid, steps_about
from gam_recognition.geometry.triangulation import Sightings
from gam_recognition.teaching.clouds import Cloud, agreement, moved
from gam_recognition.teaching.pairs import degrees_apart, nearest_pairs, steps_apart

_MIN_TRACKS, _MOST_TRACKS = 12, 60
_TRACK_WEIGHT, _TABLE_WEIGHT, _GIVEN_WEIGHT = 2, 15, 20
"""In points of a cloud."""
_GIVEN_LEVER = 0.35
"""Metres: the errors of a robot's poses are turns about a point so far from the object."""
_TURNS = np.radians(np.arange(-75, 76, 15))
_MIN_AGREEMENT, _IN_ORDER, _BY_PRINT = 0.2, 0.5, 0.2
"""What a link needs, and what it gains if its photos follow each other, or share tracks."""
_GATES = (0.25, 0.15, 0.08, 0.04, 0.02, 0.01, 0)
"""Of the object's radius, beyond the noise: the farthest that matched points may lie apart."""
_MAX_DEGREES = 70

Pair = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Scan:
    """The clouds, and for pairs of views the points that their tracks join, in each one's frame."""

    clouds: Sequence[Cloud | None]
    shared: dict[Pair, Array]

    @staticmethod
    def of(clouds: Sequence[Cloud | None], seen: Sightings, depths: Array) -> "Scan":
        local, ends = seen.lifted(depths), seen.links_with(depths)
        ends = np.take_along_axis(ends, np.argsort(seen.view[ends], axis=1), axis=1)
        keys = seen.view[ends] @ (len(clouds), 1)
        order = np.argsort(keys, kind="stable")
        shared = {}
        for own in np.split(ends[order], np.flatnonzero(np.diff(keys[order])) + 1):
            if len(own) >= _MIN_TRACKS:
                a, b = seen.view[own[0]].tolist()
                own = shuffled(own)[:_MOST_TRACKS]
                if clouds[a] and clouds[b]:
                    shared[a, b] = local[own.T]
        return Scan(clouds, shared)

    def cloud(self, index: int) -> Cloud:
        cloud = self.clouds[index]
        assert cloud
        return cloud

    def centre(self, poses: Array) -> Array:
        points = [apply(p, c.centre) for p, c in zip(poses, self.clouds, strict=True) if c]
        return np.nanmedian(points, axis=0)


def chain(scan: Scan, known: Array) -> Array:
    """Poses along the best links between pairs of views. Those that are `known` stay."""
    count, is_known = len(known), np.isfinite(known[:, 0, 0])
    usable = np.array([cloud is not None for cloud in scan.clouds])
    is_open = usable & usable[:, None] & ~(is_known & is_known[:, None])
    in_order = steps_apart(count) == 1
    scores, motions = np.zeros((count + 1, count + 1)), dict[Pair, Array]()

    def link(a: int, b: int, starts: Array, gain: float) -> None:
        fitted = _fit_pair(scan, (a, b), starts)
        found = agreement(scan.cloud(a), scan.cloud(b), fitted) + gain
        score = found.max() + _IN_ORDER * in_order[a, b] * (1 if b == a + 1 else 0.5)
        if found.max() > _MIN_AGREEMENT and score > scores[a, b]:
            scores[a, b], motions[a, b] = score, fitted[found.argmax()]

    def groups() -> Array:
        scores[:count, count] = 9 * is_known
        return connected_components(scores, directed=False)[1][:count]

    # Far fewer links than there are pairs are needed, so the likeliest are tried first.
    for a, b in np.argwhere(np.triu(in_order & is_open)).tolist():
        if (a, b) in scan.shared:
            link(a, b, _from_tracks(scan, (a, b)), _BY_PRINT)
        if scores[a, b] < _IN_ORDER + 2.5 * _MIN_AGREEMENT:
            link(a, b, _turned_on_table(scan.cloud(a), scan.cloud(b)), 0)
    is_in_order = np.mean(scores.diagonal(1)[: count - 1] > 0) > 0.75 if count > 1 else True
    if not is_in_order:
        scores[range(count - 1), range(1, count)] -= _IN_ORDER * (scores.diagonal(1)[:-1] > 0)
    labels = groups()
    for a, b in scan.shared:
        if is_open[a, b] and not in_order[a, b] and (labels[a] != labels[b] or not is_in_order):
            link(a, b, _from_tracks(scan, (a, b)), _BY_PRINT)
    labels = groups()
    near = nearest_pairs(steps_apart(count).astype(float), 0)
    for a, b in np.argwhere(np.triu((near | near.T) & is_open & ~in_order)).tolist():
        if labels[a] != labels[b]:
            link(a, b, _turned_on_table(scan.cloud(a), scan.cloud(b)), -_MIN_AGREEMENT)
    labels = groups()
    return _along_tree(scores, motions, known, int(np.bincount(labels, usable)[labels].argmax()))


def _along_tree(scores: Array, motions: dict[Pair, Array], known: Array, first: int) -> Array:
    """The last row of `scores` stands for the frame of the known poses."""
    poses, root = known.copy(), len(known)
    if np.isnan(known).all():
        poses[root := first] = np.eye(4)
    tree = minimum_spanning_tree(np.where(scores > 0, 10 - scores, 0))
    order, parents = breadth_first_order(tree, root, directed=False)
    for view in order[1:]:
        if (parent := parents[view]) < len(known):
            is_forward = (view, parent) in motions
            step = motions[view, parent] if is_forward else np.linalg.inv(motions[parent, view])
            poses[view] = poses[parent] @ step
    return poses


def _from_tracks(scan: Scan, pair: Pair) -> Array:
    """The motion of those tracks whose distances to the others are best kept."""
    first, second = scan.shared[pair]
    lengths = [np.linalg.norm(own[:, None] - own, axis=2) for own in (first, second)]
    kept = abs(lengths[0] - lengths[1]) < scan.cloud(pair[1]).noise
    chosen = np.argsort(-kept.sum(axis=1), kind="stable")[: max(len(first) // 2, 8)]
    return align(first[chosen], second[chosen])[None]


def _turned_on_table(first: Cloud, second: Cloud) -> Array:
    """Motions that turn the object about its upright, which is the image's if there is no table."""
    up = [np.array([0, -1.0, 0]) if own.table is None else own.table[:3] for own in (first, second)]
    cross = np.cross(up[0], up[1])
    level = Rotation.from_rotvec(
        cross / (np.linalg.norm(cross) + 1e-12) * np.arccos(min(up[0] @ up[1], 1))
    )
    turns = (Rotation.from_rotvec(np.outer(_TURNS, up[1])) * level).as_matrix()
    return np.array([rigid(turn, second.centre - turn @ first.centre) for turn in turns])


def _equations(scan: Scan, pair: Pair, motions: Array, gate: float) -> tuple[Array, Array]:
    """For each motion, the normal equations of a shift and a turn about the second's centre."""
    source, target = map(scan.cloud, pair)
    reach, turns = gate * target.radius + target.noise, motions[:, :3, :3].transpose(0, 2, 1)
    points = moved(motions, source.points[source.chosen])
    cells, _ = target.cells(points)
    normals, gaps = target.normals[cells], points - target.points[cells]
    usable = np.sum(source.normals[source.chosen] @ turns * normals, axis=2) > 0.6
    usable &= np.linalg.norm(gaps, axis=2) < 4 * reach
    rows = [(points, normals, np.sum(gaps * normals, axis=2), usable * 1.0)]
    if (shared := scan.shared.get(pair)) is not None:
        points = moved(motions, shared[0])
        gaps = points - shared[1]
        weights = _TRACK_WEIGHT * (np.linalg.norm(gaps, axis=2) < 4 * reach)
        rows += [
            (points, np.broadcast_to(np.eye(3)[k], gaps.shape), gaps[..., k], weights)
            for k in range(3)
        ]
    if source.table is not None and target.table is not None:
        points = moved(motions, source.feet)
        stands = source.table[:3] @ turns @ target.table[:3] > 0.99
        gaps = points @ target.table[:3] + target.table[3]
        weights = _TABLE_WEIGHT * np.outer(stands, np.ones(4))
        rows.append((points, np.broadcast_to(target.table[:3], points.shape), gaps, weights))
    points, normals, errors, weights = (
        np.nan_to_num(np.concatenate(own, axis=1), copy=False) for own in zip(*rows, strict=True)
    )
    slopes = np.concatenate([normals, np.cross(points - target.centre, normals)], axis=2)
    weighted = (slopes * (weights / (1 + (errors / reach) ** 2) ** 2)[..., None]).transpose(0, 2, 1)
    return weighted @ slopes, (weighted @ errors[..., None])[..., 0]


def _fit_pair(scan: Scan, pair: Pair, motions: Array) -> Array:
    target = scan.cloud(pair[1])
    damping = np.diag(np.repeat([1, target.radius**2], 3))
    for gate in _GATES if len(motions) > 1 else _GATES[3:]:
        hessians, gradients = _equations(scan, pair, motions, gate)
        changes = -np.linalg.solve(hessians + damping, gradients[..., None])[..., 0]
        motions = steps_about(target.centre, changes) @ motions
    return motions


def refine(scan: Scan, poses: Array, *, given: bool) -> Array:
    """Move all views at once until their depths and tracks meet. Given poses hold them back."""
    views = [n for n, cloud in enumerate(scan.clouds) if cloud and np.isfinite(poses[n, 0, 0])]
    if len(views) < 2:
        return poses
    centre, radius = scan.centre(poses), scan.cloud(views[0]).radius
    apart = degrees_apart(poses[views], centre)
    near = nearest_pairs(apart, 0.3)
    pairs = np.argwhere(np.triu((near | near.T) & (apart < _MAX_DEGREES))).tolist()
    poses, offsets = poses.copy(), np.zeros((len(views), 6))
    hold = np.repeat([1, (_GIVEN_LEVER if given else radius) ** 2], 3) * (
        _GIVEN_WEIGHT if given else 0.2
    )
    for gate in _GATES[1:]:
        hessian, gradient = np.zeros((len(views), 6, len(views), 6)), np.zeros((len(views), 6))
        cameras = np.linalg.inv(poses[views])
        for i, j in pairs:
            pose, pair = poses[views[j]], (views[i], views[j])
            (own,), (slope,) = _equations(scan, pair, (cameras[j] @ poses[views[i]])[None], gate)
            # From a change in the object's frame to the same in that of the second view.
            back, lever = pose[:3, :3].T, apply(pose, scan.cloud(pair[1]).centre) - centre
            change = np.kron(np.eye(2), back)
            change[:3, 3:] = -back @ cross_matrix(lever)
            own, slope = change.T @ own @ change, change.T @ slope
            for row, sign in ((i, 1), (j, -1)):
                gradient[row] += sign * slope
                hessian[row, :, i] += sign * own
                hessian[row, :, j] -= sign * own
        # A given pose that is far off is no guide.
        holds = hold / (1 + np.square(offsets[:, :3] / 0.01).sum(axis=1, keepdims=True) * given)
        system = hessian.reshape(gradient.size, -1) + np.diag(holds.ravel())
        changes = -np.linalg.solve(system, (gradient + given * holds * offsets).ravel()).reshape(
            -1, 6
        )
        poses[views], offsets = steps_about(centre, changes) @ poses[views], offsets + changes
    return poses


def common_table(tables: Sequence[Array | None], poses: Array, centre: Array) -> Array | None:
    """In the object's frame, if it stood the same way in nearly all views that show a table."""
    planes = np.array(
        [
            moved_plane(pose, table)
            for table, pose in zip(tables, poses, strict=True)
            if table is not None and np.isfinite(pose).all()
        ]
    )
    if len(planes) < max(np.isfinite(poses[:, 0, 0]).sum() / 3, 1):
        return None
    normal = np.median(planes[:, :3], axis=0)
    normal /= np.linalg.norm(normal) + 1e-12
    if np.mean(planes[:, :3] @ normal > 0.99) < 0.85:
        return None
    return np.append(normal, np.median(planes @ (*centre, 1)) - normal @ centre)
