"""Starts and goals. They are a function of the seed and the episode, so every robot can work them out."""

from typing import Any, NamedTuple

import numpy as np

from hushfleet.errors import InputError
from hushfleet.kernels import inline_kernel, kernel, scrambled
from hushfleet.worlds.warehouse.floor import Floor
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

GOAL_NUMBERS = 2**16  # a robot's goals repeat after this many, so that a number takes two bytes on the air
_START_DRAW, _GOAL_DRAW = GOAL_NUMBERS, GOAL_NUMBERS + 1


class Pools(NamedTuple):
    """The vertices that starts and goals come from."""

    starts: np.ndarray
    goals: np.ndarray
    shuffle_starts: bool
    shuffle_goals: bool
    lifelong: bool


@inline_kernel
def _mix(key: int, number: int) -> int:
    """A 63-bit hash. Unlike a stream, it gives any draw without those before it."""
    bits = np.uint64(key) + np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(scrambled(bits) >> np.uint64(1))  # type: ignore[return-value]


@kernel
def episode_key(seed: int, episode: int) -> int:
    return _mix(_mix(seed, 0), episode)


@kernel
def station(stations: np.ndarray, key: int, robot: int, number: int) -> int:
    """A robot's lifelong goal of that number."""
    return stations[_mix(_mix(key, robot), number % GOAL_NUMBERS) % len(stations)]


@kernel
def number_after(stations: np.ndarray, key: int, robot: int, number: int, vertex: int) -> int:
    """The number of a robot's goal once it stands on `vertex`."""
    while station(stations, key, robot, number) == vertex:
        number = (number + 1) % GOAL_NUMBERS
    return number


@kernel
def _deal(pool: np.ndarray, shuffle: bool, key: int, hand: np.ndarray) -> None:
    deck = pool.copy()
    for index in range(len(hand)):
        pick = index + _mix(key, index) % (len(deck) - index) if shuffle else index
        hand[index], deck[pick] = deck[pick], deck[index]


@kernel
def deal_jobs(pools: Pools, key: int, starts: np.ndarray, goals: np.ndarray, numbers: np.ndarray) -> None:
    """Fill in each robot's start, first goal and that goal's number."""
    _deal(pools.starts, pools.shuffle_starts, _mix(key, _START_DRAW), starts)
    numbers[:] = 0
    if not pools.lifelong:
        _deal(pools.goals, pools.shuffle_goals, _mix(key, _GOAL_DRAW), goals)
        return
    for robot in range(len(starts)):
        numbers[robot] = number_after(pools.goals, key, robot, 0, starts[robot])
        goals[robot] = station(pools.goals, key, robot, numbers[robot])


def pools_of(scenario: WarehouseScenario, floor: Floor) -> Pools:
    starts = _vertices(floor, "starts", scenario.starts)
    key = "stations" if scenario.goals is None else "goals"
    goals = _vertices(floor, key, getattr(scenario, key))
    if len(starts) < scenario.agents:
        raise InputError(
            f"agents: the map has room for {len(starts)}, not {scenario.agents}; use a larger one"
        )
    needed = 2 if scenario.lifelong else scenario.agents
    if len(goals) < needed:
        raise InputError(f"stations: goals need at least {needed} places, not {len(goals)}; add some")
    return Pools(starts, goals, scenario.starts is None, scenario.goals is None, scenario.lifelong)


def _vertices(floor: Floor, key: str, places: list[Any] | None) -> np.ndarray:
    if places is None:
        return floor.main_region
    try:
        vertices = np.array([floor.roadmap.vertex(place) for place in places], np.int64)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
    for index in np.flatnonzero(~np.isin(vertices, floor.main_region))[:1]:
        raise InputError(f"{key}: {places[index]} is cut off from the main part of the map; move it")
    for index in np.flatnonzero(np.bincount(vertices)[vertices] > 1)[:1]:
        raise InputError(f"{key}: {places[index]} is given twice; each must be a place of its own")
    return vertices
