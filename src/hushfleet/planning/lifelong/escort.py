"""Right of way for the robots that have waited longest, where looking a few steps ahead is not enough.

An escorted robot drives its route and pushes others aside. Before a dead end or a bridge that is too full, it
waits where it blocks no one while the robots inside are made to come out, and no other robot may go in. Each
step follows from where the robots stand and brings the first robot closer, so a replan loses nothing.
"""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inlined, routine
from hushfleet.planning.cost_tables import NO_GOAL_ROW, Network
from hushfleet.planning.lifelong.passages import Survey, count_spares, forget, lay_route, new_survey
from hushfleet.planning.lifelong.window import HELD_ROW, LENGTH, Window, enforce, row_of
from hushfleet.planning.primitives import fill
from hushfleet.planning.vocabulary import FOREVER, NONE, Ints

_MAX_ESCORTS = 8
_DEEP = 3  # a goal this far into a dead end earns an escort at once
_MAX_WAITING_PLACES = 1024  # that are tried


class Escorts(NamedTuple):
    order: Ints  # robots, the one that has waited longest first
    depths: Ints  # [vertices]: see `dead_end_depths`
    survey: Survey
    claimed: Ints  # [vertices]: whether a robot is forced to be there next
    parent: Ints  # [vertices], of a breadth-first search; all NONE between searches
    queue: Ints
    halted: Ints  # [robots]


def new_escorts(network: Network, depths: Ints, order: Ints) -> Escorts:
    parent, queue = np.full((2, len(depths)), NONE, np.int32)
    claimed = np.zeros(len(depths), np.bool_)
    return Escorts(order, depths, new_survey(network), claimed, parent, queue, np.empty_like(order))


@routine
def direct_traffic(window: Window, escorts: Escorts) -> None:
    """Force and bar first moves for the escorted robots, in their order, and make the paths obey."""
    for robot in range(len(window.robots)):
        if row_of(window, robot, window.robots[robot].leg) == HELD_ROW:
            _force(window, escorts, window.paths[robot, 0], window.paths[robot, 0])
    count = 0
    for robot in escorts.order:
        entry = window.robots[robot]
        row = row_of(window, robot, entry.leg)
        if row == NO_GOAL_ROW or entry.forced != NONE:
            continue
        depth = escorts.depths[window.legs[entry.leg].goal]
        if entry.overdue or depth >= _DEEP:
            near = FOREVER if entry.overdue else depth + LENGTH
            moves = lay_route(window, escorts.survey, row, window.paths[robot, 0], near)
            if moves > 0:
                count += _escort(window, escorts, robot, row, moves)
        if count == _MAX_ESCORTS:
            break
    enforce(window, escorts.halted)


@routine
def end_step(window: Window, escorts: Escorts) -> None:
    """Lift the bars, and send the robots that are about to reach a goal to the back of the order."""
    fill(window.barred, NONE)
    fill(escorts.claimed, False)
    waiting = served = 0
    for robot in escorts.order:
        if window.legs[window.robots[robot].leg].goal == window.paths[robot, 1]:
            escorts.halted[served], window.robots[robot].overdue = robot, False
            served += 1
        else:
            escorts.order[waiting] = robot
            waiting += 1
    for place in range(served):
        escorts.order[waiting + place] = escorts.halted[place]


@routine
def _escort(window: Window, escorts: Escorts, robot: int, row: int, moves: int) -> bool:
    """One step along the route that is laid. False if the robot is left to the window's search."""
    survey, entry = escorts.survey, window.robots[robot]
    route, spares = survey.route, survey.spares
    in_the_way = count_spares(window, survey, robot, 0, moves) < 0
    if in_the_way:
        moves = _lay_way_to_wait(window, escorts, robot, row)
        if moves == NONE:
            return False
    least = spares[1]
    for index in range(2, moves + 1):
        least = min(least, spares[index])
        if spares[index] <= 0 and window.barred[route[index]] == NONE:
            window.barred[route[index]] = route[index - 1]
    if least > 0 and not (entry.overdue or in_the_way):
        return False
    entry.forced = route[0]  # so that those who make way for it do not push it
    for index in range(2, moves + 1):
        if spares[index] < 0:
            _push(window, escorts, route[index], route[index - 1], moves)
    entry.forced = NONE
    pushing = window.occupants[route[1], 0] != NONE
    may_go_on = least >= 0 or count_spares(window, survey, robot, 1, moves) >= pushing
    if not (may_go_on and _push(window, escorts, route[0], route[1], moves)):
        _force(window, escorts, route[0], route[0])
    return True


@routine
def _lay_way_to_wait(window: Window, escorts: Escorts, robot: int, row: int) -> int:
    """Lay and survey a route to the nearest vertex that the robot can get to, and from which it can go on."""
    survey, parent, queue = escorts.survey, escorts.parent, escorts.queue
    start = window.paths[robot, 0]
    queue[0], parent[start], head, tail, found = start, start, 0, 1, NONE
    while head < min(tail, _MAX_WAITING_PLACES) and found == NONE:
        here = queue[head]
        head += 1
        for onto in window.exits[here]:
            if onto != NONE and parent[onto] == NONE:
                parent[onto], queue[tail] = here, onto
                tail += 1
        moves = lay_route(window, survey, row, here, FOREVER) if here != start else NONE
        # Only a place that it will turn back from will do, or those that it pushes would still be ahead.
        aside = moves > 0 and (
            survey.route[1] == parent[here] or not _is_on(window.exits[here], parent[here])
        )
        taken = window.occupants[here, 0] != NONE
        if aside and count_spares(window, survey, robot, 0, moves) >= taken:
            moves = _lay_way_from(parent, here, survey.route)
            found = moves if count_spares(window, survey, robot, 0, moves) >= 0 else NONE
    forget(parent, queue[:tail])
    return found


@inlined
def _lay_way_from(parent: Ints, last: int, route: Ints) -> int:
    moves, here = 0, last
    while parent[here] != here:
        moves, here = moves + 1, parent[here]
    for index in range(moves, -1, -1):
        route[index], last = last, parent[last]
    return moves


@routine
def _push(window: Window, escorts: Escorts, origin: int, first: int, moves: int) -> bool:
    """Move the robot on `origin` to `first`, and those in front of it on towards the nearest free vertex.

    Without following only the foremost can move, and the rest wait their turn.
    """
    parent, queue, robot = escorts.parent, escorts.queue, window.occupants[origin, 0]
    if robot == NONE or window.robots[robot].forced != NONE:
        return False
    queue[0], parent[origin], head, tail, end, before_end = origin, origin, 0, 1, NONE, NONE
    while head < tail and end == NONE:
        here = queue[head]
        head += 1
        for onto in window.exits[here]:
            if onto == NONE or (onto != first if here == origin else onto == here):
                continue
            if escorts.claimed[onto] or window.barred[onto] == here:
                continue
            closes_ring = onto == origin and here != first and window.rules.following
            if closes_ring or _is_free(window, here, onto):
                if end == NONE or not _is_on(escorts.survey.route[1 : moves + 1], onto):
                    end, before_end = onto, here
            elif parent[onto] == NONE and window.robots[window.occupants[onto, 0]].forced == NONE:
                parent[onto], queue[tail] = here, onto
                tail += 1
    onto, here = end, before_end
    while onto != NONE:
        _force(window, escorts, here, onto)
        if here == origin:
            break
        onto, here = here if window.rules.following else parent[here], parent[here]
    forget(parent, queue[:tail])
    return end != NONE


@inlined
def _is_free(window: Window, here: int, onto: int) -> bool:
    """Whether a vertex is empty, or is being left in a way that can be followed."""
    occupant = window.occupants[onto, 0]
    if occupant == NONE:
        return True
    leaving_for = np.int64(window.robots[occupant].forced)
    return bool(window.rules.following and leaving_for not in (NONE, np.int64(here), np.int64(onto)))


@inlined
def _is_on(route: Ints, vertex: int) -> bool:
    found = False
    for stop in route:
        found |= stop == vertex
    return found


@inlined
def _force(window: Window, escorts: Escorts, here: int, onto: int) -> None:
    window.robots[window.occupants[here, 0]].forced, escorts.claimed[onto] = onto, True
