"""From observations to the inputs of a network."""

import math
from typing import Any

import numpy as np

from hushfleet.scenario import Scenario
from hushfleet.worlds.base import Senses, World


class Encoder:
    """Symbols become one-hot vectors, pixels shares of 255, and real numbers stay as they are."""

    def __init__(self, senses: Senses) -> None:
        self._offsets = np.cumsum((0, *senses.categories))[:-1]
        self._scale = np.float32(1 / 255 if senses.dtype == np.uint8 else 1)
        self.size = sum(senses.categories) or math.prod(senses.shape)

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        """From flat observations [..., entries] to float32 [..., size]."""
        if not len(self._offsets):
            return observations.astype(np.float32, copy=False) * self._scale
        rows = observations.reshape(-1, len(self._offsets))
        features = np.zeros(len(rows) * self.size, np.float32)
        features[rows + self._offsets + np.arange(0, len(features), self.size)[:, None]] = 1
        return features.reshape(*observations.shape[:-1], self.size)


class SharedView:
    """The inputs of a network that the whole team shares: an observation, and which robot made it."""

    def __init__(self, scenario: Scenario, world: World) -> None:
        self._encode = Encoder(world.senses)
        self._identities = np.eye(scenario.agents, dtype=np.float32)
        self.size = self._encode.size + scenario.agents

    def __call__(
        self, observations: np.ndarray, robots: slice, step: int, plan: np.ndarray | None
    ) -> np.ndarray:
        """From some robots' observations [batch, robots, entries] at a step of the episode."""
        identities = self._identities[robots]
        shape = (len(observations), *identities.shape)
        return np.concatenate([self._encode(observations), np.broadcast_to(identities, shape)], axis=-1)


def flat_observations(world: World) -> np.ndarray:
    return world.observe().reshape(world.batch, world.agents, -1)


def fit_of(scenario: Scenario, world: World) -> dict[str, Any]:
    """What a policy and a scenario must agree on."""
    return {
        "world": scenario.world,
        "agents": scenario.agents,
        "priors": scenario.priors,
        "actions": world.action_count,
        "observation": list(world.senses.categories or world.senses.shape),
    }
