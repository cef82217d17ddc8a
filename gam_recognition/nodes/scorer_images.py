"""The camera's images, for a node that gets its frames as matches."""

from typing import Any

from gam_recognition.base.pixels import Array, Gain, Size, size_of, split_alpha
from gam_recognition.geometry.frames import nanoseconds
from gam_recognition.io.ros_images import decode_image
from gam_recognition.io.stamps import StampBuffer
from gam_recognition.nodes.image_input import ImageInput
from gam_recognition.nodes.managed import ManagedNode

_MAX_MISSES = 5


class ScorerImages:
    """Only those that are asked for are decoded."""

    def __init__(self, node: ManagedNode) -> None:
        self._messages, self._gain = StampBuffer(20), Gain()
        self._misses = 0
        """Of the last frames, how many in a row had no image."""
        self.input = ImageInput(node, "image", self._messages.add, queue=5)

    def awaits(self, header: Any) -> bool:
        return self.input.flowing and self._messages.newest < nanoseconds(header.stamp)

    def of(self, header: Any, size: Size) -> Array | None:
        message = self._messages.nearest(nanoseconds(header.stamp))
        image = message and split_alpha(decode_image(message, self._gain))[0]
        is_found = image is not None and size_of(image) == size
        self._misses = 0 if is_found else self._misses + 1
        return image if is_found else None

    @property
    def are_absent(self) -> bool:
        """And not just lost now and then."""
        return self._misses > (_MAX_MISSES if self.input.connected else 0)
