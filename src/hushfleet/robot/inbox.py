"""What stands between the air and a robot. Anyone can publish on the radio's topic, so nothing is trusted."""

from functools import lru_cache

import numpy as np
from rosbags.serde import SerdeError

from hushfleet.config.scenario import Scenario
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import decode, encode
from hushfleet.radio.channel import SimulatedChannel, longest_flight
from hushfleet.radio.payloads import PayloadCodec
from hushfleet.radio.session import STEPS_LATE

FAULTS = ("malformed", "oversized", "stale", "foreign")
FRAMING_BYTES = 256  # CDR's lengths and padding, and a report's fixed parts
MOST_GROWTH = 32  # from a payload to its CDR, where a bit may take four bytes
MOST_AHEAD = 2  # steps


class Screen:
    """Decodes broadcasts that this scenario's robots could have sent. Inboxes in one process may share it."""

    def __init__(self, scenario: Scenario) -> None:
        self.codec, self._members = PayloadCodec(scenario), scenario.members
        self.sound = lru_cache(maxsize=1)(self._sound)

    def _sound(self, data: bytes) -> Broadcast | str:
        """The broadcast, or its fault."""
        if len(data) > FRAMING_BYTES + MOST_GROWTH * self.codec.most_bytes:
            return "oversized"
        try:
            broadcast = decode(data, Broadcast)
            if broadcast.sender >= self._members:
                return "foreign"
            self.codec.encode(broadcast)
        except SerdeError, ValueError:
            return "malformed"
        return broadcast


class Inbox:
    """Holds each teammate's first sound broadcast of a step until the robot is to hear it."""

    def __init__(
        self, scenario: Scenario, robot: int, simulated: bool = False, screen: Screen | None = None
    ) -> None:
        """With `simulated`, `due` also applies the scenario's `channel`."""
        self.dropped = dict.fromkeys(FAULTS, 0)
        self._robot, self._robots = robot, scenario.members
        self._screen = screen or Screen(scenario)
        self._codec = self._screen.codec
        self._most_behind = STEPS_LATE if scenario.base and not simulated else longest_flight(scenario)
        # A paced simulator announces broadcasts to a robot that was held up, however far it has run on.
        self._most_ahead = scenario.steps if scenario.rate else MOST_AHEAD
        self._radio = SimulatedChannel(scenario) if simulated else None
        self._held: dict[tuple[int, int], Broadcast] = {}  # by step and sender
        self._said: list[bytes] = []
        self._step = -1

    def note_sent(self, data: bytes) -> None:
        """DDS echoes a robot's own broadcasts, and an echo is no fault."""
        self._said = [*self._said[-self._most_behind - 2 :], data]
        if self._radio:  # a modem that is sending hears nothing
            own = decode(data, Broadcast)
            self._held[own.step, own.sender] = own

    def receive(self, data: bytes) -> bool:
        """Returns whether the broadcast was sound."""
        if fault := self._admit(data):
            self.dropped[fault] += 1
        return not fault

    def announced(self, step: int, keys: list[tuple[int, int]]) -> list[Broadcast] | None:
        """The broadcasts of these steps and senders, once all are here, for a robot about to take a step."""
        if not all(map(self._held.__contains__, keys)):
            return None
        heard = [self._held[key] for key in keys]
        self._step = step
        self._held = {key: sent for key, sent in self._held.items() if key[0] > step - self._most_behind}
        return heard

    def due(self, step: int) -> list[Broadcast]:
        """With no simulator to announce them: all that were sent before this step."""
        if step < self._step:  # the team has taken up another's clock
            self._held.clear()
        if self._radio:
            for when in range(max(self._step, step - self._most_behind, 0), step):
                self._radio.send(when, self._sent_bytes(when), np.zeros((self._robots, 2)))
            senders, steps = self._radio.arrivals(step)[self._robot]
            arrivals = zip(steps.tolist(), senders.tolist(), strict=True)
            return self.announced(step, [key for key in arrivals if key in self._held]) or []
        self._step = step
        return [self._held.pop(key) for key in sorted(self._held) if key[0] < step]

    def _sent_bytes(self, step: int) -> np.ndarray:
        sizes = np.zeros(self._robots, np.uint32)
        for (when, sender), broadcast in self._held.items():
            if when == step:
                sizes[sender] = self._codec.frame_bytes(self._codec.encode(broadcast), sender)
        return sizes

    def _admit(self, data: bytes) -> str:
        if isinstance(broadcast := self._screen.sound(data), str):
            return broadcast
        key = step, sender = broadcast.step, broadcast.sender
        if sender == self._robot:
            return "" if encode(broadcast) in self._said else "foreign"
        if not -self._most_behind <= step - self._step <= self._most_ahead or key in self._held:
            return "stale"
        self._held[key] = broadcast
        return ""
