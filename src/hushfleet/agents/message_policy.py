"""One robot's side of a protocol of learned symbols. Its message policy is fixed by training."""

import numpy as np

from hushfleet.comms.symbols import SILENCE, VOCABULARY, symbol_of
from hushfleet.config.scenario import Scenario
from hushfleet.learning.acting import sample, softmax
from hushfleet.learning.policy import Layers, perceptron
from hushfleet.messages.broadcast import Broadcast
from hushfleet.radio.delay_queue import DelayQueue


class MessagePolicy:
    def __init__(self, scenario: Scenario, index: int, speaker: Layers, random: np.random.Generator) -> None:
        self._robots = scenario.agents
        self._index, self._speaker, self._random = index, speaker, random
        self._said: DelayQueue[int] = DelayQueue(scenario.channel.delay)

    def listen(self, step: int, seen: np.ndarray, heard: list[Broadcast]) -> np.ndarray:
        """The observation, then each robot's symbol. As in training, its own is as late as the others'."""
        symbols = np.full(self._robots, SILENCE, np.uint8)
        for broadcast in heard:
            symbols[broadcast.sender] = symbol_of(broadcast)
        for symbol in self._said.take(step):
            symbols[self._index] = symbol
        return np.concatenate([seen, symbols])

    def speak(self, step: int, inputs: np.ndarray) -> Broadcast | None:
        """From the message policy's inputs [1, 1, size]."""
        symbol = int(sample(softmax(perceptron(self._speaker, inputs)[0, 0, :VOCABULARY]), self._random))
        self._said.put(step, symbol)
        return (
            None if symbol == SILENCE else Broadcast(self._index, step, symbol=np.array([symbol], np.uint8))
        )
