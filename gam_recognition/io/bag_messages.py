"""The messages of a ROS 1 or ROS 2 bag, without ROS."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import apsw
from rosbags import rosbag1, rosbag2
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from gam_recognition.base.errors import InputError
from gam_recognition.io.frame import Warn
from gam_recognition.io.images import natural_order
from gam_recognition.io.salvage import Record, salvage

_UNREADABLE = (rosbag1.ReaderError, rosbag2.ReaderError, apsw.Error, OSError, ValueError, EOFError)


@cache
def _decoder(ros1: bool) -> Any:
    """The few types read here have never changed, so a bag's own schemas are not needed."""
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    store.register(
        get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
    )
    return store.deserialize_ros1 if ros1 else store.deserialize_cdr


class BagMessages:
    def __init__(self, path: Path, warn: Warn) -> None:
        self.path = path.parent if path.name == "metadata.yaml" else path
        self._warn = warn
        self._ros1 = path.suffix.lower() in (".bag", ".active") and path.is_file()
        self._intact = True
        self.counts: Counter[tuple[str, str]] = Counter()
        """Messages for each topic and type."""
        try:
            with self._reader() as reader:
                for connection in reader.connections:
                    self.counts[connection.topic, connection.msgtype] += connection.msgcount
        except _UNREADABLE as error:
            self._intact = False
            self.counts = Counter((topic, kind) for topic, kind, _ in self._salvaged())
            if not self.counts:
                raise InputError(f"{path}: not a readable bag ({error})") from None
            warn(
                f"{path}: cut off or without its index; reading the {self.counts.total()} "
                "messages that are there"
            )

    def _reader(self) -> Any:
        if self._ros1:
            return rosbag1.Reader(self.path)
        if self.path.is_file() and self.path.suffix != self.path.suffix.lower():
            plugins = rosbag2.Reader.STORAGE_PLUGINS
            known = {**plugins, self.path.suffix: plugins.get(self.path.suffix.lower())}
            return type("Reader", (rosbag2.Reader,), {"STORAGE_PLUGINS": known})(self.path)
        return rosbag2.Reader(self.path)

    def _salvaged(self) -> Iterator[Record]:
        files = (
            [self.path]
            if self.path.is_file()
            else [*self.path.glob("*.mcap"), *self.path.glob("*.db3")]
        )
        for file in sorted(files, key=natural_order):
            yield from salvage(file)

    def _records(self, topics: Collection[str]) -> Iterator[Record]:
        if not self._intact:
            yield from (record for record in self._salvaged() if record[0] in topics)
            return
        try:
            with self._reader() as reader:
                wanted = [
                    connection for connection in reader.connections if connection.topic in topics
                ]
                for connection, _, data in reader.messages(wanted) if wanted else ():
                    yield connection.topic, connection.msgtype, data
        except _UNREADABLE as error:
            self._warn(f"{self.path}: cut off or damaged before its end ({error})")

    def read(self, topics: Collection[str]) -> Iterator[tuple[str, Any]]:
        """Topic and message, in the order of recording."""
        for topic, kind, data in self._records(topics):
            try:
                yield topic, _decoder(self._ros1)(data, kind)
            except (SerdeError, ValueError, AssertionError):
                self._warn(f"{self.path}: skipped a damaged message on {topic}")

    def first(self, topic: str) -> Any | None:
        return next((message for _, message in self.read([topic])), None)

    def topics(self, *kinds: str) -> list[str]:
        return sorted(
            topic for (topic, kind), count in self.counts.items() if count and kind in kinds
        )
