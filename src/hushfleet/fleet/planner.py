"""The warehouse's convention of operation: from common knowledge to a blueprint for the next few steps."""

import hashlib
import struct
from contextlib import suppress

import numpy as np

from hushfleet.agents.roles import Planner
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.fleet.checkpoints import Checkpoints
from hushfleet.kernels import kernel
from hushfleet.maps import NO_VERTEX, Roadmap
from hushfleet.messages.belief import Blueprint, Knowledge
from hushfleet.planning import Problem, solve
from hushfleet.worlds.warehouse.floor import Pathfinder, floor_of
from hushfleet.worlds.warehouse.jobs import Jobs, number_after, pools_of, station
from hushfleet.worlds.warehouse.scenario import warehouse_keys

GOALS_AHEAD = 3
FEWEST_BUDGETED = 32  # a smaller fleet gets the budget of this many, since it costs little
ONE_SHOT_FACTOR = 10


@kernel
def _goals_ahead(stations: np.ndarray, key: int, numbers: np.ndarray) -> np.ndarray:
    goals = np.empty((len(numbers), GOALS_AHEAD), np.int64)
    for robot in range(len(numbers)):
        number = int(numbers[robot])
        for ahead in range(GOALS_AHEAD):
            goals[robot, ahead] = station(stations, key, robot, number)
            number = number_after(stations, key, robot, number, goals[robot, ahead])
    return goals


@kernel
def _count_goals(stations: np.ndarray, key: int, vertices: np.ndarray, numbers: np.ndarray) -> None:
    """Fill in goal numbers [time, robots] from their first row."""
    for time in range(1, len(vertices)):
        for robot in range(vertices.shape[1]):
            before = int(numbers[time - 1, robot])
            numbers[time, robot] = number_after(stations, key, robot, before, vertices[time, robot])


class WarehousePlanner(Planner):
    def __init__(self, scenario: Scenario) -> None:
        self._scenario = warehouse_keys(scenario)
        floor = floor_of(self._scenario)
        self.roadmap = self._closed_map = floor.roadmap
        self._closed: set[int] = set()
        self._pathfinder = Pathfinder(floor)
        self._pools = pools_of(self._scenario, floor)
        self._episode, self._jobs = 0, Jobs(self._scenario, self._pools, 0)
        self._horizon = Checkpoints.of(self._scenario).horizon
        self._metres = np.vstack([floor.roadmap.xy, [np.nan, np.nan]]).astype(np.float32)  # last: NO_VERTEX

    def plan(self, knowledge: Knowledge) -> Blueprint:
        self._check(knowledge)
        if knowledge.episode != self._episode:
            self._episode, self._jobs = (
                knowledge.episode,
                Jobs(self._scenario, self._pools, knowledge.episode),
            )
        vertices = self._routes(knowledge)
        numbers = np.tile(knowledge.goal_numbers, (len(vertices), 1))
        if self._jobs.lifelong:
            _count_goals(self._jobs.stations, self._jobs.key, vertices, numbers)
        digest = hashlib.sha256(struct.pack("<I", knowledge.step))
        for part in (vertices.astype("<i4"), numbers.astype("<u2"), knowledge.closed.astype("<u2")):
            digest.update(part.tobytes())
        return Blueprint(
            knowledge.step,
            digest.hexdigest(),
            self._scenario.agents,
            self._metres[vertices].ravel(),
            vertices=vertices.ravel(),
            goal_numbers=numbers.ravel(),
        )

    def _check(self, knowledge: Knowledge) -> None:
        agents, places = self._scenario.agents, len(self.roadmap)
        if not len(knowledge.vertices) == len(knowledge.goal_numbers) == agents:
            raise InputError(f"knowledge: give `vertices` and `goal_numbers` for each of the {agents} robots")
        named = np.concatenate([knowledge.vertices, knowledge.closed])
        if named.min() < NO_VERTEX or named.max() >= places:
            raise InputError(f"knowledge: the map's vertices are numbered from 0 to {places - 1}")

    def _routes(self, knowledge: Knowledge) -> np.ndarray:
        """Vertices [time, robots]. Of robots that forecast one vertex, only the first is planned for."""
        robot_on: dict[int, int] = {}
        for robot, vertex in enumerate(knowledge.vertices.tolist()):
            robot_on.setdefault(vertex, robot)
        robot_on.pop(NO_VERTEX, None)
        if not robot_on:
            return np.full((self._horizon + 1, self._scenario.agents), NO_VERTEX, np.int32)
        closed = set(knowledge.closed.tolist()).difference(robot_on)
        jobs = self._jobs
        if jobs.lifelong:
            # A message's arrays are read-only, for which numba would compile the kernel again.
            goals = _goals_ahead(jobs.stations, jobs.key, knowledge.goal_numbers.copy()).tolist()
        else:
            goals = jobs.first_goals[:, None].tolist()
        for start, robot in robot_on.items():
            if goals[robot][0] in closed:
                goals[robot] = self._pathfinder.approach(start, goals[robot][0], closed)[-1:]
        robots = list(robot_on.values())
        routes = self._solve(Problem(self._roadmap(closed), robot_on, [goals[robot] for robot in robots]))
        vertices = np.full((routes.shape[1], self._scenario.agents), NO_VERTEX, np.int32)
        vertices[:, robots] = routes.T
        return vertices

    def _solve(self, problem: Problem) -> np.ndarray:
        budget = self._scenario.planning_work * max(len(problem), FEWEST_BUDGETED)
        if not self._jobs.lifelong:
            # Looking a few steps ahead cannot undo a knot of parked robots, so plan to the end if possible.
            with suppress(InputError):  # a goal is cut off for now
                if (whole := solve(problem, following=False, budget=ONE_SHOT_FACTOR * budget)).solved:
                    return np.pad(whole.vertices, ((0, 0), (0, self._horizon)), mode="edge")
        return solve(problem, following=False, horizon=self._horizon, budget=budget).vertices

    def _roadmap(self, closed: set[int]) -> Roadmap:
        """The same object for as long as the same vertices are closed, since distances are cached by it."""
        if closed != self._closed:
            self._closed = closed
            self._closed_map = self.roadmap.closing(sorted(closed)) if closed else self.roadmap
        return self._closed_map
