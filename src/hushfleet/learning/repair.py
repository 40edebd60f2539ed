"""Letting a surprise repair what it contradicts, in a world where an agent sees its own cell.

A move is an action from a cell. A surprise is a move that ends in another cell than it did before. A few new
transitions would barely shift a buffer full of stale ones, so the stale ones are corrected. For some updates
after that, half of each sample is then moved to other cells and played out on the corrected moves, those
around the surprises first, so that the ways round are learned without driving them.
"""

import numpy as np

from hushfleet.comms.experience import Experience
from hushfleet.learning.replay import Replay
from hushfleet.worlds.base import World

UPDATES_PER_SURPRISE = 300
MAX_FLIPS = 2  # a move whose outcome changes more often than this is chance, not news
URGENCY, URGENCY_KEPT = 20.0, 0.98  # how much likelier the moves around a surprise are, fading at each update
_UNKNOWN = -1


class Repair:
    STATE = ("ends", "costs", "flips", "urgency", "updates_left")

    def __init__(self, world: World, replay: Replay) -> None:
        self._replay = replay
        self._shape = (*world.senses.categories[:2], world.action_count)
        moves = int(np.prod(self._shape))
        self.ends = np.full(moves, _UNKNOWN, np.int64)
        self.costs = np.full(moves, np.nan, np.float32)  # the reward, where it is always the same loss
        self.flips = np.zeros(moves, np.int32)
        self.urgency = np.zeros(moves)
        self.updates_left = np.zeros(1, np.int64)

    def notice(self, experience: Experience) -> np.ndarray:
        """Which of these transitions [rows] are surprises. Call it before they enter the buffer."""
        moves, ends = self._moves(experience), self._cells(experience.next_observations)
        surprising = np.zeros(len(moves), np.bool_)
        new = self.ends[moves] == _UNKNOWN
        self.ends[moves[new]], self.costs[moves[new]] = ends[new], experience.rewards[new]
        for row in np.flatnonzero(self.ends[moves] != ends):
            move = moves[row]
            if self.ends[move] != ends[row] and self.flips[move] < MAX_FLIPS and len(self._replay):
                surprising[row] = True
                self._correct(move, experience.pick(row))
        varied = (
            (self.costs[moves] != experience.rewards) | (self.ends[moves] != ends) | (experience.rewards > 0)
        )
        self.costs[moves[varied]] = np.nan
        return surprising

    def rehearse(self, sample: Experience, random: np.random.Generator) -> None:
        """Rewrite part of a sample in place, if a surprise is still being taken in."""
        if not self.updates_left[0]:
            return
        self.updates_left -= 1
        self.urgency *= URGENCY_KEPT
        plain = ~np.isnan(self.costs)  # nothing else in the observation hangs on these moves
        rows = np.flatnonzero(plain[self._moves(sample)[: len(sample.actions) // 2]])
        if len(rows):
            odds = np.cumsum(plain * (1 + self.urgency))
            moves = np.searchsorted(odds, odds[-1] * random.random(len(rows)), side="right")
            x, y, sample.actions[rows] = np.unravel_index(moves, self._shape)
            sample.observations[rows, :2] = np.transpose([x, y])
            sample.next_observations[rows, :2] = np.transpose(np.divmod(self.ends[moves], self._shape[1]))
            sample.rewards[rows] = self.costs[moves]

    def _correct(self, move: int, surprise: Experience) -> None:
        kept, cell = Experience(*self._replay.columns()), move // self._shape[2]
        stale = np.flatnonzero(self._moves(kept) == move)
        kept.next_observations[stale] = kept.observations[stale]
        kept.next_observations[stale, :2] = surprise.next_observations[:2]
        kept.rewards[stale], kept.terminated[stale] = surprise.rewards, False
        self.ends[move], self.costs[move] = self._cells(surprise.next_observations), surprise.rewards
        self.flips[move] += 1
        self.urgency[(np.arange(len(self.ends)) // self._shape[2] == cell) | (self.ends == cell)] = URGENCY
        self.updates_left += UPDATES_PER_SURPRISE

    def _cells(self, observations: np.ndarray) -> np.ndarray:
        return observations[..., 0].astype(np.int64) * self._shape[1] + observations[..., 1]

    def _moves(self, experience: Experience) -> np.ndarray:
        return self._cells(experience.observations) * self._shape[2] + experience.actions
