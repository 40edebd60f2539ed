"""Training the message policies: one small network for each agent, apart from its action policy."""

import numpy as np
import torch

from hushfleet.comms.symbols import SILENCE, VOCABULARY, Exchange, Respond, Signalling
from hushfleet.config.scenario import Scenario
from hushfleet.learning.acting import sample, softmax
from hushfleet.learning.networks import Trainable, forward, initial_layers
from hushfleet.learning.policy import Layers, perceptron
from hushfleet.radio.batched_channel import BatchedChannel
from hushfleet.radio.payloads import SYMBOL_BYTES

WIDTH = 32
RATE = 3e-3
ENTROPY = 0.05
CREDIT_EVERY = 3  # steps, since counterfactuals cost several times what acting does
CREDIT_WORLDS = 16
LESSON_ROWS = 32
NEVER = -1e4  # a logit that learning cannot raise
LEAST_SPREAD = 0.05  # of rewards; see `_learn`


def speaker_layers(inputs: int, agents: int, random: np.random.Generator) -> Layers:
    """The outputs are each symbol's logit, then a baseline for the reward."""
    return initial_layers([inputs, WIDTH, VOCABULARY + 1], agents, random)


def _constrained(layers: Layers, protocol: Signalling, must_speak: bool) -> Layers:
    """The weights hold both controls, so that a robot needs to know of neither."""
    weights, biases = (array * protocol.learns for array in layers[-1])
    silence = biases[..., SILENCE]
    silence[:] = NEVER if must_speak else np.where(silence < NEVER / 2, 0, silence)
    return [*layers[:-1], (weights, biases)]


class Speakers:
    """Inputs arrive as numpy arrays, so no gradient of a message reward can reach an action policy."""

    def __init__(
        self, layers: Layers, protocol: Signalling, scenario: Scenario, random: np.random.Generator
    ) -> None:
        self.network = Trainable(
            _constrained(layers, protocol, scenario.learning.must_speak), torch.device("cpu")
        )
        self._least_spread = LEAST_SPREAD / scenario.learning.reward_scale
        self._protocol, self._scenario, self._random = protocol, scenario, random

    def begin_round(self, air: BatchedChannel, worlds: int) -> None:
        agents = self._scenario.agents
        self._air = air
        self._cause: tuple[np.ndarray, Exchange] | None = None
        self._lessons: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self.heard = np.full((agents, worlds, agents), SILENCE, np.uint8)

    def speak(self, inputs: np.ndarray) -> None:
        """Broadcast from inputs [agents, worlds, size] and end the step. `heard` is then the next step's."""
        probabilities = softmax(perceptron(self.network.arrays(), inputs)[..., :VOCABULARY])
        symbols = sample(probabilities, self._random)
        payloads = SYMBOL_BYTES * (symbols != SILENCE) + self._protocol.training_bytes
        self._air.send((inputs, symbols, probabilities), payloads)
        self._answered, self._cause = self._cause, None
        for (inputs, symbols, probabilities), reached in self._air.deliver():
            reached |= np.eye(len(symbols), dtype=np.bool_)[:, None]
            exchange = Exchange(symbols, probabilities, reached, np.zeros(symbols.shape))
            self._cause, self.heard = (inputs, exchange), exchange.heard()

    def credit(self, respond: Respond, earned: np.ndarray, running: np.ndarray) -> None:
        """After `speak`, learn from how the step went in the first `CREDIT_WORLDS` worlds."""
        if self._answered is None or not self._protocol.learns or self._air.step % CREDIT_EVERY:
            return
        inputs, whole = self._answered
        exchange = Exchange(*(array[:, :CREDIT_WORLDS] for array in whole._replace(rewards=earned)))
        rewards = self._protocol.rewards(exchange, respond, self._scenario.learning.bit_cost)
        kept = np.flatnonzero(running[:CREDIT_WORLDS])
        self._lessons.append(
            (inputs[:, kept], exchange.symbols[:, kept], rewards[:, kept].astype(np.float32))
        )
        if sum(symbols.shape[1] for _, symbols, _ in self._lessons) >= LESSON_ROWS:
            self._learn(
                *(torch.from_numpy(np.concatenate(each, axis=1)) for each in zip(*self._lessons, strict=True))
            )
            self._lessons = []

    def _learn(self, inputs: torch.Tensor, symbols: torch.Tensor, rewards: torch.Tensor) -> None:
        """REINFORCE. Advantages are scaled to one, since the protocols' rewards differ a thousandfold.

        Slight ones stay slight. Until listeners heed a symbol, its cost is all that a speaker learns of, and
        scaling that up would silence every speaker first.
        """
        outputs = forward(self.network.layers, inputs)
        log_policy, errors = outputs[..., :VOCABULARY].log_softmax(dim=-1), rewards - outputs[..., VOCABULARY]
        advantages = errors.detach() - errors.detach().mean(dim=1, keepdim=True)
        advantages = advantages / (advantages.std(dim=1, keepdim=True).clamp(min=self._least_spread))
        gain = advantages * log_policy.gather(-1, symbols[..., None])[..., 0]
        entropy = -(log_policy.exp() * log_policy).sum(dim=-1)
        self.network.descend((errors.square() - gain - ENTROPY * entropy).mean(dim=1).sum(), RATE)
