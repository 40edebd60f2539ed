"""A member that carries the broadcasts of plan agreement, to and from the air."""

import math
from random import Random

from hushfleet.config.scenario import Scenario
from hushfleet.messages.broadcast import Broadcast
from hushfleet.radio.air_time import Slots
from hushfleet.radio.frames import STATION, BadFrameError, Fault, Kind, tag_bytes
from hushfleet.radio.link_profile import LinkProfile
from hushfleet.radio.payloads import PayloadCodec
from hushfleet.radio.session import Message
from hushfleet.radio.sizes import HEADER_BYTES, frame_sizes
from hushfleet.robot.limits import base_of
from hushfleet.robot.member import Member

MARGIN_S = 0.3  # a broadcast ends this long before its step does, to cross two cables and reach the agent
UNSENT_STEPS = 3  # then a broadcast is no longer worth its time on the air


class Broadcaster(Member):
    def __init__(
        self, scenario: Scenario, number: int, key: bytes, link: LinkProfile, now: float, random: Random
    ) -> None:
        super().__init__(scenario, number, key, link, now, random)
        self._payloads = PayloadCodec(scenario)
        self._step_s = base_of(scenario).step_s
        self._slots = Slots(scenario)
        self._station_index = scenario.agents
        self._unsent: tuple[int, bytes] | None = None  # a step and its payload
        self._broadcasts: list[Broadcast] = []

    def broadcast(self, broadcast: Broadcast) -> None:
        """Raises ValueError for one that no member of this scenario could send."""
        self._unsent = broadcast.step, self._payloads.encode(broadcast)

    def take_broadcasts(self) -> list[Broadcast]:
        taken, self._broadcasts = self._broadcasts, []
        return taken

    def _index(self, member: int) -> int:
        """In plan agreement, the station's number follows the robots'."""
        return self._station_index if member == STATION else member

    def _slot(self, step_start: float, payload: bytes) -> float:
        """All members decide as a step begins, so on a modem each waits for its turn."""
        overhead = HEADER_BYTES + tag_bytes(self._link, Kind.BROADCAST, self.number)
        seconds = sum(map(self._link.air_s, frame_sizes(len(payload), self._link.longest, overhead)))
        if not seconds:
            return -math.inf
        return step_start + self._slots.start(self._index(self.number), seconds + MARGIN_S)

    def _next_broadcast(self, now: float) -> list[bytes]:
        if self._unsent and (start := self._session.start) is not None:
            step, payload = self._unsent
            if now > start + (step + UNSENT_STEPS) * self._step_s:  # the duty limit held it up
                self._unsent = None
            elif now >= self._slot(start + step * self._step_s, payload):
                self._unsent = None
                return self._session.seal_broadcast(step, payload)
        return []

    def _on_joined(self, now: float) -> None:
        self._unsent = None
        super()._on_joined(now)

    def _on_broadcast(self, now: float, message: Message) -> None:
        if not (broadcast := self._payloads.decode(message.body, self._index(message.sender), message.step)):
            raise BadFrameError(Fault.MALFORMED)
        self._broadcasts.append(broadcast)
        super()._on_broadcast(now, message)
