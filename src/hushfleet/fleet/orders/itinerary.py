"""A robot's orders as the goals that the planner and the route follower work with."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from hushfleet.fleet.orders.entries import Order, Stop
from hushfleet.maps import NO_VERTEX

GOALS_AHEAD = 64


def goals_at(stop: Stop) -> int:
    """One for arriving, and one for each step of the wait. A wait for confirmation has no last step."""
    return 2 if stop.wait is None else 1 + stop.wait


def goals_of(order: Order, stops: int | None = None) -> int:
    """How many goals an order's first stops make, or all of them."""
    return sum(map(goals_at, order.stops[:stops]))


class Itinerary:
    """Goals are numbered from 0. Each step on a stop uses one up. `rest` comes last, and is never used up."""

    def __init__(self, orders: Sequence[Order], rest: int = NO_VERTEX) -> None:
        self._stops = [stop for order in orders for stop in order.stops]
        self._ends = list(accumulate(map(goals_at, self._stops)))
        self._held = {end - 1 for stop, end in zip(self._stops, self._ends, strict=True) if stop.wait is None}
        self._rest = rest
        self.length: int = self._ends[-1] if self._ends else 0

    def goal(self, number: int) -> int:
        return self._stops[bisect_right(self._ends, number)].vertex if number < self.length else self._rest

    def number_after(self, number: int, vertex: int) -> int:
        return number + (number < self.length and number not in self._held and self.goal(number) == vertex)

    def upcoming(self, number: int) -> list[int]:
        goals: list[int] = []
        while len(goals) < GOALS_AHEAD and (goal := self.goal(number)) != NO_VERTEX:
            goals.append(goal)
            number = self.number_after(number, goal)
        return goals


class ItineraryGoals:
    """`Goals` from an itinerary for each robot."""

    lifelong = True
    starts = first_numbers = np.empty(0, np.int64)  # robots join from wherever they stand

    def __init__(self, itineraries: dict[int, Itinerary]) -> None:
        self.itineraries = itineraries

    def goal(self, robot: int, number: int) -> int:
        return self.itineraries[robot].goal(number)

    def number_after(self, robot: int, number: int, vertex: int) -> int:
        return self.itineraries[robot].number_after(number, vertex)

    def upcoming(self, numbers: np.ndarray) -> list[list[int]]:
        return [self.itineraries[robot].upcoming(number) for robot, number in enumerate(numbers.tolist())]

    def numbers_along(self, vertices: np.ndarray, first: np.ndarray) -> np.ndarray:
        numbers = np.tile(first, (len(vertices), 1))
        for robot, route in enumerate(vertices[1:].T.tolist()):
            own, number = self.itineraries[robot], int(first[robot])
            if number < own.length:
                numbers[1:, robot] = [number := own.number_after(number, vertex) for vertex in route]
        return numbers
