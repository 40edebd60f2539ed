"""The warehouse's convention of operation: from common knowledge to a blueprint for the next few steps."""

import hashlib
import struct
from contextlib import suppress
from functools import cached_property

import numpy as np

from hushfleet.agents.roles import Planner
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.fleet.checkpoints import Checkpoints
from hushfleet.fleet.goals import Goals, GoalSource
from hushfleet.fleet.waits import TICK
from hushfleet.maps import NO_VERTEX, Roadmap
from hushfleet.messages.belief import Blueprint, Knowledge
from hushfleet.planning import Problem, solve
from hushfleet.planning.lifelong.traffic import EFFORT, Jobs, Traffic
from hushfleet.planning.vocabulary import FOREVER
from hushfleet.worlds.warehouse.floor import Pathfinder, floor_of
from hushfleet.worlds.warehouse.jobs import pools_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario, warehouse_keys

USUAL_WORK = WarehouseScenario.model_fields["planning_work"].default
FEWEST_BUDGETED = (
    32  # in a one-shot episode a smaller fleet gets the budget of this many, since it costs little
)
ONE_SHOT_FACTOR = 10


class WarehousePlanner(Planner):
    def __init__(self, scenario: Scenario, goals: GoalSource, sight: int = FOREVER) -> None:
        """`sight` is how many of its goals a lifelong robot heeds at once."""
        self._scenario = warehouse_keys(scenario)
        self._floor = floor = floor_of(self._scenario)
        self.roadmap = self._closed_map = floor.roadmap
        self._closed: set[int] = set()
        self._pathfinder = Pathfinder(floor)
        self._sight = sight
        self._goals = goals
        checkpoints = Checkpoints.of(self._scenario)
        self._horizon, self._refresh = checkpoints.horizon, checkpoints.refresh
        self._metres = np.vstack([floor.roadmap.xy, [np.nan, np.nan]]).astype(np.float32)  # last: NO_VERTEX

    def plan(self, knowledge: Knowledge) -> Blueprint:
        self._check(knowledge)
        goals = self._goals(knowledge.episode)
        vertices = self._routes(knowledge, goals)
        numbers = goals.numbers_along(vertices, knowledge.goal_numbers)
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
        if len(knowledge.waits) not in (0, agents):
            raise InputError(f"knowledge: give `waits` for each of the {agents} robots, or for none")
        named = np.concatenate([knowledge.vertices, knowledge.closed])
        if named.min() < NO_VERTEX or named.max() >= places:
            raise InputError(f"knowledge: the map's vertices are numbered from 0 to {places - 1}")

    def _routes(self, knowledge: Knowledge, source: Goals) -> np.ndarray:
        """Vertices [time, robots]. Of robots that forecast one vertex, only the first is planned for."""
        robot_on: dict[int, int] = {}
        for robot, vertex in enumerate(knowledge.vertices.tolist()):
            robot_on.setdefault(vertex, robot)
        robot_on.pop(NO_VERTEX, None)
        goals = source.upcoming(knowledge.goal_numbers)
        # Others plan round a robot that is held for the whole blueprint, and do not queue behind it.
        held = {
            start: robot
            for start, robot in robot_on.items()
            if goals[robot][: self._horizon].count(start) == self._horizon
        }
        closed = set(knowledge.closed.tolist()).difference(robot_on).union(held)
        free = {start: robot for start, robot in robot_on.items() if start not in held}
        for start, robot in free.items():
            if goals[robot] and goals[robot][0] in closed:
                goals[robot] = self._pathfinder.approach(start, goals[robot][0], closed)[1:][-1:]
        robots, routes = list(free.values()), np.empty((self._horizon + 1, 0), np.int32)
        if robots:
            jobs = Jobs(list(free), [goals[robot] for robot in robots], self._waits(knowledge)[robots])
            routes = (
                self._keep_going(jobs, closed, knowledge.step)
                if source.lifelong
                else self._finish(jobs, closed)
            )
        vertices = np.full((len(routes), self._scenario.agents), NO_VERTEX, np.int32)
        vertices[:, robots], vertices[:, list(held.values())] = routes, list(held)
        return vertices

    def _waits(self, knowledge: Knowledge) -> np.ndarray:
        given = len(knowledge.waits)
        return TICK * knowledge.waits.astype(np.int64) if given else np.zeros(self._scenario.agents, np.int64)

    @cached_property
    def _traffic(self) -> Traffic:
        floor, scenario = self._floor, self._scenario
        stations = pools_of(scenario, floor).goals
        return Traffic(floor.roadmap.neighbours, stations, scenario.agents, floor.following, self._sight)

    def _keep_going(self, jobs: Jobs, closed: set[int], step: int) -> np.ndarray:
        effort = EFFORT * self._scenario.planning_work // USUAL_WORK
        return self._traffic.plan(jobs, closed, self._horizon, used=self._refresh, seed=step, effort=effort)

    def _finish(self, jobs: Jobs, closed: set[int]) -> np.ndarray:
        """Looking a few steps ahead cannot undo a knot of parked robots, so plan to the end if possible."""
        goals = [goals or [start] for start, goals in zip(jobs.starts, jobs.goals, strict=True)]
        problem, following = Problem(self._roadmap(closed), jobs.starts, goals), self._floor.following
        budget = self._scenario.planning_work * max(len(problem), FEWEST_BUDGETED)
        with suppress(InputError):  # a goal is cut off for now
            if (whole := solve(problem, following=following, budget=ONE_SHOT_FACTOR * budget)).solved:
                return np.pad(whole.vertices.T, ((0, self._horizon), (0, 0)), mode="edge")
        return solve(problem, following=following, horizon=self._horizon, budget=budget).vertices.T

    def _roadmap(self, closed: set[int]) -> Roadmap:
        """The same object for as long as the same vertices are closed, since distances are cached by it."""
        if closed != self._closed:
            self._closed = closed
            self._closed_map = self.roadmap.closing(sorted(closed)) if closed else self.roadmap
        return self._closed_map
