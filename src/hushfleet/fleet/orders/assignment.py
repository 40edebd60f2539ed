"""Who takes which order. Every robot runs this on the same knowledge, so nobody bids."""

from collections.abc import Callable, Mapping
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from hushfleet.fleet.orders.book import OrderBook
from hushfleet.fleet.orders.entries import EntryId, Order
from hushfleet.fleet.orders.travel import NO_WAY, Travel
from hushfleet.planning.assignment import assign

EMPTY_WEIGHT = (
    2  # a step of driving to an order delays later orders too, so it costs more than one of waiting
)
KEEP_BONUS = 2  # keeps robots from trading orders for nothing
FEWEST_PASSED = 16
PASSED_PER_ROBOT = 4


class Availability(NamedTuple):
    """When and where a robot will have finished what it has begun."""

    steps: int
    vertex: int
    heading_for: EntryId | None  # the order that it was given last time


type Rule = Callable[[OrderBook, list[EntryId], Mapping[int, Availability], Travel], dict[int, EntryId]]


def level(book: OrderBook, id: EntryId, robots: int) -> int:
    """An order gains a level of priority whenever enough later ones have come, so none waits for ever."""
    later = book.counts[id.author] - id.number
    return book.orders[id].priority + later // max(FEWEST_PASSED, PASSED_PER_ROBOT * robots)


def has_way(order: Order, travel: Travel) -> bool:
    return all(travel.steps_to(after.vertex)[stop.vertex] < NO_WAY for stop, after in pairwise(order.stops))


def assign_orders(
    book: OrderBook, waiting: list[EntryId], robots: Mapping[int, Availability], travel: Travel
) -> dict[int, EntryId]:
    """Each robot's next order. Level by level, it is the matching that reaches first stops soonest.

    Busy robots take part, from where they will finish. So an order may wait for one that ends nearby.
    """
    free, given = dict(robots), {}
    levels = {id: level(book, id, len(robots)) for id in waiting if has_way(book.orders[id], travel)}
    for _, group in groupby(sorted(levels, key=lambda id: (-levels[id], id)), levels.get):
        if not free:
            break
        ids, numbers = list(group), np.array(list(free))
        steps, vertices = np.array([each[:2] for each in free.values()]).T
        costs = np.array([travel.steps_to(book.orders[id].stops[0].vertex)[vertices] for id in ids], np.int64)
        costs = EMPTY_WEIGHT * costs + steps
        rows = {id: row for row, id in enumerate(ids)}
        for column, each in enumerate(free.values()):
            if each.heading_for in rows:
                costs[rows[each.heading_for], column] -= KEEP_BONUS
        for row, id in enumerate(ids):
            if (robot := book.orders[id].robot) is not None:
                costs[row, numbers != robot] = NO_WAY
        for row, column in matching(costs):
            given[int(numbers[column])] = ids[row]
            del free[numbers[column]]
    return given


def assign_places(places: list[int], robots: Mapping[int, int], travel: Travel) -> dict[int, int]:
    """For as many robots as there are places, the place to go to. One that is on a place keeps it."""
    kept = {robot: vertex for robot, vertex in robots.items() if vertex in places}
    others = [robot for robot in robots if robot not in kept]
    empty = sorted(set(places).difference(kept.values()))
    if not (others and empty):
        return kept
    costs = np.array([travel.steps_to(place)[[robots[robot] for robot in others]] for place in empty])
    return kept | {others[column]: empty[row] for row, column in matching(costs)}


def matching(costs: np.ndarray) -> list[tuple[int, int]]:
    """The rows and columns of as many pairs with a way between them as there can be, at the least cost."""
    costs = np.minimum(costs, NO_WAY)
    if len(costs) <= costs.shape[1]:
        pairs = list(enumerate(assign(costs).tolist()))
    else:
        pairs = [(row, column) for column, row in enumerate(assign(costs.T).tolist())]
    return [(row, column) for row, column in pairs if costs[row, column] < NO_WAY]
