"""The rigid pose that the fit of a mesh gives, and how far it can be trusted."""

import numpy as np

from gam_recognition.matching.outline_scene import OutlineScene
from gam_recognition.scoring.candidates import Candidate
from gam_recognition.scoring.fit import DepthCheck, RigidFit

_REDUNDANCY = 6.0
_MAX_TURN = 0.2


def fit_of_outline(own: Candidate, scene: OutlineScene, depth: DepthCheck | None) -> RigidFit:
    mesh, pose = own.outlines.mesh, own.pose
    assert mesh
    information = own.fit["information"].astype(float)
    information += np.diag(np.repeat([mesh.radius, _MAX_TURN], 3) ** -2.0)
    covariance = _REDUNDANCY * np.linalg.inv(information)
    return RigidFit(pose, information, covariance, rigid=True, depth=depth)
