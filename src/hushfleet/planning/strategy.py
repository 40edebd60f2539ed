"""Which searches run, in what order, and for how much work."""

from collections.abc import Callable
from functools import partial

from hushfleet.planning.blueprint import Status
from hushfleet.planning.cbs.search import OptimalSearch
from hushfleet.planning.distances import Atlas
from hushfleet.planning.exhaustive import ExhaustiveSearch, is_small
from hushfleet.planning.jit import Ints, OutOfRoom
from hushfleet.planning.lacam import JointSearch, roll_out
from hushfleet.planning.lns import Improver
from hushfleet.planning.primitives import new_meter
from hushfleet.planning.spacing import space_out
from hushfleet.planning.team import EXHAUSTED, FOUND, Team

_FIRST_PLAN_WORK = 100_000_000  # `auto` seeks a first plan whatever its budget
_FIRST_TURN = 100_000
_FIRST_TURN_PER_STEP = 50  # long paths make even an easy problem cost this much
_SUSPECT_DEADLOCK_AFTER = 2_000_000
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
        self._complete_work, self._complete_goes_on = 0, True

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
        for until in (self.work + _SUSPECT_DEADLOCK_AFTER, max(budget, _FIRST_PLAN_WORK)):
            if self.status == "budget":
                self._seek_any_plan(until)
        if self.status == "budget" and self._complete is not None and self._complete.status == FOUND:
            plan, self._complete = self._complete.plan(), None
            self._improve(plan, None, budget)

    def plan_window(self, horizon: int, budget: int) -> None:
        self._improve(roll_out(self._team, horizon, self._meter), horizon, budget)

    def doubt_proofs(self, lower_bound: int) -> None:
        """Keep the plan but weaken the bound, since the goals could have been assigned otherwise."""
        self.lower_bound = lower_bound
        self.status = "budget" if self.cost is None else "optimal" if self.cost == lower_bound else "feasible"

    def _seek_any_plan(self, until: int) -> None:
        if not self._complete_goes_on:
            return
        search = self._complete = self._complete or JointSearch(self._team, self._meter)
        began, spent = self.work, self._complete_work
        self._complete_goes_on = self._run(search.run, until) and search.status != FOUND
        self._complete_work += self.work - began
        if search.status == EXHAUSTED:
            self.status = "unsolvable"
        elif search.status != FOUND and spent < _SUSPECT_DEADLOCK_AFTER <= self._complete_work:
            from hushfleet.planning.deadlocks import is_deadlocked  # SciPy's graphs are slow to import

            if is_deadlocked(self._team, self._meter):
                self.status = "unsolvable"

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
