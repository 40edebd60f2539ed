"""From observations to the inputs of a network."""

import math
from typing import Any

import numpy as np

from hushfleet.comms.symbols import VOCABULARY
from hushfleet.config.scenario import Scenario
from hushfleet.worlds.base import Senses, World

_SYMBOL_CODES = np.eye(VOCABULARY, dtype=np.float32)[:, 1:]


class Encoder:
    """Categories become one-hot vectors, pixels shares of 255, and real numbers stay as they are.

    With `speakers`, an observation is followed by the symbol heard from each, and silence is all zeros.
    """

    def __init__(self, senses: Senses, speakers: int = 0) -> None:
        self._offsets = np.cumsum((0, *senses.categories))[:-1]
        self._scale = np.float32(1 / 255 if senses.dtype == np.uint8 else 1)
        self._entries, self._symbols_from = math.prod(senses.shape), senses.entries
        self._own_size = sum(senses.categories) or self._entries
        self.symbol_size = speakers * (VOCABULARY - 1)
        self.size = self._own_size + self.symbol_size

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        """From flat observations [..., entries] to float32 [..., size]."""
        if self.symbol_size:
            return np.concatenate(self.parts(observations), axis=-1)
        return self._own(observations[..., : self._entries])

    def parts(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._own(observations[..., : self._entries]), self.symbols(
            observations[..., self._symbols_from :]
        )

    def allowed(self, observations: np.ndarray) -> np.ndarray | None:
        """bool [..., actions], in a world that rules some out. The network does not read it."""
        return (
            observations[..., self._entries : self._symbols_from] > 0
            if self._symbols_from > self._entries
            else None
        )

    def symbols(self, heard: np.ndarray) -> np.ndarray:
        return _SYMBOL_CODES[heard.astype(np.intp)].reshape(*heard.shape[:-1], self.symbol_size)

    def _own(self, observations: np.ndarray) -> np.ndarray:
        if not len(self._offsets):
            return np.multiply(observations, self._scale, dtype=np.float32, order="C")
        rows = observations.reshape(-1, self._entries)
        features = np.zeros(len(rows) * self._own_size, np.float32)
        features[rows + self._offsets + np.arange(0, len(features), self._own_size)[:, None]] = 1
        return features.reshape(*observations.shape[:-1], self._own_size)


class SharedView:
    """The inputs of a network that the whole team shares: an observation, and which robot made it."""

    def __init__(self, scenario: Scenario, world: World) -> None:
        self.encode = Encoder(world.senses)
        self._identities = np.eye(scenario.agents, dtype=np.float32)
        self.size = self.encode.size + scenario.agents
        self.fit = fit_of(scenario, world)  # a trained policy brings its own, with the choices made for it

    def __call__(
        self, observations: np.ndarray, robots: slice, step: int, plan: np.ndarray | None
    ) -> np.ndarray:
        """From some robots' observations [batch, robots, entries] at a step of the episode."""
        return self.with_identities([self.encode(observations)], robots)

    def suit(self, inputs: int) -> None:
        """Give a trained network as many inputs as it was trained on."""

    def completed(self, features: np.ndarray) -> np.ndarray:
        """With the last inputs, which follow from the others. The first release had none of them."""
        return features

    def with_identities(self, parts: list[np.ndarray], robots: slice) -> np.ndarray:
        identities = self._identities[robots]
        shape = (len(parts[0]), *identities.shape)
        return np.concatenate([*parts, np.broadcast_to(identities, shape)], axis=-1, dtype=np.float32)


def fit_of(scenario: Scenario, world: World) -> dict[str, Any]:
    """What a policy and a scenario must agree on."""
    return {
        "world": scenario.world,
        "agents": scenario.agents,
        "priors": scenario.priors,
        "actions": world.action_count,
        "observation": list(world.senses.categories or world.senses.shape),
    }
