"""A replay buffer of whole episodes, whose lengths need not be known beforehand."""

from typing import NamedTuple

import numpy as np

from hushfleet.learning.replay import Replay
from hushfleet.learning.storage import Arrays


class Episodes(NamedTuple):
    """Arrays [episodes, steps, ...]. Features, states and `allowed` have one step more than the rest."""

    features: np.ndarray
    states: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    running: np.ndarray  # False in the padding after an episode's end
    allowed: np.ndarray  # its last axis is empty in a world that rules no action out

    @property
    def steps(self) -> int:
        return self.running.shape[1]

    def resized(self, steps: int) -> Episodes:
        """With padding added or cut off."""
        if (extra := steps - self.steps) == 0:
            return self
        if extra < 0:
            return Episodes(*(np.ascontiguousarray(array[:, :extra]) for array in self))
        return Episodes(
            *(np.pad(array, [(0, 0), (0, extra), *[(0, 0)] * (array.ndim - 2)]) for array in self)
        )


class EpisodeReplay:
    """`capacity` counts steps. Every row is as long as the longest episode so far."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._lay_out(1)

    def add(self, episodes: Episodes) -> None:
        if episodes.steps > self._steps:
            kept = self._rows.oldest_first()
            self._lay_out(episodes.steps)
            if kept:
                latest = Episodes(*(array[-self._row_count :] for array in kept))
                self._rows.add(latest.resized(self._steps))
        self._rows.add(episodes.resized(self._steps))

    def episodes_in(self, steps: int) -> int:
        """How many episodes of the mean length make up that many steps."""
        running = Episodes(*self._rows.columns()).running
        return max(1, steps * len(running) // int(running.sum()))

    def sample(self, count: int, random: np.random.Generator) -> Episodes:
        episodes = Episodes(*self._rows.sample(count, random))
        return episodes.resized(int(episodes.running.any(axis=0).sum()))

    def snapshot(self, name: str) -> Arrays:
        return self._rows.snapshot(name)

    def resume(self, arrays: Arrays, name: str, mask: int) -> None:
        added, columns = arrays[f"{name}.counts"]
        if columns < len(Episodes._fields):  # the first release stored no masks, and allowed every action
            allowed = np.ones((*arrays[f"{name}.0"].shape[:-1], mask), np.bool_)
            arrays = arrays | {f"{name}.{columns}": allowed, f"{name}.counts": np.array([added, columns + 1])}
        self._lay_out(arrays[f"{name}.{Episodes._fields.index('running')}"].shape[1])
        self._rows.resume(arrays, name)

    def _lay_out(self, steps: int) -> None:
        self._steps, self._row_count = steps, max(1, self._capacity // steps)
        self._rows = Replay(self._row_count)
