"""Seeded prints for rendered objects and tables."""

import string

import cv2
import numpy as np

from gam_recognition.base.pixels import Array, Size

_FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX)


def _ink(random: np.random.Generator, hue: int) -> list[int]:
    """Mostly shades near one hue, as on a designed package, with some accents."""
    spread = 90 if random.random() < 0.25 else 14
    shade = (hue + random.integers(-spread, spread)) % 180
    hsv = np.array([[[shade, random.integers(40, 240), random.integers(50, 256)]]], np.uint8)
    return [int(channel) for channel in cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)[0, 0]]


def _scatter(
    canvas: Array, random: np.random.Generator, hue: int, count: int, largest: int
) -> None:
    height, width = canvas.shape[:2]
    for radius in np.sort(largest / (1 + 6 * random.random(count) ** 0.7))[::-1]:
        centre = random.random(2) * (width, height)
        if random.random() < 0.4:
            axes = (int(radius), int(radius * random.uniform(0.3, 1)))
            box = ((centre[0], centre[1]), axes, random.uniform(0, 180))
            cv2.ellipse(canvas, box, _ink(random, hue), cv2.FILLED, cv2.LINE_AA)
        else:
            corners = centre + radius * random.uniform(-0.8, 0.8, (random.integers(3, 6), 2))
            cv2.fillPoly(canvas, [corners.astype(np.int32)], _ink(random, hue), cv2.LINE_AA)


def label(seed: int, size: Size, title: str = "") -> Array:
    """A product's print: a pattern, small words, and a plain band that carries the title."""
    random = np.random.default_rng(seed)
    width, height = size
    hue = int(random.integers(180))
    canvas = np.full((height, width, 3), _ink(random, hue), np.uint8)
    _scatter(canvas, random, hue, width * height // 450, 90)
    for _ in range(width * height // 22000):
        word = "".join(random.choice(list(string.ascii_letters), random.integers(3, 8)))
        place = (int(random.integers(-20, width - 10)), int(random.integers(10, height)))
        ink = (245, 245, 245) if random.random() < 0.5 else (20, 20, 20)
        cv2.putText(
            canvas,
            word,
            place,
            _FONTS[random.integers(3)],
            random.uniform(0.6, 1.1),
            ink,
            2,
            cv2.LINE_AA,
        )
    if title:
        top, bottom = height // 10, height // 10 + min(height // 4, width // 4)
        canvas[top:bottom] = (235, 240, 245)
        (text_width, text_height), _ = cv2.getTextSize(title, _FONTS[1], 1, 2)
        zoom = min(0.85 * width / text_width, 0.55 * (bottom - top) / text_height)
        place = (int(width - zoom * text_width) // 2, int(top + bottom + zoom * text_height) // 2)
        cv2.putText(
            canvas, title, place, _FONTS[1], zoom, (60, 30, 20), round(2 * zoom), cv2.LINE_AA
        )
    return canvas


def page(seed: int, size: Size = (420, 560)) -> Array:
    """Lines of common words, in one font."""
    words = [
        "the",
        "robot",
        "takes",
        "a",
        "part",
        "from",
        "one",
        "tray",
        "and",
        "puts",
        "it",
        "into",
        "another",
        "when",
        "it",
        "is",
        "asked",
    ]
    random, canvas = np.random.default_rng(seed), np.full((size[1], size[0], 3), 240, np.uint8)
    for y in range(30, size[1] - 10, 26):
        line = " ".join(random.choice(words, size[0] // 30))
        cv2.putText(canvas[:, :-12], line, (12, y), _FONTS[1], 0.65, (30, 30, 30), 1, cv2.LINE_AA)
    return canvas


def tablecloth(seed: int, side: int = 1400) -> Array:
    """A busy, muted pattern."""
    random = np.random.default_rng(seed)
    canvas = np.full((side, side, 3), 120, np.uint8)
    _scatter(canvas, random, int(random.integers(180)), side * side // 900, 130)
    grey = cv2.cvtColor(cv2.cvtColor(canvas, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    return cv2.addWeighted(canvas, 0.35, grey, 0.4, 20)


def recolour(texture: Array, turn: float) -> Array:
    """The same print with its hues turned by an angle in degrees, and the same grey values."""
    colours = cv2.cvtColor(texture, cv2.COLOR_BGR2YCrCb).astype(np.float32)
    spin = cv2.getRotationMatrix2D((128, 128), turn, 1)
    colours[..., 1:] = cv2.transform(colours[..., 1:], spin)
    return cv2.cvtColor(np.clip(colours, 0, 255).astype(np.uint8), cv2.COLOR_YCrCb2BGR)
