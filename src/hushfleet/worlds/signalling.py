"""A game that only working messages can win, as a PettingZoo environment.

At each of 20 steps a die is thrown, which only the seer sees. At the next step it is hidden, and each agent
earns 1 for naming it. With `shown`, both agents see the hidden throw: that is the oracle.
"""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

STEPS = 20


class Signalling(ParallelEnv):
    metadata = {"name": "signalling"}  # noqa: RUF012

    def __init__(self, sides: int = 4, shown: bool = False) -> None:
        self.possible_agents = ["seer", "guesser"]
        self._faces, self._shown = np.eye(sides, dtype=np.float32), shown
        self._random = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Space:
        return spaces.Box(0, 1, (2 * len(self._faces) + 1,), np.float32)

    def action_space(self, agent: str) -> spaces.Space:
        return spaces.Discrete(len(self._faces))

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self.agents, self._step = list(self.possible_agents), 0
        self._hidden, self._throw = self._random.integers(len(self._faces), size=2)
        return self._observations(), self._each({})

    def step(self, actions: dict) -> tuple[dict, dict, dict, dict, dict]:
        rewards = {agent: float(actions[agent] == self._hidden) for agent in self.agents}
        self._hidden, self._throw = self._throw, self._random.integers(len(self._faces))
        self._step += 1
        if self._step == STEPS:
            self.agents = []
        return self._observations(), rewards, self._each(False), self._each(not self.agents), self._each({})

    def _observations(self) -> dict[str, np.ndarray]:
        throw, hidden = self._faces[self._throw], self._faces[self._hidden] * self._shown
        # The last entry is constant, so that the guesser has an input before it hears any symbol.
        return {
            "seer": np.concatenate([throw, hidden, [1]], dtype=np.float32),
            "guesser": np.concatenate([0 * throw, hidden, [1]], dtype=np.float32),
        }

    def _each(self, value: Any) -> dict[str, Any]:
        return dict.fromkeys(self.possible_agents, value)
