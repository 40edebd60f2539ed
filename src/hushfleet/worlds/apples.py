"""Robots visit apple cells until none is left.

| Space | Form |
|---|---|
| Action | 0 south, 1 north, 2 east, 3 west |
| Observation | own x, y; for each apple, 1 while it is left; (x, y) of each other robot, sorted |
| State | (x, y) of each robot; for each apple, 1 while it is left |

- Reset: every apple is there, and robots start on random cells.
- Rewards: a step costs 1, and driving into a wall or off the map 5. Driving onto an apple pays 10 and
  takes it. An event's reward replaces the step's. Utility is apples.
- Robots may share a cell, and move in the order of their numbers.
- Neither walls nor the apples' cells are observed. They are learned, so a moved apple is a surprise.
- The episode terminates when no apple is left, and is truncated after `episode_steps`.
- On a map, `A` is an apple and `P` a start.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pydantic import Field

from hushfleet.config.scenario import Scenario
from hushfleet.kernels import bare_kernel, inline_kernel, kernel
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.records import Item, Scene
from hushfleet.worlds.base import Outcome, Senses
from hushfleet.worlds.grid_world import (
    APPLE,
    GRID_KINDS,
    MAX_SIDE,
    MOVES,
    START,
    GridWorld,
    insert_in_order,
    orchard_layout,
    read_drawing,
    symbolic_dtype,
)
from hushfleet.worlds.kernel_world import (
    RUNNING,
    Episodes,
    begin_episode,
    check_size,
    count_step,
    report_status,
)
from hushfleet.worlds.keys import EpisodeSteps, unused
from hushfleet.worlds.layout import Layout
from hushfleet.worlds.mdp import Mdp, check_listable, probed
from hushfleet.worlds.streams import below

STEP_REWARD, WALL_REWARD, APPLE_REWARD = -1.0, -5.0, 10.0
NO_APPLE = -1


class ApplesScenario(Scenario):
    agents: int = Field(2, ge=1, le=1000)
    episode_steps: EpisodeSteps = 50

    _no_sensing = unused("sensing", "these robots always know where the others are")


class Orchard(NamedTuple):
    at: np.ndarray  # [batch, agents]
    left: np.ndarray  # bool [batch, apples]
    exits: np.ndarray  # [places, MOVES]
    apple_at: np.ndarray  # [places]: an apple's number, or NO_APPLE


@bare_kernel
def _reset(
    orchard: Orchard, episodes: Episodes, starts: np.ndarray, sites: np.ndarray, which: np.ndarray
) -> None:
    for world in range(len(which)):
        if which[world]:
            begin_episode(episodes, world)
            for robot in range(orchard.at.shape[1]):
                orchard.at[world, robot] = starts[below(episodes.starts, world, len(starts))]
            for apple in range(len(sites)):
                orchard.left[world, apple] = sites[apple] != NO_VERTEX


@inline_kernel
def _drive(orchard: Orchard, world: int, robot: int, action: int) -> float:
    beyond = orchard.exits[orchard.at[world, robot], action]
    reward = WALL_REWARD
    if beyond != NO_VERTEX:
        orchard.at[world, robot], apple, reward = beyond, orchard.apple_at[beyond], STEP_REWARD
        if apple != NO_APPLE and orchard.left[world, apple]:
            orchard.left[world, apple], reward = False, APPLE_REWARD
    return reward


@bare_kernel
def _advance(orchard: Orchard, episodes: Episodes, actions: np.ndarray, outcome: Outcome) -> None:
    for world in range(len(actions)):
        if episodes.status[world] == RUNNING:
            for robot in range(actions.shape[1]):
                action, reward = actions[world, robot], STEP_REWARD
                if 0 <= action < MOVES and not episodes.broken[robot]:
                    reward = _drive(orchard, world, robot, action)
                outcome.rewards[world, robot] += reward
                outcome.utility[world] += reward == APPLE_REWARD
            count_step(episodes, world, not orchard.left[world].any())
    report_status(episodes, outcome)


@kernel
def _observe(orchard: Orchard, cells: np.ndarray, seen: np.ndarray) -> None:
    (batch, robots), apples = orchard.at.shape, orchard.left.shape[1]
    keys, order = np.empty(robots, np.int64), np.empty(robots, np.int64)
    for world in range(batch):
        for robot in range(robots):
            place = orchard.at[world, robot]
            keys[robot] = cells[place, 0] * MAX_SIDE + cells[place, 1]
            insert_in_order(keys, order, robot)
        for robot in range(robots):
            seen[world, robot, 0], seen[world, robot, 1] = divmod(keys[robot], MAX_SIDE)
            for apple in range(apples):
                seen[world, robot, 2 + apple] = orchard.left[world, apple]
            entry = 2 + apples
            for rank in range(robots):
                if order[rank] != robot:
                    seen[world, robot, entry], seen[world, robot, entry + 1] = divmod(
                        keys[order[rank]], MAX_SIDE
                    )
                    entry += 2


class Apples(GridWorld):
    scenario_type = ApplesScenario
    perturbation_kinds = GRID_KINDS
    action_count = MOVES

    def __init__(self, scenario: ApplesScenario, batch: int) -> None:
        layout = orchard_layout(read_drawing(scenario.map or "apples", APPLE + START))
        apples = len(layout.resources)
        check_size(batch, 2 * (scenario.agents + 8) * (2 * scenario.agents + apples))
        super().__init__(scenario, batch, scenario.episode_steps, layout)
        cell = (self.width, self.height)
        categories = cell + (2,) * apples + cell * (self.agents - 1)
        self.senses = Senses((len(categories),), symbolic_dtype(categories), categories, has_cell=True)
        self.left = np.zeros((batch, apples), np.bool_)
        self._scenario = scenario
        self.rearrange(replace(layout, move_actions=tuple(range(MOVES))))

    def observe(self) -> np.ndarray:
        seen: np.ndarray = np.empty((self.batch, self.agents, *self.senses.shape), self.senses.dtype)
        _observe(self._orchard, self.cells, seen)
        return seen

    def state(self) -> np.ndarray:
        return np.hstack([self.cells[self.at].reshape(self.batch, -1), self.left]).astype(np.float32)

    def scene(self, index: int = 0) -> Scene:
        return self._scene(index, {Item.APPLE: self.layout.resources[self.left[index]]})

    def mdp(self, layout: Layout) -> Mdp:
        """A state is a lone robot's place and the set of apples left."""
        bits = 2 ** np.arange(len(layout.resources))
        check_listable(len(layout.closed) * 2 ** len(bits))
        sets, places = np.divmod(np.arange(len(layout.closed) * 2 ** len(bits)), len(layout.closed))
        probe = Apples(self._scenario.model_copy(update={"agents": 1}), len(places))

        def enter() -> None:
            probe.at[:, 0] = places
            probe.left[:] = (sets[:, None] & bits != 0) & (layout.resources != NO_VERTEX)

        return probed(probe, layout, enter, lambda: probe.left @ bits * len(layout.closed) + probe.at[:, 0])

    def _install(self, layout: Layout) -> None:
        super()._install(layout)
        present = layout.resources != NO_VERTEX
        apple_at = np.full(len(layout.closed), NO_APPLE)
        apple_at[layout.sites] = np.flatnonzero(present)
        self.left &= present
        self._orchard = Orchard(self.at, self.left, layout.exits(), apple_at)

    def _reset(self, which: np.ndarray) -> None:
        _reset(self._orchard, self.episodes, self._starts, self.layout.resources, which)

    def _advance(self, actions: np.ndarray, outcome: Outcome) -> None:
        _advance(self._orchard, self.episodes, actions, outcome)
