"""What the worlds whose rules are kernels share: streams, episode clocks, swapped actions and bonuses."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.kernels import bare_kernel, inline_kernel
from hushfleet.worlds.base import IDLE, Outcome, World
from hushfleet.worlds.layout import Layout
from hushfleet.worlds.streams import new_streams, seed_streams, uniform

MAP_KINDS = ("wall", "open", "transition", "reward", "start", "mixed", "closures", "breakdown")
MAX_BATCH_BYTES = 2**31
RUNNING, TERMINATED, TRUNCATED = range(3)
_NOISE, _SWAPS = (1,), (2,)


class Episodes(NamedTuple):
    steps: np.ndarray  # int64 [batch]
    status: np.ndarray  # uint8 [batch]: RUNNING, TERMINATED or TRUNCATED
    starts: np.ndarray  # the streams that only `reset` draws from
    rewind: np.ndarray  # those streams as they were before the last reset
    noise: np.ndarray  # the streams for everything else
    broken: np.ndarray  # bool [agents]
    limit: int


class Quirks(NamedTuple):
    """A layout's swaps and bonuses, each as a table [places, actions]."""

    becomes: np.ndarray
    probability: np.ndarray
    bonus: np.ndarray
    streams: np.ndarray


@inline_kernel
def begin_episode(episodes: Episodes, world: int) -> None:
    episodes.steps[world] = 0
    episodes.status[world] = RUNNING
    for word in range(episodes.starts.shape[1]):
        episodes.rewind[world, word] = episodes.starts[world, word]


@inline_kernel
def count_step(episodes: Episodes, world: int, finished: bool) -> None:
    episodes.steps[world] += 1
    if finished:
        episodes.status[world] = TERMINATED
    elif episodes.steps[world] >= episodes.limit:
        episodes.status[world] = TRUNCATED


@inline_kernel
def report_status(episodes: Episodes, outcome: Outcome) -> None:
    for world in range(len(episodes.status)):
        outcome.terminated[world] = episodes.status[world] == TERMINATED
        outcome.truncated[world] = episodes.status[world] == TRUNCATED


@bare_kernel
def _apply_quirks(
    quirks: Quirks, episodes: Episodes, places: np.ndarray, actions: np.ndarray, rewards: np.ndarray
) -> None:
    for world in range(len(actions)):
        for agent in range(actions.shape[1]):
            place, action = places[world, agent], actions[world, agent]
            acts = episodes.status[world] == RUNNING and not episodes.broken[agent]
            if acts and 0 <= action < quirks.bonus.shape[1]:
                rewards[world, agent] = quirks.bonus[place, action]
                if uniform(quirks.streams, world) < quirks.probability[place, action]:
                    actions[world, agent] = quirks.becomes[place, action]


def check_size(batch: int, bytes_per_world: int) -> None:
    """Refuse a batch that is too large, before anything is allocated."""
    if batch * bytes_per_world > MAX_BATCH_BYTES:
        raise InputError(
            f"batch: {batch:,} worlds of this size need {batch * bytes_per_world / 2**30:,.1f} GiB, "
            f"over the limit of {MAX_BATCH_BYTES // 2**30} GiB; use fewer worlds or agents, or a smaller map"
        )


class KernelWorld(World):
    """Kernels add to the outcome that they are given, and treat an action that they do not know as IDLE.

    Advancing an ended episode changes nothing and earns nothing.
    """

    def __init__(self, scenario: Scenario, batch: int, episode_steps: int) -> None:
        super().__init__(scenario, batch)
        self.episode_steps = episode_steps
        self.episodes = Episodes(
            np.zeros(batch, np.int64),
            np.full(batch, TRUNCATED, np.uint8),
            new_streams(batch),
            new_streams(batch),
            new_streams(batch),
            self.broken,
            episode_steps,
        )
        self._swap_streams = new_streams(batch)
        self._quirks: Quirks | None = None
        self.variants: dict[int, int] = {}  # actions that a change to another action changes too

    def seed(self, seed: int) -> None:
        seed_streams(self.episodes.starts, seed)
        seed_streams(self.episodes.noise, seed, _NOISE)
        seed_streams(self._swap_streams, seed, _SWAPS)

    def reset(self, which: np.ndarray | None = None) -> None:
        which = np.ones(self.batch, np.bool_) if which is None else np.ascontiguousarray(which, np.bool_)
        if which.shape != (self.batch,):
            raise InputError(f"reset: expected a mask of shape ({self.batch},), not {which.shape}")
        self._reset(which)

    def advance(self, actions: np.ndarray) -> Outcome:
        batch, shape = self.batch, (self.batch, self.agents)
        if actions.shape != shape:
            raise InputError(f"actions: expected the shape (batch, agents) = {shape}, not {actions.shape}")
        actions = np.ascontiguousarray(actions, np.int64)
        outcome = Outcome(
            np.zeros(shape, np.float32),
            np.empty(batch, np.bool_),
            np.empty(batch, np.bool_),
            np.zeros(batch),
            np.zeros(batch, np.int64),
        )
        if self._quirks:
            actions = actions.copy()
            _apply_quirks(self._quirks, self.episodes, self.places(), actions, outcome.rewards)
        self._advance(actions, outcome)
        return outcome

    def rearrange(self, layout: Layout) -> None:
        self.layout = layout
        self._quirks = None
        if layout.swaps or layout.bonuses:
            shape = (len(layout.closed), self.action_count)
            quirks = Quirks(np.full(shape, IDLE), np.zeros(shape), np.zeros(shape), self._swap_streams)
            for key, swap in layout.swaps.items():
                quirks.becomes[key], quirks.probability[key] = swap
            for key, bonus in layout.bonuses.items():
                quirks.bonus[key] = bonus
            for variant, action in self.variants.items():
                for place in [
                    place for place, changed in (*layout.swaps, *layout.bonuses) if changed == action
                ]:
                    for table in (quirks.becomes, quirks.probability, quirks.bonus):
                        table[place, variant] = table[place, action]
            self._quirks = quirks

    def _redraw_fresh_episodes(self, before: Layout) -> None:
        """If a new layout starts episodes differently, draw again those that have yet to take a step."""
        layout, episodes = self.layout, self.episodes
        if before.passengers != layout.passengers or not np.array_equal(before.starts, layout.starts):
            fresh = (episodes.steps == 0) & (episodes.status == RUNNING)
            episodes.starts[fresh] = episodes.rewind[fresh]
            self._reset(fresh)

    @abstractmethod
    def _reset(self, which: np.ndarray) -> None: ...

    @abstractmethod
    def _advance(self, actions: np.ndarray, outcome: Outcome) -> None: ...
