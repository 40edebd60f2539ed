"""Taxis carry passengers between stands.

| Space | Form |
|---|---|
| Action | 0 south, 1 north, 2 east, 3 west, 4 pickup, 5 dropoff |
| Observation | own x, y; my passenger's destination; (stand, destination) of each waiting passenger, |
| | sorted and padded; (x, y, busy) of each other taxi, sorted. Stands count from 1, and 0 is none |
| State | (x, y, passenger's destination) of each taxi; the waiting passengers, as above |

- Reset: taxis start on random cells. Each passenger draws a stand, and another as destination.
- Rewards: a step costs 1, driving into a wall or off the map 20, and a bad pickup or dropoff 15. A delivery
  pays that taxi 100. An event's reward replaces the step's. Utility is deliveries.
- A taxi carries one passenger, and lets her out only at her destination. At a stand, it takes the waiting
  passenger with the lowest destination. Taxis act in the order of their numbers.
- Walls are cells, and are not observed. Taxis may share a cell, so there are no collisions.
- The episode terminates when all are delivered, and is truncated after `episode_steps`.
- Observations hold no taxi's or passenger's identity, so one taxi's transition is true for any other.
- On a map, `S` is a stand and `P` a start. A map with no stands gets them near its corners.
"""

import math
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.kernels import bare_kernel, inline_kernel, kernel
from hushfleet.maps import NO_VERTEX
from hushfleet.maps.search import distances_from
from hushfleet.messages.records import Item, Scene
from hushfleet.worlds.base import IDLE, Outcome, Senses
from hushfleet.worlds.grid_world import (
    GRID_KINDS,
    MAX_SIDE,
    MOVES,
    START,
    GridWorld,
    drawn_layout,
    insert_in_order,
    marked,
    read_drawing,
    symbolic_dtype,
)
from hushfleet.worlds.kernel_world import (
    RUNNING,
    TERMINATED,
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

PICKUP, DROPOFF = MOVES, MOVES + 1
STEP_REWARD, WALL_REWARD, MISTAKE_REWARD, DELIVERY_REWARD = -1.0, -20.0, -15.0, 100.0
NONE = 0
ORIGIN, DESTINATION = range(2)
STAND = "S"
MAX_STANDS = 255
PILLAR_SHARE = 0.5


class TaxiScenario(Scenario):
    agents: int = Field(2, ge=1, le=1000)
    passengers: int = Field(2, ge=1, le=1000)
    episode_steps: EpisodeSteps = 100
    size: int | None = Field(None, ge=2, le=MAX_SIDE)  # the side of a generated map
    map_seed: int = Field(0, ge=0)  # of the generated map, so that `seed` leaves the map alone

    _no_sensing = unused("sensing", "taxis always know where the others are")

    @model_validator(mode="after")
    def _one_map(self) -> Self:
        if self.size is not None and self.map is not None:
            raise ValueError("`size` generates a map, and `map` names one; keep one of them")
        return self


class Town(NamedTuple):
    at: np.ndarray  # [batch, agents]
    bound_for: np.ndarray  # [batch, agents]: the destination of the passenger on board, or NONE
    waiting: np.ndarray  # [batch, passengers, (ORIGIN, DESTINATION)], sorted, then NONE
    exits: np.ndarray  # [places, MOVES]
    stand_at: np.ndarray  # [places]: a stand's number, or NONE


@inline_kernel
def _queue_up(waiting: np.ndarray, world: int, count: int, origin: int, destination: int) -> None:
    slot = count
    while slot and (waiting[world, slot - 1, ORIGIN], waiting[world, slot - 1, DESTINATION]) > (
        origin,
        destination,
    ):
        for column in range(2):
            waiting[world, slot, column] = waiting[world, slot - 1, column]
        slot -= 1
    waiting[world, slot, ORIGIN], waiting[world, slot, DESTINATION] = origin, destination


@bare_kernel
def _reset(
    town: Town, episodes: Episodes, starts: np.ndarray, stands: int, passengers: int, which: np.ndarray
) -> None:
    for world in range(len(which)):
        if not which[world]:
            continue
        begin_episode(episodes, world)
        for taxi in range(town.at.shape[1]):
            town.at[world, taxi] = starts[below(episodes.starts, world, len(starts))]
            town.bound_for[world, taxi] = NONE
        # Removed passengers are drawn too, so that later episodes stay paired with an unperturbed run's.
        for passenger in range(town.waiting.shape[1]):
            origin = below(episodes.starts, world, stands)
            destination = (origin + 1 + below(episodes.starts, world, stands - 1)) % stands
            if passenger < passengers:
                _queue_up(town.waiting, world, passenger, origin + 1, destination + 1)
            else:
                town.waiting[world, passenger, ORIGIN] = town.waiting[world, passenger, DESTINATION] = NONE


@inline_kernel
def _board(waiting: np.ndarray, world: int, stand: int) -> int:
    """Take the first passenger at a stand out of the queue. Returns her destination, or NONE."""
    destination, slots = NONE, waiting.shape[1]
    for slot in range(slots):
        if destination == NONE and waiting[world, slot, ORIGIN] == stand:
            destination = waiting[world, slot, DESTINATION]
        if destination != NONE:
            for column in range(2):
                waiting[world, slot, column] = waiting[world, slot + 1, column] if slot + 1 < slots else NONE
    return destination


@inline_kernel
def _act(town: Town, world: int, taxi: int, action: int) -> float:
    place, bound_for = town.at[world, taxi], town.bound_for[world, taxi]
    reward = STEP_REWARD
    if 0 <= action < MOVES:
        if town.exits[place, action] == NO_VERTEX:
            reward = WALL_REWARD
        else:
            town.at[world, taxi] = town.exits[place, action]
    elif action == PICKUP:
        if bound_for == NONE and town.stand_at[place] != NONE:
            town.bound_for[world, taxi] = _board(town.waiting, world, town.stand_at[place])
        if town.bound_for[world, taxi] == bound_for:
            reward = MISTAKE_REWARD
    elif action == DROPOFF:
        reward = MISTAKE_REWARD
        if bound_for != NONE and bound_for == town.stand_at[place]:
            town.bound_for[world, taxi], reward = NONE, DELIVERY_REWARD
    return reward


@bare_kernel
def _advance(town: Town, episodes: Episodes, actions: np.ndarray, outcome: Outcome) -> None:
    for world in range(len(actions)):
        if episodes.status[world] == RUNNING:
            riding = False
            for taxi in range(actions.shape[1]):
                reward = _act(town, world, taxi, IDLE if episodes.broken[taxi] else actions[world, taxi])
                outcome.rewards[world, taxi] += reward
                outcome.utility[world] += reward == DELIVERY_REWARD
                riding |= town.bound_for[world, taxi] != NONE
            count_step(episodes, world, not riding and town.waiting[world, 0, ORIGIN] == NONE)
    report_status(episodes, outcome)


@inline_kernel
def _sort_taxis(town: Town, cells: np.ndarray, world: int, keys: np.ndarray, order: np.ndarray) -> None:
    """Order the taxis by (x, y, busy)."""
    for taxi in range(len(order)):
        place = town.at[world, taxi]
        keys[taxi] = (cells[place, 0] * MAX_SIDE + cells[place, 1]) * 2 + (
            town.bound_for[world, taxi] != NONE
        )
        insert_in_order(keys, order, taxi)


@kernel
def _observe(town: Town, cells: np.ndarray, seen: np.ndarray) -> None:
    batch, taxis = town.at.shape
    keys, order = np.empty(taxis, np.int64), np.empty(taxis, np.int64)
    for world in range(batch):
        _sort_taxis(town, cells, world, keys, order)
        for taxi in range(taxis):
            place = town.at[world, taxi]
            seen[world, taxi, 0], seen[world, taxi, 1] = cells[place, 0], cells[place, 1]
            seen[world, taxi, 2] = town.bound_for[world, taxi]
            entry = 3
            for slot in range(town.waiting.shape[1]):
                seen[world, taxi, entry] = town.waiting[world, slot, ORIGIN]
                seen[world, taxi, entry + 1] = town.waiting[world, slot, DESTINATION]
                entry += 2
            for rank in range(taxis):
                other = order[rank]
                if other != taxi:
                    place = town.at[world, other]
                    seen[world, taxi, entry], seen[world, taxi, entry + 1] = cells[place, 0], cells[place, 1]
                    seen[world, taxi, entry + 2] = town.bound_for[world, other] != NONE
                    entry += 3


def _generated(size: int, seed: int) -> np.ndarray:
    """Pillars stand on odd rows and columns away from the edge, so they can cut nothing off."""
    drawing = np.full((size, size), ".")
    pillars = drawing[1:-1:2, 1:-1:2]
    pillars[np.random.default_rng(seed).random(pillars.shape) < PILLAR_SHARE] = "#"
    return drawing


def _corner_stands(drawing: np.ndarray) -> np.ndarray:
    y, x = np.nonzero(drawing != "#")
    corners = [np.argmin(across * x + down * y) for down in (1, -1) for across in (1, -1)]
    return np.unique(y[corners] * drawing.shape[1] + x[corners])


def _town_layout(scenario: TaxiScenario) -> Layout:
    if scenario.size:
        drawing = _generated(scenario.size, scenario.map_seed)
    else:
        drawing = read_drawing(scenario.map or "taxi", STAND + START)
    layout = drawn_layout(drawing)
    stands = marked(drawing, STAND) if (drawing == STAND).any() else _corner_stands(drawing)
    if not 2 <= len(stands) <= MAX_STANDS:
        raise InputError(f"map: it has {len(stands)} stands; mark 2 to {MAX_STANDS} with `{STAND}`")
    return replace(layout, resources=stands, passengers=scenario.passengers, move_actions=tuple(range(MOVES)))


class Taxi(GridWorld):
    scenario_type = TaxiScenario
    perturbation_kinds = GRID_KINDS
    action_count = 6

    def __init__(self, scenario: TaxiScenario, batch: int) -> None:
        layout, taxis, passengers = _town_layout(scenario), scenario.agents, scenario.passengers
        check_size(batch, 2 * (taxis + 8) * (3 * taxis + 2 * passengers))
        super().__init__(scenario, batch, scenario.episode_steps, layout)
        stands, cell = len(layout.resources) + 1, (self.width, self.height)
        categories = (*cell, stands) + (stands, stands) * passengers + (*cell, 2) * (taxis - 1)
        self.senses = Senses((len(categories),), symbolic_dtype(categories), categories, has_cell=True)
        self.bound_for = np.zeros((batch, taxis), np.int64)
        self.waiting = np.zeros((batch, passengers, 2), np.int64)
        self._scenario = scenario
        self.rearrange(layout)

    def _install(self, layout: Layout) -> None:
        """Removed passengers are gone from the next episode on. A moved stand keeps its number."""
        super()._install(layout)
        stand_at = np.zeros(len(layout.closed), np.int64)
        stand_at[layout.resources] = np.arange(1, len(layout.resources) + 1)
        self._town = Town(self.at, self.bound_for, self.waiting, layout.exits(), stand_at)
        self._distances: np.ndarray | None = None

    def observe(self) -> np.ndarray:
        seen: np.ndarray = np.empty((self.batch, self.agents, *self.senses.shape), self.senses.dtype)
        _observe(self._town, self.cells, seen)
        return seen

    def state(self) -> np.ndarray:
        taxis = np.dstack([self.cells[self.at], self.bound_for]).reshape(self.batch, -1)
        return np.hstack([taxis, self.waiting.reshape(self.batch, -1)]).astype(np.float32)

    def scene(self, index: int = 0) -> Scene:
        stands, bound_for = self.layout.resources, self.bound_for[index]
        waiting = stands[self.waiting[index][self.waiting[index, :, ORIGIN] != NONE] - 1]
        items = {
            Item.STAND: stands,
            Item.DESTINATION: np.append(waiting[:, DESTINATION], stands[bound_for[bound_for != NONE] - 1]),
            Item.PASSENGER: np.append(waiting[:, ORIGIN], self.at[index][bound_for != NONE]),
        }
        scene = self._scene(index, items)
        goals = np.where((bound_for != NONE)[:, None], self._metres[stands[bound_for - 1]], np.float32("nan"))
        scene.goals = goals.ravel()
        return scene

    def mdp(self, layout: Layout) -> Mdp:
        """A state is a lone taxi's place, and the stand and destination of a lone passenger.

        Her stand is NONE once she is on board, and her destination too once she is delivered.
        """
        shape = (len(layout.closed), *[len(layout.resources) + 1] * 2)
        check_listable(math.prod(shape))
        places, origins, destinations = np.indices(shape).reshape(3, -1)
        possible = ((origins != destinations) & (destinations != NONE)) | (origins + destinations == NONE)
        places, origins, destinations = places[possible], origins[possible], destinations[possible]
        numbers = possible.cumsum().reshape(shape) - 1
        probe = Taxi(self._scenario.model_copy(update={"agents": 1, "passengers": 1}), len(places))

        def enter() -> None:
            probe.at[:, 0], probe.bound_for[:, 0] = places, destinations * (origins == NONE)
            probe.waiting[:, 0] = np.c_[origins, destinations * (origins != NONE)]
            probe.episodes.status[destinations == NONE] = TERMINATED

        def read() -> np.ndarray:
            origin, destination = probe.waiting[:, 0].T
            return numbers[probe.at[:, 0], origin, destination + probe.bound_for[:, 0]]

        return probed(probe, replace(layout, passengers=1), enter, read)

    def scripted_actions(self) -> np.ndarray:
        """A team that sees the true walls and drives shortest paths.

        Each step, free taxis are matched to waiting passengers at the least total length of their trips.
        """
        from scipy.optimize import linear_sum_assignment

        town, stands = self._town, self.layout.resources
        if self._distances is None:
            # Row NONE is a filler, so that a stand's number is its row.
            self._distances = np.stack([distances_from(town.exits, at) for at in (stands[0], *stands)])
        distances, targets = self._distances, self.bound_for.copy()
        free = (targets == NONE) & ~self.broken
        for world in np.flatnonzero(free.any(axis=1) & (self.waiting[:, 0, ORIGIN] != NONE)):
            taxis = np.flatnonzero(free[world])
            origins, destinations = self.waiting[world][self.waiting[world, :, ORIGIN] != NONE].T
            rides = distances[destinations, stands[origins - 1]]
            matched, chosen = linear_sum_assignment(distances[origins, self.at[world, taxis, None]] + rides)
            targets[world, taxis[matched]] = origins[chosen]
        beyond = town.exits[self.at]
        moves = np.where(beyond == NO_VERTEX, np.inf, distances[targets[..., None], beyond]).argmin(axis=-1)
        arrived = (targets != NONE) & (town.stand_at[self.at] == targets)
        return np.where(arrived, np.where(self.bound_for == NONE, PICKUP, DROPOFF), moves)

    def _reset(self, which: np.ndarray) -> None:
        _reset(
            self._town, self.episodes, self._starts, len(self.layout.resources), self.layout.passengers, which
        )

    def _advance(self, actions: np.ndarray, outcome: Outcome) -> None:
        _advance(self._town, self.episodes, actions, outcome)
