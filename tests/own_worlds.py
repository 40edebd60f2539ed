"""Small PettingZoo environments whose best play is known."""

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv


class Doors(ParallelEnv):
    """In each step one of three doors is shut, at random. Door d pays d, and a shut one raises an error.

    The best team earns 5/3 a step, and a random one 1. No observation tells which door is shut but the mask.
    """

    metadata = {"name": "doors"}  # noqa: RUF012
    possible_agents = ("a", "b")
    render_mode = None

    def __init__(self, mask_in="observation", pay=1.0, length=10):
        self.mask_in, self.pay, self.length = mask_in, pay, length
        self.random = np.random.default_rng()
        sensed = spaces.Box(0, 1, (2,), np.float32)
        with_mask = spaces.Dict(observation=sensed, action_mask=spaces.MultiBinary(3))
        self.spaces = with_mask if mask_in == "observation" else sensed, spaces.Discrete(3)

    def observation_space(self, agent):
        return self.spaces[0]

    def action_space(self, agent):
        return self.spaces[1]

    def reset(self, seed=None, options=None):
        if seed is not None:
            self.random = np.random.default_rng(seed)
        self.agents, self.time = list(self.possible_agents), 0
        return self.look()

    def step(self, actions):
        assert all(self.mask[action] for action in actions.values()), "a shut door was taken"
        rewards = {agent: self.pay * float(action) for agent, action in actions.items()}
        self.time += 1
        if self.time == self.length:
            self.agents = []
        seen, infos = self.look()
        return seen, rewards, self.each(False), self.each(not self.agents), infos

    def look(self):
        self.mask = (np.arange(3) != self.random.integers(3)).astype(np.int8)
        sensed = np.array([1, 0], np.float32)
        if self.mask_in == "info":
            return self.each(sensed), self.each({"action_mask": self.mask})
        return self.each({"observation": sensed, "action_mask": self.mask}), self.each({})

    def each(self, value):
        return dict.fromkeys(self.possible_agents, value)


class Trio(Doors):
    """`a` and `b` have two actions, and `c` has four. Each sees its number, and earns its action less 4."""

    possible_agents = ("a", "b", "c")

    def observation_space(self, agent):
        return spaces.Discrete(3)

    def action_space(self, agent):
        return spaces.Discrete(4 if agent == "c" else 2, start=1)

    def look(self):
        self.mask = np.ones(5)
        return {"a": 0, "b": 1, "c": 2}, self.each({})

    def step(self, actions):
        seen, rewards, *rest = super().step(actions)
        return seen, {agent: reward - 4 for agent, reward in rewards.items()}, *rest


def pay_less(env, k, random):
    env.pay = 1 - k / 1000
