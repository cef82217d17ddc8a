"""Which views are compared with each other, so that the cost grows in line with their number."""

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.base.records import shuffled
from gam_recognition.geometry.transforms import sights_from

PARTNERS = 9


def nearest_pairs(apart: Array, reach: float = 1) -> Array:
    """Flags for `PARTNERS` in each row of a table of distances: the nearest, and ever fewer of the
    farther ones, up to the share `reach` of all."""
    count = len(apart)
    order = np.argsort(np.where(np.eye(count, dtype=bool), -np.inf, apart), axis=1, kind="stable")
    ranks = np.arange(1, min(PARTNERS, count - 1) + 1)
    ranks = np.maximum(ranks, np.geomspace(1, max(reach * (count - 1), 1), len(ranks)).astype(int))
    pairs = np.zeros((count, count), bool)
    np.put_along_axis(pairs, order[:, ranks], True, axis=1)
    return pairs


def steps_apart(count: int) -> Array:
    """In the order of the photos, whose last may be beside the first."""
    steps = abs(np.subtract.outer(np.arange(count), np.arange(count)))
    return np.minimum(steps, count - steps)


def pairs_by_likeness(likeness: Array) -> Array:
    """Photos are often taken in order, so those next to each other are always among them."""
    count = len(likeness)
    steps = steps_apart(count)
    return nearest_pairs(-likeness, 0.6) | (steps == 1) | (steps == count // 16) & (steps > 0)


def degrees_apart(poses: Array, centre: Array) -> Array:
    """Between the cameras' lines of sight to a point; 180 for a camera that is not placed."""
    sights = sights_from(poses, centre)
    return np.degrees(np.arccos(np.nan_to_num(sights @ sights.T, nan=-1).clip(-1, 1)))


def descriptor_likeness(descriptors: list[Array]) -> Array:
    """By how much of a vocabulary two views share. Its words are some of the descriptors."""
    pool = np.concatenate([own[:: 1 + len(own) // 1000] for own in descriptors]).astype(np.float32)
    if not len(pool):
        return np.zeros((len(descriptors),) * 2)
    words = shuffled(pool)[:2000]
    halves = np.square(words).sum(axis=1) / 2
    counts = np.array(
        [
            np.bincount(
                (own[:: 1 + len(own) // 2500] @ words.T - halves).argmax(axis=1), None, len(words)
            )
            for own in descriptors
        ]
    )
    roots = np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
    roots -= roots.mean(axis=0)
    roots /= np.linalg.norm(roots, axis=1, keepdims=True) + 1e-9
    return roots @ roots.T
