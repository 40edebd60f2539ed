"""The planner's entry point."""

from hushfleet.planning.blueprint import Blueprint
from hushfleet.planning.problem import Problem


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
    raise NotImplementedError("the solvers are not written yet")


def warm_up() -> None:
    """Compile every kernel of the planner."""
    from hushfleet.planning.assignment import assign

    assign([[0]])
