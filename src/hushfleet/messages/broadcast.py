"""What robots broadcast.

As in `records`, each class has the fields of the `hushfleet_msgs` message of its name, in order.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hushfleet.messages.records import Floats, Ints, Shorts, empty

SYMBOLS = 6  # in a learned vocabulary, beside silence


@dataclass(slots=True)
class Transitions:
    observations: NDArray[np.uint8] = empty(np.uint8)
    actions: NDArray[np.uint8] = empty(np.uint8)
    rewards: Floats = empty(np.float32)
    next_observations: NDArray[np.uint8] = empty(np.uint8)
    terminated: NDArray[np.bool_] = empty(np.bool_)


@dataclass(slots=True)
class Snapshot:
    age: int = 0
    vertices: Ints = empty(np.int32)
    goal_numbers: Shorts = empty(np.uint16)
    goal_steps: NDArray[np.uint32] = empty(np.uint32)
    closed: Shorts = empty(np.uint16)
    closed_for: NDArray[np.uint32] = empty(np.uint32)
    roll_called: bool = False


@dataclass(slots=True)
class Report:
    place: Shorts = empty(np.uint16)
    cells: Shorts = empty(np.uint16)
    closed_for: Shorts = empty(np.uint16)
    digest: Shorts = empty(np.uint16)
    roll_call: NDArray[np.bool_] = empty(np.bool_)
    lag: int = 0
    version: int = 0
    lead: int = 0
    echoes: int = 0
    asks: Shorts = empty(np.uint16)
    relayed_places: Shorts = empty(np.uint16)
    relayed_cells: Shorts = empty(np.uint16)
    snapshot: Snapshot = field(default_factory=Snapshot)


@dataclass(slots=True, eq=False)  # hashed by identity, so that robots in one process read each only once
class Broadcast:
    sender: int
    step: int
    transitions: Transitions = field(default_factory=Transitions)
    report: Report = field(default_factory=Report)
    symbol: NDArray[np.uint8] = empty(np.uint8)
