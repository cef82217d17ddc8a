"""The rigid pose that the fit of a mesh gives, and how far it can be trusted."""

import numpy as np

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
