"""A real studio process, and headless Chromium on its page."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

try:
    from playwright.sync_api import expect, sync_playwright
except ImportError:
    expect = sync_playwright = None

PATIENCE_MS = 90_000
LAPTOP = {"width": 1366, "height": 768}


@contextmanager
def studio(models, *options):
    """Yields the address that it prints."""
    command = [sys.executable, "-m", "gam_recognition", "studio", "--models", models, "--port", "0"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
    assert process.returncode == 0


@contextmanager
def chromium(**options):
    """A browser context. No page in it may raise an error, or ask another host for anything."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not (program and sync_playwright):
        pytest.skip("needs chromium and playwright")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as driver:
        # Without a graphics card, WebGL needs this flag.
        browser = driver.chromium.launch(
            executable_path=program, args=["--enable-unsafe-swiftshader"]
        )
        context, faults = browser.new_context(**{"viewport": LAPTOP} | options), []
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda event: faults.append(event.error))
        context.on("console", lambda line: "Security" in line.text and faults.append(line.text))
        own = ("http://127.0.0.1:", "data:", "blob:", "file:")
        context.on("request", lambda call: call.url.startswith(own) or faults.append(call.url))
        yield context
        browser.close()
    assert not faults


class Tab:
    """What a user does on the page."""

    def __init__(self, context, address):
        self.page = context.new_page()
        self.page.goto(address)

    def go(self, part):
        self.page.get_by_role("link", name=part, exact=True).click()

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def press(self, name, within=None):
        self.button(name, within).click()

    def field(self, label):
        return self.page.get_by_label(label).filter(visible=True)

    def text(self, words):
        return self.page.get_by_text(words).filter(visible=True).first

    def sees(self, words):
        expect(self.text(words)).to_be_visible()

    def card(self, name):
        return self.page.get_by_role("article", name=name, exact=True)

    def row(self, name, of_list=None):
        within = self.page.get_by_role("list", name=of_list, exact=True) if of_list else self.page
        return within.get_by_role("listitem", name=name, exact=True)

    def answer(self, text, verb):
        dialog = self.page.get_by_role("dialog")
        if text is not None:
            dialog.get_by_role("textbox").fill(text)
        self.press(verb, dialog)

    def confirm(self, text, verb):
        self.answer(text, verb)
        expect(self.page.get_by_role("dialog")).to_have_count(0)

    def choose(self, paths, button="Choose files"):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(paths)

    def drop(self, path):
        transfer = self.page.evaluate_handle(
            """([name, bytes]) => {
                const transfer = new DataTransfer();
                transfer.items.add(new File([new Uint8Array(bytes)], name));
                return transfer;
            }""",
            [path.name, list(path.read_bytes())],
        )
        self.page.locator(".split").dispatch_event("drop", {"dataTransfer": transfer})

    def drag(self, *points):
        """In the pixels of the picture that is shown. One point is a click."""
        pad = self.page.locator(".drawable:visible")
        pad.scroll_into_view_if_needed()
        box, width = pad.bounding_box(), pad.locator("svg").get_attribute("viewBox").split()[2]
        first, *rest = (
            np.array(points) * box["width"] / float(width) + (box["x"], box["y"])
        ).tolist()
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*point, steps=3)
        self.page.mouse.up()

    def swipe(self, start, end):
        """With a finger, in the page's pixels."""
        touch = self.page.context.new_cdp_session(self.page)
        steps = [[{"x": x, "y": y}] for x, y in np.linspace(start, end, 5).tolist()]
        kinds = ["touchStart", *["touchMove"] * 4, "touchEnd"]
        for kind, points in zip(kinds, [*steps, []], strict=True):
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            self.page.wait_for_timeout(100)

    def mesh(self):
        """The 3D viewer, once it has drawn."""
        viewer = self.page.locator(".viewer:visible[aria-busy=false]")
        expect(viewer.locator("canvas").first).to_be_visible()
        return viewer

    def teach(self, name):
        self.field("Name").fill(name)
        self.press("Teach")
        self.sees(f"{name} is taught")
