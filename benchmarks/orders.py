"""The time to finish an order: the fleet, a central dispatcher with its rule, and the nearest idle robot.

    python benchmarks/orders.py [--seeds 3] [--first-seed 100] [KEY=VALUE]...

An order's time runs from when the station is given it until its robot has served the last stop.
"""

import argparse
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from hushfleet import load_scenario
from hushfleet.config.loading import parse_assignments
from hushfleet.fleet.indexed_blueprint import IndexedBlueprint
from hushfleet.fleet.orders.agenda import Agenda, Site, agenda_in
from hushfleet.fleet.orders.arrivals import OrderFeed
from hushfleet.fleet.orders.assignment import Availability, Rule, assign_orders
from hushfleet.fleet.orders.book import OrderBook
from hushfleet.fleet.orders.dispatch import Dispatch
from hushfleet.fleet.orders.entries import EntryId
from hushfleet.fleet.orders.executor import OrderExecutor
from hushfleet.fleet.orders.planner import OrderPlanner
from hushfleet.fleet.orders.register import OrderRegister
from hushfleet.fleet.orders.replica import MemoryStore
from hushfleet.fleet.orders.state_file import StateFile
from hushfleet.fleet.orders.travel import Travel
from hushfleet.messages.belief import Knowledge
from hushfleet.messages.records import Action, Observation
from hushfleet.radio.air_time import GRID_STEP_S
from hushfleet.sim.central_planner import CentralTeam
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

KEYS = {"steps": 1200, "orders.rate": 0.7, "orders.wait": 5}
WARM_UP, COOL_DOWN = 150, 250  # orders given in these first and last steps are left out


def nearest_idle(
    book: OrderBook, waiting: list[EntryId], robots: Mapping[int, Availability], travel: Travel
) -> dict[int, EntryId]:
    """Oldest first, and an order stays with the robot that got it."""
    given = {robot: each.heading_for for robot, each in robots.items() if each.heading_for in waiting}
    idle = {robot: each.vertex for robot, each in robots.items() if not each.steps and robot not in given}
    for id in [id for id in waiting if id not in given.values()][: len(idle)]:
        steps = travel.steps_to(book.orders[id].stops[0].vertex)
        given[robot := min(idle, key=lambda robot: steps[idle[robot]])] = id
        del idle[robot]
    return given


class CentralDispatcher(CentralTeam):
    """It knows of each order and each served stop at once, and assigns afresh at every step."""

    def __init__(self, scenario: WarehouseScenario, rule: Rule) -> None:
        super().__init__(scenario.model_copy(update={"orders": None}))
        self._site = site = Site.of(scenario)
        self._dispatch, self._planner = Dispatch(site, rule), OrderPlanner(scenario)
        self._attachment = np.empty(0, np.uint8)
        self._source = lambda _: Agenda(site).goals
        self.register = OrderRegister(
            scenario, StateFile(None, site), lambda: self.simulation.step * GRID_STEP_S
        )
        self.executors = [OrderExecutor(Agenda(site), robot, MemoryStore()) for robot in range(site.robots)]
        self._feed = OrderFeed(scenario, self.register)

    def _command(self, observations: list[Observation]) -> list[Action]:
        self._feed.deliver(self.simulation.step, self.register)
        for seen, executor in zip(observations, self.executors, strict=True):
            executor.stand_on(seen.view.vertex)
            target = -1 if executor.goal == seen.view.vertex else seen.view.target
            seen.view = replace(seen.view, target=target, goal=executor.goal, goal_number=executor.number)
        return super()._command(observations)

    def _plan_from(self, truth: Knowledge, *others: object) -> IndexedBlueprint:
        notes = [self.register.replica.note(0), *(each.note(truth.step) for each in self.executors)]
        said = [(member - 1, note) for member, note in enumerate(notes) if note]
        truth = self._dispatch(replace(truth, attachment=self._attachment), said)
        if not np.array_equal(truth.attachment, self._attachment):
            self._attachment, self._plan, agenda = truth.attachment, None, agenda_in(self._site, truth)
            self._goals = agenda.goals
            self.register.agree(agenda, truth.vertices.tolist())
            for executor in self.executors:
                executor.agree(agenda)
        return super()._plan_from(truth, *others)


def measure(
    steps: Iterator[object], register: OrderRegister, executors: list[OrderExecutor]
) -> dict[str, float]:
    ended: dict[EntryId, int] = {}
    busy = []
    for step, _ in enumerate(steps):
        busy.append(np.mean([each.number < each.itinerary.length for each in executors]))
        for robot, each in enumerate(executors):
            book = each.replica.book
            for id, reports in book.progress.items():
                if id not in ended and robot in reports and book.has_ended(id, robot):
                    ended[id] = step
    records = [*register.records.open.values(), *register.records.ended(-1)]
    counted = [each for each in records if WARM_UP <= each.placed_s / GRID_STEP_S < len(busy) - COOL_DOWN]
    times = [ended.get(each.entry, len(busy)) - each.placed_s / GRID_STEP_S for each in counted]
    known = [((each.finished_s or len(busy) * GRID_STEP_S) - each.placed_s) / GRID_STEP_S for each in counted]
    unfinished = sum(each.entry not in ended for each in counted)
    return {
        "steps": np.mean(times),
        "until known": np.mean(known),
        "busy": np.mean(busy[WARM_UP:]),
        "unfinished": unfinished,
    }


def run(arm: str, scenario: WarehouseScenario) -> dict[str, float]:
    if arm != "fleet":
        team = CentralDispatcher(scenario, assign_orders if arm == "central" else nearest_idle)
        return measure(team.steps(), team.register, team.executors)
    loop = LockstepLoop(scenario)
    figures = measure(loop.turns(), loop.station.member.register, [robot.orders for robot in loop.robots])
    return figures | {"bytes an order": loop.metrics.bytes / loop.metrics.orders_done}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("keys", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--arms", default="fleet,central,nearest")
    options = parser.parse_args()
    for arm in options.arms.split(","):
        seeds = range(options.first_seed, options.first_seed + options.seeds)
        keys = KEYS | parse_assignments(options.keys)
        rows = [run(arm, load_scenario("warehouse", keys | {"seed": seed})) for seed in seeds]
        means = ", ".join(f"{name} {np.mean([row[name] for row in rows]):.2f}" for name in rows[0])
        print(f"{arm}: {means}; steps by seed {[round(float(row['steps']), 1) for row in rows]}", flush=True)
