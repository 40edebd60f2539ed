"""The radio model: who hears which broadcast, and when."""

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.messages.records import Ints
from hushfleet.radio.delay_queue import DelayQueue
from hushfleet.radio.reception import reception
from hushfleet.radio.shared_air import LONGEST_STEPS, SharedAir

_RADIO_STREAM = 1
_NOTHING = np.empty(0, np.int32)


def longest_flight(scenario: Scenario) -> int:
    """The most steps from sending a broadcast to hearing it."""
    return scenario.channel.delay + (LONGEST_STEPS if scenario.channel.link else 1)


class SimulatedChannel:
    def __init__(self, scenario: Scenario) -> None:
        self._channel, self._robots = scenario.channel, scenario.members
        self._random = np.random.default_rng([scenario.seed, _RADIO_STREAM])
        self._air = SharedAir(scenario, self._random) if scenario.channel.link else None
        self._in_flight: DelayQueue[tuple[int, int, np.ndarray]] = DelayQueue(scenario.channel.delay)

    def send(self, step: int, sent_bytes: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Call at every step, with each robot's bytes and true position. Returns the bytes that went out."""
        if self._air:
            went = np.isin(np.arange(self._robots), self._air.transmit(step, sent_bytes, positions))
            for ended in self._air.finished(step):
                self._in_flight.put(step, (ended.sender, ended.step, ended.reached))
            return sent_bytes * went
        if len(senders := sent_bytes.nonzero()[0]):
            reached = reception(self._channel, step, positions, senders, self._random)
            for sender, whom in zip(senders, reached, strict=True):
                self._in_flight.put(step, (sender, step, whom))
        return sent_bytes

    def arrivals(self, step: int) -> list[tuple[Ints, Ints]]:
        """For each robot, the senders and steps of what it hears before acting at this step."""
        if not (due := self._in_flight.take(step)):
            return [(_NOTHING, _NOTHING)] * self._robots
        senders, steps, reached = zip(*due, strict=True)
        sender_array, step_array = np.array(senders, np.int32), np.array(steps, np.int32)
        return [(sender_array[heard], step_array[heard]) for heard in np.transpose(reached)]
