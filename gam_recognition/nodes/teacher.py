"""The Teach action."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from gam_recognition.action import Teach
from gam_recognition.api.photos import Photos, pose_in, still_of
from gam_recognition.api.saving import store
from gam_recognition.base.errors import InputError
from gam_recognition.base.names import printable
from gam_recognition.base.progress import Progress
from gam_recognition.io.calibration import read_calibration
from gam_recognition.io.images import read_image
from gam_recognition.io.meshes import read_mesh
from gam_recognition.io.model_file import ModelExists, check_writable
from gam_recognition.io.sources import SourceOptions, open_sources
from gam_recognition.model.model import Model
from gam_recognition.model.view import MAX_VIEWS
from gam_recognition.msg import ModelInfo
from gam_recognition.nodes.actions import Action
from gam_recognition.nodes.capture import Capture
from gam_recognition.nodes.conversions import model_info, to_message
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.teaching.summary import summarise

Done = TypeVar("Done")
_Error = Teach.Result
_FRAME_TIMEOUT = 5.0
_DISCOVERY = 1.0


class _Failure(Exception):
    """Its arguments are the result's error code and message."""


class Teacher:
    def __init__(self, node: ManagedNode, saved: Callable[[], None]) -> None:
        self._node, self._saved = node, saved
        self._action = Action(node, Teach, "teach", self._execute)
        self.teaching = ""

    async def _execute(self, goal: Any) -> Any:
        if self.teaching:
            return self._action.finish(goal, _Error.BUSY, f"{self.teaching} is being taught")
        request, folder = goal.request, Path(self._node.setting("models")).expanduser()
        self.teaching = request.name or "an object"
        try:
            check_writable(folder, request.name, force=request.force)
            if request.sources and request.capture_count:
                raise InputError("give either sources or a capture_count")
            if not (request.sources or request.capture_count or request.mesh):
                raise InputError("give sources, a capture_count or a mesh")
            if request.parts and request.mesh:
                raise InputError("parts are learned from images, and not from a mesh")
            captured = await self._capture(goal) if request.capture_count else None
            model = await self._in_background(
                goal, lambda progress: self._teach(request, captured, progress)
            )
            # Carrying grasp points over takes a moment too.
            saved = await self._in_background(
                goal, lambda _: store(model, folder, force=request.force), cancelable=False
            )
            self._saved()
        except _Failure as failure:
            return self._action.finish(goal, *failure.args)
        except InputError as error:
            return self._action.finish(
                goal,
                _Error.EXISTS if isinstance(error, ModelExists) else _Error.BAD_INPUT,
                str(error),
            )
        except OSError as error:
            return self._action.finish(
                goal, _Error.NOT_SAVED, f"{error.filename}: {error.strerror}"
            )
        finally:
            self.teaching = ""
        model = saved.model
        summary = summarise(model)
        summary = replace(summary, warnings=(*summary.warnings, *map(printable, saved.losses)))
        return self._action.finish(
            goal,
            _Error.NONE,
            str(summary),
            warnings=list(summary.warnings),
            model=to_message(ModelInfo, model_info(model)),
        )

    async def _capture(self, goal: Any) -> Photos:
        request = goal.request
        if request.capture_count > MAX_VIEWS or not 0 <= request.capture_interval <= 600:
            raise InputError(f"capture up to {MAX_VIEWS} frames, 0 to 600 seconds apart")
        capture, stills, poses = Capture(self._node), [], {}
        try:
            due = time.monotonic() + _DISCOVERY
            for index in range(request.capture_count):
                goal.publish_feedback(
                    Teach.Feedback(stage="capture", done=index, total=request.capture_count)
                )
                while (frame := capture.take(index, due)) is None:
                    if not await self._action.goes_on(goal):
                        raise _Failure(_Error.CANCELED, "canceled")
                    if time.monotonic() > due + _FRAME_TIMEOUT:
                        raise _Failure(_Error.NO_IMAGES, capture.problem())
                if request.pose_frame:
                    if (pose := pose_in(request.pose_frame, frame)) is None:
                        raise InputError(
                            f"TF does not connect {frame.frame_id} to {request.pose_frame}"
                        )
                    poses[index] = pose
                stills.append(still_of(frame))
                due = max(due + request.capture_interval, time.monotonic() - _DISCOVERY / 4)
        finally:
            capture.close()
        return Photos(tuple(stills), poses)

    async def _in_background(
        self, goal: Any, work: Callable[[Progress], Done], *, cancelable: bool = True
    ) -> Done:
        outcome: Future[Done] = Future()
        steps: list[tuple[str, int, int]] = []
        canceled = threading.Event()

        def progress(stage: str, done: int, total: int) -> None:
            if canceled.is_set():
                raise _Failure(_Error.CANCELED, "canceled")
            steps.append((stage, done, total))

        def run() -> None:
            try:
                outcome.set_result(work(progress))
            except Exception as error:  # It is raised again in the node's own thread.
                outcome.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        while await self._action.goes_on(goal) or not cancelable:
            while steps:
                stage, done, total = steps.pop(0)
                goal.publish_feedback(Teach.Feedback(stage=stage, done=done, total=total))
            if outcome.done():
                return outcome.result()
        canceled.set()
        raise _Failure(_Error.CANCELED, "canceled")

    def _inside(self, name: str) -> Path:
        """A path below the photos folder. Links that lead out of it are refused too."""
        if not self._node.setting("photos"):
            raise InputError("set the photos parameter of model_builder to teach from files")
        root = Path(self._node.setting("photos")).expanduser().resolve()
        path = root / name
        if not path.resolve().is_relative_to(root) or (
            path.is_dir()
            and not all(entry.resolve().is_relative_to(root) for entry in path.iterdir())
        ):
            raise InputError(f"{name}: leads outside the photos folder {root}")
        return path

    def _teach(self, request: Any, photos: Photos | None, progress: Progress) -> Model:
        if photos is None:
            options = SourceOptions(
                read_calibration(self._inside(request.camera)) if request.camera else None,
                self._inside(request.depth) if request.depth else None,
                self._node.setting("depth_scale") or None,
                depth_optional=True,
            )

            def warn(message: str) -> None:
                self._node.get_logger().warning(printable(message))

            sources = [
                source
                for name in request.sources
                for source in open_sources(self._inside(name), options, warn)
            ]
            photos = Photos.gather(sources, request.pose_frame or None, options.depth_folder)
        if request.poses:
            photos = photos.with_pose_file(self._inside(request.poses))
        threads, mask = self._node.setting("threads"), request.mask or "auto"
        named = mask not in ("auto", "none")
        if request.parts:
            roi = tuple(request.roi.tolist()) if request.roi.any() else None
            region = read_image(self._inside(mask)) if named else None
            return photos.teach_parts(
                request.name, roi=roi, mask=region, threads=threads, progress=progress
            )
        unit = request.mesh_unit or None
        return photos.teach(
            request.name,
            str(self._inside(mask)) if named else mask,
            request.size or None,
            threads,
            progress,
            read_mesh(self._inside(request.mesh), unit) if request.mesh else None,
        )
