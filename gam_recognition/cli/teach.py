"""gamrec teach and teach-parts."""

import argparse
from pathlib import Path
from typing import Any

from gam_recognition.api.mechanisms import teach_from_sources
from gam_recognition.api.photos import Photos
from gam_recognition.api.saving import store
from gam_recognition.base.errors import InputError
from gam_recognition.cli.console import Warnings, complain, progress_bar, say
from gam_recognition.cli.options import (
    add_models,
    add_source_options,
    add_threads,
    command,
    numbers,
    source_options,
)
from gam_recognition.io.images import read_image
from gam_recognition.io.meshes import MESH_UNITS, read_mesh
from gam_recognition.io.model_file import check_writable, load_model
from gam_recognition.io.sources import open_sources
from gam_recognition.io.urdf_reader import read_urdf
from gam_recognition.model.model import Model
from gam_recognition.model.shape import POLARITIES
from gam_recognition.teaching.robots import teach_robot
from gam_recognition.teaching.summary import summarise


def add_commands(commands: Any) -> None:
    views, parts = command(commands, "teach", teach), command(commands, "teach-parts", teach_parts)
    for parser in (views, parts):
        parser.add_argument("name", metavar="NAME", help="the object's name")
        add_models(parser)
        parser.add_argument("--force", action="store_true", help="replace a model of that name")
        add_threads(parser)

    views.add_argument(
        "sources",
        nargs="*",
        type=Path,
        metavar="SOURCE",
        help="photos, a folder of them, a video or a bag",
    )
    views.add_argument(
        "--mask",
        default="auto",
        metavar="auto|none|learned|DIR",
        help="find the object, use the whole photo, ask SAM 2.1, or pair masks by stem",
    )
    views.add_argument(
        "--box",
        nargs=2,
        action="append",
        default=[],
        metavar=("PHOTO", "X,Y,W,H"),
        help="where the object is, in one photo or, if repeated, in several",
    )
    views.add_argument(
        "--add", action="store_true", help="add the photos to the model of that name"
    )
    views.add_argument(
        "--mesh",
        type=Path,
        metavar="FILE",
        help="PLY, STL, OBJ or GLB; with it, no photo is needed",
    )
    views.add_argument("--mesh-unit", choices=list(MESH_UNITS), help="default: m")
    add_source_options(views)
    poses = views.add_mutually_exclusive_group()
    poses.add_argument(
        "--poses", type=Path, metavar="FILE", help="lines of: image tx ty tz qx qy qz qw"
    )
    poses.add_argument(
        "--pose-frame", metavar="FRAME", help="take a bag's camera poses from TF, in this frame"
    )
    poses.add_argument(
        "--board",
        metavar="SPEC",
        help="markers under the object, such as grid:5x7:0.035:0.005:6X6_250; ours need no flag",
    )
    views.add_argument("--size", type=float, metavar="METRES", help="the object's longest side")

    parts.add_argument(
        "image",
        type=Path,
        metavar="SOURCE",
        help="the model image; a video, a folder of frames or a bag; or a URDF with meshes",
    )
    parts.add_argument(
        "--frame",
        type=int,
        default=0,
        metavar="N",
        help="which frame is the model image; default: 0",
    )
    add_source_options(parts)
    parts.add_argument(
        "examples",
        nargs="*",
        type=Path,
        metavar="EXAMPLE",
        help="images with the parts moved, or a folder of them",
    )
    region = parts.add_mutually_exclusive_group()
    region.add_argument(
        "--roi",
        type=numbers(int, 4),
        metavar="X,Y,W,H",
        help="where the object is in the model image",
    )
    region.add_argument("--mask", type=Path, metavar="FILE", help="the same, as an image")
    parts.add_argument(
        "--polarity", choices=POLARITIES, default="use", help="whether light and dark may swap"
    )
    parts.add_argument(
        "--scales",
        type=numbers(float, 2),
        default=(1, 1),
        metavar="MIN,MAX",
        help="also search at these sizes",
    )


def teach(options: argparse.Namespace) -> None:
    if not options.mesh and (options.mesh_unit or not options.sources):
        raise InputError(
            "--mesh-unit needs --mesh" if options.sources else "give photos or a --mesh"
        )
    if options.size is not None and (options.depth or options.depth_topic):
        raise InputError("depth already measures the object; give depth or --size, not both")
    options.force |= options.add
    path = check_writable(options.models, options.name, force=options.force)
    old = load_model(path) if options.add else None
    try:
        boxes = {photo: numbers(float, 4)(box) for photo, box in options.box}
    except argparse.ArgumentTypeError as error:
        raise InputError(f"--box: {error}") from None
    mesh = read_mesh(options.mesh, options.mesh_unit) if options.mesh else None
    reading, warn = source_options(options, depth_optional=True), Warnings()
    photos = Photos.gather(
        [source for path in options.sources for source in open_sources(path, reading, warn)],
        options.pose_frame,
        options.depth,
    )
    if options.poses:
        photos = photos.with_pose_file(options.poses)
    with progress_bar() as progress:
        model = photos.teach(
            options.name,
            options.mask,
            options.size,
            boxes=boxes,
            board=options.board,
            mesh=mesh,
            add_to=old,
            threads=options.threads,
            progress=progress,
        )
    _save(model, options)


def teach_parts(options: argparse.Namespace) -> None:
    check_writable(options.models, options.name, force=options.force)
    if options.image.suffix.lower() == ".urdf":
        if options.examples:
            raise InputError("a URDF needs no examples")
        _save(teach_robot(options.name, read_urdf(options.image)), options)
        return
    reading, warn = source_options(options, depth_optional=True), Warnings()
    sources = [
        source
        for path in (options.image, *options.examples)
        for source in open_sources(path, reading, warn)
    ]
    # A folder of examples may well hold the model image too.
    sources = list({Path(source.name).resolve(): source for source in sources}.values())
    if options.depth and not sources[0].is_stream and not any(own.has_depth for own in sources):
        raise InputError(f"{options.depth}: no depth image for {Path(sources[0].name).name}")
    mask = read_image(options.mask) if options.mask else None
    with progress_bar() as progress:
        model = teach_from_sources(
            options.name,
            sources,
            frame=options.frame,
            roi=options.roi,
            mask=mask,
            polarity=options.polarity,
            scales=options.scales,
            threads=options.threads,
            progress=progress,
        )
    _save(model, options)


def _save(model: Model, options: argparse.Namespace) -> None:
    saved = store(model, options.models, force=options.force)
    say(f"{summarise(saved.model)}\nSaved {saved.path}")
    for loss in saved.losses:
        complain(loss)
