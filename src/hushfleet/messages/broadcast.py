"""What robots broadcast.

As in `records`, each class has the fields of the `hushfleet_msgs` message of its name, in order.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hushfleet.messages.records import Floats, Ints, Octets, Shorts, empty

SYMBOLS = 6  # in a learned vocabulary, beside silence
VERSION_HINTS, DIGEST_HASHES = 8, 31  # a digest is a version's remainder and a hash, in one byte
MOST_ECHOES = 12
MOST_DELAY = 40  # steps
MOST_NOTE_BYTES = 255
MOST_ATTACHMENT_BYTES = 2**14


@dataclass(slots=True)
class Transitions:
    observations: Octets = empty(np.uint8)
    actions: Octets = empty(np.uint8)
    rewards: Floats = empty(np.float32)
    next_observations: Octets = empty(np.uint8)
    terminated: NDArray[np.bool_] = empty(np.bool_)


@dataclass(slots=True)
class Snapshot:
    age: int = 0
    vertices: Ints = empty(np.int32)
    goal_numbers: Shorts = empty(np.uint16)
    waits: Octets = empty(np.uint8)
    attachment: Octets = empty(np.uint8)
    closed: Shorts = empty(np.uint16)
    closed_for: NDArray[np.uint32] = empty(np.uint32)
    roll_after: int = 0
    echoes: int = 0
    delay: int = 0
    steady: int = 0


@dataclass(slots=True)
class Report:
    place: Shorts = empty(np.uint16)
    cells: Shorts = empty(np.uint16)
    closed_for: Shorts = empty(np.uint16)
    digest: Shorts = empty(np.uint16)
    roll_call: NDArray[np.bool_] = empty(np.bool_)
    lag: Octets = empty(np.uint8)
    early: int = 0
    echoes: Octets = empty(np.uint8)
    delay: Octets = empty(np.uint8)
    note_members: Shorts = empty(np.uint16)
    note_lengths: Octets = empty(np.uint8)
    note_bytes: Octets = empty(np.uint8)
    relayed_lags: Shorts = empty(np.uint16)
    relayed_places: Shorts = empty(np.uint16)
    relayed_cells: Shorts = empty(np.uint16)
    version: NDArray[np.uint64] = empty(np.uint64)
    unplanned: bool = False
    asks: Shorts = empty(np.uint16)
    snapshot: Snapshot = field(default_factory=Snapshot)


@dataclass(slots=True, eq=False)  # hashed by identity, so that robots in one process read each only once
class Broadcast:
    sender: int
    step: int
    transitions: Transitions = field(default_factory=Transitions)
    report: Report = field(default_factory=Report)
    symbol: Octets = empty(np.uint8)
