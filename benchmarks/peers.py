"""What users run today, rebuilt on OpenCV."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from gam_recognition.base.pixels import Array

Views = Mapping[str, Sequence[tuple[Array, Array]]]
"""For each object, its photos and their masks."""

_MIN_INLIERS = 10


def _grey(image: Array) -> Array:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


class _KeypointPeer:
    """Local features, one FLANN index over all views, and a homography for each view."""

    def __init__(self, views: Views, features: Any) -> None:
        self._features = features
        self._names = list(views)
        points, descriptors, owners = [], [], []
        for number, photos in enumerate(views.values()):
            for view, (image, mask) in enumerate(photos):
                found, described = self._describe(image, mask)
                points.append(found)
                descriptors.append(described)
                owners += [(number, view)] * len(found)
        self._points, self._owners = np.concatenate(points), np.array(owners)
        self._descriptors = np.concatenate(descriptors)
        cv2.setRNGSeed(1)
        self._index = cv2.flann.Index(self._descriptors, {"algorithm": 1, "trees": 4})

    def _describe(self, image: Array, mask: Array | None) -> tuple[Array, Array]:
        keypoints, descriptors = self._features.detectAndCompute(_grey(image), mask)
        if descriptors is None:
            return np.zeros((0, 2), np.float32), np.zeros((0, 128), np.float32)
        return np.array([keypoint.pt for keypoint in keypoints], np.float32), descriptors

    def _match(self, descriptors: Array) -> tuple[Array, Array]:
        """The nearest model feature of each descriptor, and whether it passes the ratio test."""
        raise NotImplementedError

    def _inliers(self, model: Array, scene: Array) -> int:
        raise NotImplementedError

    def correspondences(self, image: Array) -> Iterator[tuple[str, Array, Array]]:
        """For each view that has enough: its object, and points in the view and in the image."""
        points, descriptors = self._describe(image, None)
        if not len(points):
            return
        nearest, passed = self._match(descriptors)
        by_view = defaultdict(list)
        for index in np.flatnonzero(passed):
            by_view[tuple(self._owners[nearest[index]])].append(index)
        for (number, _), own in by_view.items():
            if len(own) >= _MIN_INLIERS:
                yield self._names[number], self._points[nearest[own]], points[own]

    def detect(self, image: Array) -> list[str]:
        views = self.correspondences(image)
        return sorted({name for name, *points in views if self._inliers(*points) >= _MIN_INLIERS})


class FindObjectRecipe(_KeypointPeer):
    """The defaults of find_object_2d: SIFT, a ratio of 0.8 and RANSAC at 3 px."""

    def __init__(self, views: Views) -> None:
        super().__init__(views, cv2.SIFT.create())

    def _match(self, descriptors: Array) -> tuple[Array, Array]:
        nearest, squares = self._index.knnSearch(descriptors, 2, params={"checks": 32})
        return nearest[:, 0], squares[:, 0] < 0.8**2 * squares[:, 1]

    def _inliers(self, model: Array, scene: Array) -> int:
        _, mask = cv2.findHomography(model, scene, cv2.RANSAC, 3, maxIters=2000, confidence=0.995)
        return 0 if mask is None else int(mask.sum())


class FlowTracker:
    """The recipe finds one object, and optical flow follows it until too few corners are left."""

    def __init__(self, views: Views) -> None:
        self._recipe = FindObjectRecipe(views)
        self._last: tuple[Array, Array] | None = None

    def track(self, image: Array) -> Array | None:
        """Points on the object."""
        grey = _grey(image)
        points = self._follow(grey, *self._last) if self._last else None
        points = self._find(grey) if points is None else points
        self._last = None if points is None else (grey, points)
        return points

    def _find(self, grey: Array) -> Array | None:
        for _, model, scene in self._recipe.correspondences(grey):
            if (inliers := _on_one_plane(model, scene)) is not None:
                mask = cv2.fillConvexPoly(0 * grey, cv2.convexHull(inliers.astype(np.int32)), (1,))
                return cv2.goodFeaturesToTrack(grey, 100, 0.01, 5, mask=mask)
        return None

    @staticmethod
    def _follow(grey: Array, before: Array, points: Array) -> Array | None:
        moved, found, _ = cv2.calcOpticalFlowPyrLK(before, grey, points, None)
        return _on_one_plane(points[found[:, 0] > 0], moved[found[:, 0] > 0])


def _on_one_plane(source: Array, target: Array) -> Array | None:
    if len(source) < _MIN_INLIERS:
        return None
    _, mask = cv2.findHomography(source, target, cv2.RANSAC, 3, maxIters=2000, confidence=0.995)
    return None if mask is None or mask.sum() < _MIN_INLIERS else target[mask[:, 0] > 0]


class AsiftPeer(_KeypointPeer):
    """Tilts simulated on both sides, a ratio of 0.85 against other objects, MAGSAC++ at 5 px."""

    def __init__(self, views: Views) -> None:
        super().__init__(views, cv2.AffineFeature.create(cv2.SIFT.create(), maxTilt=3))

    def _match(self, descriptors: Array) -> tuple[Array, Array]:
        nearest, squares = self._index.knnSearch(descriptors, 8, params={"checks": 32})
        foreign = self._owners[nearest, 0] != self._owners[nearest[:, :1], 0]
        foreign[:, -1] = True
        rival = squares[np.arange(len(squares)), foreign.argmax(axis=1)]
        return nearest[:, 0], squares[:, 0] < 0.85**2 * rival

    def _inliers(self, model: Array, scene: Array) -> int:
        _, mask = cv2.findHomography(model, scene, cv2.USAC_MAGSAC, 5)
        if mask is None:
            return 0
        # The tilts find each point several times.
        return min(len(np.unique(side[mask.ravel() > 0] // 5, axis=0)) for side in (model, scene))
