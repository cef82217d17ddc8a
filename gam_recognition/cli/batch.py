"""Running sources through the recogniser, for detect and eval."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from gam_recognition.api.recognizer import Recognizer
from gam_recognition.base.errors import InputError
from gam_recognition.cli.console import Warnings, complain, frame_bar
from gam_recognition.cli.options import (
    add_models,
    add_source_options,
    add_threads,
    numbers,
    source_options,
)
from gam_recognition.drawing.overlay import draw_overlay
from gam_recognition.geometry.units import DEFAULT_RANGE
from gam_recognition.io.frame import Source, SourceFrame
from gam_recognition.io.images import write_image
from gam_recognition.io.model_folder import find_models, load_each
from gam_recognition.io.outputs import Kind, check_output, free_name
from gam_recognition.io.sources import needs_bag_libraries, open_sources
from gam_recognition.io.video import VideoWriter
from gam_recognition.matching.regions import DEFAULT_MAX_SIZE
from gam_recognition.model.result import DEFAULT_MIN_SCORE, Result
from gam_recognition.parts.frames import parse_plane


def add_batch_options(parser: argparse.ArgumentParser) -> None:
    add_models(parser)
    parser.add_argument("--json", action="store_true", help="print JSON for scripts")
    parser.add_argument(
        "--track",
        action=argparse.BooleanOptionalAction,
        help="treat frames as a sequence; the default for videos and bags",
    )
    add_source_options(parser)
    parser.add_argument(
        "--overlay", type=Path, metavar="DIR", help="write an annotated picture of each frame"
    )
    parser.add_argument(
        "--video", type=Path, metavar="FILE", help="write the annotated frames as a video"
    )
    parser.add_argument(
        "--bag", type=Path, metavar="DIR", help="write detections, TF and overlays as an MCAP bag"
    )
    parser.add_argument(
        "--min-score",
        type=float,
        default=DEFAULT_MIN_SCORE,
        metavar="S",
        help="default: %(default)s",
    )
    parser.add_argument(
        "--max-size",
        type=int,
        default=DEFAULT_MAX_SIZE,
        metavar="PIXELS",
        help="scale larger images down; default: %(default)s",
    )
    parser.add_argument(
        "--work-plane",
        metavar="A,B,C,D",
        help="the plane ax+by+cz+d=0 in which parts lie, in the optical frame",
    )
    parser.add_argument(
        "--range",
        type=numbers(float, 2),
        default=DEFAULT_RANGE,
        metavar="NEAR,FAR",
        help="metres at which plain objects of known size are sought; default: {:g},{:g}".format(
            *DEFAULT_RANGE
        ),
    )
    add_threads(parser)


class Batch:
    """A bad input is reported and sets `failed`; the others are still processed."""

    def __init__(
        self,
        options: argparse.Namespace,
        paths: Sequence[Path],
        *,
        near_misses: bool = False,
        gripper: str | None = None,
        prefer: str = "",
    ) -> None:
        self._options, self._warn, self.failed = options, Warnings(), False
        reading = source_options(options)
        models = []
        for loaded in load_each(find_models(options.models), options.threads):
            if isinstance(loaded, InputError):
                self._fail(loaded)
            else:
                models.append(loaded)
        self.sources: list[Source] = []
        for path in paths if models else ():
            try:
                self.sources += open_sources(path, reading, self._warn)
            except InputError as error:
                self._fail(error)
        check_output(options.video, Kind.VIDEO, [source.name for source in self.sources])
        self._need_depth = ", ".join(model.name for model in models if model.is_spatial)
        self.surfaces = {model.name: own for model in models if (own := model.root.surface)}
        self.recognizer = Recognizer(
            models,
            min_score=options.min_score,
            max_size=options.max_size,
            threads=options.threads,
            work_plane=parse_plane(options.work_plane) if options.work_plane else None,
            near_misses=near_misses,
            working_range=options.range,
            gripper=gripper,
            prefer=prefer,
        )

    def _fail(self, error: Exception) -> None:
        complain(str(error))
        self.failed = True

    def results(self) -> Iterator[tuple[SourceFrame, Result, bool]]:
        """Each frame, its result, and whether it was tracked. Writes the requested outputs."""
        options = self._options
        taken = {Path(source.name).resolve() for source in self.sources}
        with ExitStack() as stack:
            video = options.video and stack.enter_context(closing(VideoWriter(options.video)))
            bag = None
            if options.bag:
                with needs_bag_libraries(options.bag):
                    from gam_recognition.io.bag_writer import ResultBag
                bag = stack.enter_context(closing(ResultBag(options.bag)))
            count_frame = stack.enter_context(
                frame_bar(sum(source.length or 0 for source in self.sources))
            )
            for source in self.sources:
                for frame, result, tracked in self._process(source):
                    picture = (
                        draw_overlay(frame.image, result)
                        if options.overlay or video or bag
                        else frame.image
                    )
                    if options.overlay:
                        write_image(self._overlay_path(source, frame, taken), picture, Kind.OVERLAY)
                    if video:
                        video.write(picture)
                    if bag:
                        bag.write(frame, result, picture)
                    count_frame()
                    yield frame, result, tracked

    def _process(self, source: Source) -> Iterator[tuple[SourceFrame, Result, bool]]:
        tracked = source.is_stream if self._options.track is None else self._options.track
        try:
            for count, frame in enumerate(source.frames()):
                continues = tracked and (count > 0 or not source.is_stream)
                result = (self.recognizer.track if continues else self.recognizer.detect)(
                    frame.image, frame.camera, frame.depth
                )
                if self.surfaces or frame.camera or frame.depth is not None:
                    problem = result.problem
                    self._warn(
                        problem and problem + ("" if frame.camera else "; give --camera for poses")
                    )
                if self._need_depth and frame.depth is None:
                    self._warn(f"without depth, {self._need_depth} cannot be found")
                yield frame, result, tracked
        except InputError as error:
            self._fail(
                error if source.name in str(error) else InputError(f"{source.name}: {error}")
            )

    def _overlay_path(self, source: Source, frame: SourceFrame, taken: set[Path]) -> Path:
        stem = Path(source.name).resolve().stem + (f"_{frame.index:06}" if source.is_stream else "")
        path = free_name(self._options.overlay / f"{stem}.png", Kind.OVERLAY, taken)
        taken.add(path.resolve())
        return path
