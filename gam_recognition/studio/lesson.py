"""A tray's files as the library takes them, and teaching from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from gam_recognition.api.mechanisms import teach_from_sources
from gam_recognition.api.photos import Photos
from gam_recognition.api.previews import preview_masks
from gam_recognition.base.errors import InputError
from gam_recognition.base.masks import binary_mask
from gam_recognition.base.pixels import Array, split_alpha, to_bgr
from gam_recognition.base.progress import Progress
from gam_recognition.io.calibration import read_calibration
from gam_recognition.io.frame import Source, SourceFrame
from gam_recognition.io.images import read_image
from gam_recognition.io.meshes import read_mesh
from gam_recognition.io.sources import SourceOptions, open_sources, read_frame
from gam_recognition.model.model import Model
from gam_recognition.studio import tray as roles
from gam_recognition.studio.intake import OWN_CAMERA, OWN_DEPTH
from gam_recognition.studio.mask_files import read_mask, shot_of
from gam_recognition.studio.tray import Contents, Edit, Entry, Tray
from gam_recognition.teaching.mask_preview import MaskPreview


@dataclass(frozen=True)
class Lesson:
    """The tray at one moment."""

    tray: Tray
    contents: Contents

    @staticmethod
    def of(tray: Tray) -> "Lesson":
        return Lesson(tray, tray.read())

    @cached_property
    def entries(self) -> list[Entry]:
        return self.contents.of_role(roles.PHOTO)

    @property
    def boxes(self) -> dict[int, list[float]]:
        return {n: box for n, own in enumerate(self.entries) if (box := self.edit_of(own).box)}

    def edit_of(self, photo: Entry) -> Edit:
        """None counts while the whole photo is the object."""
        return photo.edit if self.mask_method == "auto" else Edit()

    @property
    def mask_method(self) -> str:
        is_whole = self.contents.settings.fills_photo and not self.contents.is_mechanism
        return "none" if is_whole else "auto"

    def file(self, role: str) -> Path | None:
        return next(map(self.tray.path, self.contents.of_role(role)), None)

    def camera_of(self, photo: Entry) -> Path | None:
        return self._own(photo, OWN_CAMERA) or self.file(roles.CALIBRATION)

    def depth_of(self, photo: Entry) -> Path | None:
        return self._companion(photo, roles.DEPTH) or self._own(photo, OWN_DEPTH)

    def _own(self, photo: Entry, name: str) -> Path | None:
        return path if (path := self.tray.path(photo, name)).exists() else None

    def _companion(self, photo: Entry, role: str) -> Path | None:
        """The file with the photo's stem. One that is just called `mask` is the first photo's."""
        stems = {photo.stem, role} if photo.id == self.entries[0].id else {photo.stem}
        found = [entry for entry in self.contents.of_role(role) if entry.stem in stems]
        return self.tray.path(found[-1]) if found else None

    def frame(self, photo: Entry) -> SourceFrame:
        return read_frame(self.tray.path(photo), self.camera_of(photo), self.depth_of(photo))

    def given_mask(self, photo: Entry) -> Array | None:
        """At the photo's size: the one that the user mended, or dropped and has not boxed since."""
        if photo.edit.mended:
            mended = read_mask(self.tray, photo, photo.edit.mended)
            return shot_of(self.tray, photo).to_photo(mended)
        if not photo.edit.box and (path := self._companion(photo, roles.MASK)):
            return binary_mask(read_image(path), (photo.size[0], photo.size[1]))
        return None

    def _masked_frames(self, photo: Entry) -> Iterator[SourceFrame]:
        """An alpha channel gives one photo's mask, and leaves the others' to be found."""
        frame = self.frame(photo)
        if (mask := self.given_mask(photo)) is not None:
            alpha = mask.astype(np.uint8) * np.uint8(255)
            frame = replace(frame, image=np.dstack([to_bgr(frame.image), alpha]))
        elif photo.edit.box:
            frame = replace(frame, image=split_alpha(frame.image)[0])
        yield frame

    def photos(self, entries: Sequence[Entry]) -> Photos:
        stills = [self._source(entry) for entry in entries]
        photos, poses = Photos.gather(stills), self.file(roles.POSES)
        return photos.with_pose_file(poses) if poses and stills else photos

    def preview(self, entries: Sequence[Entry], progress: Progress) -> MaskPreview:
        return preview_masks(
            self.photos(entries), self.mask_method, self.contents.settings.board or None, progress
        )

    def teach(self, progress: Progress) -> Model:
        settings = self.contents.settings
        if self.contents.is_mechanism:
            return self._teach_parts(progress)
        mesh = self.file(roles.MESH)
        if not (mesh or self.entries):
            raise InputError("drop photos, a video or a mesh first")
        return self.photos(self.entries).teach(
            settings.name,
            self.mask_method,
            _metres(settings.size),
            boxes=self.boxes,
            board=settings.board or None,
            mesh=mesh and read_mesh(mesh, settings.mesh_unit or None),
            progress=progress,
        )

    def _teach_parts(self, progress: Progress) -> Model:
        if not self.entries:
            raise InputError("drop photos or a video of the mechanism first")
        first = self.entries[0]
        mask = self.given_mask(first)
        roi = first.edit.box if mask is None else None
        stills = [entry for entry in self.entries if not entry.recording]
        recordings = self.contents.of_role(roles.RECORDING)
        leader = first.recording or first.id
        files = sorted([*stills, *recordings], key=lambda own: own.id != leader)
        return teach_from_sources(
            self.contents.settings.name,
            [self._source(entry) for entry in files],
            frame=first.frame,
            roi=roi and tuple(map(int, roi)),
            mask=mask,
            progress=progress,
        )

    def _source(self, entry: Entry) -> Source:
        if entry.role == roles.PHOTO:
            frames = partial(self._masked_frames, entry)
            return Source(entry.name, False, 1, frames, bool(self.depth_of(entry)))
        path = self.file(roles.CALIBRATION)
        options = SourceOptions(read_calibration(path) if path else None)
        return open_sources(self.tray.path(entry), options, lambda _: None)[0]


def _metres(millimetres: str) -> float | None:
    try:
        return float(millimetres.replace(",", ".")) / 1000 if millimetres else None
    except ValueError:
        raise InputError(f"the size is a number of millimetres, not {millimetres!r}") from None
