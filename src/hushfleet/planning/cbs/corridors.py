"""Corridor reasoning: of two robots that meet head-on, one waits for the other to pass, or goes round."""

from hushfleet.kernels import inlined, routine
from hushfleet.planning.cbs.store import Store, bar, impose, position
from hushfleet.planning.sipp import ask, find
from hushfleet.planning.team import Team, degree, remaining
from hushfleet.planning.vocabulary import FOREVER, NONE, Record


@routine
def corridor_rules(team: Team, store: Store, one: Record, other: Record, step: int) -> tuple[int, int]:
    """New rules for each robot, if they use a lane in opposite directions around `step`; else NONE.

    A single lane counts as a corridor, wherever it is.
    """
    vertex = position(store, one, step)
    origin = _came_from(store, one, step)
    if origin != NONE and (origin == position(store, other, step) or origin == _goes_to(store, other, step)):
        rear, front = origin, vertex
    elif _goes_to(store, one, step) == _came_from(store, other, step) != NONE:
        rear, front = vertex, _goes_to(store, one, step)
    else:
        return NONE, NONE
    if not store.state.two_way:
        return NONE, NONE
    one_last, one_exit, ahead = _follow(team, one, other, rear, front)
    other_last, other_exit, behind = _follow(team, other, one, front, rear)
    if one_exit == other_exit:
        return NONE, NONE
    passage = ahead + behind + 1 + team.delay
    one_visit, other_visit = _first_visit(store, one, one_exit), _first_visit(store, other, other_exit)
    if max(one_visit, other_visit) == FOREVER:
        return NONE, NONE
    one_until = _earliest(team, store, other, other_exit, NONE, other_visit) + passage
    other_until = _earliest(team, store, one, one_exit, NONE, one_visit) + passage
    one_until = min(one_until, _earliest(team, store, one, one_exit, one_last, one_until) - 1)
    other_until = min(other_until, _earliest(team, store, other, other_exit, other_last, other_until) - 1)
    if one_visit > one_until or other_visit > other_until:
        return NONE, NONE
    return bar(store, one.rules, one_exit, 0, one_until), bar(store, other.rules, other_exit, 0, other_until)


@inlined
def _came_from(store: Store, route: Record, step: int) -> int:
    for earlier in range(min(step, route.cost) - 1, -1, -1):
        if position(store, route, earlier) != position(store, route, step):
            return position(store, route, earlier)
    return NONE


@inlined
def _goes_to(store: Store, route: Record, step: int) -> int:
    for later in range(step + 1, route.cost + 1):
        if position(store, route, later) != position(store, route, step):
            return position(store, route, later)
    return NONE


@inlined
def _first_visit(store: Store, route: Record, vertex: int) -> int:
    for step in range(route.cost + 1):
        if position(store, route, step) == vertex:
            return step
    return FOREVER


@routine
def _follow(team: Team, route: Record, oncoming: Record, rear: int, front: int) -> tuple[int, int, int]:
    """Go on to the corridor's end, or to a start or the robot's goal: the last lane, and the lanes added."""
    robot, added, began = team.robots[route.robot], 0, rear
    ends = (robot.start, team.robots[oncoming.robot].start, team.legs[robot.last_leg].goal)
    while degree(team, front) == 2 and front != began and front not in ends:
        onward = NONE
        for slot in range(team.exits.shape[1]):
            if team.exits[front, slot] != NONE and team.exits[front, slot] != rear:
                onward = team.exits[front, slot]
        rear, front, added = front, onward, added + 1
    return rear, front, added


@routine
def _earliest(team: Team, store: Store, route: Record, vertex: int, shut_from: int, latest: int) -> int:
    """The first step, up to `latest`, at which a robot can be at a vertex; else FOREVER."""
    impose(store, route.rules)
    most = latest + remaining(team, team.robots[route.robot].first_leg, vertex)
    query = ask(store.finder, route.robot, 0, 0, most)
    query.halt_at, query.shut_from = vertex, shut_from
    return find(team, store.barred, store.finder, store.meter)
