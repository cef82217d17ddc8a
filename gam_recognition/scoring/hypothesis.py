"""One possible instance, as it passes through the stages."""

from dataclasses import dataclass

from gam_recognition.base.pixels import Array
from gam_recognition.model.matches import LinkagePlacement, Placement
from gam_recognition.model.model import Model
from gam_recognition.model.result import Detection
from gam_recognition.scoring.candidates import Candidate
from gam_recognition.scoring.fit import RigidFit
from gam_recognition.scoring.identities import Sighting


@dataclass(eq=False)
class Hypothesis:
    model: Model
    score: float
    outline: tuple[Array, ...]
    sighting: Sighting
    believed: bool = True
    """If not, it is at most a near miss."""

    matches: Array | None = None
    """The region matches of its configuration, with frame points in image pixels."""
    configuration: int | None = None
    """Its position in the result's configurations."""
    placement: Placement | None = None
    linkage: LinkagePlacement | None = None
    silhouette: Candidate | None = None
    """The fit of its outline."""
    is_ambiguous: bool = False
    """Whether that fit's pose is too little ahead of another, or of none."""
    doubt: str = ""
    """What speaks against its region matches."""
    reported: Detection | None = None
    """What another node has made of it already. It then only takes part in arbitration."""

    fit: RigidFit | None = None
    no_pose_reason: str = ""
    trusts_depth: bool = True

    @property
    def has_moving_parts(self) -> bool:
        if self.reported:
            return any(joint.found for joint in self.reported.joints)
        if self.linkage:
            return any(sigma is not None for sigma in self.linkage.sigmas)
        return bool(self.model.joints and self.placement and len(self.placement.fits) > 1)
