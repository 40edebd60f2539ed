"""A simulation that an operator watches and gives orders to."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from threading import Event, RLock

from hushfleet.bags.metrics import Metrics
from hushfleet.config.scenario import Scenario
from hushfleet.fleet.orders.register import OrderRegister
from hushfleet.radio.air_time import step_seconds
from hushfleet.sim.lockstep_loop import LockstepLoop, Turn
from hushfleet.sim.station import SimulatedStation
from hushfleet.station.forecast import Forecast
from hushfleet.station.operations import Operations
from hushfleet.station.running_fleet import FleetStatus, Outcome, RadioUse
from hushfleet.station.server import new_token, say_where, serving


class SimulatedFleet:
    """A `RunningFleet`. A stop halts the simulated world, and its clock, until it is released."""

    simulated = True
    commands: tuple[str, ...] = ("stop", "release")

    def __init__(self, scenario: Scenario, station: SimulatedStation, metrics: Metrics) -> None:
        self.scenario = scenario
        self.lock: AbstractContextManager[object] = RLock()
        self.register: OrderRegister | None = station.member.register
        self.released = Event()
        self.released.set()
        self._station, self._metrics = station, metrics
        self._forecast = Forecast.blank(scenario.agents)

    @contextmanager
    def stepping(self) -> Iterator[None]:
        """Whatever touches the simulated station goes inside."""
        with self.lock:
            yield
            if (member := self._station.member).step != self._forecast.step:
                self._forecast = Forecast.of(member)

    def status(self) -> FleetStatus:
        forecast, step_s, metrics = self._forecast, step_seconds(self.scenario), self._metrics
        stopped = not self.released.is_set()
        robots = [
            replace(robot, armed=not stopped, started=forecast.step >= 0, stopped=stopped)
            for robot in forecast.robots(forecast.step, step_s)
        ]
        return FleetStatus(
            robots,
            forecast.step if forecast.step >= 0 else None,
            stopped,
            blocked=forecast.blocked,
            radio=RadioUse(metrics.steps * step_s, metrics.messages, metrics.bytes),
            faults=forecast.faults,
        )

    def command(self, verb: str, robot: int | None) -> Callable[[], Outcome]:
        (self.released.clear if verb == "stop" else self.released.set)()
        return lambda: Outcome([], dict.fromkeys(range(self.scenario.agents), ""))


def operated_turns(team: LockstepLoop) -> Generator[Turn]:
    """The turns of a team in this process, at the scenario's `rate`, with the station served meanwhile."""
    assert team.station
    fleet = SimulatedFleet(team.scenario, team.station, team.metrics)
    with serving(Operations(fleet), new_token()) as address:
        say_where(address)
        turns, due = team.turns(), 0.0
        while True:
            time.sleep(max(due - time.monotonic(), 0.001))  # even a slow run lets requests in
            fleet.released.wait()
            due = time.monotonic() + 1 / team.scenario.rate
            with fleet.stepping():
                turn = next(turns, None)
            if turn is None:
                return
            yield turn
