"""More views for a model, in the frame that it has."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.base.progress import Progress
from gam_recognition.geometry.planes import moved_plane
from gam_recognition.geometry.transforms import inverses
from gam_recognition.model.model import Model, Part
from gam_recognition.model.surface import map_shape
from gam_recognition.model.view import View
from gam_recognition.teaching import placement, placing
from gam_recognition.teaching.building import Draft, Guide, measure
from gam_recognition.teaching.carry import carry_over
from gam_recognition.teaching.mesh_surface import surface_with_photos
from gam_recognition.teaching.placing import Layout
from gam_recognition.teaching.registration import register
from gam_recognition.teaching.sightings import sightings_of


def add_views(
    old: Model, views: Sequence[View], guide: Guide, threads: int, progress: Progress
) -> Model:
    draft, count = Draft(list(old.views), old.root.tracks, threads, progress), len(old.views)
    draft.renew(dict(enumerate(views, count)), None)
    part, surface = draft.part, old.root.surface
    if surface and surface.mesh and not surface.mesh.is_hull:
        part = replace(part, surface=surface_with_photos(old, views, _given(old, guide), threads))
    elif surface:
        part = _measured(old, draft, guide)
    model, losses = carry_over(old, Model(old.name, (part,)))
    return replace(model, warnings=(*draft.warnings, *(f"{loss}." for loss in losses)))


def _given(old: Model, guide: Guide) -> Array | None:
    """The poses that came with the new photos, in the object's frame."""
    assert old.root.surface
    if guide.layout is None or guide.source == "motion":
        return None
    anchor = old.root.surface.anchor
    return guide.layout.poses if anchor is None else np.linalg.inv(anchor) @ guide.layout.poses


def _measured(old: Model, draft: Draft, guide: Guide) -> Part:
    """The object may have been moved since, so what the photos show of it comes first."""
    surface, count, views = old.root.surface, len(old.views), draft.views
    assert surface
    unknown = np.full((len(views) - count, 4, 4), np.nan)
    known = poses = np.concatenate([surface.view_poses, unknown])
    if surface.source == "one flat view":
        # Its one view is placed by the guess that it is flat, on which nothing can be built.
        maps = [np.full(map_shape(view.mask), np.nan, np.float32) for view in views[count:]]
        return replace(
            draft.part, surface=replace(surface, maps=(*surface.maps, *maps), view_poses=poses)
        )
    tables = [
        None
        if surface.table is None or np.isnan(pose).any()
        else moved_plane(np.linalg.inv(pose), surface.table)
        for pose in surface.view_poses
    ] + list(guide.tables or [None] * len(unknown))
    if any(view.depth is not None for view in views):
        poses = placing.by_depth(views, draft.tracks, tables, known, given=True).poses
    else:
        cameras = placement.grow(sightings_of(views, draft.tracks), inverses(known), len(views))
        poses = placing.in_frame_of(known, inverses(cameras), surface.centre)
    given = _given(old, guide)
    for index in range(count, len(views)):
        if not views[index].camera:
            poses[index] = np.nan
        elif np.isnan(poses[index]).any():
            pose = None if given is None else given[index - count]
            if (pose is None or np.isnan(pose).any()) and surface.mesh:
                pose = register(old, views[index], draft.threads)
            poses[index] = np.nan if pose is None else pose
    # A view from below shows that the object no longer stands on that table.
    is_above = surface.table is not None and not (poses[:, :, 3] @ surface.table < 0).any()
    layout = Layout(poses, surface.table if is_above else None)
    part = measure(draft, Guide(layout, "camera poses", "kept", None, tables, guide.mend))
    assert part.surface
    return replace(
        part, surface=replace(part.surface, source=surface.source, anchor=surface.anchor)
    )
