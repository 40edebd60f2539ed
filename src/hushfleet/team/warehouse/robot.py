"""A warehouse robot's step: listen, look, replan if need be, drive, and report what others cannot foresee."""

import math

import numpy as np

from hushfleet.errors import InputError
from hushfleet.knowledge import Blueprint, Broadcast, Knowledge, Report
from hushfleet.records import Observation
from hushfleet.scenario import Scenario
from hushfleet.team.roles import Decision, Robot
from hushfleet.team.warehouse.agreement import Agreement, Plan
from hushfleet.team.warehouse.driver import Driver
from hushfleet.team.warehouse.facts import Facts, read_report
from hushfleet.team.warehouse.guard import GUARD_REACH, View, read_view
from hushfleet.team.warehouse.lookout import Lookout
from hushfleet.team.warehouse.policies import Situation, policy_named
from hushfleet.team.warehouse.timetable import Timetable
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.jobs import Jobs, pools_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario, warehouse_keys

PROTOCOLS = ("surprise", "full", "none")
_ROBOT_STREAM = 5


def _check(scenario: WarehouseScenario) -> None:
    if scenario.protocol not in PROTOCOLS:
        raise InputError(
            f"protocol: the warehouse has no `{scenario.protocol}`; choose from {', '.join(PROTOCOLS)}"
        )
    if scenario.sensing_radius < GUARD_REACH:
        raise InputError(
            f"sensing: the right-of-way guard must see {GUARD_REACH} moves around to rule out collisions; "
            f"set `sensing` to {GUARD_REACH} or more"
        )


class WarehouseRobot(Robot):
    view: View
    driver: Driver

    def __init__(self, scenario: Scenario, index: int) -> None:
        self._scenario = scenario = warehouse_keys(scenario)
        _check(scenario)
        self.index = index
        self.policy = policy_named(scenario.policy, index)
        self.step = -1
        self.dropped = 0  # broadcasts that were malformed, stale or from no teammate
        self._floor = floor_of(scenario)
        self._pools = pools_of(scenario, self._floor)
        self._timetable = timetable = Timetable.of(scenario)
        self._tells_all = scenario.protocol == "full"
        self._silent = scenario.protocol == "none"
        self._most_items = math.inf if self._tells_all else scenario.channel.bandwidth
        self.agreement = Agreement(timetable, scenario.agents, index, always_roll=self._tells_all)
        # By then a live robot would have reported, and the blueprint would explain it.
        self._lookout = Lookout(scenario.memory, still_steps=timetable.period + timetable.lead + 1)
        self._random = np.random.default_rng([scenario.seed, _ROBOT_STREAM, index])
        self._episode = -1
        self._request: Knowledge | None = None
        self._report: tuple[int, Report | None] = (-1, None)  # with its checkpoint
        self._surprise = 0
        self._on_time = True
        self._strangers: list[int] = []

    def observe(self, observation: Observation, heard: list[Broadcast]) -> None:
        self.step = step = observation.step
        self.view = view = read_view(observation.values, self._floor.exits)
        agreement = self.agreement
        if observation.episode != self._episode:
            self._episode = observation.episode
            jobs = Jobs(self._scenario, self._pools, observation.episode)
            self.driver = Driver(self._floor, jobs, self.index, self._random)
            self._request = agreement.begin(jobs, observation.episode, step - view.elapsed)
            self._report = (-1, None)
        self.driver.arrive(view)
        if step - agreement.checkpoint > self._timetable.horizon:
            agreement.skip_to(self._timetable.first_to_open(step))
            self.driver.leave_blueprint()
            self._request = None
        for broadcast in heard:
            self._hear(broadcast)
        self._look()

    def plan_request(self) -> Knowledge | None:
        agreement = self.agreement
        while self._request is None and agreement.checkpoint <= self.step + 1:
            checkpoint = agreement.checkpoint
            news, self._request = agreement.settle()
            self._lookout.hear(self.step, news.cells)
            if self._request is None and not (agreement.plan and self.driver.on_blueprint):
                self._take_up(checkpoint)
        return self._request

    def adopt(self, blueprint: Blueprint) -> None:
        assert self._request is not None
        self.agreement.plan, self._request = Plan.of(self._request, blueprint), None
        self._take_up(blueprint.step)

    def situation(self) -> Situation:
        return Situation(
            self.step, self.view, self.driver, self.agreement.plan, self._on_time, self._strangers
        )

    def act(self) -> Decision:
        plan = self.agreement.plan
        obstacles = self._lookout.obstacles(self.agreement.ledger.closed_until)
        manoeuvre = self.policy(self.situation(), self._random)
        action = self.driver.drive(self.step, self.view, obstacles, manoeuvre)
        # A robot that drives alone has a plan that nobody shares, and an id to match.
        return Decision(
            action, self._speak(), float(self._surprise), plan.short_id if plan else self.index + 1
        )

    def _hear(self, broadcast: Broadcast) -> None:
        checkpoint = self._timetable.open_at(broadcast.step)
        facts = read_report(broadcast.report, len(self._floor.exits), self._most_items)
        from_teammate = 0 <= broadcast.sender < self._scenario.agents and broadcast.sender != self.index
        # In real time a teammate may be a step ahead.
        timely = (
            checkpoint is not None
            and self.agreement.checkpoint <= checkpoint
            and broadcast.step <= self.step + 1
        )
        if facts and checkpoint and from_teammate and timely:
            self.agreement.hear(checkpoint, broadcast.sender, facts)
        else:
            self.dropped += 1

    def _look(self) -> None:
        view, agreement, plan = self.view, self.agreement, self.agreement.plan
        believed = agreement.ledger.closed_until
        self._surprise = sum(vertex not in believed for vertex in view.closed)
        if self._request:  # the episode's first blueprint is yet to come
            self._on_time, self._strangers = True, []
        elif plan:
            self._on_time = plan.place(self.step, self.index)[0] == view.vertex
            self._strangers = plan.strangers(self.step, view.robots) if view.robots else []
            unexplained = sum(vertex not in believed for vertex in self._strangers)
            if unexplained:
                agreement.suspect(self.step)
            self._surprise += unexplained + (not self._on_time)
        else:
            self._on_time, self._strangers = False, list(view.robots)
        if self._lookout.look(self.step, view, self._strangers, believed):
            agreement.doubt()

    def _take_up(self, checkpoint: int) -> None:
        """Follow the blueprint from a checkpoint, unless it does not know what the robot is avoiding."""
        plan = self.agreement.plan
        if plan is None:
            self.driver.on_blueprint = False
        elif plan.closed.issuperset(self.driver.avoided & self._lookout.closed_until.keys()):
            self.driver.join(
                self.view, checkpoint, plan.vertices[plan.row(checkpoint) :, self.index].tolist()
            )

    def _speak(self) -> Broadcast | None:
        checkpoint = self._timetable.open_at(self.step)
        if checkpoint != self.agreement.checkpoint or (self._silent and not self.agreement.plan):
            return None
        if self._report[0] != checkpoint:
            facts = self._facts(checkpoint)
            if facts:
                self.agreement.hear(checkpoint, self.index, facts)
            self._report = (
                checkpoint,
                facts.as_report() if facts and not self._silent else None,
            )
        report = self._report[1]
        return Broadcast(self.index, self.step, report=report) if report else None

    def _facts(self, checkpoint: int) -> Facts | None:
        """What teammates need to know and cannot foresee. Usually nothing."""
        agreement, plan = self.agreement, self.agreement.plan
        place = self.driver.promise(self.step, self.view, checkpoint)
        cells = self._changed_cells(checkpoint, room=self._most_items - agreement.is_roll)
        if self._tells_all:
            return Facts(place, cells)
        foreseen = plan is not None and plan.place(checkpoint, self.index) == place
        tell_place = (agreement.is_roll or not foreseen) and len(cells) < self._most_items
        if not (tell_place or cells or agreement.calls_roll):
            return None
        return Facts(
            place if tell_place else None, cells, plan.digest if plan else None, agreement.calls_roll
        )

    def _changed_cells(self, checkpoint: int, room: float) -> dict[int, int]:
        lookout, believed = self._lookout, self.agreement.ledger.closed_until
        afresh = self.agreement.is_roll and not self._tells_all
        candidates = lookout.unreported | (self.driver.avoided & lookout.closed_until.keys())
        changed = {}
        for vertex in candidates.union(lookout.closed_until) if afresh else candidates:
            closed_for = (
                max(lookout.closed_until[vertex] - checkpoint, 1) if vertex in lookout.closed_until else 0
            )
            known = not afresh and believed.get(vertex, 0) > checkpoint
            if bool(closed_for) != known or (closed_for and self._tells_all):
                changed[vertex] = closed_for
        told = sorted(changed, key=lambda vertex: (-changed[vertex], vertex))[: int(min(room, len(changed)))]
        lookout.unreported &= changed.keys() - told
        return {vertex: changed[vertex] for vertex in told}
