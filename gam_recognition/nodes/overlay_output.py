"""The overlay of a node that does not otherwise see the images."""

from collections import deque
from contextlib import suppress
from typing import Any

from sensor_msgs.msg import Image

from gam_recognition.base.errors import InputError
from gam_recognition.drawing.overlay import draw_overlay
from gam_recognition.geometry.frames import nanoseconds
from gam_recognition.io import messages
from gam_recognition.io.ros_images import decode_image
from gam_recognition.io.stamps import StampBuffer
from gam_recognition.model.result import Result
from gam_recognition.nodes.image_input import ImageInput
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.outputs import Output


class OverlayOutput:
    """Subscribes to the camera only while someone watches. Image and result come in any order."""

    def __init__(self, node: ManagedNode) -> None:
        self._output = Output(node, Image, "overlay", 1)
        self._images = StampBuffer(15)
        self._results: deque[tuple[Any, Result]] = deque(maxlen=5)
        self._input = ImageInput(node, "image", self._add_image, queue=5)

    def follow(self) -> None:
        self._input.follow(self._output.readers > 0)

    def add_result(self, header: Any, result: Result) -> None:
        if self._input.connected:
            self._results.append((header, result))
            self._draw()

    def _add_image(self, message: Any) -> None:
        self._images.add(message)
        self._draw()

    def _draw(self) -> None:
        for header, result in reversed(self._results):
            if image := self._images.nearest(nanoseconds(header.stamp)):
                self._results.clear()
                with suppress(InputError):  # The matcher reports bad images.
                    self._output.send(
                        messages.image(header, draw_overlay(decode_image(image), result))
                    )
                return
