"""An independent check of a blueprint. It shares no code with the solvers."""

from collections.abc import Iterator

from hushfleet.planning.problem import Problem
from hushfleet.planning.solution import Solution


def validate(problem: Problem, blueprint: Solution) -> list[str]:
    """Every way in which a blueprint breaks the rules that it was planned under. Empty if it is sound."""
    rows: list[list[int]] = blueprint.vertices.tolist()
    if len(rows) != len(problem.starts) or not rows[0]:
        return [f"the blueprint ({blueprint.status}) does not hold a route for each robot"]
    if not all(0 <= vertex < len(problem.roadmap) for row in rows for vertex in row):
        return ["a route leaves the map"]
    faults = [*_illegal_moves(problem, rows), *_conflicts(problem, rows, blueprint.delay_tolerance)]
    if blueprint.horizon is None:
        faults += _missed_goals(problem, rows)
        cost = sum(max((t for t in range(1, len(row)) if row[t] != row[t - 1]), default=0) for row in rows)
        if cost != blueprint.sum_of_costs:
            faults.append(f"the routes cost {cost}, not {blueprint.sum_of_costs}")
        if blueprint.lower_bound > cost or (blueprint.status == "optimal" and blueprint.lower_bound < cost):
            faults.append(f"a {blueprint.status} cost of {cost} belies the bound {blueprint.lower_bound}")
    return faults


def _illegal_moves(problem: Problem, rows: list[list[int]]) -> Iterator[str]:
    exits = problem.roadmap.neighbours.tolist()
    for robot, row in enumerate(rows):
        if row[0] != problem.starts[robot]:
            yield f"robot {problem.name(robot)} does not begin at its start"
        for step in range(1, len(row)):
            if row[step] != row[step - 1] and row[step] not in exits[row[step - 1]]:
                yield f"robot {problem.name(robot)} jumps to {problem.describe(row[step])} at step {step}"


def _missed_goals(problem: Problem, rows: list[list[int]]) -> Iterator[str]:
    if problem.anonymous:
        if sorted(row[-1] for row in rows) != sorted(goals[0] for goals in problem.goals):
            yield "the robots do not end on the goals"
        return
    for robot, (row, goals) in enumerate(zip(rows, problem.goals, strict=True)):
        waiting = goals[::-1]
        for vertex in row:
            while waiting and waiting[-1] == vertex:
                waiting.pop()
        if waiting or row[-1] != goals[-1]:
            yield f"robot {problem.name(robot)} does not visit its goals in order and end on the last"


def _conflicts(problem: Problem, rows: list[list[int]], delay_tolerance: int) -> Iterator[str]:
    last_seen: dict[int, tuple[int, int]] = {}
    for step in range(len(rows[0])):
        moves: dict[tuple[int, int], int] = {}
        for robot, row in enumerate(rows):
            before, here = row[max(step - 1, 0)], row[step]
            other, when = last_seen.get(here, (robot, step))
            if other != robot and step - when <= delay_tolerance:
                yield (
                    f"robot {problem.name(robot)} is at {problem.describe(here)} at step {step}, "
                    f"and robot {problem.name(other)} at step {when}"
                )
            if here != before and (here, before) in moves:
                other = moves[here, before]
                yield f"robots {problem.name(other)} and {problem.name(robot)} swap at step {step}"
            last_seen[here] = (robot, step)
            moves[before, here] = robot
