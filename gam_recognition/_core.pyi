"""The compiled core. Images are C-contiguous uint8, grey or BGR; bad input raises ValueError.

Matches, regions and edge points are arrays of the records in cpp_core/bindings/records.hpp.
"""

from collections.abc import Sequence
from enum import Enum

import numpy as np

from gam_recognition.base.pixels import Array

MATCH: np.dtype[np.void]
REGION: np.dtype[np.void]
OWNER: np.dtype[np.void]
EDGE: np.dtype[np.void]

class Options:
    """The fields are those of the C++ struct; all can be set, also as keywords."""
    def __init__(self, **fields: float) -> None: ...
    def __getattr__(self, name: str) -> float: ...
    def __setattr__(self, name: str, value: float) -> None: ...

class MatchOptions(Options): ...
class GroupOptions(Options): ...

def kernel_variants() -> list[str]: ...
def select_kernels(name: str) -> None: ...
def selected_kernels() -> str: ...
def expand_rvl(words: Array, width: int, height: int) -> Array: ...

# Matching

def find_features(image: Array, inset: Array) -> tuple[Array, Array, Array]:
    """Regions, descriptors and strengths, away from where `inset` is 0."""

def check_features(regions: Array, descriptors: Array, width: int, height: int) -> None: ...

class View:
    def __init__(self, image: Array, inset: Array, regions: Array, descriptors: Array) -> None: ...

class ViewGraph:
    def __init__(self, masks: Sequence[Array], owners: Array, regions: Array) -> None: ...

class Model:
    def __init__(self, views: Sequence[View], graph: ViewGraph) -> None: ...

class Connector:
    def __init__(self, model: Model, threads: int) -> None: ...
    def explore(self, target: int, sources: Sequence[int]) -> None: ...
    def consistent_matches(self) -> list[Array]: ...

class Matcher:
    def __init__(self, models: Sequence[Model], threads: int, options: MatchOptions) -> None: ...
    def match(
        self, image: Array, track: bool, in_bands: bool = False
    ) -> tuple[list[Array], dict[str, float], dict[str, int]]: ...

# Scoring

class Gam:
    view: int
    size: float
    members: Array

class Instance:
    object: int
    gams: list[int]
    score: float
    evidence: float
    centre: Array
    reach: float
    accepted: bool

class ConfigurationScore:
    def __init__(self, sizes: Array, compatibilities: Array) -> None: ...
    def __call__(self, chosen: int) -> float: ...
    def maximise_exactly(self) -> int: ...
    def maximise_genetically(self, seed: int) -> int: ...

def score(
    objects: Sequence[tuple[ViewGraph, Array]], width: int, height: int, options: GroupOptions
) -> tuple[list[list[Gam]], list[Instance], dict[str, float], dict[str, int]]: ...
def paint(graph: ViewGraph, matches: Array, width: int, height: int) -> Array: ...
def filter_two_views(
    matches: Array, gam_threshold: float, inlier_threshold: float
) -> tuple[Array, Array, Array, Array]:
    """Inliers, GAM labels, the fundamental matrix and the homography; zeros where unknown."""

# Poses

class Cue: ...

class RegionCue(Cue):
    def __init__(self, points: Array, rays: Array, weights: Array, sigma: float) -> None: ...

class DepthCue(Cue):
    def __init__(self, points: Array, depths: Array, sigma: float) -> None: ...

class PoseFit:
    camera_from_object: Array
    information: Array
    cost: float

def fit_pose(cues: Sequence[Cue], start: Array) -> PoseFit: ...

# Shapes

class Polarity(Enum):
    use = 0
    ignore_global = 1
    ignore_local = 2

class Points:
    def __init__(self, rows: Array) -> None: ...

class SearchRange:
    def __init__(
        self,
        centre: Array,
        half_axes: Array,
        arm: Array,
        angles: tuple[float, float],
        scales: tuple[float, float],
        plane_from_shape: Array,
        frame_from_plane: Array,
    ) -> None: ...

class Shape:
    levels: int
    radius: float
    points: Points
    effort: float
    """The cost of searching one pixel over one radian."""
    def __init__(self, points: Array, isolated: Array, image: Array, origin: Array) -> None: ...

class ShapeFit:
    motion: Array
    """3x3, from the model image to the frame."""
    pose: tuple[float, float, float, float]
    score: float
    spread: float
    covariance: Array
    agreement: Array

class Claims:
    def __init__(self, width: int, height: int) -> None: ...
    def copy(self) -> Claims: ...
    def add(self, fit: ShapeFit) -> None: ...
    def unclaimed(self, fit: ShapeFit) -> Array: ...
    def unclaimed_score(self, fit: ShapeFit) -> float: ...

class Scene:
    def __init__(self, threads: int) -> None: ...
    channels: int
    def load(self, image: Array) -> None: ...
    def edges(self) -> Array: ...
    def find(
        self,
        shape: Shape,
        range: SearchRange,
        min_score: float,
        polarity: Polarity,
        most: int,
        flex: float = 0,
        lead: float = 1,
        cheap_runs: float = 400,
    ) -> list[ShapeFit]: ...
    def fit(
        self,
        points: Points,
        motion: Array,
        polarity: Polarity,
        rounds: int,
        flex: float = 0,
        tolerance: float = 0,
    ) -> ShapeFit: ...

# Linkages

CONTOUR: np.dtype[np.void]
_State = tuple[Array, Array]
"""The object's pose in the optical frame, and the joints' positions."""

class Body:
    def __init__(self, surfels: Array, contours: Array) -> None: ...

class Linkage:
    def __init__(
        self,
        bodies: Sequence[Body],
        joints: Sequence[tuple[int, bool, Sequence[float], Sequence[float], tuple[float, float]]],
    ) -> None:
        """Each joint has its parent, whether it turns, a point, a direction and a range."""
    def poses(self, state: _State) -> list[Array]: ...
    def jacobian(self, state: _State, body: int) -> Array: ...

class LinkageFit:
    state: _State
    information: Array
    sums: list[tuple[Array, Array]]
    """Each body's own Hessian and gradient."""

class DepthFrame:
    def __init__(self, image: Array, depth: Array, matrix: Array) -> None: ...
    def judge(self, body: Body, pose: Array, most: int) -> tuple[Array, Array]:
        """The Verdicts of linkage/body.hpp, on its first surfels and contours."""
    def judge_all(
        self, linkage: Linkage, state: _State, most: int
    ) -> list[tuple[Array, Array, float]]:
        """The same and a score for each body. None is seen where one before it is."""
    def score(self, body: Body, pose: Array) -> float: ...
    def fit(
        self,
        linkage: Linkage,
        state: _State,
        leeways: Sequence[float],
        count: int,
        any_thickness: bool = False,
    ) -> LinkageFit: ...
    def sweep(self, linkage: Linkage, state: _State, body: int) -> _State: ...
    def search(self, linkage: Linkage, body: int, contours: Array, most: int) -> list[_State]: ...

# Outlines

SAMPLE: np.dtype[np.void]
OUTLINE: np.dtype[np.void]

class OutlineOptions(Options): ...

def render(
    vertices: Array, faces: Array, camera_from_object: Array, matrix: Array, width: int, height: int
) -> tuple[Array, Array]: ...
def sphere_directions(count: int) -> list[Array]: ...
def clearance(radius: float, depth: float) -> float: ...

class OutlineModel:
    colour_prior: float
    viewpoints: int
    centres: list[Array]
    """For each photo, the pixel that its poses take as their origin."""
    @staticmethod
    def of_mesh(
        vertices: Array,
        faces: Array,
        samples: Array,
        colours: Array,
        searched: Sequence[Array],
        threads: int,
    ) -> OutlineModel: ...
    @staticmethod
    def of_photos(
        photos: Sequence[tuple[Array, Array, float, bool]], colours: Array
    ) -> OutlineModel:
        """Each is an image, its mask, the metres of a pixel or 0, and whether it is searched."""

class OutlineFinder:
    def __init__(self, threads: int, options: OutlineOptions) -> None: ...
    def load(self, image: Array, depth: Array | None, matrix: Array) -> None: ...
    def set_mask(self, model: OutlineModel, mask: Array) -> None: ...
    def search(
        self,
        requests: Sequence[
            tuple[OutlineModel, Array, Sequence[float], float, tuple[Array, int] | None]
        ],
    ) -> tuple[list[Array], dict[str, float], dict[str, int]]:
        """Each has a ranking, a box from corner to corner, a share of work, and a rough fit."""
    def fit(self, starts: Sequence[tuple[OutlineModel, Array, int, Cue | None]]) -> Array:
        """Each start has a 3x4 pose, a viewpoint and one more cue."""
