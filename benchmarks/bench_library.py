"""Large libraries"""

import multiprocessing
from tempfile import TemporaryDirectory

from photo_sets import PhotoSets, evaluate
from report import figure, resident_megabytes, timed

import gam_recognition as gam
from gam_recognition.synthetic.scenes import photograph
from gam_recognition.synthetic.shapes import box, can, sheet


def _load(folder: str) -> tuple[float, float]:
    """Seconds and megabytes, in a process that has done nothing else."""
    before = resident_megabytes()
    recognizer, ms = timed(gam.Recognizer, folder)
    assert recognizer.objects
    return ms / 1000, resident_megabytes() - before


def _load_afresh(folder: str) -> tuple[float, float]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_load, (folder,))


def run(data: PhotoSets) -> None:
    with TemporaryDirectory() as folder:
        for model in data.toys:
            gam.save_model(model, folder)
        figure("loading 9 objects, s", _load_afresh(folder)[0], most=2)
        scenes = [*data.toy_scenes, *data.negatives]
        views = sum(len(model.views) for model in data.toys)
        for number in range(81):
            photos = photograph((box, can, sheet)[number % 3](f"extra {number}", 1000 + number), 6)
            model = gam.teach(
                f"extra {number}",
                [photo.image for photo in photos],
                [photo.labels == 0 for photo in photos],
            )
            gam.save_model(model, folder)
            views += len(photos)
        seconds, megabytes = _load_afresh(folder)
        figure("loading 90 objects, s", seconds, note=f"{views} views")
        figure("memory, MB a view", megabytes / views, most=5)
        few, many = (evaluate(gam.Recognizer(models), scenes) for models in (data.toys, folder))
    small, large = few["ms"]["total"]["median"], many["ms"]["total"]["median"]
    figure(
        "time with 90 objects over time with 9",
        large / small,
        most=2,
        note=f"{large:.0f} ms against {small:.0f} ms",
    )
    figure("90 objects: false alarms", many["overall"]["false"], most=few["overall"]["false"])
    figure("90 objects: ETHZ Toys found of 43", many["overall"]["found"])
