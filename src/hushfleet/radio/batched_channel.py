"""The radio model over a batch of training worlds."""

from typing import Any

import numpy as np

from hushfleet.config.scenario import Channel
from hushfleet.radio.delay_queue import DelayQueue
from hushfleet.radio.reception import reception
from hushfleet.radio.sizes import frame_sizes
from hushfleet.worlds.base import World


class BatchedChannel:
    """Lives for one round of training, from whose start jamming periods count."""

    def __init__(self, channel: Channel, world: World, random: np.random.Generator) -> None:
        self._channel, self._world, self._random = channel, world, random
        self._in_flight: DelayQueue[tuple[Any, np.ndarray]] = DelayQueue(channel.delay)
        self.step = 0
        self.bytes = 0

    def send(self, content: Any, payload_bytes: np.ndarray) -> None:
        """Each agent in each world broadcasts a payload of this size [agents, worlds], unless that is 0."""
        world, channel = self._world, self._channel
        for size, count in zip(*np.unique(payload_bytes[payload_bytes > 0], return_counts=True), strict=True):
            self.bytes += int(count) * sum(frame_sizes(int(size)))
        positions = np.zeros((world.batch, world.agents, 2))
        if channel.range is not None:
            positions[:] = [world.scene(index).positions.reshape(-1, 2) for index in range(world.batch)]
        reached = reception(channel, self.step, positions, np.arange(world.agents), self._random)
        self._in_flight.put(self.step, (content, reached.transpose(2, 0, 1)))

    def deliver(self) -> list[tuple[Any, np.ndarray]]:
        """End the step. Returns what arrives, each with whom it reached [listeners, worlds, speakers]."""
        self.step += 1
        return self._in_flight.take(self.step)
