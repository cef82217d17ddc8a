"""Both stages in one process."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.camera import Camera
from gam_recognition.io.model_file import AnyModel
from gam_recognition.io.model_folder import load_models
from gam_recognition.matching.regions import DEFAULT_MAX_SIZE, ViewMatcher
from gam_recognition.model.model import Model
from gam_recognition.model.parts_model import PartsModel
from gam_recognition.model.result import DEFAULT_MIN_SCORE, Result
from gam_recognition.parts.frames import Plane
from gam_recognition.parts.tracker import PartTracker
from gam_recognition.scoring.scorer import Scorer


class Recognizer:
    """Finds taught objects in grey or BGR images. Use one for each stream of frames.

    `models` is a model of either kind, a list of them, a file or a folder. Detections under
    `min_score` are dropped, or with `near_misses` listed apart. For appearance models, images are
    scaled down until their longer side is at most `max_size`. `work_plane` is where the parts of
    shape models lie, as a, b, c, d of ax + by + cz + d = 0 in the optical frame.
    """

    def __init__(
        self,
        models: Iterable[AnyModel] | AnyModel | str | Path,
        *,
        min_score: float = DEFAULT_MIN_SCORE,
        max_size: int = DEFAULT_MAX_SIZE,
        threads: int = 0,
        work_plane: Plane | None = None,
        near_misses: bool = False,
    ) -> None:
        if isinstance(models, str | Path):
            models = load_models(models)
        models = [models] if isinstance(models, AnyModel) else list(models)
        if not all(isinstance(model, AnyModel) for model in models):
            raise InputError("a list of models cannot hold paths; read each with load_model")
        self.objects = tuple(model.name for model in models)
        for name, count in Counter(self.objects).items():
            if count > 1:
                raise InputError(f"{count} models are named {name}")
        textured = [model for model in models if isinstance(model, Model)]
        shapes = [model for model in models if isinstance(model, PartsModel)]
        self._scorer = Scorer(textured, min_score=min_score, near_misses=near_misses)
        self._matcher = ViewMatcher(textured, threads=threads, max_size=max_size)
        self._tracker = PartTracker(
            shapes, min_score=min_score, threads=threads, work_plane=work_plane
        )
        self._any_textured, self._any_shapes = bool(textured), bool(shapes)

    def detect(
        self, image: Array, camera: Camera | None = None, depth: Array | None = None
    ) -> Result:
        """Search the whole image, without regard to earlier ones. This also starts a new track.

        Poses need the `camera`. `depth` is registered, in uint16 millimetres or float metres.
        """
        return self._process(image, False, camera, depth)

    def track(
        self, image: Array, camera: Camera | None = None, depth: Array | None = None
    ) -> Result:
        """Follow the last frame's objects under the same ids, and look out for new ones."""
        return self._process(image, True, camera, depth)

    def _process(
        self, image: Array, track: bool, camera: Camera | None, depth: Array | None
    ) -> Result:
        if not isinstance(camera, Camera | None):
            raise InputError("the camera must be a Camera, such as read_camera returns")
        if self._any_shapes:
            shapes = self._tracker.process(image, track=track, camera=camera, depth=depth)
            if not self._any_textured:
                return shapes
        result = self._scorer.score(
            self._matcher.match(image, track=track), track=track, camera=camera, depth=depth
        )
        if not self._any_shapes:
            return result
        detections = sorted(result.detections + shapes.detections, key=lambda found: -found.score)
        return replace(
            result,
            detections=tuple(detections),
            stage_ms=result.stage_ms | shapes.stage_ms,
            counts=result.counts | shapes.counts,
        )
