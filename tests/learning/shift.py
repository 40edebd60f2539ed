"""A user's own world, in which the length of an episode depends on what the team does."""

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv


class Shift(ParallelEnv):
    """Action 1 earns 1. An episode ends after `length` steps, or after `patience` in a row with no work."""

    possible_agents = ("a", "b")

    def __init__(self, length=20, patience=3, terminate=False):
        self.length, self.patience, self.terminate = length, patience, terminate

    def observation_space(self, agent):
        return spaces.Box(0, 1, (1,), np.float32)

    def action_space(self, agent):
        return spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.agents, self.time, self.last_work = list(self.possible_agents), 0, 0
        return self.each(np.ones(1, np.float32)), self.each({})

    def step(self, actions):
        self.time += 1
        if any(actions.values()):
            self.last_work = self.time
        over = self.time == self.length or self.time - self.last_work == self.patience
        if over:
            self.agents = []
        ends = self.each(over and self.terminate), self.each(over and not self.terminate)
        return self.each(np.ones(1, np.float32)), actions, *ends, self.each({})

    def each(self, value):
        return dict.fromkeys(self.possible_agents, value)
