"""One DQN's replay buffer, with two ways to make news count: priorities, and repair after a surprise."""

import numpy as np

from hushfleet.comms.experience import Experience
from hushfleet.comms.protocols import repairs, signalling_of
from hushfleet.config.scenario import Scenario
from hushfleet.learning.repair import Repair
from hushfleet.learning.replay import Replay
from hushfleet.learning.storage import Arrays
from hushfleet.worlds.base import World

CANDIDATES = 8  # drawn uniformly for each row that is then picked by priority
PRIORITY_POWER = 0.6
FIRST_PRIORITY = 3.0  # of a transition whose error is not known yet; above all but the worst


class Memory:
    def __init__(self, scenario: Scenario, world: World, sharers: int = 1) -> None:
        learning, self._senses = scenario.learning, world.senses
        self._symbols = scenario.agents if signalling_of(scenario) else 0
        self.replay = Replay(learning.replay, sharers)
        self._repair = Repair(world, self.replay) if repairs(scenario) else None
        self._priorities = np.zeros(learning.replay if learning.prioritised else 0, np.float32)

    def __len__(self) -> int:
        return len(self.replay)

    def remember(self, experience: Experience) -> np.ndarray:
        """Keep transitions [rows]. Returns which of them were surprises."""
        surprising = (
            self._repair.notice(experience) if self._repair else np.zeros(len(experience.actions), np.bool_)
        )
        rows = self.replay.add(experience)
        if len(self._priorities):
            self._priorities[rows] = FIRST_PRIORITY
        return surprising

    def sample(self, count: int, random: np.random.Generator) -> Experience:
        self._sampled = random.integers(len(self), size=count * (CANDIDATES if len(self._priorities) else 1))
        if len(self._priorities):
            odds = self._priorities[self._sampled].cumsum(dtype=np.float64)
            self._sampled = self._sampled[np.searchsorted(odds, odds[-1] * random.random(count))]
        sample = Experience(*self.replay.take(self._sampled))
        if self._repair:
            self._repair.rehearse(sample, random)
        return sample

    def note_errors(self, errors: np.ndarray) -> None:
        """The errors of the last sample become its priorities."""
        self._priorities[self._sampled] = (np.abs(errors) + 1e-3) ** PRIORITY_POWER

    def snapshot(self, name: str) -> Arrays:
        return self.replay.snapshot(name) | self._tables(name)

    def resume(self, arrays: Arrays, name: str) -> None:
        self.replay.resume(self._with_masks(arrays, name), name)
        for key, table in self._tables(name).items():
            table[:] = arrays[key]

    def _with_masks(self, arrays: Arrays, name: str) -> Arrays:
        """The first release stored none, and allowed every action."""
        senses, arrays = self._senses, dict(arrays)
        for field in ("observations", "next_observations"):
            seen = arrays.get(key := f"{name}.{Experience._fields.index(field)}")
            if seen is not None and seen.shape[1] < senses.entries + self._symbols:
                arrays[key] = np.insert(seen, [senses.entries - senses.mask] * senses.mask, 1, axis=1)
        return arrays

    def _tables(self, name: str) -> Arrays:
        tables = {key: getattr(self._repair, key) for key in Repair.STATE} if self._repair else {}
        return {f"{name}.{key}": table for key, table in (tables | {"priorities": self._priorities}).items()}
