"""Routes for a fleet whose goals never run out. The same arguments always give the same routes.

The fleet is rolled forward a step at a time. At each step, escorts are served first, then every robot's path
through a short window is improved, and then all take the first move of theirs.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from hushfleet.kernels import bare_kernel
from hushfleet.planning.bfs import UNREACHABLE
from hushfleet.planning.cost_tables import NO_GOAL_ROW, CostTables
from hushfleet.planning.lanes import draw_lanes
from hushfleet.planning.lifelong.annealing import Chain, anneal, new_chain, straighten
from hushfleet.planning.lifelong.escort import Escorts, direct_traffic, end_step, new_escorts
from hushfleet.planning.lifelong.passages import dead_end_depths
from hushfleet.planning.lifelong.window import COLUMNS, HELD_ROW, LEG, LENGTH, ROBOT, Window, advance
from hushfleet.planning.primitives import new_meter
from hushfleet.planning.vocabulary import FOREVER, NONE, Ints, Record, Records, variables

EFFORT = 100  # work at each step for each robot that others delay
_MOST_DELAYED = 400  # more delayed robots than this share the work of so many, which bounds a step's time
_FIRST_STEP = 3  # it starts from no paths at all, and gets so many times the work
_WEIGHT, _WEIGHTS = 8, 4  # a robot's least weight, and how many different ones there are
_LEAST_PATIENCE = 16  # steps; a mean trip is added
_OVERDUE = 4  # a robot that has waited for so many times its patience is escorted
_MAX_URGENCY = 8


class Jobs(NamedTuple):
    """What the robots are to do, with an entry for each.

    A robot visits its goals in order. One that is where the robot already stands holds it there for a step.
    After the last, or before one that it cannot reach, it is idle: it moves only to make way.
    """

    starts: Sequence[int]
    goals: Sequence[Sequence[int]]
    waits: Ints  # steps since the robot last reached a goal


class Traffic:
    """The planner for one floor and fleet size. It keeps nothing between plans but tables of costs.

    `exits` is [vertices, slots], and goals are expected at `stations`. A robot heeds `sight` goals at once.
    """

    def __init__(
        self, exits: Ints, stations: Ints, robots: int, following: bool, sight: int = FOREVER
    ) -> None:
        lanes = draw_lanes(exits, stations, robots)
        self._tables = CostTables(exits, lanes.costs)
        self._following, self._sight = following, sight
        self._patience = _LEAST_PATIENCE + lanes.trip
        self._exits = np.column_stack([exits, np.arange(len(exits))]).astype(np.int32)
        # Within the window, traffic is planned for and not just expected, so half its price is dropped.
        self._costs = np.pad((lanes.costs + lanes.unit) // 2, ((0, 0), (0, 1))).astype(np.int32)
        self._wait = lanes.wait
        self._depths = dead_end_depths(exits)

    def plan(
        self, jobs: Jobs, closed: Collection[int], steps: int, *, used: int, seed: int, effort: int = EFFORT
    ) -> Ints:
        """Vertices [steps + 1, robots], of which only the first `used` steps are expected to be driven.

        The rest are the last window's paths as they stand, which costs nothing.
        """
        window, meter = self._window(jobs, closed, steps), new_meter()
        meter["draws"] = seed % 2**30 << 32
        order = np.argsort(-jobs.waits, kind="stable").astype(np.int32)
        escorts = new_escorts(self._tables.network, self._depths, order)
        vertices = np.empty((steps + 1, len(order)), np.int32)
        vertices[0] = jobs.starts
        efforts = np.full(min(steps, used), effort)
        efforts[0] *= _FIRST_STEP
        _roll(window, escorts, new_chain(window), meter, efforts, vertices)
        return vertices

    def _window(self, jobs: Jobs, closed: Collection[int], steps: int) -> Window:
        starts, exits = np.array(jobs.starts, np.int32), self._exits
        self._tables.begin(closed)
        if closed:
            exits = np.where(self._tables.closed[exits], np.int32(NONE), exits)
        robots = np.zeros(len(starts), ROBOT)
        legs, robots["leg"] = self._legs(jobs, steps)
        robots["forced"], robots["overdue"] = NONE, jobs.waits >= _OVERDUE * self._patience
        # Of two robots that meet head on, one should be the heavier, or neither would give way.
        variety = (np.arange(len(starts)) + legs["goal"][robots["leg"]]) % _WEIGHTS
        robots["weight"] = (_WEIGHT + variety) * np.clip(jobs.waits // self._patience, 1, _MAX_URGENCY)
        rules = variables("following wait sight")
        rules["following"], rules["wait"], rules["sight"] = self._following, self._wait, self._sight
        paths = np.repeat(starts[:, None], COLUMNS, axis=1)
        occupants = np.full((len(exits), COLUMNS), NONE, np.int16)
        occupants[starts, : LENGTH + 1] = np.arange(len(starts))[:, None]
        barred = np.full(len(exits), NONE, np.int32)
        return Window(
            exits, self._costs, self._tables.costs_to, robots, legs, paths, occupants, barred, rules
        )

    def _legs(self, jobs: Jobs, steps: int) -> tuple[Records, list[int]]:
        """All robots' legs, and the first of each. Goals too far off to matter get no leg, and no table."""
        tables, reach = self._tables, 2 * self._wait * (steps + LENGTH)
        legs: list[tuple[int, int]] = []
        firsts = []
        for start, goals in zip(jobs.starts, jobs.goals, strict=True):
            firsts.append(len(legs))
            here, spent = start, 0
            for goal in goals:
                row = HELD_ROW if goal == here else tables.row(goal)
                cost = 0 if goal == here else tables.costs_to.item(row, here)
                if cost == UNREACHABLE:
                    break
                legs.append((goal, row))
                here, spent = goal, spent + cost
                if spent > reach:
                    break
            legs.append((NONE, NO_GOAL_ROW))
        return np.array(legs, LEG), firsts


@bare_kernel
def _roll(
    window: Window, escorts: Escorts, chain: Chain, meter: Record, efforts: Ints, vertices: Ints
) -> None:
    for step in range(len(vertices) - 1):
        if step < len(efforts):
            for robot in window.robots:
                robot.last_leg = robot.leg + window.rules.sight - 1
            direct_traffic(window, escorts)
            delayed = straighten(window, chain, meter)
            anneal(window, chain, meter, efforts[step] * min(delayed, _MOST_DELAYED))
            end_step(window, escorts)
        advance(window)
        for robot in range(len(window.robots)):
            vertices[step + 1, robot] = window.paths[robot, 0]
