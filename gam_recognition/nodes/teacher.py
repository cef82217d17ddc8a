"""The Teach action."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gam_recognition.action import Teach
from gam_recognition.api.photos import Photos
from gam_recognition.api.saving import store
from gam_recognition.base.errors import InputError
from gam_recognition.base.names import printable
from gam_recognition.base.progress import Progress
from gam_recognition.io.calibration import read_calibration
from gam_recognition.io.images import read_image
from gam_recognition.io.meshes import read_mesh
from gam_recognition.io.model_file import ModelExists, check_writable, load_model
from gam_recognition.io.sources import SourceOptions, open_sources
from gam_recognition.model.model import Model
from gam_recognition.msg import ModelInfo
from gam_recognition.nodes.actions import Action, Done, Failure, Job
from gam_recognition.nodes.capturing import Capturing
from gam_recognition.nodes.conversions import model_info, to_message
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.teaching.inputs import LEARNED, is_method
from gam_recognition.teaching.summary import summarise

_Error = Teach.Result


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
            force = request.force or request.add
            path = check_writable(folder, request.name, force=force)
            if request.sources and request.capture_count:
                raise InputError("give either sources or a capture_count")
            if not (request.sources or request.capture_count or request.mesh):
                raise InputError("give sources, a capture_count or a mesh")
            if request.parts and request.mesh:
                raise InputError("parts are learned from images, and not from a mesh")
            if request.parts and (request.add or request.board):
                raise InputError("parts take no board, and no views can be added to them")
            teach, captured = partial(self._teach, request, path), None
            if request.capture_count:
                captured = await Capturing(self._node, self._action, goal, teach).run()
            model = await self._in_background(goal, partial(teach, captured))
            # Carrying grasp points over takes a moment too.
            saved = await self._in_background(
                goal, lambda _: store(model, folder, force=force), cancelable=False
            )
            self._saved()
        except Failure as failure:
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

    async def _in_background(
        self, goal: Any, work: Callable[[Progress], Done], *, cancelable: bool = True
    ) -> Done:
        job = Job(work)
        while await self._action.goes_on(goal) or not cancelable:
            while job.steps:
                stage, done, total = job.steps.pop(0)
                goal.publish_feedback(Teach.Feedback(stage=stage, done=done, total=total))
            if job.outcome.done():
                return job.outcome.result()
        job.cancel()
        raise Failure(_Error.CANCELED, "canceled")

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

    def _teach(self, request: Any, path: Path, photos: Photos | None, progress: Progress) -> Model:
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
            # Parts are learned from other frames of a recording than views are.
            photos = (
                Photos(tuple(sources))
                if request.parts
                else Photos.gather(sources, request.pose_frame or None, options.depth_folder)
            )
        if request.poses and not request.parts:
            photos = photos.with_pose_file(self._inside(request.poses))
        threads, mask = self._node.setting("threads"), request.mask or "auto"
        named, roi = not is_method(mask), tuple(request.roi.tolist()) if request.roi.any() else None
        if mask.startswith(f"{LEARNED}:"):
            mask = f"{LEARNED}:{self._inside(mask.partition(':')[2])}"
        if request.parts:
            region = read_image(self._inside(mask)) if named else None
            return photos.teach_parts(
                request.name, roi=roi, mask=region, threads=threads, progress=progress
            )
        unit = request.mesh_unit or None
        return photos.teach(
            request.name,
            str(self._inside(mask)) if named else mask,
            request.size or None,
            boxes={0: roi} if roi else None,
            board=request.board or None,
            add_to=load_model(path) if request.add else None,
            threads=threads,
            progress=progress,
            mesh=read_mesh(self._inside(request.mesh), unit) if request.mesh else None,
        )
