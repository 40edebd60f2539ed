"""What robots hold in common, and the blueprint that follows from it.

As in `records`, each class has the fields of the `hushfleet_msgs` message of its name, in order.
"""

from dataclasses import dataclass

import numpy as np

from hushfleet.messages.records import Floats, Ints, Octets, Shorts, empty


@dataclass(slots=True)
class Knowledge:
    step: int
    episode: int
    vertices: Ints = empty(np.int32)
    goal_numbers: Shorts = empty(np.uint16)
    closed: Shorts = empty(np.uint16)
    waits: Octets = empty(np.uint8)
    attachment: Octets = empty(np.uint8)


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


@dataclass(slots=True)
class Belief:
    knowledge: Knowledge
    blueprint: Blueprint
