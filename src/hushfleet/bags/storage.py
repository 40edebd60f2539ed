"""The raw messages in the files that rosbag2 writes: MCAP or sqlite3, compressed or not, whole or cut off.

Each file is read by itself, from start to end, so that neither an index nor `metadata.yaml` is needed.
"""

import os
import re
import shutil
import sqlite3
import struct
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

import zstandard
from mcap import records as mcap
from mcap.exceptions import McapError
from mcap.stream_reader import StreamReader

from hushfleet.bags.definitions import Conversion, conversion
from hushfleet.errors import InputError
from hushfleet.files import read_yaml

SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
METADATA = "metadata.yaml"

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # CDR never starts so
_SMALLEST_PAGE = 512
# lz4 reports damage as a RuntimeError, and a damaged length can ask for any amount of memory.
_DAMAGE = (McapError, sqlite3.Error, zstandard.ZstdError, struct.error, ValueError, RuntimeError, MemoryError)

Wanted = Callable[[str, str], bool]  # of a topic and its type
Message = tuple[str, str, bytes]  # topic, type, and CDR by today's definition
_Stored = tuple[str, str, Conversion, bytes]


def storage_files(paths: Iterable[Path]) -> list[Path]:
    """The files of every bag at or under the paths, with the parts of a split bag in order."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder; give a run's folder, a bag or a study")
        top = path.parent if path.name == METADATA else path
        named = top.rglob("*") if top.is_dir() else [top]
        files = [file for file in named if file.name.endswith(SUFFIXES) and file.is_file()]
        if not files:
            raise InputError(f"{path}: no .mcap or .db3 file is here; give a run's folder, a bag or a study")
        found |= {file.resolve(): file for file in sorted(files, key=_natural_order)}
    return list(found.values())


def missing_parts(files: list[Path]) -> list[Path]:
    """The files that these bags' metadata list, but that are gone."""
    missing = []
    for folder in dict.fromkeys(file.parent for file in files):
        try:
            listed = read_yaml(folder / METADATA)["rosbag2_bagfile_information"]["relative_file_paths"]
            parts = [folder / Path(name).name for name in listed]
        except InputError, KeyError, TypeError:
            continue  # a recorder that dies writes no metadata, or half of it
        missing += [part for part in parts if not part.exists()]
    return missing


def _natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]


@contextmanager
def _copy_of(stream: IO[bytes]) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        yield Path(copy.name)


def _definitions_in(database: sqlite3.Connection) -> dict[str, str]:
    """By type. Bags from before ROS 2 Iron have no such table."""
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'message_definitions'").fetchone():
        return {}
    query = (
        "SELECT topic_type, encoded_message_definition FROM message_definitions WHERE encoding = 'ros2msg'"
    )
    return dict(database.execute(query))


class StorageFile:
    """The attributes are filled in as `messages` is read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: set[str] = set()
        self.whole = False
        self.writer = ""  # the library that wrote it, where the format says

    def messages(self, wanted: Wanted) -> Iterator[Message]:
        """All that can be read. Damage ends the messages, and leaves `whole` false."""
        read = self._sqlite if self.path.name.removesuffix(".zstd").endswith(".db3") else self._mcap
        try:
            with self._uncompressed() as path:
                for topic, kind, convert, data in read(path, wanted):
                    plain = zstandard.decompress(data) if data.startswith(_ZSTD_MAGIC) else data
                    yield topic, kind, convert(plain)
        except PermissionError as error:
            raise InputError(f"{self.path}: {error.strerror}") from None
        except _DAMAGE:
            return
        self.whole = True

    @contextmanager
    def _uncompressed(self) -> Iterator[Path]:
        if self.path.suffix != ".zstd":
            yield self.path
            return
        with self.path.open("rb") as file, _copy_of(zstandard.ZstdDecompressor().stream_reader(file)) as copy:
            yield copy

    def _mcap(self, path: Path, wanted: Wanted) -> Iterator[_Stored]:
        schemas: dict[int, tuple[str, str]] = {}
        channels: dict[int, tuple[str, str, Conversion]] = {}
        with path.open("rb") as file:
            for record in StreamReader(file, validate_crcs=True).records:
                if isinstance(record, mcap.Message):
                    if record.channel_id in channels:
                        yield *channels[record.channel_id], record.data
                elif isinstance(record, mcap.Channel):
                    self.topics.add(record.topic)
                    kind, definition = schemas.get(record.schema_id, ("", ""))
                    if wanted(record.topic, kind):
                        channels[record.id] = (record.topic, kind, conversion(kind, definition))
                elif isinstance(record, mcap.Schema):
                    schemas[record.id] = record.name, record.data.decode() * (record.encoding == "ros2msg")
                elif isinstance(record, mcap.Header):
                    self.writer = record.library

    def _sqlite(self, path: Path, wanted: Wanted) -> Iterator[_Stored]:
        with path.open("rb") as file:
            page = max(int.from_bytes(file.read(18)[16:], "big"), _SMALLEST_PAGE)
            if torn := path.stat().st_size % page:
                # SQLite would fill the rest of the last page with zeros, and pass them off as messages.
                file.seek(0)
                with _copy_of(file) as copy:
                    os.truncate(copy, copy.stat().st_size - torn)
                    yield from self._sqlite(copy, wanted)
                raise ValueError("the last page is torn")
        # `immutable` leaves the folder untouched, but would miss what a killed recorder left in its log.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
            database.execute("PRAGMA writable_schema = ON")  # or a file that is too short is refused whole
            listed = database.execute("SELECT id, name, type FROM topics").fetchall()
            self.topics |= {topic for _, topic, _ in listed}
            definitions = _definitions_in(database)
            chosen = {
                number: (topic, kind, conversion(kind, definitions.get(kind, "")))
                for number, topic, kind in listed
                if wanted(topic, kind)
            }
            query = f"SELECT topic_id, data FROM messages WHERE topic_id IN ({','.join('?' * len(chosen))})"
            for number, data in database.execute(query, list(chosen)):
                yield *chosen[number], data or b""
