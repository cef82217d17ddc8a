"""Gathering what is taught from: photos or key frames, with their masks, depth and poses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from gam_recognition.api.mechanisms import teach_from_sources
from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.io.frame import Source, SourceFrame
from gam_recognition.io.images import companion, read_image
from gam_recognition.io.pose_files import read_poses
from gam_recognition.model.model import Model
from gam_recognition.model.view import MAX_VIEWS
from gam_recognition.teaching.inputs import Masks, is_method
from gam_recognition.teaching.key_views import choose_key_views
from gam_recognition.teaching.photos import teach


class Lazy(Sequence[Any]):
    """Photos are read when they are needed, for a hundred large ones would fill the memory."""

    def __init__(self, count: int, read: Callable[[int], Any]) -> None:
        self._count, self._read = count, read

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._read(range(self._count)[index])


def still_of(frame: SourceFrame) -> Source:
    return Source(frame.name, False, 1, lambda: iter([frame]), has_depth=frame.depth is not None)


def pose_in(name: str, frame: SourceFrame) -> Array | None:
    """The camera's pose in the TF frame of that name, if it is known."""
    if frame.transforms is None or frame.stamp is None:
        return None
    return frame.transforms.lookup(name, frame.frame_id, frame.stamp)


def key_frames(
    source: Source, pose_frame: str | None = None
) -> list[tuple[SourceFrame, Array | None]]:
    """A few sharp frames that differ, with the camera's pose in `pose_frame` if that is given."""

    def pose_of(frame: SourceFrame) -> Array | None:
        return pose_in(pose_frame, frame) if pose_frame else None

    chosen = set(
        choose_key_views(
            (frame.index, frame.image)
            for frame in source.frames()
            if not pose_frame or pose_of(frame) is not None
        )
    )
    if not chosen:
        cause = f"TF never connects the camera to {pose_frame}" if pose_frame else "no frames"
        raise InputError(f"{source.name}: {cause}")
    return [(frame, pose_of(frame)) for frame in source.frames() if frame.index in chosen]


@dataclass(frozen=True, eq=False)
class Photos:
    """Still images, and the camera's pose for those that have one."""

    stills: tuple[Source, ...] = ()
    poses: dict[int, Array] = field(default_factory=dict)

    @staticmethod
    def gather(
        sources: Sequence[Source], pose_frame: str | None = None, depth_folder: Path | None = None
    ) -> "Photos":
        """Some may lack their image in the `depth_folder`, but not all."""
        stills: list[Source] = []
        poses = {}
        for source in sources:
            if not source.is_stream:
                if pose_frame:
                    raise InputError(f"{source.name}: only a bag holds TF; use a pose file")
                stills.append(source)
                continue
            for frame, pose in key_frames(source, pose_frame):
                if pose is not None:
                    poses[len(stills)] = pose
                stills.append(still_of(frame))
        if len(stills) > MAX_VIEWS:
            raise InputError(f"{len(stills)} photos are more than the limit of {MAX_VIEWS}")
        if depth_folder and stills and not any(still.has_depth for still in stills):
            raise InputError(f"{depth_folder}: no depth image for {Path(stills[0].name).name}")
        return Photos(tuple(stills), poses)

    @property
    def names(self) -> list[str]:
        return [Path(still.name).name for still in self.stills]

    @property
    def has_depth(self) -> bool:
        return any(still.has_depth for still in self.stills)

    def with_pose_file(self, path: Path) -> "Photos":
        poses = read_poses(path, self.names)
        return replace(
            self, poses={index: pose for index, pose in enumerate(poses) if pose is not None}
        )

    def teach_parts(self, name: str, **options: Any) -> Model:
        """The first photo is the model image."""
        return teach_from_sources(name, self.stills, **options)

    def teach(self, name: str, mask: str, size: float | None = None, **options: Any) -> Model:
        """`mask` is a method or a folder."""
        count, names = len(self.stills), self.names
        frame = lru_cache(maxsize=4)(lambda index: next(self.stills[index].frames()))

        def pose(index: int) -> Array | None:
            given = self.poses.get(index)
            return None if given is None else frame(index).orientation.turn_pose(given)

        masks: Masks = mask
        if not is_method(mask):
            paths = [companion(Path(mask), photo, "mask") for photo in names]
            masks = Lazy(count, lambda index: read_image(paths[index]))
        with_depth = size is None and self.has_depth
        return teach(
            name,
            Lazy(count, lambda index: frame(index).image),
            masks,
            camera=Lazy(count, lambda index: frame(index).camera)
            if count and frame(0).camera
            else None,
            depths=Lazy(count, lambda index: frame(index).depth) if with_depth else None,
            poses=[pose(index) for index in range(count)] if self.poses else None,
            size=size,
            view_names=names,
            **options,
        )
