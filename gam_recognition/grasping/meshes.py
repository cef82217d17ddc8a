"""The mesh that a gripper or a motion planner should go by."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from gam_recognition.geometry.mesh import Mesh
from gam_recognition.model.model import Model

_SLACK = 0.002
"""Metres by which the measured box may be too small."""

_trimmed: "WeakKeyDictionary[Mesh, Mesh]" = WeakKeyDictionary()


def rigid_mesh(model: Model) -> Mesh | None:
    """Of the whole object, if it has one and no joints."""
    surface, mesh = model.root.surface, model.root.mesh
    if model.has_parts or surface is None or mesh is None:
        return None
    if not mesh.is_hull:
        return mesh
    if mesh not in _trimmed:  # A hull bulges wherever no outline touches it, as under the object.
        half, samples = surface.size / 2 + _SLACK, mesh.samples.copy()
        low, high = surface.centre - half, surface.centre + half
        samples["position"] = samples["position"].clip(low, high)
        vertices = mesh.vertices.clip(low, high).astype(mesh.vertices.dtype)
        _trimmed[mesh] = replace(mesh, vertices=vertices, samples=samples)
    return _trimmed[mesh]
