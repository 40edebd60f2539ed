"""Confusion: how far a reward is from the one that an agent's own Q function implies (Abu et al. 2021)."""

import numpy as np

from hushfleet.comms.experience import Experience
from hushfleet.scenario import Learning


def confusion(experience: Experience, q: np.ndarray, next_q: np.ndarray, learning: Learning) -> np.ndarray:
    """One level for each transition, given the values of all actions before and after it, in reward units.

    Unlike the paper's, the expected reward is discounted, so that a perfect Q function is never confused.
    """
    taken = np.take_along_axis(q, experience.actions[..., None].astype(np.intp), axis=-1)[..., 0]
    expected = taken - learning.gamma * next_q.max(axis=-1) * ~experience.terminated
    error = np.abs(experience.rewards - expected)
    return error / (np.abs(experience.rewards) + 1) if learning.confusion == "relative" else error
