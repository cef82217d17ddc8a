"""Is this a good model? Figures for each view, and advice."""

from dataclasses import asdict, dataclass
from typing import Any

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import quaternion_of
from gam_recognition.geometry.units import size_problem
from gam_recognition.model.model import Model
from gam_recognition.model.view import View
from gam_recognition.teaching.parts_summary import describe_parts
from gam_recognition.teaching.sides import unseen_sides

_MIN_SHARED_TRACKS = 25
_SMALL_OBJECT = 16**2


@dataclass(frozen=True)
class ViewSummary:
    name: str
    features: int
    texture: float
    """The share of the object that has detail to match."""
    coverage: float
    """The share of the object that region tracks tie to other views."""
    links: tuple[int, ...]
    """The views with which it shares tracks."""


@dataclass(frozen=True)
class Summary:
    name: str
    tracks: int
    views: tuple[ViewSummary, ...]
    metric: str
    """The size and its origin, in words; empty if the model has none."""
    grasp_points: tuple[str, ...]
    warnings: tuple[str, ...]
    parts: tuple[str, ...] = ()
    """Lines on the parts and joints, for a model that has them."""
    unseen: tuple[str, ...] = ()
    """The sides that no photo shows."""
    is_tested: bool = False

    @property
    def verdict(self) -> str:
        """ "good" if it has passed the tests against its own photos, "doubtful" or "untested"."""
        return "doubtful" if self.warnings else "good" if self.is_tested else "untested"

    def __str__(self) -> str:
        lines = list(self.parts or self._view_lines())
        if self.grasp_points:
            lines.append(f"Grasp points: {', '.join(self.grasp_points)}")
        if self.unseen:
            lines.append(f"Never seen: {', '.join(self.unseen)}.")
        lines += [f"Warning: {warning}" for warning in self.warnings]
        if self.verdict == "untested" and not self.parts:
            lines.append("The model was not tested against its photos; teach it again for that.")
        if self.verdict == "good":
            check = " Check its size against the object." if self.metric else ""
            lines.append(f"The model looks good.{check}")
        return "\n".join(lines)

    def _view_lines(self) -> list[str]:
        width = max(4, *(len(view.name) for view in self.views))
        lines = [
            f"{self.name}: {len(self.views)} view(s), {self.tracks} region tracks",
            f"  {'view':<{width}}  features  texture  coverage  links",
        ]
        lines += [
            f"  {v.name:<{width}}  {v.features:8}  {v.texture:7.0%}  {v.coverage:8.0%}  "
            f"{len(v.links):5}"
            for v in self.views
        ]
        return [*lines, self.metric or "No size is known, so there will be no 6-DoF pose."]


def summarise(model: Model) -> Summary:
    marks = tuple(mark.name for mark in model.marks)
    if model.has_parts:
        return Summary(model.name, 0, (), "", marks, model.warnings, tuple(describe_parts(model)))
    part = model.root
    track, owner = part.tracks.owners["track"], part.tracks.owners["view"]
    _, track = np.unique(track, return_inverse=True)
    shape = (model.root.tracks.count + 1, len(model.views))
    seen = sparse.coo_matrix((np.ones(len(track)), (track, owner)), shape)
    linked = (seen.T @ seen).toarray() >= _MIN_SHARED_TRACKS
    np.fill_diagonal(linked, False)
    views = tuple(
        ViewSummary(
            view.name,
            len(view.regions),
            view.texture,
            _coverage(view, model.root.tracks.regions[owner == index]),
            tuple(np.flatnonzero(linked[index]).tolist()),
        )
        for index, view in enumerate(model.views)
    )
    return Summary(
        model.name,
        model.root.tracks.count,
        views,
        _metric(model),
        marks,
        (*model.warnings, *_warnings(model, views, linked)),
        unseen=unseen_sides(part),
        is_tested=model.is_tested,
    )


def as_json(model: Model) -> dict[str, Any]:
    """docs/teaching.md describes the keys."""
    summary, surface, mesh = summarise(model), model.root.surface, model.root.mesh
    poses = (
        [None] * len(summary.views) if surface is None or model.has_parts else surface.view_poses
    )
    return {
        "name": model.name,
        "verdict": summary.verdict,
        "warnings": summary.warnings,
        "size": surface and surface.size.tolist(),
        "centre": surface and surface.centre.tolist(),
        "source": surface and surface.source,
        "frame": surface and _pose(surface.anchor),
        "has_mesh": mesh is not None,
        "symmetry": [asdict(own) for own in (mesh.symmetries if mesh else ())],
        "unseen": summary.unseen,
        "views": [
            asdict(v) | {"camera": _pose(p)} for v, p in zip(summary.views, poses, strict=True)
        ],
        "grasp_points": summary.grasp_points,
        "parts": [part.name for part in model.parts if model.has_parts],
        "joints": [joint.name for joint in model.joints],
    }


def _pose(matrix: Array | None) -> dict[str, list[float]] | None:
    if matrix is None or np.isnan(matrix).any():
        return None
    return {"position": matrix[:3, 3].tolist(), "orientation": quaternion_of(matrix).tolist()}


def _metric(model: Model) -> str:
    if model.root.surface is None:
        return ""
    size = " x ".join(f"{side:.3f}" for side in model.root.surface.size)
    error = (
        f"; reprojection error {model.root.surface.error:.2f} px"
        if model.root.surface.error
        else ""
    )
    return f"Size {size} m, from {model.root.surface.source}{error}.{_symmetries(model)}"


def _symmetries(model: Model) -> str:
    turns = [
        "{} about {:.2g},{:.2g},{:.2g}".format(
            f"{360 / own.order:.3g} degrees" if own.order else "any turn",
            *np.round(own.axis, 2) + 0,
        )
        for own in (model.root.mesh.symmetries if model.root.mesh else ())
    ]
    return f" Symmetric under {', and '.join(turns)}." if turns else ""


def region_corners(regions: Array) -> Array:
    """The four corners of each affine region, in whole pixels."""
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    corners = regions["centre"][:, None] + square @ regions["axes"].transpose(0, 2, 1)
    return np.rint(corners).astype(np.int32)


def _coverage(view: View, regions: Array) -> float:
    covered = np.zeros_like(view.mask)
    for corners in region_corners(regions):
        cv2.fillConvexPoly(covered, corners, (1,))
    return float(covered[view.mask > 0].mean())


def _warnings(model: Model, views: tuple[ViewSummary, ...], linked: Array) -> tuple[str, ...]:
    warnings = []
    if small := [v.name for v in model.views if cv2.countNonZero(v.mask) < _SMALL_OBJECT]:
        warnings.append(
            f"the object is very small in {', '.join(small)}. Move closer, or check the mask."
        )
    if model.root.surface and (
        problem := size_problem(round(model.root.surface.size.max(), 3), "the model")
    ):
        warnings.append(f"{problem} It gives no pose; teach it again.")
    # Plain views share no tracks, and need none.
    printed = np.flatnonzero([view.is_printed for view in model.views])
    alone = [views[index].name for index in printed if not views[index].links]
    if alone and len(views) > 1 and not model.root.mesh:
        warnings.append(
            f"no other view connects to {', '.join(alone)}. Check that it shows this object, "
            "and add photos in between, about 45 degrees apart."
        )
    labels = connected_components(linked)[1]
    if (groups := len({labels[index] for index in printed if views[index].links})) > 1:
        warnings.append(f"the views form {groups} separate groups. Add photos in between.")
    if model.root.surface and not model.root.surface.placed.all():
        lost = ", ".join(views[index].name for index in np.flatnonzero(~model.root.surface.placed))
        effect = "recognise, but give no pose"
        if model.root.mesh and not model.root.mesh.is_hull:
            effect = "only give colours; check their masks and the calibration"
        warnings.append(f"could not place {lost} in 3D. Those views {effect}.")
    return tuple(warnings)
