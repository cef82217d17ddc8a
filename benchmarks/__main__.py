"""Accuracy and speed at default settings, beside the peers. docs/figures.md has the results."""

import argparse
import platform
import sys
from importlib import import_module
from pathlib import Path

import cv2
from photo_sets import PhotoSets
from report import MISSES, heading

from gam_recognition import _core
from gam_recognition.base.threads import thread_count

SUITES = (
    "photos",
    "ablation",
    "rendered",
    "video",
    "library",
    "poses",
    "plain",
    "search",
    "doubts",
    "teaching",
    "verdicts",
    "shapes",
    "mechanisms",
    "grasps",
    "picks",
    "pairs",
    "bags",
    "graph",
    "studio",
)
ON_REQUEST = ("thousand", "soak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder of real photos")
    parser.add_argument(
        "suites",
        nargs="*",
        help=f"of {', '.join(SUITES + ON_REQUEST)}; default: all but the last two",
    )
    options = parser.parse_args()
    if unknown := set(options.suites) - {*SUITES, *ON_REQUEST}:
        parser.error(f"no suite {unknown.pop()}")
    if not Path(options.data, "ethz-toys").is_dir():
        parser.error("give the folder of real photos: make bench DATA=...; see docs/figures.md")
    threads = thread_count(0)
    cv2.setNumThreads(threads)
    print(
        f"{platform.machine()}, {threads} threads for every side, {_core.selected_kernels()} "
        f"kernels, OpenCV {cv2.__version__}"
    )
    data = PhotoSets(Path(options.data))
    for name in options.suites or SUITES:
        suite = import_module(f"bench_{name}")
        heading(suite.__doc__ or name)
        suite.run(data)
    if MISSES:
        sys.exit(f"\n{len(MISSES)} target(s) missed:\n  " + "\n  ".join(MISSES))


if __name__ == "__main__":
    main()
