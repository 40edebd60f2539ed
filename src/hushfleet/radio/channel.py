"""The radio model: who hears which broadcast, and when."""

import numpy as np

from hushfleet.config.scenario import Channel
from hushfleet.messages.records import Ints
from hushfleet.radio.delay_queue import DelayQueue
from hushfleet.radio.reception import reception

_RADIO_STREAM = 1
_NOTHING = np.empty(0, np.int32)


class SimulatedChannel:
    def __init__(self, channel: Channel, robots: int, seed: int) -> None:
        self._channel = channel
        self._robots = robots
        self._random = np.random.default_rng([seed, _RADIO_STREAM])
        self._in_flight: DelayQueue[tuple[int, int, np.ndarray]] = DelayQueue(channel.delay)

    def send(self, step: int, senders: np.ndarray, positions: np.ndarray) -> None:
        """Put one step's broadcasts on the air. Range is judged from the true positions at that step."""
        if len(senders):
            reached = reception(self._channel, step, positions, senders, self._random)
            for sender, whom in zip(senders, reached, strict=True):
                self._in_flight.put(step, (sender, step, whom))

    def arrivals(self, step: int) -> list[tuple[Ints, Ints]]:
        """For each robot, the senders and steps of what it hears before acting at this step."""
        if not (due := self._in_flight.take(step)):
            return [(_NOTHING, _NOTHING)] * self._robots
        senders, steps, reached = zip(*due, strict=True)
        sender_array, step_array = np.array(senders, np.int32), np.array(steps, np.int32)
        return [(sender_array[heard], step_array[heard]) for heard in np.transpose(reached)]
