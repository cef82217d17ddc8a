"""From unordered photos to a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.names import check_name
from gam_recognition.base.pixels import Array
from gam_recognition.base.progress import Progress, silent
from gam_recognition.base.threads import each, thread_count
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.units import check_size
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.model.model import Model, Part
from gam_recognition.model.view import MAX_VIEWS, View
from gam_recognition.teaching import checks
from gam_recognition.teaching.adding import add_views
from gam_recognition.teaching.building import Draft, Guide, MisfitError, measure
from gam_recognition.teaching.cutting import Cutter
from gam_recognition.teaching.inputs import (
    Boxes,
    Inputs,
    Masks,
    boxes_by_number,
    is_method,
)
from gam_recognition.teaching.masks.by_depth import table_under
from gam_recognition.teaching.masks.mending import mended_mask
from gam_recognition.teaching.mesh_surface import surface_of_mesh
from gam_recognition.teaching.placing import Layout
from gam_recognition.teaching.reconstruction import Body, UnplacedError
from gam_recognition.teaching.rendered_views import MAX_RENDERED_VIEWS
from gam_recognition.teaching.survey import Survey
from gam_recognition.teaching.trials import try_on_photos
from gam_recognition.teaching.views import TooSmallError

_MIN_FEATURES = 30
"""With fewer in every view, no print could ever be matched."""


def teach(
    name: str,
    images: Sequence[Array] = (),
    masks: Masks = "auto",
    *,
    boxes: Boxes | None = None,
    board: str | None = None,
    mesh: SourceMesh | None = None,
    camera: Camera | Sequence[Camera | None] | None = None,
    depths: Sequence[Array | None] | None = None,
    poses: Sequence[Array | None] | None = None,
    size: float | None = None,
    add_to: Model | None = None,
    view_names: Sequence[str] | None = None,
    threads: int = 0,
    progress: Progress = silent,
) -> Model:
    """Learn an object from grey, BGR or BGRA photos of it, from its `mesh`, or from both.

    `masks` is "auto" (the alpha channel, or else what all other cues give), "none" (the whole
    photo), "learned" or "learned:FOLDER" (SAM 2.1), or one array per photo that is non-zero on the
    object. `boxes` has x, y, width and height of the object for some photos, by number or name.

    For poses in metres, give a mesh; or photos on our `board`, or on the one that is named; or the
    `camera` and one of: registered `depths`, of which some may be None; the camera's `poses`, as
    4x4 matrices; or the `size` of the object's longest side. A flat object that was photographed
    once, square on, needs only its size. `camera` may be a list, for photos that are turned in
    different ways.

    With `add_to`, the photos join those of that model, which keeps its frame and grasp points.
    """
    check_name(name)
    masks = list(masks) if isinstance(masks, np.ndarray) else masks
    count = _count(name, images, mesh, add_to)
    if size is not None:
        _check_size(size, mesh=bool(mesh or add_to), others=depths is not None or poses is not None)
    if not is_method(masks) if isinstance(masks, str) else len(masks) != count:
        raise InputError(
            f"{name}: masks must be 'auto', 'none', 'learned' or an array for each photo"
        )
    if boxes and not (isinstance(masks, str) and masks != "none"):
        raise InputError("a box helps to find a mask; do not give masks as well")
    if board and poses is not None:
        raise InputError("the board gives the camera's poses; do not give them as well")
    first = len(add_to.views) if add_to else 0
    names = view_names or [f"view_{first + index}" for index in range(count)]
    cameras = [camera] * count if isinstance(camera, Camera | None) else camera
    if any(given is not None and len(given) != count for given in (names, cameras, depths, poses)):
        raise InputError(
            f"{name}: view names, cameras, depths and poses must be one for each photo"
        )
    all_depths = [None] * count if depths is None else depths
    inputs = Inputs(names, images, masks, cameras, all_depths, boxes_by_number(boxes or {}, names))
    cutter = Cutter(inputs, thread_count(threads), progress)

    given, on_board = cutter.camera_poses(board, poses)
    is_metric = depths is not None or size is not None or (given is not None and not mesh)
    if is_metric and not (camera or on_board or (size and count == 1)):
        raise InputError("a metric model from these photos needs the camera's calibration")
    if given is not None and depths is None and count < 2 and not (mesh or add_to):
        raise InputError("camera poses give a metric model only from two photos or more")
    survey = cutter.survey(given, on_board=on_board)
    views = cutter.cut(survey)
    if not views and (cutter.skipped or not mesh):
        raise InputError(cutter.skipped[0])

    try:
        guide = _guide(cutter, survey, views, size) if is_metric and not mesh else Guide()
        if add_to:
            model = replace(add_views(add_to, views, guide, cutter.threads, progress), name=name)
        elif mesh:
            placed = (
                None if on_board or given is None else given[[cutter.origins[v] for v in views]]
            )
            model = _of_mesh(name, mesh, views, placed, cutter)
        else:
            model = _of_photos(name, views, guide if is_metric else None, cutter)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    progress("trials", 0, 1)
    warnings = [*(f"skipped {own}." for own in cutter.skipped), *model.warnings]
    warnings += _doubts(model, cutter)
    progress("done", 1, 1)
    return replace(model, warnings=tuple(warnings), is_tested=True)


def _count(name: str, images: Sequence[Array], mesh: SourceMesh | None, old: Model | None) -> int:
    if isinstance(images, np.ndarray) and images.ndim < 4 and images.shape[-1] <= 4:
        raise InputError("the photos must be a list, also if there is only one")
    if not isinstance(mesh, SourceMesh | None):
        raise InputError("the mesh must be one that read_mesh returns")
    if old and (mesh or old.has_parts):
        raise InputError("only photos can be added, and only to a model without joints or shapes")
    least, most = (0, MAX_VIEWS - MAX_RENDERED_VIEWS) if mesh else (1, MAX_VIEWS)
    most -= len(old.views) if old else 0
    if not least <= len(images) <= most:
        raise InputError(f"{name}: teaching takes {least} to {most} photos, not {len(images)}")
    return len(images)


def _check_size(size: float, *, mesh: bool, others: bool) -> None:
    check_size(size, "the size")
    if mesh or others:
        source = "the mesh or the model gives" if mesh else "depth and camera poses give"
        raise InputError(f"{source} the size; do not give it as well")


def _guide(cutter: Cutter, survey: Survey, views: Sequence[View], size: float | None) -> Guide:
    numbers = [cutter.origins[view] for view in views]

    def table_in(view: View) -> Array | None:
        shot = survey.shots[cutter.origins[view]]
        return None if shot.depth is None else table_under(shot, view.mask_at(shot.size) > 0)

    def mend(body: Body, index: int) -> View:
        view = body.views[index]
        if (number := cutter.origins.get(view)) is None or not cutter.is_found[number]:
            return view
        try:
            mended = cutter.view(number, mended_mask(body, index, survey.shots[number]))
        except TooSmallError:
            return view
        # If the new outline leaves the image's edges, it is the pose that is wrong.
        return mended if checks.open_rim(mended) < checks.open_rim(view) + 0.08 else view

    sensed = [view for view in views if view.depth is not None]
    sensed = sensed[:: 1 + len(sensed) // 8]
    shots = [survey.shots[cutter.origins[view]] for view in sensed]
    masks = [view.mask_at(shot.size) > 0 for view, shot in zip(sensed, shots, strict=True)]
    if len(shots) > 2 and (offset := checks.depth_offset(shots, masks)):
        offset *= shots[0].photo_size[0] / shots[0].size[0]
        raise InputError(
            f"the edges in the depth images lie {offset:.0f} pixels beside those in the photos; "
            "use depth that is registered to the colour camera"
        )
    tables = each(table_in, views, cutter.threads)
    guide = Guide(size=size, tables=tables, mend=mend if any(cutter.is_found) else None)
    # Print and depth place the views as well as the background does, and need no further search.
    by_itself = np.mean([view.depth is not None and view.is_printed for view in views]) > 0.9
    if (by_itself and survey.given is None) or survey.poses is None:
        return guide
    if not (size or survey.has_scale):
        return guide
    if survey.given is None:
        return replace(guide, layout=Layout(survey.poses[numbers], survey.table), source="motion")
    layout = Layout(survey.given[numbers], survey.found_table)
    source = "a board" if survey.on_board else "camera poses"
    return replace(
        guide, layout=layout, source=source, frame="board" if survey.on_board else "given"
    )


def _of_mesh(
    name: str, mesh: SourceMesh, photos: Sequence[View], poses: Array | None, cutter: Cutter
) -> Model:
    views, surface = surface_of_mesh(mesh, photos, poses, cutter.threads)
    draft = Draft.connected(views, surface.view_poses, cutter.threads, cutter.progress)
    return Model(name, (replace(draft.part, surface=surface),))


def _of_photos(name: str, views: Sequence[View], guide: Guide | None, cutter: Cutter) -> Model:
    if all(len(view.regions) < _MIN_FEATURES and view.mask.all() for view in views):
        raise InputError(
            "the photos have too little texture, and without a mask no outline; show the object "
            "against a backdrop"
        )
    layout = guide.layout if guide and guide.source != "motion" else None
    draft = Draft.connected(
        views, layout.poses if layout else None, cutter.threads, cutter.progress
    )
    part: Part | None = None
    try:
        part = measure(draft, guide) if guide else None
    except (UnplacedError, MisfitError) as error:
        # Each view with depth still knows its own size.
        with_depth = any(view.depth is not None for view in views)
        if isinstance(error, UnplacedError) and (layout or not with_depth):
            raise
        draft.warnings.append(f"the model has no size, and gives no pose: {error}.")
    return Model(name, (part or draft.part,), warnings=tuple(draft.warnings))


def _doubts(model: Model, cutter: Cutter) -> list[str]:
    views, doubts = model.views, []
    photos = [view for view in views if view in cutter.origins]
    is_given = model.root.mesh and not model.root.mesh.is_hull
    if not is_given and (others := checks.strangers(views, model.root.tracks)):
        names = ", ".join(views[index].name for index in others)
        doubts.append(f"{names} may show another object. If so, teach it again without that.")
    # Depth, or a mesh, tells the outline also where the image does not.
    flat = [view for view in photos if view.depth is None and not is_given]
    rims = np.array(each(checks.open_rim, flat, cutter.threads))
    usual, most = checks.OPTIONS.usual_open_rim, checks.OPTIONS.max_open_rim
    limit = usual if np.sum(rims > usual) > len(rims) / 2 else most
    if (rims > limit).any():
        names = ", ".join(view.name for view, rim in zip(flat, rims, strict=True) if rim > limit)
        doubts.append(
            f"much of the mask's outline follows no edge in {names}. Check it with `gamrec "
            "inspect`; if it is wrong, give a --box or use --mask learned."
        )
    shots = {view: cutter.shots[cutter.origins[view]] for view in photos}
    return doubts + try_on_photos(model, shots, cutter.threads)
