"""What stands between the air and a robot. Anyone can publish on the radio's topic, so nothing is trusted."""

import numpy as np
from rosbags.serde import SerdeError

from hushfleet.comms.experience import transition_bytes, unpack
from hushfleet.comms.protocols import sharing_of, signalling_of
from hushfleet.comms.symbols import symbol_of
from hushfleet.config.scenario import Scenario
from hushfleet.fleet.facts import is_sound
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import decode, encode
from hushfleet.messages.records import arrays_of
from hushfleet.radio.channel import SimulatedChannel
from hushfleet.worlds import make_world

FAULTS = ("malformed", "oversized", "stale", "foreign")
FRAMING_BYTES = 256  # CDR's lengths and padding, and a report's fixed parts
CELL_BYTES = 4
MOST_AHEAD = 2  # steps


class Inbox:
    """Holds each teammate's first sound broadcast of a step until the robot is to hear it."""

    def __init__(self, scenario: Scenario, robot: int, simulated: bool = False) -> None:
        """With `simulated`, `due` also applies the scenario's loss, delay and jamming."""
        world, channel = make_world(scenario), scenario.channel
        self.dropped = dict.fromkeys(FAULTS, 0)
        self._robot, self._robots = robot, scenario.agents
        self._senses, self._action_count = world.senses, world.action_count
        self._vertices = len(world.layout.roadmap) if scenario.world == "warehouse" else 0
        self._delay = channel.delay
        self._symbolic = bool(signalling_of(scenario))
        # A paced simulator announces broadcasts to a robot that was held up, however far it has run on.
        self._most_ahead = scenario.steps if scenario.rate else MOST_AHEAD
        self._most_items = channel.bandwidth
        if (sharing := sharing_of(scenario)) and sharing.sends_all:
            self._most_items = self._vertices + 1 if self._vertices else channel.window
        item_bytes = CELL_BYTES if self._vertices else transition_bytes(world.senses)
        self._most_bytes = FRAMING_BYTES + self._most_items * item_bytes
        self._radio = SimulatedChannel(channel, scenario.agents, scenario.seed) if simulated else None
        self._held: dict[tuple[int, int], Broadcast] = {}  # by step and sender
        self._said: list[bytes] = []
        self._step = -1

    def note_sent(self, data: bytes) -> None:
        """DDS echoes a robot's own broadcasts, and an echo is no fault."""
        self._said = [*self._said[-self._delay - 3 :], data]

    def receive(self, data: bytes) -> bool:
        """Returns whether the broadcast was sound."""
        if fault := self._admit(data):
            self.dropped[fault] += 1
        return not fault

    def announced(self, step: int, keys: list[tuple[int, int]]) -> list[Broadcast] | None:
        """The broadcasts of these steps and senders, once all are here, for a robot about to take a step."""
        if not all(key in self._held for key in keys):
            return None
        heard = [self._held[key] for key in keys]
        self._step = step
        self._held = {key: sent for key, sent in self._held.items() if key[0] >= step - self._delay}
        return heard

    def due(self, step: int) -> list[Broadcast]:
        """With no simulator to announce them: all that were sent before this step."""
        keys = sorted(key for key in self._held if key[0] < step)
        if self._radio:
            for when, sender in keys:
                if when >= self._step:
                    self._radio.send(when, np.array([sender]), np.zeros((self._robots, 2)))
            senders, steps = self._radio.arrivals(step)[self._robot]
            arrivals = zip(steps.tolist(), senders.tolist(), strict=True)
            return self.announced(step, [key for key in arrivals if key in self._held]) or []
        self._step = step
        return [self._held.pop(key) for key in keys]

    def _admit(self, data: bytes) -> str:
        if len(data) > self._most_bytes:
            return "oversized"
        try:
            broadcast = decode(data, Broadcast)
        except SerdeError:
            return "malformed"
        key = step, sender = broadcast.step, broadcast.sender
        if sender == self._robot and encode(broadcast) in self._said:
            return ""
        if sender == self._robot or sender >= self._robots:
            return "foreign"
        if fault := self._flaw(broadcast):
            return fault
        if not -1 - self._delay <= step - self._step <= self._most_ahead or key in self._held:
            return "stale"
        self._held[key] = broadcast
        return ""

    def _flaw(self, broadcast: Broadcast) -> str:
        report, transitions = broadcast.report, broadcast.transitions
        if max(len(report.cells) + bool(len(report.place)), len(transitions.actions)) > self._most_items:
            return "oversized"
        if any(map(len, arrays_of(transitions if self._vertices else report))):
            return "foreign"  # from a team in another world
        if len(broadcast.symbol) or self._symbolic:
            if not self._symbolic or any(map(len, arrays_of(transitions))):
                return "foreign"  # from a team with another protocol
            return "" if symbol_of(broadcast) else "malformed"
        if self._vertices:
            return "" if is_sound(report, self._vertices) else "malformed"
        return "" if unpack(transitions, self._senses, self._action_count) else "malformed"
