"""What the station needs of a fleet, real or simulated."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from hushfleet.config.scenario import Scenario
from hushfleet.fleet.orders.register import OrderRegister
from hushfleet.maps import NO_VERTEX


@dataclass(frozen=True)
class RobotStatus:
    """All of it comes from the radio or from the shared plan, never from a simulator's truth."""

    present: bool = False
    heard_s_ago: float | None = None
    armed: bool = False
    started: bool = False
    stopped: bool = False
    fault: str = ""
    activity: str = ""
    route: Sequence[int] = ()  # the blueprint's vertices, from the present step on
    goal: int = NO_VERTEX
    reported: int = NO_VERTEX  # the vertex that it last named itself
    reported_s_ago: float | None = None


class RadioUse(NamedTuple):
    """What the station has sent and heard since it started."""

    seconds: float = 0.0
    messages: int = 0
    bytes: int = 0
    dropped: int = 0
    duty_used: float | None = None  # the share of its own modem's limit


@dataclass(frozen=True)
class FleetStatus:
    robots: Sequence[RobotStatus]
    step: int | None = None  # None until the robots have started
    emergency_stop: bool = False
    unconfirmed: Sequence[int] = ()  # robots that have not confirmed the stop
    blocked: Sequence[int] = ()  # vertices that robots have found closed
    radio: RadioUse = field(default_factory=RadioUse)
    link_fault: str = ""
    faults: Sequence[str] = ()  # the station's own


class Outcome(NamedTuple):
    """How far a command has come."""

    waiting: Sequence[int]
    answers: Mapping[int, str]  # for each other robot, why it failed, or nothing


class RunningFleet(Protocol):
    """Any thread may call it. Neither method waits for `lock`, so a stop never queues behind planning."""

    scenario: Scenario
    simulated: bool
    commands: tuple[str, ...]  # those of arm, disarm, stop and release that it carries out
    lock: AbstractContextManager[object]  # hold it to touch the register
    register: OrderRegister | None  # None if the scenario has no `orders`

    def status(self) -> FleetStatus: ...

    def command(self, verb: str, robot: int | None) -> Callable[[], Outcome]:
        """Returns at once, with a way to follow it. The robot is None for all."""
