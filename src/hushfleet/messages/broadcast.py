"""What robots broadcast.

As in `records`, each class has the fields of the `hushfleet_msgs` message of its name, in order.
"""

import zlib
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hushfleet.messages.records import Floats, Shorts, arrays_of, empty

SYMBOLS = 6  # in a learned vocabulary, beside silence
HEADER_BYTES = 6  # sender and step; the sender's five spare bits can say which parts follow


@dataclass(slots=True)
class Transitions:
    observations: NDArray[np.uint8] = empty(np.uint8)
    actions: NDArray[np.uint8] = empty(np.uint8)
    rewards: Floats = empty(np.float32)
    next_observations: NDArray[np.uint8] = empty(np.uint8)
    terminated: NDArray[np.bool_] = empty(np.bool_)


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
