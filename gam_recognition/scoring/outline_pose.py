"""The rigid pose that the fit of a mesh gives, and how far it can be trusted."""

from dataclasses import replace

import cv2
import numpy as np

from gam_recognition.geometry.transforms import rigid
from gam_recognition.matching.outline_scene import OutlineScene
from gam_recognition.scoring.candidates import Candidate
from gam_recognition.scoring.fit import DepthCheck, RigidFit

_REDUNDANCY = 16.0
"""So many points of an outline share one error."""
_DISTANCE_SHARE = 0.02
"""A rim that is found a little inside or outside all around gives another distance."""
_MAX_TURN, _FREE_TURN = 0.2, 0.01
"""Radians: what is known of a turn beforehand, and of one that a symmetry makes no error."""


def fit_of_outline(own: Candidate, scene: OutlineScene, depth: DepthCheck | None) -> RigidFit:
    mesh, pose = own.outlines.mesh, own.pose
    assert mesh
    information = own.fit["information"].astype(float)
    information += np.diag(np.repeat([mesh.radius, _MAX_TURN], 3) ** -2.0)
    for axis in own.outlines.equal.free_axes:
        information[3:, 3:] += np.outer(*[pose[:3, :3] @ axis] * 2) / _FREE_TURN**2
    covariance = _REDUNDANCY * np.linalg.inv(information)
    if scene.depth is None:
        covariance[:3, :3] += np.outer(pose[:3, 3], pose[:3, 3]) * _DISTANCE_SHARE**2
    return RigidFit(
        pose, information, covariance, rigid=True, depth=depth, with_depth=scene.depth is not None
    )


def with_print(fit: RigidFit, by_print: RigidFit) -> RigidFit:
    """A hull is a little too large, so print tells the distance better, and it the tilt."""
    ours, theirs = fit.camera_from_centre, by_print.camera_from_centre
    turn = cv2.Rodrigues(theirs[:3, :3] @ ours[:3, :3].T)[0][:, 0]
    gain = fit.covariance @ np.linalg.inv(fit.covariance + by_print.covariance)
    shift, turn = np.split(gain @ np.append(theirs[:3, 3] - ours[:3, 3], turn), 2)
    pose = rigid(cv2.Rodrigues(turn)[0] @ ours[:3, :3], ours[:3, 3] + shift)
    # Both have the errors of the one model, so the two together are no surer than either.
    return replace(
        fit,
        camera_from_centre=pose,
        covariance=(fit.covariance + by_print.covariance) / 2,
        is_repeated=by_print.is_repeated,
    )
