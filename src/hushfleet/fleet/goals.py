"""Where goals come from. One source is handed to the robot, its planner and its base, so that they agree."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Protocol

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.kernels import kernel
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.jobs import Pools, deal_jobs, episode_key, number_after, pools_of, station
from hushfleet.worlds.warehouse.scenario import warehouse_keys

GOALS_AHEAD = 8


class Goals(Protocol):
    """One episode's starts and goals. A robot's goals are numbered; in a one-shot episode, all are 0."""

    lifelong: bool
    starts: np.ndarray  # vertices [robots]
    first_numbers: np.ndarray  # [robots]

    def goal(self, robot: int, number: int) -> int:
        """The goal's vertex."""

    def number_after(self, robot: int, number: int, vertex: int) -> int:
        """The number of a robot's goal once it stands on `vertex`."""

    def upcoming(self, numbers: np.ndarray) -> list[list[int]]:
        """For each robot, the vertices of its goal of that number and of the next few."""

    def numbers_along(self, vertices: np.ndarray, first: np.ndarray) -> np.ndarray:
        """Goal numbers [time, robots] along routes [time, robots], from those at the start."""


type GoalSource = Callable[[int], Goals]  # by episode


class SeededGoals:
    """The goals that the simulated warehouse deals."""

    def __init__(self, scenario: Scenario, pools: Pools, episode: int) -> None:
        self.lifelong = pools.lifelong
        self._stations = pools.goals
        self._key = episode_key(scenario.seed, episode)
        self.starts, self._first_goals, self.first_numbers = np.empty((3, scenario.agents), np.int64)
        deal_jobs(pools, self._key, self.starts, self._first_goals, self.first_numbers)

    def goal(self, robot: int, number: int) -> int:
        if self.lifelong:
            return station(self._stations, self._key, robot, number)
        return int(self._first_goals[robot])

    def number_after(self, robot: int, number: int, vertex: int) -> int:
        return number_after(self._stations, self._key, robot, number, vertex) if self.lifelong else 0

    def upcoming(self, numbers: np.ndarray) -> list[list[int]]:
        if not self.lifelong:
            return self._first_goals[:, None].tolist()
        # A message's arrays are read-only, for which numba would compile the kernel again.
        return _goals_ahead(self._stations, self._key, numbers.copy()).tolist()

    def numbers_along(self, vertices: np.ndarray, first: np.ndarray) -> np.ndarray:
        numbers = np.tile(first, (len(vertices), 1))
        if self.lifelong:
            _count_goals(self._stations, self._key, vertices, numbers)
        return numbers


def seeded_goals(scenario: Scenario) -> GoalSource:
    keys = warehouse_keys(scenario)
    return lru_cache(maxsize=1)(partial(SeededGoals, keys, pools_of(keys, floor_of(keys))))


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
