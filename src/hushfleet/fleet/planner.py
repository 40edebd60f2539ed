"""The warehouse's convention of operation: from common knowledge to a blueprint for the next few steps."""

import hashlib
import struct
from contextlib import suppress

import numpy as np

from hushfleet.agents.roles import Planner
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.fleet.checkpoints import Checkpoints
from hushfleet.fleet.goals import Goals, GoalSource
from hushfleet.maps import NO_VERTEX, Roadmap
from hushfleet.messages.belief import Blueprint, Knowledge
from hushfleet.planning import Problem, solve
from hushfleet.worlds.warehouse.floor import Pathfinder, floor_of
from hushfleet.worlds.warehouse.scenario import warehouse_keys

FEWEST_BUDGETED = 32  # a smaller fleet gets the budget of this many, since it costs little
ONE_SHOT_FACTOR = 10


class WarehousePlanner(Planner):
    def __init__(self, scenario: Scenario, goals: GoalSource) -> None:
        self._scenario = warehouse_keys(scenario)
        floor = floor_of(self._scenario)
        self.roadmap = self._closed_map = floor.roadmap
        self._closed: set[int] = set()
        self._pathfinder = Pathfinder(floor)
        self._following = floor.following
        self._goals = goals
        self._horizon = Checkpoints.of(self._scenario).horizon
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
        named = np.concatenate([knowledge.vertices, knowledge.closed])
        if named.min() < NO_VERTEX or named.max() >= places:
            raise InputError(f"knowledge: the map's vertices are numbered from 0 to {places - 1}")

    def _routes(self, knowledge: Knowledge, source: Goals) -> np.ndarray:
        """Vertices [time, robots]. Of robots that forecast one vertex, only the first is planned for."""
        robot_on: dict[int, int] = {}
        for robot, vertex in enumerate(knowledge.vertices.tolist()):
            robot_on.setdefault(vertex, robot)
        robot_on.pop(NO_VERTEX, None)
        if not robot_on:
            return np.full((self._horizon + 1, self._scenario.agents), NO_VERTEX, np.int32)
        closed = set(knowledge.closed.tolist()).difference(robot_on)
        goals = source.upcoming(knowledge.goal_numbers)
        for start, robot in robot_on.items():
            if goals[robot][0] in closed:
                goals[robot] = self._pathfinder.approach(start, goals[robot][0], closed)[-1:]
        robots = list(robot_on.values())
        problem = Problem(self._roadmap(closed), robot_on, [goals[robot] for robot in robots])
        routes = self._solve(problem, source.lifelong)
        vertices = np.full((routes.shape[1], self._scenario.agents), NO_VERTEX, np.int32)
        vertices[:, robots] = routes.T
        return vertices

    def _solve(self, problem: Problem, lifelong: bool) -> np.ndarray:
        budget = self._scenario.planning_work * max(len(problem), FEWEST_BUDGETED)
        if not lifelong:
            # Looking a few steps ahead cannot undo a knot of parked robots, so plan to the end if possible.
            with suppress(InputError):  # a goal is cut off for now
                if (whole := solve(problem, following=self._following, budget=ONE_SHOT_FACTOR * budget)).solved:
                    return np.pad(whole.vertices, ((0, 0), (0, self._horizon)), mode="edge")
        return solve(problem, following=self._following, horizon=self._horizon, budget=budget).vertices

    def _roadmap(self, closed: set[int]) -> Roadmap:
        """The same object for as long as the same vertices are closed, since distances are cached by it."""
        if closed != self._closed:
            self._closed = closed
            self._closed_map = self.roadmap.closing(sorted(closed)) if closed else self.roadmap
        return self._closed_map
