"""The studio in Chromium: how soon a mask appears, and what the live view costs the nodes."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from live_camera import live_graph
from photo_sets import PhotoSets
from playwright.sync_api import Page, expect, sync_playwright
from report import figure

from gam_recognition.io.text import read_json
from gam_recognition.synthetic.demo import demo_frames, demo_models, plain_models

_PHOTO_SIZE = (4000, 3000)
_ROUNDS, _SECONDS = 6, 6


@contextmanager
def _studio(*options: str) -> Iterator[tuple[Page, str]]:
    with TemporaryDirectory() as folder, sync_playwright() as driver:
        command = [sys.executable, "-m", "gam_recognition", "studio", "--models", folder]
        process = subprocess.Popen(
            [*command, "--port", "0", *options], stdout=subprocess.PIPE, text=True, cwd=folder
        )
        try:
            assert process.stdout
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
            yield browser.new_page(), process.stdout.readline().strip()
        finally:
            process.terminate()
            process.wait()


def _masks(data: PhotoSets) -> None:
    source = data.root / "phone-photos/espresso"
    boxes, seconds = read_json(source / "boxes.json"), []
    with TemporaryDirectory() as folder, _studio() as (page, address):
        photos = {name: cv2.imread(str(source / "photos" / name)) for name in boxes}
        for name, photo in photos.items():
            size = _PHOTO_SIZE if photo.shape[1] > photo.shape[0] else _PHOTO_SIZE[::-1]
            cv2.imwrite(f"{folder}/{name}", cv2.resize(photo, size, interpolation=cv2.INTER_CUBIC))
        page.goto(f"{address}#teach")
        page.locator(".dashed input").first.set_input_files(sorted(Path(folder).iterdir()))
        expect(page.locator(".tile")).to_have_count(len(photos), timeout=60_000)
        for name, box in boxes.items():
            page.get_by_role("button", name=name).click()
            pad = page.locator(".drawable").bounding_box()
            assert pad
            corner, size = np.reshape(box, (2, 2)) * pad["width"] / photos[name].shape[1]
            corner += pad["x"], pad["y"]
            page.mouse.move(*corner)
            page.mouse.down()
            page.mouse.move(*(corner + size))
            start = time.perf_counter()
            page.mouse.up()
            page.wait_for_function(
                """() => document.querySelector(".drawable g:first-child rect")
                    && document.querySelector(".drawable .veil:not([hidden])")?.complete"""
            )
            seconds.append(time.perf_counter() - start)
    note = f"the slowest of {len(seconds)}: {max(seconds):.2f}"
    figure("from a box on 12 megapixels to its mask, s", np.median(seconds), most=1, note=note)


def _live_view() -> None:
    images, cameras = zip(*demo_frames(90), strict=True)
    models = [*demo_models(), *plain_models()]
    rates: dict[str, list[float]] = {"library": [], "try": []}
    with (
        live_graph(models, images, cameras[0]) as (_, camera),
        _studio("--image", "image") as (page, address),
    ):
        for part in [*rates] * _ROUNDS:
            page.goto(f"{address}#{part}")
            camera.stream(6 if part == "library" else 2)  # Until the studio has let go, or begun.
            rates[part].append(len(camera.stream(_SECONDS)) / _SECONDS)
        expect(page.get_by_role("list", name="Found", exact=True)).to_be_visible()
    alone, watched = (float(np.mean(own)) for own in rates.values())
    note = f"{alone:.1f} Hz alone, {watched:.1f} Hz watched, with the browser on this machine"
    figure("share of the nodes' rate that watching costs", 1 - watched / alone, most=0.1, note=note)


def run(data: PhotoSets) -> None:
    _masks(data)
    _live_view()
