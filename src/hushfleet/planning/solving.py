"""The planner's entry point: which searches run, in what order, and for how much work."""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import NamedTuple

import numpy as np

from hushfleet.errors import InputError
from hushfleet.maps import load_map
from hushfleet.planning.blueprint import Blueprint, Status
from hushfleet.planning.cbs.search import OptimalSearch
from hushfleet.planning.distances import Atlas, atlas_of
from hushfleet.planning.jit import Ints, OutOfRoom, Record
from hushfleet.planning.lacam import JointSearch, roll_out
from hushfleet.planning.lns import Improver
from hushfleet.planning.primitives import new_meter
from hushfleet.planning.problem import Problem
from hushfleet.planning.spacing import space_out
from hushfleet.planning.team import EXHAUSTED, FOUND, SEARCHING, Team, pack

DEFAULT_BUDGETS = {"auto": 20_000_000, "cbs": 1_000_000_000}
WINDOW_BUDGET_PER_ROBOT = 3_000
MAX_DELAY_TOLERANCE = 100
MAX_HORIZON = 1_000
_FIRST_PLAN_WORK = 200_000_000  # a first plan is sought whatever the budget
_TRIAL_WORK = 2_000_000  # what CBS may spend before asking whether there is any plan
_MAX_ROBOTS_FOR_TRIAL = 200
_INSTALMENT = 1_000_000  # Ctrl-C is noticed between instalments


class _Result(NamedTuple):
    status: Status
    lower_bound: int
    cost: int | None = None
    plan: Ints | None = None


def solve(
    problem: Problem,
    solver: str = "auto",
    *,
    following: bool = True,
    delay_tolerance: int = 0,
    horizon: int | None = None,
    budget: int | None = None,
) -> Blueprint:
    """Plan conflict-free routes. The same arguments always give the same blueprint.

    - `solver`: `cbs` gives the least sum of costs. `auto` gives the best plan that its budget allows.
    - `following=False` forbids moving into a cell that another robot has just left.
    - `delay_tolerance=k` keeps the plan safe while no robot is more than k steps late. 1 forbids following.
    - `horizon=H` plans only the next H steps, and always succeeds: `vertices` has H + 1 columns. Robots may
      then share last goals, and a goal that cannot be reached ends its robot's sequence.
    - `budget` is counted in work, of which a core does some 20 million units a second. With 0, `auto`
      returns its first plan.
    """
    if solver not in DEFAULT_BUDGETS:
        raise InputError(f"solver is {solver!r}; use auto or cbs")
    _check_range("delay_tolerance", delay_tolerance, 0, MAX_DELAY_TOLERANCE)
    if budget is None:
        budget = DEFAULT_BUDGETS[solver] if horizon is None else WINDOW_BUDGET_PER_ROBOT * len(problem)
    _check_range("budget", budget, 0, 2**60)
    if horizon is not None:
        _check_range("horizon", horizon, 1, MAX_HORIZON)
        if solver != "auto":
            raise InputError("only the auto solver plans to a horizon; leave out one of the two")

    atlas, order, meter = atlas_of(problem.roadmap), problem.canonical_order(), new_meter()
    delay = max(int(delay_tolerance), 0 if following else 1)
    team, shortest = pack(problem, atlas, order, delay, windowed=horizon is not None)
    if horizon is not None:
        result = _improve(team, roll_out(team, horizon, meter), shortest, horizon, meter, budget)
    elif solver == "cbs":
        result = _solve_optimally(team, atlas, shortest, meter, budget)
    else:
        result = _solve_well(team, atlas, shortest, meter, budget)

    vertices = np.empty((len(order), 0), np.int32) if result.plan is None else result.plan
    if problem.names is not None:
        vertices = vertices[np.argsort(order)]
    work = int(meter["work"])
    return Blueprint(problem, result.status, result.cost, result.lower_bound, vertices, work, delay, horizon)


def warm_up() -> None:
    """Compile every kernel of the planner, or load it from the cache."""
    roadmap = load_map("...\n#.#")
    solve(Problem(roadmap, [0, 2], [2, 0]), "cbs")
    solve(Problem(roadmap, [0, 2], [2, 0]), following=False, budget=0)
    solve(Problem(roadmap, [0, 2], [2, 3], anonymous=True), horizon=4)


def _check_range(name: str, value: int, least: int, most: int) -> None:
    if not (isinstance(value, int | Integral) and least <= value <= most):
        raise InputError(f"{name} is {value!r}; it must be a whole number from {least} to {most:,}")


def _run(search: Callable[[int], bool], meter: Record, until: int) -> bool:
    """Run a search until it is settled or the meter reads `until`. False if it ran out of memory."""
    try:
        while meter["work"] < until and not search(min(until, int(meter["work"]) + _INSTALMENT)):
            pass
    except OutOfRoom:
        return False
    return True


def _verdict(search: OptimalSearch, shortest: int) -> _Result:
    if search.status == FOUND:
        return _Result("optimal", search.lower_bound, search.lower_bound, search.plan())
    if search.status == EXHAUSTED:
        return _Result("unsolvable", shortest)
    return _Result("budget", max(shortest, search.lower_bound))


def _solve_optimally(team: Team, atlas: Atlas, shortest: int, meter: Record, budget: int) -> _Result:
    search = OptimalSearch(team, atlas, meter)
    has_room = _run(search.run, meter, min(budget, _TRIAL_WORK))
    if search.status == SEARCHING and meter["work"] < budget:
        # CBS would never end on a problem that has no plan.
        if (
            _first_plan(team, shortest, meter, min(budget, meter["work"] + _TRIAL_WORK)).status
            == "unsolvable"
        ):
            return _Result("unsolvable", shortest)
        if has_room:
            _run(search.run, meter, budget)
    return _verdict(search, shortest)


def _solve_well(team: Team, atlas: Atlas, shortest: int, meter: Record, budget: int) -> _Result:
    result = _Result("budget", shortest)
    if budget > 0 and len(team.robots) <= _MAX_ROBOTS_FOR_TRIAL:
        search = OptimalSearch(team, atlas, meter)
        _run(search.run, meter, budget // 5)
        result = _verdict(search, shortest)
    if result.status == "budget":
        result = _first_plan(team, result.lower_bound, meter, max(budget, _FIRST_PLAN_WORK))
        if result.plan is not None:
            result = _improve(team, result.plan, result.lower_bound, None, meter, budget)
    return result


def _first_plan(team: Team, lower_bound: int, meter: Record, until: int) -> _Result:
    search = JointSearch(team, meter)
    _run(search.run, meter, until)
    if search.status == FOUND:
        return _Result("feasible", lower_bound, plan=search.plan())
    return _Result("unsolvable" if search.status == EXHAUSTED else "budget", lower_bound)


def _improve(
    team: Team, plan: Ints, lower_bound: int, horizon: int | None, meter: Record, budget: int
) -> _Result:
    try:
        plan = space_out(plan, len(team.exits), team.delay, horizon) if team.delay else plan
    except OutOfRoom:
        return _Result("budget", lower_bound)
    improver = Improver(team, plan, horizon, meter)
    _run(partial(improver.run, limit=budget), meter, budget)
    cost = improver.cost()
    return _Result("optimal" if cost == lower_bound else "feasible", lower_bound, cost, improver.vertices())
