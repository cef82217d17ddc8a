"""From detections and depth to ranked grasps."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.mesh import Mesh
from gam_recognition.geometry.symmetry import EqualPoses
from gam_recognition.grasping import ranking
from gam_recognition.grasping.candidates import (
    LEAST_BITE,
    MARGIN,
    Candidates,
    cramped,
    joined,
    spread_out,
)
from gam_recognition.grasping.depth_view import Body, DepthView
from gam_recognition.grasping.grippers import Gripper, ParallelGripper
from gam_recognition.grasping.meshes import rigid_mesh
from gam_recognition.grasping.obstacles import Obstacles, room_over
from gam_recognition.grasping.sampling import candidates_on
from gam_recognition.grasping.visible import candidates_in
from gam_recognition.model.frame import Frame
from gam_recognition.model.model import Model
from gam_recognition.model.result import Box, Detection, Grasp

MAX_GRASPS = 8
_BATCHES = (80, 240)
"""How many are checked against the depth: the best, and if few of those are free, some of all."""
_MIN_SCORE = 0.02
_MAX_LOAD = 0.08
"""The share of an object that may lie under others. More would come along, or fall."""
_BURIED = "it lies under something else"
_PREFERRED = 0.02
"""Metres from a preferred point at which a grasp loses half of its rank."""


class _NoGraspError(Exception):
    """Its argument says why."""


def sample_grasps(model: Model, gripper: Gripper) -> tuple[Grasp, ...]:
    """All grasps on the model's mesh, in the object's frame; best first, by contact alone."""
    if (mesh := rigid_mesh(model)) is None:
        return ()
    found = candidates_on(mesh, gripper)
    found = found[np.argsort(-found.quality, kind="stable")]
    return found.grasps(gripper, found.quality)


def pick_order(detection: Detection) -> float:
    """A key that sorts the best instance to pick first."""
    return -detection.score * max((grasp.score for grasp in detection.grasps), default=0)


class GraspPlanner:
    def __init__(self, models: Sequence[Model], gripper: Gripper, prefer: str = "") -> None:
        """`prefer` names the marked point near which an object that has one is best grasped."""
        self._gripper, self._prefer = gripper, prefer
        self._meshes = {model.name: mesh for model in models if (mesh := rigid_mesh(model))}
        self._equal = {name: EqualPoses(mesh.symmetries) for name, mesh in self._meshes.items()}
        for mesh in self._meshes.values():
            candidates_on(mesh, gripper)

    def __call__(
        self, detections: Sequence[Detection], frame: Frame, objects: Collection[str] | None = None
    ) -> list[Detection]:
        """Each of those objects gets its grasps, or the reason for none."""
        view, planned = None, list(detections)
        for index, found in enumerate(detections):
            if objects is not None and found.object not in objects:
                continue
            try:
                if frame.camera is None or frame.depth is None:
                    raise _NoGraspError(frame.problem or "without depth, no way is known as free")
                view = view or DepthView(frame.camera, frame.depth)
                others = [d.box for d in detections if d is not found and d.pose and d.box]
                planned[index] = replace(found, grasps=self._plan(found, view, others))
            except _NoGraspError as error:
                planned[index] = replace(found, no_grasp_reason=str(error))
        return planned

    def _plan(self, detection: Detection, view: DepthView, others: list[Box]) -> tuple[Grasp, ...]:
        mesh = self._meshes.get(detection.object) if detection.pose else None
        if detection.box is None:
            raise _NoGraspError(
                f"it has neither usable depth nor a pose: {detection.no_pose_reason}"
            )
        if (body := view.body(detection, mesh)) is None:
            raise _NoGraspError("depth shows too little of it")
        if body.loaded > _MAX_LOAD:
            raise _NoGraspError(_BURIED)
        found = self._over_table(self._candidates(detection, body, mesh, view), body)
        free_axes = self._equal[detection.object].free_axes if mesh else []
        covariance = ranking.surface_covariance(detection, body, free_axes)
        scores = ranking.stability(found, body) * ranking.on_top(body)
        scores *= ranking.tolerance(found, self._gripper, covariance)
        if not (is_good := scores > _MIN_SCORE).any():
            raise _NoGraspError(
                _BURIED
                if body.exposed < 0.5
                else "no grasp would hold: each is far off its centre, or too tight for its pose"
            )
        found, scores = found[is_good], scores[is_good]
        wishes = self._wishes(detection, found)
        obstacles = Obstacles(view, body, self._gripper, others)
        free, clearance = _free(found, np.argsort(-scores * wishes, kind="stable"), obstacles)
        scores[free] *= clearance
        free = free[np.argsort(-(scores * wishes)[free], kind="stable")]
        best = free[spread_out(_places(found[free]), 0.01, MAX_GRASPS)]
        return _upright(found[best]).grasps(self._gripper, (scores * wishes)[best])

    def _candidates(
        self, detection: Detection, body: Body, mesh: Mesh | None, view: DepthView
    ) -> Candidates:
        gripper = self._gripper
        if mesh and detection.pose:
            # The same of all equal poses, so that it does not matter which was reported.
            pose = self._equal[detection.object].nearest(detection.pose.matrix[None], np.eye(3))[0]
            found = candidates_on(mesh, gripper).moved(pose)
        else:
            found = candidates_in(body, view.camera.focal, gripper)
        if len(found):
            return found
        where = "it" if mesh else "what is visible of it"
        raise _NoGraspError(
            f"{where} has no opposite faces that fit an opening of {1000 * gripper.opening:g} mm"
            if isinstance(gripper, ParallelGripper)
            else f"{where} has no even patch for a cup of {1000 * gripper.diameter:g} mm"
        )

    def _over_table(self, found: Candidates, body: Body) -> Candidates:
        """Those that come from the camera's side, each as deep as the table allows."""
        sight = body.centre / np.linalg.norm(body.centre)
        found = found[(found.axes[:, 2] @ sight > 0) & (found.axes[:, 2] @ body.up < 0.1)]
        if not len(found):
            raise _NoGraspError("it can only be grasped from a side that the camera does not see")
        gripper = self._gripper
        if body.table is not None:
            room = room_over(body.table, found, gripper)
            if isinstance(gripper, ParallelGripper):
                descent = np.maximum(-found.axes[:, 2] @ body.up, 1e-6)
                spare = room - MARGIN - gripper.accuracy
                found = replace(found, bites=np.minimum(found.bites, spare / descent))
            else:  # A cup may take a sheet that lies on the table.
                found = found[room > -MARGIN]
        if isinstance(gripper, ParallelGripper):
            found = found[found.bites >= LEAST_BITE]
            found = joined([found, cramped(found, gripper)])
        if not len(found):
            raise _NoGraspError("the gripper would hit the table")
        return found

    def _wishes(self, detection: Detection, found: Candidates) -> Array:
        for point in detection.grasp_points:
            if point.name == self._prefer and point.frame is not None:
                offsets = point.frame[:3, 3] - found.contacts
                if isinstance(self._gripper, ParallelGripper):  # It may lie under either finger.
                    along = np.sum(offsets * found.axes[:, 1], axis=1)
                    along = along.clip(-found.widths / 2, found.widths / 2)
                    offsets -= along[:, None] * found.axes[:, 1]
                return 1 / (1 + (np.square(offsets).sum(axis=1) / _PREFERRED**2) ** 2)
        return np.ones(len(found))


def check_preferred(models: Sequence[Model], name: str) -> None:
    known = sorted({mark.name for model in models for mark in model.marks})
    if name and name not in known:
        raise InputError(
            f"no model has the grasp point {name}; there are: {', '.join(known) or 'none'}"
        )


def _free(found: Candidates, order: Array, obstacles: Obstacles) -> tuple[Array, Array]:
    """Some of the best that nothing is in the way of, and their clearances."""
    first, second = _BATCHES
    rest = order[first:]
    # Ever more thinly down the ranks, since the best tend to be blocked by the same neighbour.
    ranks = np.unique((np.linspace(0, 1, second, endpoint=False) ** 2 * len(rest)).astype(int))
    free, clearances, blocked, unseen = list[Array](), [], 0, 0
    for batch in (order[:first], rest[ranks[: len(rest)]]):
        if len(batch) and sum(own.size for own in free) < MAX_GRASPS:
            hits, unknown, clearance = obstacles.check(found[batch])
            free.append(batch[~hits & ~unknown])
            clearances.append(clearance[~hits & ~unknown])
            blocked, unseen = blocked + hits.sum(), unseen + (unknown & ~hits).sum()
    if not any(map(len, free)):
        raise _NoGraspError(
            f"of {blocked + unseen} grasps, {blocked} would hit a neighbour or pass behind it, "
            f"and {unseen} pass where there is no depth"
        )
    return np.concatenate(free), np.concatenate(clearances)


def _upright(found: Candidates) -> Candidates:
    """Of a gripper's two equal turns, the one whose y points right in the image."""
    signs = np.where(found.axes[:, 1, :1] < 0, [-1, -1, 1], 1)
    return replace(found, axes=found.axes * signs[:, :, None])


def _places(found: Candidates) -> Array:
    """Coordinates in which a turn of 30 degrees is about a centimetre."""
    closing = found.axes[:, 1]
    squares = (closing[:, :, None] * closing[:, None]).reshape(-1, 9)
    return np.column_stack([found.contacts, 0.02 * found.axes[:, 2], 0.015 * squares])
