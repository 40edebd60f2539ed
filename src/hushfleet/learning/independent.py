"""What the trainers of independent learners share: the worlds, the radio, the speakers and the figures."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from hushfleet.comms.protocols import require_protocol, signalling_of, symbol_protocols
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.learning.acting import round_seed
from hushfleet.learning.episodes import episode_limit
from hushfleet.learning.features import Encoder, fit_of
from hushfleet.learning.networks import Trainable
from hushfleet.learning.policy import Layers, Policy
from hushfleet.learning.speakers import Speakers, speaker_layers
from hushfleet.learning.starting import starting_policy
from hushfleet.learning.storage import Arrays
from hushfleet.radio.batched_channel import BatchedChannel
from hushfleet.worlds import make_world
from hushfleet.worlds.base import Outcome


class IndependentTrainer(ABC):
    """Arrays run [agents, worlds], as the stacked networks do."""

    algorithm: str
    network: Trainable
    played: int  # steps so far in this round, with the reward per agent and the utility that they brought
    reward: float
    utility: float
    symbol_layer: int  # the layer whose last rows read the symbols

    def __init__(self, scenario: Scenario, random: np.random.Generator) -> None:
        if scenario.priors:
            raise InputError("priors: only QMIX takes them; set learning.algorithm=qmix or priors=false")
        self.scenario, self.learning, self.random = scenario, scenario.learning, random
        self.episode_limit = episode_limit(scenario)
        self.world = make_world(scenario, scenario.learning.worlds)
        require_protocol(scenario, self.algorithm, self.world)
        signalling = signalling_of(scenario)
        talks = signalling is not None
        self.encode = Encoder(self.world.senses, speakers=scenario.agents * talks)
        self.start = self._first_policy(talks)
        self.speakers = Speakers(self.start.speaker, signalling, scenario, random) if signalling else None

    def policy(self) -> Policy:
        speaker = self.speakers.network.arrays() if self.speakers else []
        return replace(self.start, layers=self.network.arrays(), speaker=speaker)

    def train_round(self, steps: int) -> tuple[int, dict[str, float]]:
        """Go on from `steps` in freshly seeded worlds. Returns the new count, and figures for the log."""
        self._begin(round_seed(self.scenario.seed, steps))
        self.play(steps)
        return steps + self.played, self._rates()

    def evaluate(self, seed: int, episodes: int) -> dict[str, float]:
        batches: list[tuple] = []
        for first in range(0, episodes, self.world.batch):
            self._begin(seed + first)
            self.play(None)
            batches.append((self.played, self.reward, self.utility, self.air.bytes))
        self.played, self.reward, self.utility, self.air.bytes = map(sum, zip(*batches, strict=True))
        episodes = len(batches) * self.world.batch
        rates = self._rates()
        if not self.speakers:
            del rates["bytes_per_step"]  # transitions are shared only while learning
        totals = {"return_per_agent": self.reward, "steps_per_episode": self.played}
        return {name: total / episodes for name, total in totals.items()} | {"episodes": episodes} | rates

    def observe(self) -> np.ndarray:
        """Observations, followed by the symbols heard."""
        seen = self.world.flat_observations().swapaxes(0, 1)
        return np.concatenate([seen, self.speakers.heard], axis=-1) if self.speakers else seen

    def advance(self, actions: np.ndarray, running: np.ndarray) -> Outcome:
        outcome = self.world.advance(actions.T)
        self.played += int(running.sum())
        self.reward += float(outcome.rewards[running].sum()) / self.world.agents
        self.utility += float(outcome.utility[running].sum())
        return outcome

    def snapshot(self) -> Arrays:
        return self.network.snapshot() | (self.speakers.network.snapshot("speaker.") if self.speakers else {})

    def resume(self, arrays: Arrays) -> None:
        self.network.resume(arrays)
        if self.speakers:
            self.speakers.network.resume(arrays, "speaker.")

    @abstractmethod
    def play(self, steps: int | None) -> None:
        """Learn for one round after this many steps. Given None, play one episode in each world instead."""

    @abstractmethod
    def fresh_layers(self) -> Layers:
        """New action networks."""

    @abstractmethod
    def speaker_inputs(self, layers: Layers) -> int:
        """How many values a speaker reads, beside these action networks."""

    def _rates(self) -> dict[str, float]:
        totals = {"reward": self.reward, "utility": self.utility, "bytes": self.air.bytes}
        return {f"{name}_per_step": float(total / self.played) for name, total in totals.items()}

    def _begin(self, seed: int) -> None:
        self.world.seed(seed)
        self.world.reset()
        self.air = BatchedChannel(self.scenario.channel, self.world, self.random)
        self.played, self.reward, self.utility = 0, 0.0, 0.0
        if self.speakers:
            self.speakers.begin_round(self.air, self.world.batch)

    def _first_policy(self, talks: bool) -> Policy:
        learning, fit = self.learning, fit_of(self.scenario, self.world)
        start = Policy(self.algorithm, self.fresh_layers(), fit, learning.reward_scale)
        if learning.start:
            start = starting_policy(learning, self.algorithm, fit)
        if not talks:
            if start.speaker:
                raise InputError(
                    "learning.start: this policy listens to symbols;"
                    f" set protocol to one of {symbol_protocols()}"
                )
            return start
        speaker = speaker_layers(self.speaker_inputs(start.layers), self.scenario.agents, self.random)
        if start.speaker:
            return start
        layers = self._listening(start.layers) if learning.start else start.layers
        return replace(start, layers=layers, speaker=speaker)

    def _listening(self, silent: Layers) -> Layers:
        """With inputs for symbols, whose weights start at zero."""
        layers = list(silent)
        weights, biases = layers[self.symbol_layer]
        # A ReLU layer that has only ever read zeros is still at zero, where it has no gradient.
        untrained = ~biases.any(axis=-1, keepdims=True)
        layers[self.symbol_layer] = (
            np.pad(weights, [(0, 0), (0, self.encode.symbol_size), (0, 0)]),
            np.where(untrained, np.float32(0.1), biases),
        )
        return layers
