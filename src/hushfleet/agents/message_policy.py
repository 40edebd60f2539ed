"""One robot's side of a protocol of learned symbols. Its message policy is fixed by training."""

from collections import deque

import numpy as np

from hushfleet.comms.symbols import SILENCE, VOCABULARY, symbol_of
from hushfleet.config.scenario import MAX_DELAY, Scenario
from hushfleet.learning.acting import sample, softmax
from hushfleet.learning.policy import Layers, perceptron
from hushfleet.messages.broadcast import Broadcast


class MessagePolicy:
    def __init__(self, scenario: Scenario, index: int, speaker: Layers, random: np.random.Generator) -> None:
        self._robots = scenario.agents
        self._index, self._speaker, self._random = index, speaker, random
        self._said: deque[tuple[int, int]] = deque(maxlen=MAX_DELAY + 1)  # steps and symbols
        self._flight = 1  # the steps that the last symbol heard was on its way

    def listen(self, step: int, seen: np.ndarray, heard: list[Broadcast]) -> np.ndarray:
        """The observation, then each robot's symbol. As in training, its own is as late as the others'."""
        symbols = np.full(self._robots, SILENCE, np.uint8)
        for broadcast in heard:
            symbols[broadcast.sender] = symbol_of(broadcast)
            self._flight = step - broadcast.step
        for when, symbol in reversed(self._said):
            if when <= step - self._flight:
                symbols[self._index] = symbol if when == step - self._flight else SILENCE
                break
        return np.concatenate([seen, symbols])

    def speak(self, step: int, inputs: np.ndarray) -> Broadcast | None:
        """From the message policy's inputs [1, 1, size]."""
        symbol = int(sample(softmax(perceptron(self._speaker, inputs)[0, 0, :VOCABULARY]), self._random))
        self._said.append((step, symbol))
        return (
            None if symbol == SILENCE else Broadcast(self._index, step, symbol=np.array([symbol], np.uint8))
        )
