"""Gathering what a mechanism is taught from: stills, or the frames of a recording."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from gam_recognition.base.errors import InputError
from gam_recognition.io.frame import Source, SourceFrame
from gam_recognition.model.model import MAX_EXAMPLES, Model
from gam_recognition.teaching.key_views import choose_examples
from gam_recognition.teaching.mechanisms import MAX_DEPTH_FRAMES, region_of, teach_parts

MAX_FRAMES = 5000


def teach_from_sources(
    name: str, sources: Sequence[Source], *, frame: int = 0, **options: Any
) -> Model:
    """The model image is that `frame` of them all. The `options` are those of `teach_parts`."""

    def frames() -> Iterator[SourceFrame]:
        return islice((own for source in sources for own in source.frames()), MAX_FRAMES)

    count = sum(source.length or 1 for source in sources)
    if count > MAX_FRAMES:
        raise InputError(f"{name}: parts are taught from up to {MAX_FRAMES} frames")
    if frame < 0 or (first := next(islice(frames(), frame, None), None)) is None:
        raise InputError(f"{name}: there is no frame {frame}; they are counted from 0")
    is_stream = any(source.is_stream for source in sources)

    def label(own: SourceFrame) -> str:
        return f"frame {own.index}" if is_stream else Path(own.name).name

    def taught(examples: Sequence[SourceFrame], **more: Any) -> Model:
        images, names = [own.image for own in examples], [label(own) for own in examples]
        more |= {"image_name": label(first), "example_names": names}
        return teach_parts(name, first.image, images, **options, **more)

    def in_plane() -> Model:
        chosen = set(range(count)) - {frame}
        if is_stream or count > MAX_EXAMPLES + 1:
            region = region_of(first.image, options.get("roi"), options.get("mask"))
            chosen = set(choose_examples((own.image for own in frames()), frame, region))
        early = islice(frames(), max(chosen, default=0) + 1)
        return taught([own for number, own in enumerate(early) if number in chosen])

    def in_space() -> Model:
        step = 1 + (count - 1) // MAX_DEPTH_FRAMES
        others = {
            number: own
            for number, own in enumerate(frames())
            if number != frame and number % step == 0 and own.depth is not None
        }
        depths = [own.depth for own in (first, *others.values())]
        before = sum(number < frame for number in others)
        return taught([*others.values()], camera=first.camera, depths=depths, before=before)

    if first.depth is None or count == 1:
        return in_plane()
    # Depth does not show what lies flat on a table, and stills may be too far apart to follow.
    try:
        if (model := in_space()).joints:
            return model
        cause = (
            f"{name}: depth shows no joint, and the images fit no motion in a plane. Record its "
            "parts moving; if it has none, use teach."
        )
    except InputError as refusal:
        cause = str(refusal)
    try:
        return in_plane()
    except InputError:
        raise InputError(cause) from None
