"""Transitions: what a learner remembers, and what it can broadcast."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hushfleet.messages.broadcast import Transitions
from hushfleet.worlds.base import Senses


class Experience(NamedTuple):
    """Arrays with the same leading axes. Observations are flat, in the world's own element type."""

    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    next_observations: np.ndarray
    terminated: np.ndarray

    def pick(self, index: Any) -> Experience:
        return Experience(*(array[index] for array in self))


def stack(parts: Sequence[Experience]) -> Experience:
    return Experience(*(np.array(arrays) for arrays in zip(*parts, strict=True)))


def pack(experience: Experience) -> Transitions:
    return Transitions(
        experience.observations.reshape(-1).view(np.uint8),
        experience.actions.astype(np.uint8),
        experience.rewards.astype(np.float32),
        experience.next_observations.reshape(-1).view(np.uint8),
        experience.terminated,
    )


def unpack(sent: Transitions, senses: Senses) -> Experience:
    shape = len(sent.actions), senses.entries
    before: np.ndarray = sent.observations.view(senses.dtype).reshape(shape)
    after: np.ndarray = sent.next_observations.view(senses.dtype).reshape(shape)
    return Experience(before, sent.actions, sent.rewards, after, sent.terminated)
