"""What robots broadcast, what they hold in common, and the blueprint that follows from it.

As in `records`, each class has the fields of the `hushfleet_msgs` message of its name, in order.
"""

import zlib
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hushfleet.records import Floats, Ints, Transitions, empty

HEADER_BYTES = 6  # sender and step; the sender's five spare bits can say which parts follow

Shorts = NDArray[np.uint16]


def arrays_of(record: Any) -> list[np.ndarray]:
    """Every array in a record and in the records that it holds."""
    found = []
    for member in fields(record):
        value = getattr(record, member.name)
        if is_dataclass(value):
            found += arrays_of(value)
        elif isinstance(value, np.ndarray):
            found.append(value)
    return found


@dataclass(slots=True)
class Report:
    place: Shorts = empty(np.uint16)
    cells: Shorts = empty(np.uint16)
    closed_for: Shorts = empty(np.uint16)
    digest: Shorts = empty(np.uint16)
    roll_call: NDArray[np.bool_] = empty(np.bool_)


@dataclass(slots=True)
class Broadcast:
    sender: int
    step: int
    transitions: Transitions = field(default_factory=Transitions)
    report: Report = field(default_factory=Report)
    symbol: NDArray[np.uint8] = empty(np.uint8)

    def size_and_crc(self) -> tuple[int, int]:
        """Bytes on the air (the header and the arrays' contents), and a checksum of those contents."""
        payload = b"".join(array.tobytes() for array in arrays_of(self))
        return HEADER_BYTES + len(payload), zlib.crc32(payload)


@dataclass(slots=True)
class Knowledge:
    step: int
    episode: int
    vertices: Ints = empty(np.int32)
    goal_numbers: Shorts = empty(np.uint16)
    closed: Shorts = empty(np.uint16)


@dataclass(slots=True)
class Blueprint:
    step: int
    sha256: str
    robots: int
    positions: Floats
    actions: Ints = empty(np.int32)
    vertices: Ints = empty(np.int32)
    goal_numbers: Shorts = empty(np.uint16)

    @property
    def short_id(self) -> int:
        return int(self.sha256[:16], 16)
