"""One robot's quickest path through the gaps between reservations: A* over safe intervals (SIPP)."""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inlined, routine
from hushfleet.planning.primitives import pop, push
from hushfleet.planning.reservations import Reservations, free_from
from hushfleet.planning.team import Team, leg_after, remaining
from hushfleet.planning.vocabulary import (
    FOREVER,
    MAX_STEPS,
    NONE,
    Ints,
    OutOfRoom,
    Record,
    Records,
    record,
    variables,
)

STOP = record("vertex leg arrival gap_end parent same_vertex")
_PARKED = FOREVER + 1  # as a `gap_end`: the robot has finished
_BEATEN = -2  # as a `gap_end`: the same gap has since been reached sooner
_STOP_BITS, _DISTANCE_BITS = 24, 18
_STOP_MASK = 2**_STOP_BITS - 1
_MAX_STOPS = 2**22
_WORK_PER_STOP = 2


class Finder(NamedTuple):
    query: Record
    stops: Records
    newest_at: Ints  # [vertices]: the head of each vertex's chain of stops; never cleared, so checked on use
    heap: Ints


def new_finder(vertices: int) -> Finder:
    query = variables(
        "robot delay min_cost max_cost horizon halt_at shut_from first_slot"  # what is asked; see `ask`
        " floor stops found"
    )
    return Finder(
        query, np.empty(_MAX_STOPS, STOP), np.zeros(vertices, np.int32), np.empty(_MAX_STOPS, np.int64)
    )


@inlined
def ask(finder: Finder, robot: int, delay: int, min_cost: int, max_cost: int) -> Record:
    """Begin a query. The caller may then set on it:

    - `horizon`: no move is made after this step, and an unfinished path costs what is left on top of it;
    - `halt_at`: find the earliest arrival at this vertex instead, not coming from `shut_from`;
    - `first_slot`: which exit is tried first, which varies the choice between equal paths.
    """
    query = finder.query
    query.robot, query.delay, query.min_cost, query.max_cost = (
        robot,
        delay,
        min_cost,
        min(max_cost, MAX_STEPS),
    )
    query.horizon, query.halt_at, query.shut_from, query.first_slot = FOREVER, NONE, NONE, 0
    return query


@routine
def find(team: Team, table: Reservations, finder: Finder, meter: Record) -> int:
    """The least cost that answers the query, or FOREVER."""
    query, robot = finder.query, team.robots[finder.query.robot]
    query.stops = finder.heap[0] = query.floor = 0
    if query.halt_at == NONE:
        goal_free = free_from(table, team.legs[robot.last_leg].goal, query.delay)
        query.floor = max(query.min_cost, min(goal_free, query.horizon + 1))
    _enter_gaps(team, table, finder, NONE, robot.start, 0, 0)
    best, slots = FOREVER, team.exits.shape[1]
    while finder.heap[0] > 0:
        key = pop(finder.heap)
        if key >> (_STOP_BITS + _DISTANCE_BITS) > query.max_cost:
            break
        index = _STOP_MASK - (key & _STOP_MASK)
        stop = finder.stops[index]
        if stop.gap_end == _BEATEN:
            continue
        meter.work += _WORK_PER_STOP
        if stop.gap_end == _PARKED or stop.vertex == query.halt_at:
            query.found = index
            return stop.arrival
        if (
            stop.gap_end == FOREVER
            and query.horizon + remaining(team, stop.leg, stop.vertex) <= query.max_cost
        ):
            best = query.horizon + remaining(team, stop.leg, stop.vertex)
            query.found, query.max_cost = index, best - 1
        latest = min(stop.gap_end + 1, query.horizon)
        for turn in range(query.first_slot, query.first_slot + slots):
            onto = team.exits[stop.vertex, turn if turn < slots else turn - slots]
            if onto == NONE or (onto == query.halt_at and stop.vertex == query.shut_from):
                continue
            _enter_gaps(team, table, finder, index, onto, stop.arrival + 1, latest)
            if query.min_cost > stop.arrival + 1 and onto == team.legs[robot.last_leg].goal:
                _enter_gaps(team, table, finder, index, onto, query.min_cost, latest)
    return best


@routine
def trace(finder: Finder, path: Ints) -> int:
    """Write out the path that `find` found, and return its length."""
    index = finder.query.found
    length = end = finder.stops[index].arrival + 1
    while index != NONE:
        stop = finder.stops[index]
        for step in range(stop.arrival, end):
            path[step] = stop.vertex
        index, end = stop.parent, stop.arrival
    return length


@inlined
def _enter_gaps(
    team: Team, table: Reservations, finder: Finder, parent: int, vertex: int, arrival: int, latest: int
) -> None:
    """Reach each gap of a vertex as early as possible, between the steps `arrival` and `latest`."""
    query, shelf = finder.query, table.shelves[vertex]
    origin, leg = vertex, team.robots[query.robot].first_leg
    if parent != NONE:
        origin, leg = finder.stops[parent].vertex, leg_after(team, finder.stops[parent].leg, vertex)
    distance = remaining(team, leg, vertex)
    latest = min(latest, query.max_cost - distance)
    slot, end = shelf.first, shelf.first + shelf.count
    while arrival <= latest:
        if slot == end:
            parked = distance == 0 and arrival >= query.min_cost and query.halt_at == NONE
            _reach(finder, parent, vertex, leg, arrival, _PARKED if parked else FOREVER, distance)
            return
        visit = table.visits[slot]
        slot += 1
        if visit.leave + query.delay + 1 < arrival:
            continue
        if visit.leave >= visit.enter:  # an empty visit only forbids a move
            if arrival < visit.enter - query.delay:
                _reach(finder, parent, vertex, leg, arrival, visit.enter - query.delay - 1, distance)
            arrival = visit.leave + query.delay + 1
        if visit.onto == origin and visit.leave + 1 == arrival:
            arrival += 1


@inlined
def _reach(
    finder: Finder, parent: int, vertex: int, leg: int, arrival: int, gap_end: int, distance: int
) -> None:
    query, stops = finder.query, finder.stops
    newest = finder.newest_at[vertex]
    if newest >= query.stops or stops[newest].vertex != vertex:
        newest = NONE
    rival = newest
    while rival != NONE:
        if stops[rival].gap_end == gap_end and stops[rival].leg == leg:
            if stops[rival].arrival <= arrival:
                return
            stops[rival].gap_end = _BEATEN
            break
        rival = stops[rival].same_vertex
    index = query.stops
    if index == len(stops):
        raise OutOfRoom
    stop = stops[index]
    stop.vertex, stop.leg, stop.arrival, stop.gap_end = vertex, leg, arrival, gap_end
    stop.parent, stop.same_vertex = parent, newest
    finder.newest_at[vertex], query.stops = index, index + 1
    # Cheapest first, then nearest the goal, then newest.
    estimate = max(arrival + distance, query.floor)
    if estimate <= query.max_cost:
        push(finder.heap, (((estimate << _DISTANCE_BITS) | distance) << _STOP_BITS) | (_STOP_MASK - index))
