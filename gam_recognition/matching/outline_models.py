"""What the search by outlines derives from a part's views and mesh."""

from collections.abc import Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from gam_recognition import _core
from gam_recognition.base.masks import trace
from gam_recognition.base.pixels import Array, to_bgr
from gam_recognition.geometry.mesh import Mesh
from gam_recognition.geometry.symmetry import EqualPoses
from gam_recognition.model.model import Part
from gam_recognition.model.view import View

_COLOURS = 40_000
_PHOTO_PRIOR, _MESH_PRIOR = 0.3, 0.5
_PHOTO_LIGHTS = (0.25, 0.04, 0.1)
_MESH_LIGHTS = (0.4, 0.09, 0.2)
"""Standard deviations of the logarithms of gain, white balance and saturation."""
_STRANGE_SHARE, _STRANGE_LIGHT = 0.25, 3
"""So often, the light or the camera differs so many times as much."""
_MESH_EXPOSURE = 0.7
"""A mesh's colours are those of a face that is turned to the light."""


_DIRECTIONS = np.array(_core.sphere_directions(100))
_COVERED_BY_PRINT, _SHOWS_PRINT, _KNOWN_OF_HULL = np.cos(np.radians((40, 60, 50)))
"""Cosines of the angles to a view, within which its print is surely matched, at least in part, and
within which a hull is true."""


class Outlines:
    """Of one part. A mesh's poses are of the centre of the surface's box."""

    def __init__(self, part: Part) -> None:
        self.views, self.surface, self.mesh = part.views, part.surface, part.mesh
        self.centre = part.surface.centre if part.surface else np.zeros(3)
        self.equal = EqualPoses(self.mesh.symmetries if self.mesh else (), self.centre)
        # A photo without a backdrop shows no outline.
        self._plain = np.array([not (v.is_printed or v.mask.all()) for v in self.views], bool)
        self._print_shares = np.array([view.print_share for view in self.views])
        self._core: _core.OutlineModel | None = None

    @cached_property
    def is_searched(self) -> bool:
        return bool(len(self._directions) if self.mesh else self._plain.any())

    def core(self, threads: int = 1) -> _core.OutlineModel:
        if self._core is None:
            photos = [view for view in self.views if not view.rendered]
            self._core = (
                outlines_of_mesh(self.mesh, self.centre, photos, self._directions, threads)
                if self.mesh
                else _of_photos(self.views, self._plain)
            )
        return self._core

    @cached_property
    def _directions(self) -> Array:
        """The lines of sight along which the mesh is searched."""
        assert self.surface and self.mesh
        placed, cosines = self.surface.placed, _DIRECTIONS @ self._sights.T
        to_plain, to_print = (
            cosines[:, own].max(axis=1, initial=-1)
            for own in (self._plain[placed], ~self._plain[placed])
        )
        if self.mesh.is_hull:
            return _DIRECTIONS[(to_plain > _KNOWN_OF_HULL) & (to_print < _COVERED_BY_PRINT)]
        return _DIRECTIONS[to_print < _COVERED_BY_PRINT]

    def print_shown(self, fit: Array) -> float:
        """The largest `print_share` of the views that are near enough to a fit's to match.

        A side of a hull that no view shows may be like any other.
        """
        if not (self.surface and self.mesh and self._print_shares.any()):
            return 0.0 if self.mesh else self._print_shares[int(fit["viewpoint"])]
        towards_object = fit["pose"][:, 3] @ fit["pose"][:, :3]
        cosines = self._sights @ towards_object / np.linalg.norm(towards_object)
        if self.mesh.is_hull and cosines.max() < _KNOWN_OF_HULL:
            return self._print_shares.max()
        return self._print_shares[self.surface.placed][cosines > _SHOWS_PRINT].max(initial=0)

    @cached_property
    def _sights(self) -> Array:
        """Of the placed views."""
        assert self.surface
        sights = self.centre - self.surface.view_poses[self.surface.placed, :3, 3]
        return sights / np.linalg.norm(sights, axis=1, keepdims=True)

    def rays_of(self, fit: Array, pixels: Array) -> Array:
        """Where a photo's fit puts pixels of its view, as x/z and y/z."""
        local = pixels - self.centres[int(fit["viewpoint"])]
        return local @ fit["pose"][:2, :2].T + fit["pose"][:2, 3]

    @cached_property
    def centres(self) -> list[Array]:
        return self.core().centres

    @cached_property
    def rims(self) -> list[list[Array]]:
        """Of each view's mask, as polygons."""
        return [trace(view.mask, 0.01 * cv2.countNonZero(view.mask)) for view in self.views]


_BUILT: "WeakKeyDictionary[Part, Outlines]" = WeakKeyDictionary()


def outlines_of(part: Part) -> Outlines:
    """They take a while to build, so all stages share them for as long as the model lives."""
    if part not in _BUILT:
        _BUILT[part] = Outlines(part)
    return _BUILT[part]


def outlines_of_mesh(
    mesh: Mesh, centre: Array, photos: Sequence[View], directions: Array, threads: int
) -> _core.OutlineModel:
    """Its colours come from the photos, if there are any."""
    samples = mesh.samples.copy()
    samples["position"] -= centre
    known = samples["colour"][mesh.is_coloured]
    samples["colour"][~mesh.is_coloured] = np.median(known, axis=0) if len(known) else 128
    if photos:
        colours = _in_other_lights(_colours_of(photos), _PHOTO_LIGHTS)
    else:
        colours = _in_other_lights(_MESH_EXPOSURE * known, _MESH_LIGHTS)
    model = _core.OutlineModel.of_mesh(
        mesh.vertices - centre.astype(np.float32),
        mesh.faces,
        samples,
        colours,
        list(directions),
        threads,
    )
    model.colour_prior = _PHOTO_PRIOR if photos else _MESH_PRIOR
    return model


def _of_photos(views: Sequence[View], searched: Array) -> _core.OutlineModel:
    photos = [
        (view.image, view.mask, _metres_per_pixel(view), bool(own))
        for view, own in zip(views, searched, strict=True)
    ]
    model = _core.OutlineModel.of_photos(
        photos, _in_other_lights(_colours_of(views), _PHOTO_LIGHTS)
    )
    model.colour_prior = _PHOTO_PRIOR
    return model


def _metres_per_pixel(view: View) -> float:
    """On the object; 0 if the view has no depth there."""
    if view.depth is None or view.camera is None:
        return 0.0
    depths = view.depth[(_inside(view) > 0) & (view.depth > 0)]
    return float(np.median(depths)) / 1000 / view.matrix[0, 0] if len(depths) >= 8 else 0.0


def _inside(view: View) -> Array:
    """Without the rim, where masks are drawn loosely."""
    inset = cv2.distanceTransform(view.mask, cv2.DIST_L2, 3)
    return inset >= min(0.06 * cv2.countNonZero(view.mask) ** 0.5 + 1, np.median(inset[inset > 0]))


def _colours_of(views: Sequence[View]) -> Array:
    """As many of each view."""
    own = [to_bgr(view.image)[_inside(view)] for view in views]
    count = _COLOURS // len(views)
    return np.concatenate([pixels[np.arange(count) * len(pixels) // count] for pixels in own])


def _in_other_lights(colours: Array, spreads: tuple[float, float, float]) -> Array:
    if not len(colours):
        return np.zeros((0, 3), np.uint8)
    random, colours = np.random.default_rng(1), np.resize(colours, (_COLOURS, 3)).astype(float)
    strange = random.random((_COLOURS, 1)) < _STRANGE_SHARE
    gain, balance, saturation = (
        random.lognormal(0, spread * np.where(strange, _STRANGE_LIGHT, 1), (_COLOURS, count))
        for spread, count in zip(spreads, (1, 3, 1), strict=True)
    )
    grey = colours.mean(axis=1, keepdims=True)
    return (gain * balance * (grey + saturation * (colours - grey))).clip(0, 255).astype(np.uint8)
