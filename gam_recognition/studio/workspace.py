"""All that one studio keeps."""

from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING

from gam_recognition.base.errors import InputError
from gam_recognition.io.frame import SourceFrame
from gam_recognition.studio.jobs import Jobs
from gam_recognition.studio.mask_finder import MaskFinder
from gam_recognition.studio.shelf import OWN_FOLDER, Shelf
from gam_recognition.studio.tray import Tray
from gam_recognition.studio.trials import Trials

if TYPE_CHECKING:
    from gam_recognition.nodes.live_view import LiveView


class Workspace:
    def __init__(self, folder: Path, live: "LiveView | None") -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: not a folder")
        folder.mkdir(parents=True, exist_ok=True)
        self.shelf, self.own_folder = Shelf(folder.resolve()), folder.resolve() / OWN_FOLDER
        self.trays = {name: Tray(self.own_folder / name) for name in ("teach", "try")}
        self.masks = MaskFinder(self.trays["teach"])
        self.jobs, self.trials, self.live = Jobs(), Trials(), live
        self.shown: deque[SourceFrame] = deque(maxlen=8)
        """The last live frames that went to a page, one of which the user may want to keep."""

    @property
    def camera(self) -> "LiveView":
        if self.live is None:
            raise InputError("there is no live camera; start the studio with --image")
        return self.live
