"""A problem as the kernels see it. The way from one goal to the next is a *leg*."""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inlined
from hushfleet.planning.assignment import assign_evenly
from hushfleet.planning.bfs import UNREACHABLE
from hushfleet.planning.distances import Atlas
from hushfleet.planning.problem import Problem
from hushfleet.planning.vocabulary import MAX_STEPS, NONE, Ints, Records, record

ROBOT = record("start first_leg last_leg shortest")
LEG = record("goal row rest")  # `row` of the distance table; `rest` is the length of the later legs
SEARCHING, FOUND, EXHAUSTED = range(3)  # how a search stands


class Team(NamedTuple):
    exits: Ints  # [vertices, slots]
    distances: Ints  # [rows, vertices]
    robots: Records  # in canonical order
    legs: Records
    delay: int  # two robots' visits to a vertex lie more than this many steps apart


def pack(problem: Problem, atlas: Atlas, order: list[int], delay: int, windowed: bool) -> tuple[Team, int]:
    """The team, and the sum of its robots' shortest paths. Refuses goals that are out of reach."""
    targets = [goal for goals in problem.goals for goal in goals]
    row_of = atlas.rows(targets)
    sequences = _assigned_goals(problem, atlas, order, row_of) if problem.anonymous else problem.goals
    if windowed:  # a robot that is cut off from its first goal takes its start as its goal
        firsts = zip(problem.starts, sequences, strict=True)
        stuck = [
            start for start, goals in firsts if atlas.distances.item(row_of[goals[0]], start) > MAX_STEPS
        ]
        row_of = atlas.rows(targets + stuck)
    legs: list[tuple[int, int, int]] = []
    robots, total = [], 0
    for robot in order:
        start = here = problem.starts[robot]
        reached, length = [], 0
        for goal in sequences[robot]:
            farther = length + atlas.distances.item(row_of[goal], here)
            if farther > MAX_STEPS:
                if windowed:
                    break
                raise _out_of_reach(problem, robot, here, goal, farther - length)
            if goal != here:
                here, length = goal, farther
                reached.append((goal, length))
        first_leg = len(legs)
        legs += [(goal, row_of[goal], length - so_far) for goal, so_far in reached or [(start, 0)]]
        robots.append((start, first_leg, len(legs) - 1, length))
        total += length
    return Team(atlas.exits, atlas.distances, np.array(robots, ROBOT), np.array(legs, LEG), delay), total


def _assigned_goals(
    problem: Problem, atlas: Atlas, order: list[int], row_of: dict[int, int]
) -> list[list[int]]:
    goals = sorted(goals[0] for goals in problem.goals)
    steps = atlas.distances[np.ix_([row_of[goal] for goal in goals], [problem.starts[r] for r in order])]
    costs = np.ascontiguousarray(steps.T, np.int64)
    costs[costs == UNREACHABLE] *= len(goals)  # dearer than any assignment that can be driven
    column_of = dict(zip(order, assign_evenly(costs).tolist(), strict=True))
    return [[goals[column_of[robot]]] for robot in range(len(order))]


def _out_of_reach(problem: Problem, robot: int, here: int, goal: int, steps: int) -> Exception:
    whose = f"robot {problem.name(robot)}'s goal {problem.describe(goal)}"
    if steps == UNREACHABLE:
        return problem.refusal(f"{whose} is unreachable from {problem.describe(here)}; move it or open a way")
    return problem.refusal(f"{whose} lies beyond the limit of {MAX_STEPS:,} steps; give fewer goals at once")


@inlined
def remaining(team: Team, leg: int, vertex: int) -> int:
    """The fewest steps from a vertex through this leg's goal and all later ones."""
    return team.distances[team.legs[leg].row, vertex] + team.legs[leg].rest


@inlined
def leg_after(team: Team, leg: int, vertex: int) -> int:
    """The leg that a robot is on once it has stepped onto a vertex."""
    return leg + (vertex == team.legs[leg].goal and team.legs[leg].rest > 0)


@inlined
def option(team: Team, vertex: int, slot: int) -> int:
    """Where a slot leads. The slot after the last is to stay."""
    return team.exits[vertex, slot] if slot < team.exits.shape[1] else vertex


@inlined
def degree(team: Team, vertex: int) -> int:
    count = 0
    for slot in range(team.exits.shape[1]):
        count += team.exits[vertex, slot] != NONE
    return count


@inlined
def stranded(team: Team, leg: int, vertex: int) -> bool:
    """Whether one-way lanes leave no way from a vertex to the leg's goal."""
    return team.distances[team.legs[leg].row, vertex] == UNREACHABLE
