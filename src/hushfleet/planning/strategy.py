"""Which searches run, in what order, and for how much work."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hushfleet.planning.cbs.search import OptimalSearch
from hushfleet.planning.distances import Atlas
from hushfleet.planning.exhaustive import ExhaustiveSearch, is_small
from hushfleet.planning.lacam import JointSearch, roll_out
from hushfleet.planning.lns import Improver
from hushfleet.planning.primitives import new_meter
from hushfleet.planning.solution import Status
from hushfleet.planning.spacing import space_out
from hushfleet.planning.team import EXHAUSTED, FOUND, SEARCHING, Team
from hushfleet.planning.vocabulary import MAX_STEPS, Ints, OutOfRoom

_FIRST_PLAN_WORK = 100_000_000  # `auto` seeks a first plan whatever its budget
_FIRST_TURN = 100_000
_FIRST_TURN_PER_STEP = 50  # long paths make even an easy problem cost this much
_PATIENCE = 2_000_000  # with the complete search, before asking why it has found nothing
_PATIENCE_PER_STEP = 10
_LONG_WINDOW_WORK = 20_000_000
_LONG_WINDOW_MARGIN = 200
_MAX_ROBOTS_FOR_PROOF = 200
_PROOF_SHARE = 5  # `auto` spends one part in this many on seeking the optimum
_INSTALMENT = 1_000_000  # Ctrl-C is noticed between instalments


class Strategy:
    """What is known about one problem so far, and the ways to learn more."""

    def __init__(self, team: Team, atlas: Atlas, shortest: int) -> None:
        self.status: Status = "budget"
        self.lower_bound = shortest
        self.plan: Ints | None = None
        self.cost: int | None = None
        self._team, self._atlas, self._meter = team, atlas, new_meter()
        self._complete: JointSearch | None = None
        self._complete_work = 0
        self._patience = max(_PATIENCE, _PATIENCE_PER_STEP * shortest)

    @property
    def work(self) -> int:
        return int(self._meter["work"])

    def plan_optimally(self, budget: int) -> None:
        """CBS, taking ever longer turns with the searches that cover its blind spots.

        Alone it would never end on a problem with no plan, and might not on a tight puzzle.
        """
        searches: list[OptimalSearch | ExhaustiveSearch] = [
            OptimalSearch(self._team, self._atlas, self._meter)
        ]
        turn = first_turn = _FIRST_TURN + _FIRST_TURN_PER_STEP * self.lower_bound
        while searches and self.status == "budget" and self.work < budget:
            for search in searches.copy():
                if not self._run(search.run, min(budget, self.work + turn)):
                    searches.remove(search)
                if search.status == EXHAUSTED:
                    self.status = "unsolvable"
                    return
                self.lower_bound = max(self.lower_bound, search.lower_bound)
                if search.status == FOUND:
                    self.status, self.plan, self.cost = "optimal", search.plan(), search.lower_bound
                    return
            self._seek_any_plan(min(budget, self.work + turn))
            if turn == first_turn and is_small(self._team):
                searches.insert(0, ExhaustiveSearch(self._team, self._meter))
            turn *= 2

    def plan_well(self, budget: int) -> None:
        """The optimum if it comes cheaply; otherwise any plan, improved for the rest of the budget."""
        if budget > 0 and len(self._team.robots) <= _MAX_ROBOTS_FOR_PROOF:
            self.plan_optimally(budget // _PROOF_SHARE)
        plan = self._seek_any_plan(self.work + self._patience)
        if plan is None and self.status == "budget":
            plan = self._plan_by_long_window()
        if plan is None:
            plan = self._seek_any_plan(max(budget, _FIRST_PLAN_WORK))
        if plan is not None:
            self._complete = None  # frees its memory
            self._improve(plan, None, budget)

    def plan_window(self, horizon: int, budget: int) -> None:
        self._improve(roll_out(self._team, horizon, self._meter), horizon, budget)

    def doubt_proofs(self, lower_bound: int) -> None:
        """Keep the plan but weaken the bound, since the goals could have been assigned otherwise."""
        self.lower_bound = lower_bound
        self.status = "budget" if self.cost is None else "optimal" if self.cost == lower_bound else "feasible"

    def _seek_any_plan(self, until: int) -> Ints | None:
        """Go on with the complete search, unless the problem is settled."""
        if self.status != "budget":
            return None
        search = self._complete = self._complete or JointSearch(self._team, self._meter)
        began, spent = self.work, self._complete_work
        if search.status == SEARCHING:
            self._run(search.run, until)
        self._complete_work += self.work - began
        if search.status == FOUND:
            return search.plan()
        suspect = spent < self._patience <= self._complete_work
        if search.status == EXHAUSTED or (suspect and self._is_deadlocked()):
            self.status = "unsolvable"
        return None

    def _is_deadlocked(self) -> bool:
        from hushfleet.planning.deadlocks import is_deadlocked  # SciPy's graphs are slow to import

        return is_deadlocked(self._team, self._meter)

    def _plan_by_long_window(self) -> Ints | None:
        """Improve a window until everyone finishes inside it.

        On one-way lanes PIBT sends each robot that it pushes on a long loop, and may never settle.
        """
        robots, limit = self._team.robots, self.work + _LONG_WINDOW_WORK
        horizon = (2 + self._team.delay) * int(robots["shortest"].max()) + _LONG_WINDOW_MARGIN
        if horizon > min(MAX_STEPS, _LONG_WINDOW_WORK // len(robots)):
            return None
        improver = Improver(
            self._team, np.repeat(robots["start"][:, None], horizon + 1, 1), horizon, self._meter
        )
        self._run(lambda until: improver.run(until, limit) or improver.all_finish(), limit)
        return improver.vertices() if improver.all_finish() else None

    def _improve(self, plan: Ints, horizon: int | None, budget: int) -> None:
        team = self._team
        try:
            plan = space_out(plan, len(team.exits), team.delay, horizon) if team.delay else plan
        except OutOfRoom:
            return
        improver = Improver(team, plan, horizon, self._meter)
        self._run(partial(improver.run, limit=budget), budget)
        self.plan, self.cost = improver.vertices(), improver.cost()
        self.status = "optimal" if self.cost == self.lower_bound else "feasible"

    def _run(self, search: Callable[[int], bool], until: int) -> bool:
        """Run a search until it is settled or the meter reads `until`. False if it ran out of room."""
        try:
            while (work := self.work) < until and not search(min(until, work + _INSTALMENT)):
                pass
        except OutOfRoom:
            return False
        return True
