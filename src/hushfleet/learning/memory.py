"""One DQN's replay buffer, with two ways to make news count: priorities, and repair after a surprise."""

import numpy as np

from hushfleet.comms.experience import Experience
from hushfleet.comms.protocols import repairs
from hushfleet.learning.replay import Replay
from hushfleet.learning.storage import Arrays
from hushfleet.scenario import Scenario
from hushfleet.worlds.base import World

CANDIDATES = 8  # drawn uniformly for each row that is then picked by priority
PRIORITY_POWER = 0.6
FOCUS_UPDATES = 50  # after each surprise, updates that take half of their rows from the affected states
MAX_FLIPS = 2  # a move whose outcome changes more often than this is chance, not news
_UNKNOWN = -1


class Memory:
    """A surprise is a move that ends in another cell than the same move from the same cell did before."""

    def __init__(self, scenario: Scenario, world: World, sharers: int = 1) -> None:
        self.replay = Replay(scenario.learning.replay, sharers)
        self._repairs = repairs(scenario)
        self._actions = world.action_count
        self._width, self._height = world.senses.categories[:2] if self._repairs else (0, 0)
        self._leads_to = np.full(self._width * self._height * self._actions, _UNKNOWN, np.int32)
        self._flips = np.zeros(len(self._leads_to), np.int32)
        self._priorities = np.zeros(
            scenario.learning.replay if scenario.learning.prioritised else 0, np.float32
        )
        self._focus = np.zeros(0, np.int64)
        self._focus_updates = np.zeros(1, np.int64)
        self._sampled = self._focus

    def __len__(self) -> int:
        return len(self.replay)

    def remember(self, experience: Experience) -> np.ndarray:
        """Keep transitions [rows]. Returns which of them were surprises."""
        surprising = np.zeros(len(experience.actions), np.bool_)
        if self._repairs:
            moves, ends = self._moves(experience), self._cells(experience.next_observations)
            new = self._leads_to[moves] == _UNKNOWN
            self._leads_to[moves[new]] = ends[new]
            for row in np.flatnonzero(self._leads_to[moves] != ends):
                move, before = moves[row], self._leads_to[moves[row]]
                self._leads_to[move] = ends[row]
                if before != ends[row] and self._flips[move] < MAX_FLIPS and len(self):
                    self._flips[move] += 1
                    surprising[row] = True
                    self._repair(experience.pick(row))
        rows = self.replay.add(experience)
        if len(self._priorities):
            self._priorities[rows] = max(1.0, self._priorities.max())
        return surprising

    def sample(self, count: int, random: np.random.Generator) -> Experience:
        rows = random.integers(len(self), size=count * (CANDIDATES if len(self._priorities) else 1))
        if len(self._priorities):
            weights = self._priorities[rows].astype(np.float64)
            rows = random.choice(rows, count, p=weights / weights.sum())
        if self._focus_updates[0]:
            self._focus_updates -= 1
            rows[: count // 2] = random.choice(self._focus, count // 2)
        self._sampled = rows
        return Experience(*self.replay.take(rows))

    def note_errors(self, errors: np.ndarray) -> None:
        """The errors of the last sample become its priorities."""
        if len(self._priorities):
            self._priorities[self._sampled] = (np.abs(errors) + 1e-3) ** PRIORITY_POWER

    def snapshot(self, name: str) -> Arrays:
        return self.replay.snapshot(name) | {f"{name}{key}": getattr(self, key) for key in _KEPT}

    def resume(self, arrays: Arrays, name: str) -> None:
        self.replay.resume(arrays, name)
        for key in _KEPT:
            setattr(self, key, arrays[f"{name}{key}"].copy())

    def _cells(self, observations: np.ndarray) -> np.ndarray:
        return observations[..., 0].astype(np.int64) * self._height + observations[..., 1]

    def _moves(self, experience: Experience) -> np.ndarray:
        return self._cells(experience.observations) * self._actions + experience.actions

    def _repair(self, surprise: Experience) -> None:
        """Make every remembered use of this move end as it now does, and replay the states around it first."""
        kept, cell = Experience(*self.replay.columns()), self._cells(surprise.observations)
        stale = np.flatnonzero(self._moves(kept) == self._moves(surprise))
        kept.next_observations[stale] = kept.observations[stale]
        kept.next_observations[stale, :2] = surprise.next_observations[:2]
        kept.rewards[stale], kept.terminated[stale] = surprise.rewards, False
        around = np.flatnonzero(
            (self._cells(kept.observations) == cell) | (self._cells(kept.next_observations) == cell)
        )
        self._focus = np.union1d(self._focus, around) if self._focus_updates[0] else around
        self._focus_updates += FOCUS_UPDATES * bool(len(around))


_KEPT = ("_leads_to", "_flips", "_priorities", "_focus", "_focus_updates")
