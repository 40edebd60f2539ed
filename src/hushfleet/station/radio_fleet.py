"""Robots at the other end of a radio, and the station's part in their plan."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import NamedTuple

from hushfleet.config.scenario import Scenario
from hushfleet.errors import RunError
from hushfleet.fleet.orders.agenda import Site
from hushfleet.fleet.orders.arrivals import OrderFeed
from hushfleet.fleet.orders.planner import OrderPlanner
from hushfleet.fleet.orders.register import OrderRegister
from hushfleet.fleet.orders.state_file import StateFile
from hushfleet.fleet.orders.station_member import StationMember
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.belief import Belief, Blueprint, Knowledge
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import encode
from hushfleet.radio.links import Link
from hushfleet.robot.inbox import Inbox
from hushfleet.robot.limits import base_of
from hushfleet.robot.member import member_name
from hushfleet.robot.station import Mission, Station, Verb
from hushfleet.station.forecast import Forecast
from hushfleet.station.running_fleet import FleetStatus, Outcome, RadioUse
from hushfleet.worlds.warehouse.scenario import WarehouseScenario, warehouse_keys


class Radio(NamedTuple):
    """Another thread runs the station on its link, holding the lock."""

    station: Station
    link: Link
    lock: AbstractContextManager[object]
    now: Callable[[], float] = time.monotonic


class _NotingPlanner(OrderPlanner):
    def __init__(self, scenario: WarehouseScenario, beliefs: list[Belief]) -> None:
        super().__init__(scenario)
        self._beliefs = beliefs

    def plan(self, knowledge: Knowledge) -> Blueprint:
        self._beliefs.append(Belief(knowledge, blueprint := super().plan(knowledge)))
        return blueprint


class Work(NamedTuple):
    heard: list[Broadcast]
    said: Broadcast | None = None
    beliefs: Sequence[Belief] = ()


class RadioFleet:
    """A `RunningFleet`. Call `work` several times a step. With no state file, its bases are simulated."""

    commands = tuple(map(str, Verb))
    step: int  # of its last turn
    _inbox: Inbox

    def __init__(self, scenario: Scenario, radio: Radio, state_file: Path | None) -> None:
        self.scenario, self.simulated = scenario, state_file is None
        self.lock: AbstractContextManager[object] = RLock()
        self.register: OrderRegister | None = None
        self._radio, self._began, self._step_s = radio, radio.now(), base_of(scenario).step_s
        self._beliefs: list[Belief] = []
        self._disk_fault = ""
        self._follow(None)
        if scenario.has_orders:
            keys = warehouse_keys(scenario)
            self._state = StateFile(state_file, Site.of(keys))
            self._member = StationMember(keys, self._state, time.time, _NotingPlanner(keys, self._beliefs))
            self.register = self._member.register
            # A real station would give the scenario's orders again at every start.
            self._feed = OrderFeed(keys, self.register) if self.simulated else None

    def work(self) -> Work:
        """Take the station's turn, if a step has begun."""
        station, _, radio_lock, now = self._radio
        with radio_lock:
            mission, steps, heard = station.mission, station.steps_at(now()), station.take_broadcasts()
        if mission != self._mission:
            self._follow(mission)
        if self.register is None or steps is None:
            return Work(heard)
        for broadcast in heard:
            self._inbox.receive(encode(broadcast))
        if not self.step + 1 <= steps < self.scenario.steps:
            return Work(heard)
        self.step = int(steps)
        self._beliefs.clear()
        with self.lock:
            said = self._take_turn(self.step)
        with radio_lock:
            if said and station.mission == mission:
                station.broadcast(said)
        return Work(heard, said, self._beliefs)

    def status(self) -> FleetStatus:
        station, link, radio_lock, clock = self._radio
        with radio_lock:
            now = clock()
            told, steps, traffic = station.status(now), station.steps_at(now), station.traffic.copy()
            unconfirmed, dropped = station.unconfirmed(), sum(station.dropped.values())
            duty_used = round(station.budget.used(now), 3) if link.profile.duty < 1 else None
        forecast, robots = self._forecast, []
        for index, planned in enumerate(forecast.robots(steps or 0, self._step_s)):
            robot = replace(planned, **told["robots"][member_name(index)])
            robots.append(robot if robot.present else replace(robot, route=(), goal=NO_VERTEX))
        faults = [self._disk_fault, *(forecast.faults if any(each.armed for each in robots) else ())]
        if steps is not None and steps >= self.scenario.steps:
            faults = ["The robots have taken all of the scenario's `steps`. Start them again for more."]
        frames = traffic["frames_sent"] + traffic["frames_heard"]
        size = traffic["bytes_sent"] + traffic["bytes_heard"]
        return FleetStatus(
            robots,
            None if steps is None or steps < 0 else min(int(steps), self.scenario.steps),
            told["emergency_stop"],
            unconfirmed,
            forecast.blocked,
            RadioUse(round(now - self._began, 1), frames, size, dropped, duty_used),
            link.fault,
            list(filter(None, faults)),
        )

    def command(self, verb: str, robot: int | None) -> Callable[[], Outcome]:
        station, _, radio_lock, now = self._radio
        with radio_lock:
            request = station.request(now(), Verb(verb), robot, time.time())

        def outcome() -> Outcome:
            with radio_lock:
                return Outcome(list(request.waiting), dict(request.outcomes))

        return outcome

    def close(self) -> None:
        if self.register:
            with self.lock:
                self._state.close()

    def _follow(self, mission: Mission | None) -> None:
        """Steps are counted anew when all robots have restarted."""
        self._mission, self._forecast = mission, Forecast.blank(self.scenario.agents)
        self.step = -1
        self._inbox = Inbox(self.scenario, self.scenario.agents, self.simulated)

    def _take_turn(self, step: int) -> Broadcast | None:
        try:
            if self._feed:
                self._feed.deliver(step, self._member.register)
            said = self._member.turn(step, self._inbox.due(step))
        except RunError as error:  # a full disk must not end the relaying of stops
            self._disk_fault = str(error)
            return None
        self._forecast, self._disk_fault = Forecast.of(self._member), ""
        if said:
            self._inbox.note_sent(encode(said))
        return said
