"""The planner's entry point."""

from numbers import Integral

import numpy as np

from hushfleet.errors import InputError
from hushfleet.maps import Grid, load_map
from hushfleet.planning.cbs.search import OptimalSearch
from hushfleet.planning.distances import atlas_of
from hushfleet.planning.exhaustive import ExhaustiveSearch
from hushfleet.planning.lacam import JointSearch
from hushfleet.planning.primitives import new_meter
from hushfleet.planning.problem import Problem
from hushfleet.planning.solution import Solution
from hushfleet.planning.strategy import Strategy
from hushfleet.planning.team import pack

DEFAULT_BUDGETS = {"auto": 12_000_000, "cbs": 1_000_000_000}
WINDOW_BUDGET_PER_ROBOT = 3_000
MAX_DELAY_TOLERANCE = 100
MAX_HORIZON = 1_000


def solve(
    problem: Problem,
    solver: str = "auto",
    *,
    following: bool = True,
    delay_tolerance: int = 0,
    horizon: int | None = None,
    budget: int | None = None,
) -> Solution:
    """Plan conflict-free routes. The same arguments always give the same blueprint.

    - `solver`: `cbs` gives the least sum of costs. `auto` gives the best plan that its budget allows.
    - `following=False` forbids moving into a cell that another robot has just left.
    - `delay_tolerance=k` keeps the plan safe while no robot is more than k steps late. 1 forbids following.
    - `horizon=H` plans only the next H steps, and always succeeds: `vertices` has H + 1 columns. Robots may
      then share last goals, and a goal that cannot be reached ends its robot's sequence.
    - `budget` is counted in work, of which a core does 10 to 30 million units a second. With 0, `auto`
      returns its first plan.
    """
    if solver not in DEFAULT_BUDGETS:
        raise InputError(f"solver is {solver!r}; use auto or cbs")
    _check_range("delay_tolerance", delay_tolerance, 0, MAX_DELAY_TOLERANCE)
    if budget is None:
        budget = DEFAULT_BUDGETS[solver] if horizon is None else WINDOW_BUDGET_PER_ROBOT * len(problem)
    _check_range("budget", budget, 0, 2**60)
    if horizon is None:
        problem.refuse_shared([goals[-1] for goals in problem.goals], "goal")
    else:
        _check_range("horizon", horizon, 1, MAX_HORIZON)
        if solver != "auto":
            raise InputError("only the auto solver plans to a horizon; leave out one of the two")

    atlas, order = atlas_of(problem.roadmap), problem.canonical_order()
    delay = max(int(delay_tolerance), 0 if following else 1)
    team, shortest = pack(problem, atlas, order, delay, windowed=horizon is not None)
    strategy = Strategy(team, atlas, shortest)
    if horizon is not None:
        strategy.plan_window(int(horizon), int(budget))
    elif solver == "cbs":
        strategy.plan_optimally(int(budget))
    else:
        strategy.plan_well(int(budget))

    if problem.anonymous:
        strategy.doubt_proofs(shortest)

    vertices = np.empty((len(order), 0), np.int32) if strategy.plan is None else strategy.plan
    if problem.names is not None:
        vertices = vertices[np.argsort(order)]
    return Solution(
        problem, strategy.status, strategy.cost, strategy.lower_bound, vertices, strategy.work, delay, horizon
    )


def warm_up() -> None:
    """Compile every kernel of the planner, or load it from the cache."""
    hall = load_map(Grid(np.ones((6, 6), np.bool_)))
    crowd = Problem(hall, range(18), range(18, 36), anonymous=True)
    solve(crowd, following=False, horizon=4, budget=1_000)
    atlas = atlas_of(hall)
    team, _ = pack(Problem(hall, [0], [1]), atlas, [0], delay=0, windowed=False)
    for search in (
        OptimalSearch(team, atlas, new_meter()),
        JointSearch(team, new_meter()),
        ExhaustiveSearch(team, new_meter()),
    ):
        search.run(0)


def _check_range(name: str, value: int, least: int, most: int) -> None:
    if not (isinstance(value, int | Integral) and least <= value <= most):
        raise InputError(f"{name} is {value!r}; it must be a whole number from {least} to {most:,}")
