"""The one place that decides whether anything metric is published."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gam_recognition.geometry.units import depth_factor, size_problem
from gam_recognition.model.frame import Frame
from gam_recognition.scoring.hypothesis import Hypothesis

DEPTH_DISAGREES = "depth disagrees with the image"


@dataclass(frozen=True)
class VerifyOptions:
    """Beyond these standard deviations, a pose would mislead a grasp."""

    max_degrees: float = 5.0
    max_distance_share: float = 0.04
    outline_leeway: float = 3.0
    """The factor on both for an outline, which has beaten every other pose."""


@dataclass(eq=False)
class DepthUnit:
    """What objects of known size have shown of a stream's depth. It holds for all others too."""

    factor: int | None = None
    """By which depth is too large."""

    def check(self, hypotheses: Sequence[Hypothesis], frame: Frame) -> Frame:
        """The frame, without its depth if that is in another unit."""
        checks = [h.fit.depth for h in hypotheses if h.believed and h.fit and h.fit.depth]
        if any(abs(check.ratio - 1) < 0.5 for check in checks):
            self.factor = None
        elif checks:
            self.factor = depth_factor(float(np.median([check.ratio for check in checks])))
        if frame.depth is None or not self.factor:
            return frame
        unit = 0.001 if frame.depth.dtype == np.uint16 else 1
        return frame.without_depth(
            f"depth is {self.factor} times too large, so it is not used; its unit seems to be "
            f"{unit / self.factor:g} of a metre: set --depth-scale or depth_scale, or mend it"
        )


def verify(
    hypotheses: Sequence[Hypothesis], frame: Frame, unit: DepthUnit, options: VerifyOptions
) -> Frame:
    """Give each hypothesis that may not publish its pose the reason. Returns what is trusted."""
    frame = unit.check(hypotheses, frame)
    for hypothesis in (h for h in hypotheses if h.matches is not None or h.silhouette):
        hypothesis.no_pose_reason = _refusal(hypothesis, frame, options)
        disagrees = hypothesis.no_pose_reason.startswith(DEPTH_DISAGREES)
        hypothesis.trusts_depth = not (disagrees or hypothesis.doubt)
    return frame


def _refusal(hypothesis: Hypothesis, frame: Frame, options: VerifyOptions) -> str:
    surface, fit = hypothesis.model.root.surface, hypothesis.fit
    if surface is None:
        return "the model has no size; teach it with depth, camera poses or a size"
    if problem := size_problem(round(float(surface.size.max()), 3), "the model"):
        return problem
    if frame.camera is None:
        return frame.problem
    if hypothesis.doubt:
        return f"it may be another object: {hypothesis.doubt}"
    by_mesh = hypothesis.silhouette is not None and surface.mesh is not None
    if (by_mesh and hypothesis.is_ambiguous) or (fit and fit.is_repeated):
        return "this view does not tell the pose from another"
    if fit is None and hypothesis.matches is None:
        return "the model has no mesh; teach it with one, or from placed views all around it"
    if fit is None:
        return "too few matches lie on the measured part of the model"
    depth = fit.depth if frame.depth is not None else None
    # A bent object's rigid fit is rough, and so is its distance.
    if depth and depth.offset and (fit.rigid or not 0.5 < depth.ratio < 2):
        return (
            f"{DEPTH_DISAGREES} by a factor of {depth.ratio:.3g}; check its unit and registration, "
            "and the model's size"
        )
    if not fit.rigid:
        return "the matches fit no rigid pose; the object may be bent"
    if depth and depth.bent:
        return "depth shows another shape than the model's; the object may be bent"
    if not np.isfinite(fit.covariance).all():
        return "the model's surface is inconsistent; teach it again"
    degrees = np.degrees(np.sqrt(np.linalg.eigvalsh(fit.covariance[3:, 3:])[-1]))
    distance_share = np.sqrt(fit.covariance[2, 2]) / max(fit.camera_from_centre[2, 3], 1e-9)
    doubt = max(degrees / options.max_degrees, distance_share / options.max_distance_share)
    if not doubt < (options.outline_leeway if by_mesh else 1):
        return "too small or flat a part is in view to fix the orientation"
    return ""
