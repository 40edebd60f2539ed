"""A batch of warehouses whose robots all drive alone, with no Python object for each robot."""

import numpy as np

from hushfleet.fleet.local.memory import OWN, Sight
from hushfleet.fleet.local.routes import CLOSED_COST, Links, Tree, close, new_tree, spread
from hushfleet.kernels import bare_kernel, kernel
from hushfleet.maps import NO_VERTEX
from hushfleet.perturbations.schedule import Schedule
from hushfleet.planning.primitives import fill
from hushfleet.worlds.base import Outcome
from hushfleet.worlds.warehouse import Warehouse, rules
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.jobs import episode_key, number_after, pools_of, station
from hushfleet.worlds.warehouse.scenario import WarehouseScenario
from hushfleet.worlds.warehouse.views import sort_out


class Rollout:
    """One episode in each world. World i has the scenario's seed plus i, and all share the perturbations.

    The world withdraws goals that are cut off, where a whole robot would give them up.
    """

    def __init__(self, scenario: WarehouseScenario, batch: int) -> None:
        self.floor = floor = floor_of(scenario)
        self.world = world = Warehouse(scenario, batch)
        world.withdraw_goals()
        world.seed(scenario.seed)
        world.reset()
        self.step = 0
        self._schedule = Schedule(scenario, world)
        self._stations = pools_of(scenario, floor).goals if scenario.lifelong else np.empty(0, np.int64)
        self._keys = np.array([episode_key(scenario.seed + index, 0) for index in range(batch)])
        robots, room = batch * scenario.agents, (world.senses.shape[0] - rules.SIGHTINGS) // 2
        self._lists = np.zeros((4, robots, room), np.int32)
        self._sight = Sight(np.zeros(robots, OWN), *self._lists)
        actions = floor.actions
        self._codes = np.array([actions.code(go, s) for go in (False, True) for s in range(actions.signals)])

    def look(self) -> Sight:
        self._schedule.fire_due(self.step, 0)
        values = self.world.observe().reshape(len(self._sight.own), -1)
        numbers = np.zeros((len(values), 7), np.int32)
        sort_out(values, self.floor.roadmap.neighbours, numbers, self._lists)
        _fill_in(numbers, self._stations, self._keys, self.floor.following, self._sight)
        return self._sight

    def advance(self, options: np.ndarray) -> Outcome:
        self.step += 1
        return self.world.advance(self._codes[options].reshape(self.world.batch, -1))

    def sum_in_sight(self, amounts: np.ndarray) -> np.ndarray:
        """For each robot, the sum of the amounts of the robots that it saw in the last `look`."""
        at, sight = self.world.fleet.at, self._sight
        worlds = np.repeat(np.arange(len(at)), at.shape[1])
        on_floor = np.zeros((len(at), len(self.floor.exits)), amounts.dtype)
        on_floor[worlds, at.ravel()] = amounts
        seen = sight.robots[:, : sight.own["robots"].max()]
        return (
            on_floor[worlds[:, None], seen] * (np.arange(seen.shape[1]) < sight.own["robots"][:, None])
        ).sum(axis=1)


class Progress:
    """Moves gained towards goals, round the places that are truly closed.

    Goals are too rare to learn from, and this adds up to the same.
    """

    def __init__(self, rollout: Rollout, inward: Links) -> None:
        self._rollout, self._inward = rollout, inward
        exits, robots = rollout.floor.roadmap.neighbours, rollout.world.fleet.at.size
        self._moves = np.zeros((robots, len(exits)), np.int32)
        self._goals = np.full(robots, NO_VERTEX)  # that they lead to
        self._closed = rollout.world.layout.closed.copy()
        self._room = np.zeros(exits.size, np.int32), new_tree(exits)

    def of_step(self, options: np.ndarray) -> np.ndarray:
        """Advance the rollout."""
        fleet, closed = self._rollout.world.fleet, self._rollout.world.layout.closed
        stale = (self._goals != fleet.goal.ravel()) | (closed != self._closed).any()
        self._goals[:], self._closed[:] = fleet.goal.ravel(), closed
        _measure(self._inward, self._closed, self._goals, stale, *self._room, self._moves)
        robots = np.arange(len(stale))
        before = self._moves[robots, fleet.at.ravel()]
        self._rollout.advance(options)
        return np.where(before < CLOSED_COST, (before - self._moves[robots, fleet.at.ravel()]).clip(-2, 2), 0)


@bare_kernel
def _measure(
    inward: Links,
    closed: np.ndarray,
    goals: np.ndarray,
    stale: np.ndarray,
    costs: np.ndarray,
    tree: Tree,
    moves: np.ndarray,
) -> None:
    fill(costs, 1)
    for vertex in range(len(closed)):
        if closed[vertex]:
            close(inward, vertex, costs)
    for robot in range(len(goals)):
        if stale[robot]:
            spread(inward, costs, goals[robot], tree, moves[robot])


@kernel
def _fill_in(
    numbers: np.ndarray, stations: np.ndarray, keys: np.ndarray, following: bool, sight: Sight
) -> None:
    """What `LoneDriver` takes from a view, its goals and `may_go`, for all robots at once."""
    agents = len(numbers) // len(keys)
    for row in range(len(numbers)):
        own, key, robot = sight.own[row], keys[row // agents], row % agents
        own.vertex, own.target, own.goal, number, own.visible, own.closed, own.robots = numbers[row]
        own.next_goal = own.goal
        if len(stations):
            own.next_goal = station(
                stations, key, robot, number_after(stations, key, robot, number, own.goal)
            )
        free = own.target != NO_VERTEX
        for index in range(own.closed):
            free &= sight.closed[row, index] != own.target
        for index in range(own.robots):
            vertex, wanted = sight.robots[row, index], sight.targets[row, index]
            free &= vertex != own.target or (following and wanted != NO_VERTEX and wanted != own.vertex)
            free &= wanted != own.target or vertex > own.vertex
        own.may_go = free
