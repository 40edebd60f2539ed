"""What the members of a fleet must know of their link: how long a frame may be, and how long it takes."""

from collections.abc import Callable
from typing import NamedTuple

from hushfleet.radio.sizes import HEADER_BYTES, LONG_TAG, MODEM_FRAME_BYTES, SHORT_TAG, frame_sizes

_USUAL_BODY = 30
_SHORTEST_TURN_S = 0.03


class LinkProfile(NamedTuple):
    longest: int = MODEM_FRAME_BYTES
    tag_bytes: int = SHORT_TAG  # of frames that neither arm nor release
    air_s: Callable[[int], float] = lambda size: 0.0  # a network queues frames itself
    duty: float = 1.0  # the share of any hour for which one member may send

    @property
    def turn_s(self) -> float:
        """The time for one member to say who it is. Every timer is a multiple of this."""
        sizes = frame_sizes(_USUAL_BODY, self.longest, HEADER_BYTES + LONG_TAG)
        return max(_SHORTEST_TURN_S, sum(map(self.air_s, sizes)))


UDP = LinkProfile(1200, LONG_TAG)  # under any path's MTU
DDS = LinkProfile()  # a modem's frames, so that a simulation counts those
