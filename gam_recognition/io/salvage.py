"""What is left in a bag file whose recording was cut off, read front to back without its index."""

import bz2
import io
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO

import lz4.frame
from mcap.exceptions import McapError
from mcap.reader import NonSeekingReader
from zstandard import ZstdError

Record = tuple[str, str, bytes]
"""Topic, type and the serialised message."""

_CUT = (
    McapError,
    ZstdError,
    sqlite3.DatabaseError,
    struct.error,
    EOFError,
    ValueError,
    KeyError,
    RuntimeError,
)


def salvage(path: Path) -> Iterator[Record]:
    with path.open("rb") as file, suppress(*_CUT):
        magic = file.read(13)
        if magic.startswith(b"\x89MCAP"):
            file.seek(0)
            yield from _mcap(file)
        elif magic == b"#ROSBAG V2.0\n":
            yield from _ros1(file, {})
        elif magic == b"SQLite format":
            yield from _sqlite(path)


def _mcap(file: IO[bytes]) -> Iterator[Record]:
    for schema, channel, message in NonSeekingReader(file).iter_messages(log_time_order=False):
        yield channel.topic, schema.name if schema else "", message.data


def _sqlite(path: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        # Without this, SQLite refuses a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        for topic, data in database.execute("SELECT topic_id, data FROM messages ORDER BY id"):
            yield (*topics[topic], data)


def _block(file: IO[bytes]) -> tuple[bytes, bool]:
    """A run of bytes behind its length, and whether all of it was there."""
    (length,) = struct.unpack("<I", file.read(4))
    data = file.read(length)
    return data, len(data) == length


def _fields(data: bytes) -> dict[bytes, bytes]:
    file, fields = io.BytesIO(data), {}
    while file.tell() < len(data):
        name, _, fields[name] = _block(file)[0].partition(b"=")
    return fields


def _ros1(file: IO[bytes], connections: dict[bytes, tuple[str, str]]) -> Iterator[Record]:
    """By hand, since rosbags refuses a ROS 1 bag without an index."""
    while start := file.read(4):
        header = _fields(file.read(struct.unpack("<I", start)[0]))
        data, whole = _block(file)
        if header[b"op"] == b"\x05":  # A chunk.
            unpack = {b"none": bytes, b"bz2": bz2.decompress, b"lz4": lz4.frame.decompress}
            yield from _ros1(io.BytesIO(unpack[header[b"compression"]](data)), connections)
        elif header[b"op"] == b"\x07":  # A connection.
            kind = _fields(data)[b"type"].decode().replace("/", "/msg/")
            connections[header[b"conn"]] = header[b"topic"].decode(), kind
        elif header[b"op"] == b"\x02" and whole:
            yield (*connections[header[b"conn"]], data)
