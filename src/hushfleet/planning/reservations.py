"""Who is at each vertex and when: for each vertex, its visits in order of arrival."""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inlined, routine
from hushfleet.planning.vocabulary import FOREVER, NONE, Ints, OutOfRoom, Record, Records, record, variables

SHELF = record("first count capacity")
VISIT = record("enter leave robot onto")  # from step `enter` to step `leave`, and then to vertex `onto`
_FIRST_CAPACITY = 4


class Reservations(NamedTuple):
    shelves: Records  # [vertices]: each one's stretch of `visits`
    visits: Records
    pool: Record


def new_reservations(vertices: int, room: int) -> Reservations:
    return Reservations(np.zeros(vertices, SHELF), np.empty(room, VISIT), variables("used"))


@routine
def clear(table: Reservations) -> None:
    table.pool.used = 0
    for vertex in range(len(table.shelves)):
        shelf = table.shelves[vertex]
        shelf.first = shelf.count = shelf.capacity = 0


@routine
def add_visit(table: Reservations, vertex: int, enter: int, leave: int, robot: int, onto: int) -> None:
    shelf, visits = table.shelves[vertex], table.visits
    if shelf.count == shelf.capacity:
        first, capacity = table.pool.used, max(_FIRST_CAPACITY, 2 * shelf.capacity)
        if first + capacity > len(visits):
            raise OutOfRoom
        for offset in range(shelf.count):
            visits[first + offset] = visits[shelf.first + offset]
        shelf.first, shelf.capacity, table.pool.used = first, capacity, first + capacity
    slot = shelf.first + shelf.count
    while slot > shelf.first and visits[slot - 1].enter > enter:
        visits[slot] = visits[slot - 1]
        slot -= 1
    visit = visits[slot]
    visit.enter, visit.leave, visit.robot, visit.onto = enter, leave, robot, onto
    shelf.count += 1


@inlined
def drop_visits(table: Reservations, vertex: int, robot: int) -> None:
    shelf = table.shelves[vertex]
    kept = shelf.first
    for slot in range(shelf.first, shelf.first + shelf.count):
        table.visits[kept] = table.visits[slot]
        kept += table.visits[slot].robot != robot
    shelf.count = kept - shelf.first


@routine
def book(table: Reservations, robot: int, path: Ints) -> None:
    """Enter a path, whose robot then stays at its end for good."""
    enter = 0
    for step in range(1, len(path)):
        if path[step] != path[enter]:
            add_visit(table, path[enter], enter, step - 1, robot, path[step])
            enter = step
    add_visit(table, path[enter], enter, FOREVER, robot, NONE)


@routine
def cancel(table: Reservations, robot: int, path: Ints) -> None:
    for vertex in path:
        drop_visits(table, vertex, robot)


@inlined
def in_the_way(visit: Record, origin: int, arrival: int, until: int, delay: int) -> bool:
    """Whether a visit conflicts with coming from `origin` at step `arrival` and staying through `until`."""
    overlaps = (visit.enter - delay <= until) & (arrival <= visit.leave + delay)
    return overlaps | ((visit.onto == origin) & (visit.leave + 1 == arrival))


@inlined
def count_in_the_way(table: Reservations, origin: int, vertex: int, arrival: int, delay: int) -> int:
    shelf = table.shelves[vertex]
    count, slot, end = 0, shelf.first, shelf.first + shelf.count
    while slot < end and table.visits[slot].enter - delay <= arrival:
        count += in_the_way(table.visits[slot], origin, arrival, arrival, delay)
        slot += 1
    return count


@inlined
def free_from(table: Reservations, vertex: int, delay: int) -> int:
    """The first step from which a robot could stay at a vertex for good."""
    shelf, step = table.shelves[vertex], 0
    for slot in range(shelf.first, shelf.first + shelf.count):
        visit = table.visits[slot]
        if visit.leave >= visit.enter:
            step = max(step, visit.leave + delay + 1)
    return step
