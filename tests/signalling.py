"""A game that only working messages can win."""

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv


class Signalling(ParallelEnv):
    """One agent sees a coin. At the next step it is hidden, and each agent earns 1 for naming it."""

    metadata = {"name": "signalling"}  # noqa: RUF012
    possible_agents = ("seer", "guesser")

    def observation_space(self, agent):
        return spaces.Box(0, 1, (3,), np.float32)

    def action_space(self, agent):
        return spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        if seed is not None:
            self.random = np.random.default_rng(seed)
        self.agents, self.time = list(self.possible_agents), 0
        return self.toss(), {agent: {} for agent in self.agents}

    def toss(self):
        self.coin = int(self.random.integers(2))
        sights = np.eye(3, dtype=np.float32)
        return {"seer": sights[self.coin], "guesser": sights[2]}

    def step(self, actions):
        rewards = {agent: float(self.time > 0 and actions[agent] == self.hidden) for agent in self.agents}
        self.hidden, self.time = self.coin, self.time + 1
        over = self.time == 20
        agents, self.agents = self.agents, [] if over else self.agents
        return (
            self.toss(),
            rewards,
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, over),
            {a: {} for a in agents},
        )


class Dazzled(Signalling):
    """The seer's sensor reads infinity."""

    def toss(self):
        return super().toss() | {"seer": np.full(3, np.inf, np.float32)}


class Blindfolded(Signalling):
    """The guesser's observation is all zeros."""

    def toss(self):
        return super().toss() | {"guesser": np.zeros(3, np.float32)}
