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
    _libraries(data)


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


def _libraries(data: PhotoSets) -> None:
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
