"""Long bags"""

import subprocess
import time
from contextlib import closing, suppress
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from photo_sets import PhotoSets
from rendered_truth import product_models
from report import figure, resident_megabytes, timed

import gam_recognition as gam
from gam_recognition.io import messages
from gam_recognition.io.bag_writer import BagWriter
from gam_recognition.synthetic.scenes import sweep


def _evaluate(bag: Path, models: Path) -> float:
    """The peak memory of `gamrec eval`, in megabytes."""
    process = subprocess.Popen(
        ["gamrec", "eval", bag, "--models", models], stdout=subprocess.DEVNULL
    )
    peak = 0.0
    while process.poll() is None:
        with suppress(IndexError, OSError):
            peak = max(peak, resident_megabytes(process.pid))
        time.sleep(0.05)
    assert process.returncode == 0
    return peak


def run(_: PhotoSets) -> None:
    images = [rendering.image for rendering in sweep(60)]
    with TemporaryDirectory() as folder:
        for model in product_models():
            gam.save_model(model, folder)
        measures = []
        for frames in (1, 300, 3000):
            with closing(BagWriter(Path(folder, str(frames)))) as bag:
                for index, image in enumerate(islice(cycle(images), frames)):
                    stamp = (index + 1) * 10**9 // 30
                    bag.add(
                        "/image/compressed",
                        "sensor_msgs/msg/CompressedImage",
                        stamp,
                        messages.jpeg(messages.header(stamp, "camera"), image),
                    )
            measures.append(timed(_evaluate, Path(folder, str(frames)), Path(folder)))
    (_memory, start), (small, short), (large, long) = measures
    figure(
        "3,000 frames over 300: time, without start-up", (long - start) / (short - start), most=11
    )
    figure(
        "3,000 frames over 300: peak memory",
        large / small,
        most=1.05,
        note=f"{large:.0f} MB against {small:.0f} MB",
    )
