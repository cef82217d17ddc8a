"""Start-up, large libraries and many copies"""

import multiprocessing
import subprocess
import sys
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from photo_sets import PhotoSets, evaluate
from report import figure, resident_megabytes, timed

import gam_recognition as gam
from gam_recognition.base.threads import each, thread_count
from gam_recognition.synthetic.scenes import photograph, products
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
    _start_up(data)
    _copies()
    libraries(data, 90, 6, most=2)


def _start_up(data: PhotoSets) -> None:
    with TemporaryDirectory() as folder:
        gam.save_model(data.toys[0], folder)
        cv2.imwrite(f"{folder}/scene.jpg", data.toy_scenes[0][0])

        def ms(*words: str) -> float:
            def start() -> None:
                subprocess.run(
                    [sys.executable, *words], cwd=folder, capture_output=True, check=True
                )

            return float(np.median([timed(start)[1] for _ in range(9)]))

        imports = ms("-c", "import numpy, cv2")
        for words, most in ((["--help"], 1), (["detect", "scene.jpg", "--models", "."], 2)):
            own, name = ms("-m", "gam_recognition", *words), f"gamrec {words[0]}"
            note = f"{own:.0f} ms against {imports:.0f} ms"
            figure(
                f"{name}: time over importing NumPy and OpenCV", own / imports, most=most, note=note
            )


def _copies() -> None:
    photo = photograph(products()[2])[0]
    x, y, width, height = cv2.boundingRect(np.uint8(photo.labels == 0))
    zoom = 118 / max(width, height)
    crop = photo.image[y : y + height, x : x + width]
    copy = cv2.resize(crop, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    ours = gam.Recognizer(gam.teach("leaflet", [photo.image], [photo.labels == 0]))
    ms = {}
    for side in (3, 10):
        image = np.full((1280, 1280, 3), 110, np.uint8)
        for row, column in np.ndindex(side, side):
            image[4 + 127 * row :, 4 + 127 * column :][: len(copy), : copy.shape[1]] = copy
        for search in (ours.detect, ours.track):
            results, times = zip(*(timed(search, image) for _ in range(5)), strict=True)
            assert all(len(result.detections) == side**2 for result in results)
            ms[search.__name__, side] = np.median(times)
    for name in ("detect", "track"):
        few, many = ms[name, 3] / 9, ms[name, 10] / 100
        note = f"{many:.1f} ms against {few:.1f} ms"
        figure(f"{name}: time a copy among 100, over that among 9", many / few, most=1.2, note=note)


def _add_rendered(folder: str, count: int, views: int) -> int:
    """Boxes, cans and sheets. Returns the number of their views."""

    def add(number: int) -> int:
        name = f"extra {number}"
        photos = photograph((box, can, sheet)[number % 3](name, 1000 + number), views)
        images, masks = [own.image for own in photos], [own.labels == 0 for own in photos]
        gam.save_model(gam.teach(name, images, masks, threads=1), folder)
        return len(photos)

    return sum(each(add, range(count), thread_count(0)))


def libraries(data: PhotoSets, objects: int, views_each: int, most: float) -> None:
    """ETHZ Toys, filled up with rendered objects."""
    with TemporaryDirectory() as folder:
        for model in data.toys:
            gam.save_model(model, folder)
        figure("loading 9 objects, s", _load_afresh(folder)[0], most=2)
        scenes = [*data.toy_scenes, *data.negatives]
        views = sum(len(model.views) for model in data.toys)
        views += _add_rendered(folder, objects - len(data.toys), views_each)
        seconds, megabytes = _load_afresh(folder)
        figure(f"loading {objects} objects, s", seconds, note=f"{views} views")
        figure("memory, MB a view", megabytes / views, most=1.13)
        few, many = (evaluate(gam.Recognizer(models), scenes) for models in (data.toys, folder))
    small, large = few["ms"]["total"]["median"], many["ms"]["total"]["median"]
    note = f"{large:.0f} ms against {small:.0f} ms"
    figure(f"time with {objects} objects over time with 9", large / small, most=most, note=note)
    false = many["overall"]["false"]
    figure(f"{objects} objects: false alarms", false, most=few["overall"]["false"])
    figure(f"{objects} objects: ETHZ Toys found of 43", many["overall"]["found"])
