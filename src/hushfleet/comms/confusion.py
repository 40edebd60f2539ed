"""Confusion: how far a reward is from the one that an agent's own Q function implies (Abu et al. 2021)."""

import numpy as np

from hushfleet.comms.experience import Experience
from hushfleet.config.scenario import Learning


def confusion(experience: Experience, q: np.ndarray, next_q: np.ndarray, learning: Learning) -> np.ndarray:
    """One level for each transition, given the values of all actions before and after it, in reward units.

    Unlike the paper's, the expected reward is discounted, so that a perfect Q function is never confused.
    """
    following = learning.gamma * next_q.max(axis=-1) * ~experience.terminated
    return reward_error(experience.rewards, q - following[..., None], experience.actions, learning)


def reward_error(
    rewards: np.ndarray, expected: np.ndarray, actions: np.ndarray, learning: Learning
) -> np.ndarray:
    """The same from the reward expected of each action, as A3C's reward head gives it."""
    error = np.abs(
        rewards - np.take_along_axis(expected, actions[..., None].astype(np.intp), axis=-1)[..., 0]
    )
    return error / (np.abs(rewards) + 1) if learning.confusion == "relative" else error
