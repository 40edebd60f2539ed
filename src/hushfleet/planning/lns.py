"""Improving a plan by replanning a few robots at a time: large-neighbourhood search (Li et al. 2021)."""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import bare_kernel, inline_kernel, inlined, routine
from hushfleet.planning.primitives import draw
from hushfleet.planning.reservations import (
    Reservations,
    add_visit,
    book,
    cancel,
    drop_visits,
    in_the_way,
    new_reservations,
)
from hushfleet.planning.sipp import Finder, ask, find, new_finder, trace
from hushfleet.planning.team import Team, leg_after, option, remaining
from hushfleet.planning.vocabulary import FOREVER, MAX_STEPS, NONE, Ints, Record, Records, record, variables

# Of a robot's two rows of `paths`, `row` holds its path and the other its draft.
PATH = record("row length cost draft_length draft_cost")
_SPARE_STEPS = 64
_MAX_GROUP = 8
_WALKS = 4
_FRESH_STARTS = 8
_PATIENCE = 100  # groups in a row without gain, for each delayed robot, before giving up


class Incumbent(NamedTuple):
    state: Record
    paths: Ints  # [2 * robots, steps]
    entries: Records  # [robots]
    table: Reservations
    group: Ints  # the robots being replanned, in order


class Improver:
    """Holds a conflict-free plan at all times, and can be run in instalments."""

    def __init__(self, team: Team, vertices: Ints, horizon: int | None, meter: Record) -> None:
        robots, columns = vertices.shape
        room = columns if horizon else min(columns + _SPARE_STEPS, MAX_STEPS + 1)
        paths = np.empty((2 * robots, max(room, columns)), np.int32)
        paths[::2, :columns] = vertices
        self._team, self._meter, self._horizon = team, meter, horizon
        self._finder = new_finder(len(team.exits))
        self._plan = Incumbent(
            variables("horizon excess booked fresh_starts failures size drafted slack"),
            paths,
            np.zeros(robots, PATH),
            new_reservations(len(team.exits), min(2**27, 8 * paths.size + 8 * len(team.exits))),
            np.argsort(team.robots["shortest"], kind="stable"),
        )
        self._plan.state["horizon"] = horizon or FOREVER
        _measure(team, self._plan, columns)

    def run(self, until: int, limit: int) -> bool:
        """Improve until the meter reads `until`, of `limit` in all. True once more work seems futile."""
        return _improve(self._team, self._plan, self._finder, self._meter, until, limit)

    def cost(self) -> int:
        return int(self._plan.entries["cost"].sum())

    def all_finish(self) -> bool:
        return bool(self._plan.entries["cost"].max() <= self._plan.state["horizon"])

    def vertices(self) -> Ints:
        entries = self._plan.entries
        steps = np.arange(self._horizon + 1 if self._horizon else entries["length"].max(), dtype=np.int32)
        return self._plan.paths[entries["row"][:, None], np.minimum(steps, entries["length"][:, None] - 1)]


@bare_kernel
def _measure(team: Team, plan: Incumbent, columns: int) -> None:
    for robot in range(len(team.robots)):
        entry, path, leg = plan.entries[robot], plan.paths[2 * robot], team.robots[robot].first_leg
        entry.row, entry.length = 2 * robot, 1
        for step in range(1, columns):
            if path[step] != path[step - 1]:
                entry.length, leg = step + 1, leg_after(team, leg, path[step])
        left = remaining(team, leg, path[columns - 1])
        entry.cost = plan.state.horizon + left if left else entry.length - 1
        plan.state.excess += entry.cost - team.robots[robot].shortest


@bare_kernel
def _improve(team: Team, plan: Incumbent, finder: Finder, meter: Record, until: int, limit: int) -> bool:
    state, robots = plan.state, len(team.robots)
    if not state.booked:
        for robot in range(robots):
            book(plan.table, robot, _path(plan, robot))
        state.booked = True
    while meter.work < until:
        # Planning everyone afresh, shortest path first, is the largest gain where there is room for it.
        afresh = state.fresh_starts < _FRESH_STARTS
        if state.size == 0:
            if state.excess == 0 or state.failures > _PATIENCE * min(robots, state.excess):
                return True
            if afresh:
                state.size = robots
            else:
                _choose_group(team, plan, meter)
            _withdraw_group(team, plan, meter)
        if not _draft_next(team, plan, finder, meter):
            _restore_group(team, plan)
            if afresh:  # try again with the robot that was stuck in front
                state.fresh_starts += 1 if meter.work < limit // 4 else _FRESH_STARTS
                for place in range(state.drafted, 0, -1):
                    plan.group[place], plan.group[place - 1] = plan.group[place - 1], plan.group[place]
        elif state.drafted == state.size:
            _adopt_drafts(plan)
            state.fresh_starts = _FRESH_STARTS
    return False


@inline_kernel
def _path(plan: Incumbent, robot: int) -> Ints:
    return plan.paths[plan.entries[robot].row][: plan.entries[robot].length]


@inline_kernel
def _draft(plan: Incumbent, robot: int) -> Ints:
    return plan.paths[plan.entries[robot].row ^ 1][: plan.entries[robot].draft_length]


@routine
def _withdraw_group(team: Team, plan: Incumbent, meter: Record) -> None:
    """Take the group out of the reservations, all but its starts. Its delays are the slack for its drafts."""
    plan.state.drafted = plan.state.slack = 0
    for robot in plan.group[: plan.state.size]:
        cancel(plan.table, robot, _path(plan, robot))
        add_visit(plan.table, team.robots[robot].start, 0, 0, robot, NONE)
        plan.state.slack += plan.entries[robot].cost - team.robots[robot].shortest
        meter.work += plan.entries[robot].length


@routine
def _draft_next(team: Team, plan: Incumbent, finder: Finder, meter: Record) -> bool:
    robot = plan.group[plan.state.drafted]
    entry, max_cost = plan.entries[robot], team.robots[robot].shortest + plan.state.slack
    if plan.state.horizon == FOREVER:
        max_cost = min(max_cost, plan.paths.shape[1] - 1)
    drop_visits(plan.table, team.robots[robot].start, robot)
    query = ask(finder, robot, team.delay, 0, max_cost)
    query.horizon, query.first_slot = plan.state.horizon, draw(meter, team.exits.shape[1])
    entry.draft_cost = find(team, plan.table, finder, meter)
    if entry.draft_cost == FOREVER:
        return False
    entry.draft_length = trace(finder, plan.paths[entry.row ^ 1])
    book(plan.table, robot, _draft(plan, robot))
    plan.state.slack -= entry.draft_cost - team.robots[robot].shortest
    plan.state.drafted += 1
    return True


@routine
def _adopt_drafts(plan: Incumbent) -> None:
    state = plan.state
    for robot in plan.group[: state.size]:
        entry = plan.entries[robot]
        entry.row, entry.length, entry.cost = entry.row ^ 1, entry.draft_length, entry.draft_cost
    state.excess -= state.slack
    state.size, state.failures = 0, 0 if state.slack else state.failures + 1


@routine
def _restore_group(team: Team, plan: Incumbent) -> None:
    state = plan.state
    for robot in plan.group[: state.drafted]:
        cancel(plan.table, robot, _draft(plan, robot))
    for robot in plan.group[: state.size]:
        drop_visits(plan.table, team.robots[robot].start, robot)
        book(plan.table, robot, _path(plan, robot))
    state.size, state.failures = 0, state.failures + 1


@routine
def _choose_group(team: Team, plan: Incumbent, meter: Record) -> None:
    """A robot drawn in proportion to its delay, and some of those that keep it from a quicker path."""
    ticket, robot = draw(meter, plan.state.excess), NONE
    while ticket >= 0:
        robot += 1
        ticket -= plan.entries[robot].cost - team.robots[robot].shortest
    meter.work += 1 + robot // 32
    plan.group[0], plan.state.size = robot, 1
    size = min(2 + draw(meter, _MAX_GROUP - 1), len(team.robots))
    for _ in range(_WALKS):
        if plan.state.size < size:
            _gather_blockers(team, plan, meter, robot, size)
            robot = plan.group[draw(meter, plan.state.size)]
    for place in range(2, plan.state.size):
        other = 1 + draw(meter, place)
        plan.group[place], plan.group[other] = plan.group[other], plan.group[place]


@routine
def _gather_blockers(team: Team, plan: Incumbent, meter: Record, robot: int, size: int) -> None:
    """Walk at random from a point on a robot's path, along moves that could still beat its cost."""
    path, leg, slots = _path(plan, robot), team.robots[robot].first_leg, team.exits.shape[1] + 1
    step = draw(meter, len(path)) * draw(meter, 2)
    for vertex in path[1 : step + 1]:
        leg = leg_after(team, leg, vertex)
    here = path[step]
    while plan.state.size < size and step < plan.state.horizon:
        step += 1
        meter.work += 1
        onto, seen = NONE, 0
        for slot in range(slots):
            candidate = option(team, here, slot)
            if candidate != NONE and step + remaining(team, leg, candidate) < plan.entries[robot].cost:
                seen += 1
                onto = candidate if draw(meter, seen) == 0 else onto
        if onto == NONE:
            return
        shelf = plan.table.shelves[onto]
        until = FOREVER if remaining(team, leg, onto) == 0 else step
        for slot in range(shelf.first, shelf.first + shelf.count):
            visit = plan.table.visits[slot]
            if plan.state.size < size and in_the_way(visit, here, step, until, team.delay):
                _enlist(plan, visit.robot)
        here, leg = onto, leg_after(team, leg, onto)


@inlined
def _enlist(plan: Incumbent, robot: int) -> None:
    for place in range(plan.state.size):
        if plan.group[place] == robot:
            return
    plan.group[plan.state.size] = robot
    plan.state.size += 1
