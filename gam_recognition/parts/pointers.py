"""Small coloured pointers. Cameras blur colour too much for their edges to give an angle, so the
whole patch of colour about the pivot is compared."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.planar import as_points, move
from gam_recognition.model.joints import REVOLUTE, Joint
from gam_recognition.model.shape import OPPONENTS, Shape

MAX_RADIUS = 26
"""Pixels."""
ANGLES = 72
_RINGS = 12


def hue_channel(shape: Shape) -> int:
    """That of a small shape's edges; 0 if they are grey."""
    counts = np.bincount(shape.points["channel"].astype(int), minlength=3)
    is_coloured = shape.radius < MAX_RADIUS and counts[1:].max() == counts.sum()
    return int(1 + counts[1:].argmax()) if is_coloured else 0


def polar(image: Array, motion: Array, pivot: Array, reach: float, channel: int) -> Array:
    """Rings about a point of the plane, which `motion` takes to the image. Each is weighted by its
    area, and the whole has a mean of 0 and a length of 1."""
    radii = (np.arange(_RINGS)[:, None] + 0.5) * reach / _RINGS
    offsets = as_points(radii * np.exp(1j * math.tau * np.arange(ANGLES) / ANGLES))
    places = move(motion, pivot + offsets).astype(np.float32)
    colours = cv2.remap(image, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    values = colours @ OPPONENTS[:, channel]
    values = (values - np.sum(values * radii) / (ANGLES * radii.sum())) * np.sqrt(radii)
    return values / (np.linalg.norm(values) + 1e-6)


def correlations(template: Array, seen: Array) -> Array:
    """For each anticlockwise step by which the template may have turned."""
    spectra = np.fft.rfft(seen) * np.fft.rfft(template).conj()
    return np.fft.irfft(spectra.sum(axis=-2), ANGLES)


@dataclass(frozen=True)
class Turn:
    angle: float
    score: float
    lead: float
    """Over the best other angle, as a share of what the angle adds to the score."""

    @staticmethod
    def best_of(scores: Array) -> "Turn":
        peak = int(scores.argmax())
        scores = np.roll(scores, -peak)
        shift = (scores[1] - scores[-1]) / (4 * scores[0] - 2 * (scores[1] + scores[-1]) + 1e-12)
        is_peak = (scores > np.roll(scores, 1)) & (scores >= np.roll(scores, -1))
        rival = scores[1:][is_peak[1:]].max(initial=scores.min())
        lead = (scores[0] - rival) / (np.ptp(scores) + 1e-9)
        return Turn(math.remainder((peak + shift) * math.tau / ANGLES, math.tau), scores[0], lead)


class Pointer:
    def __init__(self, shape: Shape, pivot: Array, plane: Array) -> None:
        self._pivot, self._channel, self._back = pivot, hue_channel(shape), np.linalg.inv(plane)
        self._reach = 1.3 * shape.radius + 3
        self.template = self.rings(shape.image, np.eye(3))

    @staticmethod
    def of(shape: Shape, joint: Joint, plane: Array) -> "Pointer | None":
        pivot = np.array(joint.axis)
        is_near = math.dist(move(plane, shape.reference), pivot) < shape.radius
        if joint.type == REVOLUTE and is_near and hue_channel(shape):
            return Pointer(shape, pivot, plane)
        return None

    def rings(self, image: Array, parent_motion: Array) -> Array:
        return polar(image, parent_motion @ self._back, self._pivot, self._reach, self._channel)

    def read(self, image: Array, parent_motion: Array) -> Turn:
        return Turn.best_of(correlations(self.template, self.rings(image, parent_motion)))
