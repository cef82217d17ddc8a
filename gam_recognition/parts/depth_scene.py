"""A frame with depth, as linkages are fitted to it: its surfels, and its edges as contours."""

from functools import cached_property

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array, to_bgr, values_at
from gam_recognition.base.records import joined, records, shuffled
from gam_recognition.geometry.depth import depth_noise
from gam_recognition.geometry.mesh import UNKNOWN_COLOUR
from gam_recognition.matching.pinhole import PinholeFrame
from gam_recognition.model.frame import Frame
from gam_recognition.model.shape import load_scene

SEEN, HIDDEN, REFUTED, FROM_BEHIND, UNMEASURED = range(1, 6)
"""What `DepthFrame.judge` says of a point."""
_MAX_SIZE = 640
_WINDOWS = (15, 7)
"""Pixels of the planes that are fitted to the depth. The larger one is used where it fits."""
_MIN_CONTRAST = 10


class DepthScene:
    def __init__(self, frame: Frame) -> None:
        self.frame = PinholeFrame(frame, _MAX_SIZE)
        assert self.frame.depth is not None
        self.image = to_bgr(self.frame.image)
        self.depth = self.frame.depth
        self.camera = self.frame.pinhole
        self.core = _core.DepthFrame(self.image, self.depth, self.camera.matrix)

    @cached_property
    def _planes(self) -> Array:
        """For each pixel, the plane through the inverse depths around it: the value there and the
        slopes by x and y; or zeros."""
        valid = (self.depth > 0).astype(np.float32)
        inverse = valid / np.maximum(self.depth, 1e-3)
        planes = np.zeros((*valid.shape, 3), np.float32)
        limit = (0.5 * depth_noise(self.depth) * inverse**2) ** 2
        for side in _WINDOWS[::-1]:
            flat = np.full(side, 1 / side, np.float32)
            ramp = np.arange(side, dtype=np.float32) - side // 2
            share = cv2.blur(valid, (side, side))
            mean = cv2.blur(inverse, (side, side)) / np.maximum(share, 1e-3)
            filled, spread = np.where(valid, inverse, mean), float(np.mean(ramp**2))
            slope = ramp / (side * spread)
            by_x = cv2.sepFilter2D(filled, -1, slope, flat)
            by_y = cv2.sepFilter2D(filled, -1, flat, slope)
            # Doubles, since the variance is a small difference of large numbers.
            squares = (
                cv2.blur(filled.astype(float) ** 2, (side, side))
                - cv2.blur(filled.astype(float), (side, side)) ** 2
            )
            fits = (squares - spread * (by_x**2 + by_y**2) < limit) & (share > 0.85) & (valid > 0)
            np.copyto(planes, cv2.merge([mean, by_x, by_y]), where=fits[..., None])
        return planes

    def _surface(self, anchors: Array, pixels: Array) -> tuple[Array, Array, Array]:
        """The points and normals of the anchors' planes behind the pixels, and which exist."""
        anchors = np.rint(anchors)
        planes = values_at(self._planes, anchors)
        inverse = planes[:, 0] + np.sum(planes[:, 1:] * (pixels - anchors), axis=1)
        slopes = planes[:, 1:] * self.camera.matrix.diagonal()[:2]
        normals = -np.column_stack(
            [slopes, inverse - np.sum(slopes * self.camera.rays(pixels), axis=1)]
        )
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
        points = self.camera.lift(pixels, 1 / np.maximum(inverse, 1e-3))
        facing = -np.sum(normals * points, axis=1) / np.linalg.norm(points, axis=1)
        return points, normals, (inverse > 0.1) & (facing > 0.2)

    def surfels(self, mask: Array, most: int) -> Array:
        """SAMPLE records, in random order."""
        pixels = np.argwhere(mask & (self._planes[..., 0] > 0))[:, ::-1]
        pixels = shuffled(pixels)[:most]
        points, normals, exists = self._surface(pixels, pixels)
        colours = values_at(cv2.blur(self.image, (3, 3)), pixels)
        if not np.ptp(colours, axis=1).any():
            colours[:] = UNKNOWN_COLOUR
        return records(_core.SAMPLE, position=points, normal=normals, colour=colours)[exists]

    def contours(self, mask: Array | None, most: int) -> Array:
        """CONTOUR records in random order, for each side of an edge whose surface reaches it."""
        smooth = cv2.GaussianBlur(self.image, (0, 0), 0.9)
        edges = joined([load_scene(own, 1).edges() for own in cv2.split(smooth)])
        edges = edges[edges["contrast"] > _MIN_CONTRAST]
        edges = edges[np.argsort(-edges["contrast"], kind="stable")]
        cells = np.rint(edges["position"] / 2).astype(int) @ (1, 1 << 16)
        edges = edges[np.unique(cells, return_index=True)[1]]
        pixels, across = edges["position"].astype(float), edges["normal"]
        sides = [self._beside(pixels, side * across) for side in (-1, 1)]
        found = []
        for side, (points, normals, exists, anchors), (others, other_normals, beyond, _) in zip(
            (1, -1), sides, sides[::-1], strict=True
        ):
            gap, tolerance = points[:, 2] - others[:, 2], 2 * depth_noise(points[:, 2])
            # An edge belongs to the nearer surface.
            own = exists & ~(beyond & (gap > tolerance))
            own &= ~((nearest := values_at(self._nearest, pixels)) < points[:, 2] - 3 * tolerance)
            own &= nearest < points[:, 2] + 3 * tolerance
            is_print = (
                beyond
                & (abs(gap) < tolerance / 2)
                & (np.sum(normals * other_normals, axis=1) > 0.95)
            )
            own &= ~is_print | (side == 1)
            if mask is not None:
                own &= values_at(mask, anchors) > 0
            rays = self.camera.lift(pixels + across[:, ::-1] * (1, -1), np.ones(len(pixels)))
            outward = np.cross(normals, np.cross(normals, np.cross(rays, points)))
            outward *= (
                np.sign(
                    np.sum(
                        outward[:, :2] * across
                        - outward[:, 2:] * across * points[:, :2] / points[:, 2:],
                        axis=1,
                    )
                )[:, None]
                * side
            )
            outward /= np.linalg.norm(outward, axis=1, keepdims=True) + 1e-12
            steps = np.mean(
                values_at(smooth, pixels + across) - values_at(smooth, pixels - across), axis=1
            )
            fields = {
                "contrast": edges["contrast"],
                "polarity": is_print * np.sign(steps) * (abs(steps) > 6),
            }
            found.append(
                records(_core.CONTOUR, position=points, normal=normals, outward=outward, **fields)[
                    own
                ]
            )
        contours = joined(found)
        return shuffled(contours)[:most]

    @cached_property
    def _nearest(self) -> Array:
        return cv2.erode(np.where(self.depth > 0, self.depth, np.float32(1e3)), np.ones((7, 7)))

    def _beside(self, pixels: Array, ways: Array) -> tuple[Array, Array, Array, Array]:
        """The surface at the pixels, by the first plane that is found in each direction."""
        anchors = pixels + 6 * ways
        for distance in (4, 9, 13):
            is_missing = values_at(self._planes, anchors)[:, :1] == 0
            anchors = np.where(is_missing, pixels + distance * ways, anchors)
        return (*self._surface(anchors, pixels), anchors)
