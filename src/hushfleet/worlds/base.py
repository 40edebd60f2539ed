"""What every world offers: a batch of episodes under one set of rules."""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from hushfleet.config.perturbation import Perturbation
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.messages.records import NO_VIEW, Scene, View

if TYPE_CHECKING:
    from hushfleet.maps import Grid
    from hushfleet.worlds.layout import Layout
    from hushfleet.worlds.mdp import Mdp

IDLE = -1  # the action of a robot that missed its turn: it does nothing, in every world


class Senses(NamedTuple):
    """The form of one agent's observation."""

    shape: tuple[int, ...]
    dtype: type
    categories: tuple[int, ...] = ()  # for symbolic observations, how many values each entry takes
    has_cell: bool = False  # whether the first two entries are the agent's own x and y
    mask: int = 0  # the number of actions, if some may be ruled out

    @property
    def entries(self) -> int:
        """Of a flat observation: what is sensed, and then 1 for each action that is allowed."""
        return math.prod(self.shape) + self.mask


class Outcome(NamedTuple):
    rewards: np.ndarray  # float32 [batch, agents]
    terminated: np.ndarray  # bool [batch]
    truncated: np.ndarray  # bool [batch]
    utility: np.ndarray  # float [batch]: deliveries, apples or goals; on spread, the mean reward
    collisions: np.ndarray  # int [batch]


class World(ABC):
    """How an episode starts depends on the seed and the episode's number alone, never on actions or noise.

    To take perturbations of its map, a world sets `layout`, lists the kinds in `perturbation_kinds`, and
    implements `places` and `rearrange`. `Schedule` does all the checking, sampling and waiting.
    A world with no layout implements `describe`, `vary` and `restore` instead.
    """

    scenario_type: ClassVar[type[Scenario]] = Scenario
    perturbation_kinds: ClassVar[tuple[str, ...]] = ("breakdown",)
    has_layout: ClassVar[bool] = True
    utility_is_reward: ClassVar[bool] = False  # and so has no natural zero
    senses: Senses
    action_count: int
    layout: Layout

    def __init__(self, scenario: Scenario, batch: int) -> None:
        self.agents = scenario.agents
        self.batch = batch
        self.broken = np.zeros(self.agents, np.bool_)  # these robots neither move nor transmit
        self.kinds = np.zeros(self.agents, np.intp)  # equal for agents whose spaces are the same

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

    def allowed(self) -> np.ndarray:
        """Which actions each agent may take, as a new bool array [batch, agents, actions]."""
        return np.ones((self.batch, self.agents, self.action_count), np.bool_)

    def flat_observations(self) -> np.ndarray:
        """As policies take them: [batch, agents, senses.entries]."""
        seen = self.observe().reshape(self.batch, self.agents, -1)
        return np.concatenate([seen, self.allowed()], axis=-1) if self.senses.mask else seen

    def withdraw_goals(self) -> None:  # noqa: B027
        """From now on, take back goals that are cut off. A team's robots have to notice that themselves."""

    def views(self, values: np.ndarray) -> list[View]:
        """By name, what the flat observations [agents, size] of one world hold."""
        return [NO_VIEW] * self.agents

    def grid(self) -> Grid | None:
        """The walls as they are now, or None for a world that has no grid."""
        return None

    def places(self) -> np.ndarray:
        """The vertex of `layout.roadmap` on which each robot stands, as integers [batch, agents]."""
        raise NotImplementedError

    def rearrange(self, layout: Layout) -> None:
        """Make an already checked layout `self.layout`, for the whole batch, from now on and across resets.

        In a batch of one, no robot stands on a place that closes. In a larger batch some may, and they
        must be able to go on: by stepping aside, or by driving out.
        """
        raise NotImplementedError

    def describe(self, change: Perturbation) -> str:
        """Say what a perturbation would do, or raise InputError."""
        raise NotImplementedError

    def vary(self, change: Perturbation, random: np.random.Generator) -> None:
        """Carry out one that `describe` has passed, for the whole batch."""
        raise NotImplementedError

    def restore(self) -> None:
        """Undo every `vary`. Call `reset` next."""
        raise NotImplementedError

    def mdp(self, layout: Layout) -> Mdp:
        """What one robot faces under a layout, state by state, for the `song` distance."""
        raise InputError("measure: this world has too many states to list for `song`; use `share` or `edits`")
