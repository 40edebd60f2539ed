"""The station as a member of the fleet. It plans as robots do, so it knows where they are without asking."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from hushfleet.agents.roles import Planner
from hushfleet.fleet.facts import Kind, facts_in
from hushfleet.fleet.orders.agenda import Agenda, Site, agenda_in
from hushfleet.fleet.orders.dispatch import Dispatch
from hushfleet.fleet.orders.entries import Progress
from hushfleet.fleet.orders.planner import OrderPlanner
from hushfleet.fleet.orders.register import OrderRegister
from hushfleet.fleet.orders.state_file import StateFile
from hushfleet.fleet.repair import State
from hushfleet.fleet.team_member import TeamMember
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.broadcast import Broadcast
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

NEVER = -1


class Track(NamedTuple):
    route: list[int]  # predicted vertices from the present step on; empty for a robot that is not at work
    goal: int
    reported: int  # the vertex that it last gave for itself
    reported_step: int
    heard_step: int
    activity: str


class StationMember:
    """Call `turn` once a step. Steps may begin anywhere, be skipped, and begin again."""

    def __init__(
        self,
        scenario: WarehouseScenario,
        state: StateFile,
        clock: Callable[[], float],
        planner: Planner | None = None,
    ) -> None:
        self.register = OrderRegister(scenario, state, clock)
        self.step = NEVER
        self._site = Site.of(scenario)
        self._agenda = Agenda(self._site)
        self._planner = planner or OrderPlanner(scenario)
        self._scenario = scenario
        self._start_afresh(0)

    def _start_afresh(self, step: int) -> None:
        scenario = self._scenario
        self._member = TeamMember(scenario, scenario.agents, Dispatch(self._site), scenario.members)
        self._sync = self._member.plan_sync
        self._member.restore(self._sync.common, step)
        self._agreed = self._sync.common
        self._heard_steps = [NEVER] * scenario.agents
        self._reported = [(NO_VERTEX, NEVER)] * scenario.agents

    def turn(self, step: int, heard: list[Broadcast]) -> Broadcast | None:
        if self.step == NEVER or step <= self.step:  # as when all robots have been started again
            self._start_afresh(step)
        member, sync, self.step = self._member, self._sync, step
        self._note_reports(heard)
        member.hear(step, heard)
        while knowledge := member.plan_request():
            sync.adopt(self._planner.plan(knowledge))
        reports = member.reports_for() is not None
        if sync.common is not self._agreed or reports:
            self._agreed, self._agenda = sync.common, agenda_in(self._site, sync.common.knowledge)
            self.register.agree(self._agenda, sync.common.knowledge.vertices.tolist())
        if reports and member.state is not State.ALONE and (note := self.register.replica.note(turn=0)):
            member.post(note)
        return member.speak()

    @property
    def is_synced(self) -> bool:
        return self._sync.plan is not None and self._member.state is State.SYNCED

    @property
    def blocked(self) -> list[int]:
        """The vertices that robots have found closed."""
        return sorted(self._sync.common.closed_until)

    def tracks(self) -> list[Track]:
        plan, tracks = self._sync.plan, []
        for robot, heard_step in enumerate(self._heard_steps):
            vertex, number = plan.place(self.step, robot) if plan else (NO_VERTEX, 0)
            if plan is None or vertex == NO_VERTEX:
                tracks.append(Track([], NO_VERTEX, *self._reported[robot], heard_step, "not at work"))
                continue
            route = plan.vertices[plan.row(self.step) :, robot].tolist()
            goal = self._agenda.goals.goal(robot, number)
            activity = self._activity(robot, arrived=goal == vertex, number=number)
            tracks.append(Track(route, goal, *self._reported[robot], heard_step, activity))
        return tracks

    def _activity(self, robot: int, arrived: bool, number: int) -> str:
        duty, itinerary = self._agenda.duties[robot], self._agenda.goals.itineraries[robot]
        if number < itinerary.length:
            held = itinerary.number_after(number, itinerary.goal(number)) == number
            return "waits for confirmation" if held else "waits at a stop" if arrived else "on an order"
        if robot in self._agenda.book.low_batteries:
            has_charger = duty.rest in self._site.charging
            return (
                ("charging" if arrived else "going to charge")
                if has_charger
                else "low battery, and no free charger"
            )
        return "idle" if duty.rest == NO_VERTEX else "parking"

    def _note_reports(self, heard: list[Broadcast]) -> None:
        plan = self._sync.plan
        for broadcast in heard:
            if (robot := broadcast.sender) >= self._site.robots:
                continue
            self._heard_steps[robot] = max(self._heard_steps[robot], broadcast.step)
            checkpoint = self._sync.checkpoints.served_by(broadcast.step)
            for kind, subject, values in facts_in(robot, broadcast.report):
                if subject != robot:
                    continue
                if kind is Kind.PLACE:
                    self._reported[robot] = values[0], broadcast.step
                elif kind is Kind.LAG and plan:
                    self._reported[robot] = plan.place(checkpoint - values[0], robot)[0], broadcast.step
                elif kind is Kind.NOTE and (vertex := self._served_in(robot, bytes(values))) != NO_VERTEX:
                    self._reported[robot] = vertex, broadcast.step

    def _served_in(self, robot: int, note: bytes) -> int:
        """The last stop that a note says its sender has served."""
        orders, vertex = self._agenda.book.orders, NO_VERTEX
        with suppress(ValueError):
            for id, entry in sorted(self._site.codec.decode(note).entries.items()):
                if (
                    id.robot == robot
                    and isinstance(entry, Progress)
                    and entry.order in orders
                    and entry.served
                ):
                    vertex = orders[entry.order].stops[: entry.served][-1].vertex
        return vertex
