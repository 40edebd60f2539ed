"""What every world offers: a batch of episodes under one set of rules."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from hushfleet.records import Scene
from hushfleet.scenario import Scenario

if TYPE_CHECKING:
    from hushfleet.maps import Grid

IDLE = -1  # the action of a robot that missed its turn: it does nothing, in every world


class Senses(NamedTuple):
    """The form of one agent's observation."""

    shape: tuple[int, ...]
    dtype: type
    categories: tuple[int, ...] = ()  # for symbolic observations, how many values each entry takes


class Outcome(NamedTuple):
    rewards: np.ndarray  # float32 [batch, agents]
    terminated: np.ndarray  # bool [batch]
    truncated: np.ndarray  # bool [batch]
    utility: np.ndarray  # float [batch]: deliveries, apples or goals; on spread, the mean reward
    collisions: np.ndarray  # int [batch]


class World(ABC):
    """An episode's layout depends on the seed and the episode's number alone, never on actions or noise."""

    scenario_type: ClassVar[type[Scenario]] = Scenario
    senses: Senses
    action_count: int

    def __init__(self, scenario: Scenario, batch: int) -> None:
        self.agents = scenario.agents
        self.batch = batch
        self.broken = np.zeros(self.agents, np.bool_)  # these robots neither move nor transmit

    @abstractmethod
    def seed(self, seed: int) -> None:
        """Give world i the seed `seed + i`. Call `reset` next."""

    @abstractmethod
    def reset(self, which: np.ndarray | None = None) -> None:
        """Start the next episode in all worlds, or in those of a mask."""

    @abstractmethod
    def advance(self, actions: np.ndarray) -> Outcome:
        """Apply int64 actions [batch, agents]. Ended episodes stay as they ended until `reset`."""

    @abstractmethod
    def observe(self) -> np.ndarray:
        """A new array [batch, agents, *senses.shape]."""

    @abstractmethod
    def state(self) -> np.ndarray:
        """The true state, as a new float32 array [batch, size]."""

    @abstractmethod
    def scene(self, index: int = 0) -> Scene:
        """Where robots and items are, in metres in the map frame."""

    def grid(self) -> "Grid | None":
        """The walls as they are now, or None for a world that has no grid."""
        return None
