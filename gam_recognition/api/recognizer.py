"""The whole pipeline in one process."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, Gain
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.transforms import rigid
from gam_recognition.geometry.units import DEFAULT_RANGE
from gam_recognition.grasping.grippers import Gripper
from gam_recognition.grasping.planner import check_preferred
from gam_recognition.io.grippers import read_gripper
from gam_recognition.io.model_folder import load_models
from gam_recognition.matching.regions import DEFAULT_MAX_SIZE
from gam_recognition.model.frame import Frame
from gam_recognition.model.model import Model
from gam_recognition.model.result import DEFAULT_MIN_SCORE, Result
from gam_recognition.parts.frames import Plane
from gam_recognition.pipeline.matcher import Matcher
from gam_recognition.pipeline.options import Options
from gam_recognition.pipeline.pipeline import Pipeline


class Recognizer:
    """Finds taught objects in grey or BGR images. Use one for each stream of frames.

    `models` is a model, a list of them, a file or a folder. Detections under `min_score` are
    dropped, or with `near_misses` listed apart. Print is sought in images that are scaled down
    until their longer side is at most `max_size`. `work_plane` is where the parts of shape models
    lie, as a, b, c, d of ax + by + cz + d = 0 in the optical frame. Outlines of known size are
    sought between the two distances of `working_range`, in metres. With a `gripper`, such as
    "parallel:0.085", "suction:0.02" or a file, detections have grasps; those near the marked point
    `prefer` come first. `stages` replaces the options of single stages, for experiments.
    """

    def __init__(
        self,
        models: Iterable[Model] | Model | str | Path,
        *,
        min_score: float = DEFAULT_MIN_SCORE,
        max_size: int = DEFAULT_MAX_SIZE,
        threads: int = 0,
        work_plane: Plane | None = None,
        near_misses: bool = False,
        working_range: tuple[float, float] = DEFAULT_RANGE,
        gripper: Gripper | str | Path | None = None,
        prefer: str = "",
        **stages: Any,
    ) -> None:
        if isinstance(models, str | Path):
            models = load_models(models, threads)
        models = list(models) if isinstance(models, Iterable) else [models]
        if any(isinstance(model, str | Path) for model in models):
            raise InputError("a list of models cannot hold paths; read each with load_model")
        self.objects = tuple(model.name for model in models)
        for name, count in Counter(self.objects).items():
            if count > 1:
                raise InputError(f"{count} models are named {name}")
        if prefer and gripper is None:
            raise InputError("a grasp point can only be preferred with a gripper")
        check_preferred(models, prefer)
        tool = None if gripper is None else read_gripper(gripper)
        options = Options(
            min_score,
            max_size,
            threads,
            work_plane,
            near_misses,
            working_range,
            tool,
            prefer,
            **stages,
        )
        scene = options.outline_scene()
        self._matcher = Matcher(models, options, scene)
        self._pipeline = Pipeline(models, options, scene=scene)
        self._gain = Gain()

    def detect(
        self, image: Array, camera: Camera | None = None, depth: Array | None = None
    ) -> Result:
        """Search the whole image, without regard to earlier ones. This also starts a new track.

        Poses need the `camera`. `depth` is registered, in uint16 millimetres or float metres.
        """
        self._gain = Gain()
        frame = Frame.of(image, camera, depth, self._gain)
        return self._pipeline.run(frame, self._matcher, track=False)

    def track(
        self,
        image: Array,
        camera: Camera | None = None,
        depth: Array | None = None,
        camera_pose: Array | None = None,
    ) -> Result:
        """Follow the last frame's objects under the same ids, and look out for new ones.

        With the `camera_pose`, a 4x4 matrix in any fixed frame, they keep their ids when the camera
        looks away and back. Results stay in the optical frame.
        """
        if camera_pose is not None and not _is_rigid(camera_pose := np.array(camera_pose, float)):
            raise InputError("the camera's pose must be a rigid 4x4 matrix")
        frame = Frame.of(image, camera, depth, self._gain)
        return self._pipeline.run(frame, self._matcher, track=True, target_from_camera=camera_pose)


def _is_rigid(matrix: Array) -> bool:
    if matrix.shape != (4, 4) or not np.isfinite(matrix).all():
        return False
    return np.allclose(
        rigid(matrix[:3, :3] @ matrix[:3, :3].T, np.zeros(3)), np.eye(4), atol=1e-3
    ) and np.allclose(matrix[3], (0, 0, 0, 1))
