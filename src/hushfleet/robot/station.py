"""The operator's member of a fleet. It relays commands and stops, and the fleet works on without it."""

import math
from dataclasses import dataclass, field
from enum import StrEnum, auto
from random import Random
from typing import Any, NamedTuple

from hushfleet.config.scenario import Scenario
from hushfleet.radio.frames import STATION, Kind
from hushfleet.radio.link_budget import FREE
from hushfleet.radio.link_profile import LinkProfile
from hushfleet.radio.session import Rank
from hushfleet.robot import stops
from hushfleet.robot.arming import Command
from hushfleet.robot.broadcaster import Broadcaster
from hushfleet.robot.member import member_name
from hushfleet.robot.presence import COMMAND_NUMBERS, AddressedCommand, Presence

TRIES = 14  # at 30% loss each way, one robot in ten thousand answers none
MOST_ADDRESSED = 32


class Verb(StrEnum):
    ARM = auto()
    DISARM = auto()
    STOP = auto()
    RELEASE = auto()


# A request that is still waiting, and a later one that ends it.
_OVERRULED = {
    (Verb.ARM, Verb.DISARM),
    (Verb.ARM, Verb.STOP),
    (Verb.DISARM, Verb.ARM),
    (Verb.STOP, Verb.RELEASE),
    (Verb.RELEASE, Verb.STOP),
}


class Mission(NamedTuple):
    session: int
    start_ms: int


@dataclass(eq=False)
class Request:
    verb: Verb
    number: int
    waiting: list[int]  # robots
    deadline: float
    outcomes: dict[int, str] = field(default_factory=dict)  # for each other robot, why it failed, or nothing
    send_at: float = -math.inf

    def settle(self, robot: int, failure: str = "") -> None:
        if robot in self.waiting:
            self.waiting.remove(robot)
            self.outcomes[robot] = failure


class Station(Broadcaster):
    def __init__(self, scenario: Scenario, key: bytes, link: LinkProfile, now: float, random: Random) -> None:
        super().__init__(scenario, STATION, key, link, now, random)
        self._requests: list[Request] = []
        self._last_number = random.randrange(COMMAND_NUMBERS)
        self._repeat_s = 0.3 + 1.5 * self.timing.round

    def request(self, now: float, verb: Verb, robot: int | None = None, wall_s: float = 0.0) -> Request:
        """It is over once it waits for no robot. A stop or a release is for all, whichever is named."""
        robots = list(self._robots) if robot is None or verb == Verb.STOP else [robot]
        for earlier in self._requests:
            if earlier.verb == verb == Verb.STOP and earlier.waiting:  # a button that is held
                self.latch.press(now, wall_s)
                return earlier
            if (earlier.verb, verb) in _OVERRULED:
                for each in robots:
                    earlier.settle(each, f"`{verb}` came before its answer")
        if verb == Verb.STOP:
            self.latch.press(now, wall_s)
        elif verb == Verb.RELEASE:
            self.latch.release()
        self._last_number = (self._last_number + 1) % COMMAND_NUMBERS
        request = Request(verb, self._last_number, robots, now + TRIES * self._repeat_s)
        self._requests.append(request)
        if verb != Verb.STOP:
            self._hello.restart(now + (0 if self.absent(now) else 3 * self._repeat_s))
        return request

    @property
    def mission(self) -> Mission | None:
        return Mission(self._session.id, self._session.start_ms) if self._session.start_ms else None

    def steps_at(self, now: float) -> float | None:
        """As a `StepClock`."""
        return None if (start := self._session.start) is None else (now - start) / self._step_s

    def status(self, now: float) -> dict[str, Any]:
        """What was last heard. Asking costs the radio nothing."""
        unconfirmed = self.unconfirmed()
        robots = {member_name(robot): self._robot_status(now, robot, unconfirmed) for robot in self._robots}
        return {
            "emergency_stop": self.latch.stopped,
            "unconfirmed": [member_name(robot) for robot in unconfirmed],
            "robots": robots,
        }

    def poll(self, now: float) -> list[bytes]:
        self.latch.tick(now)
        for request in self._requests:
            for robot in list(request.waiting):
                if self._has_done(robot, request.verb):
                    request.settle(robot)
                elif now > request.deadline:
                    request.settle(robot, self._why_not(now, robot, request.verb))
        self._requests = [request for request in self._requests if request.waiting]
        return super().poll(now)

    def _robot_status(self, now: float, robot: int, unconfirmed: list[int]) -> dict[str, Any]:
        heard = self.heard.get(robot)
        presence = heard.presence if heard else Presence(self._digests)
        return {
            "present": bool(self.present(now, robot)),
            "heard_s_ago": round(now - heard.at, 1) if heard else None,
            "armed": bool(presence.armed_ms),
            "started": bool(presence.start_ms),
            "stopped": bool(stops.latched(presence.stops)) and robot not in unconfirmed,
            "fault": self.difference(presence),
        }

    def _has_done(self, robot: int, verb: Verb) -> bool:
        if robot not in self.heard or verb not in (Verb.STOP, Verb.RELEASE):
            return False
        theirs = self._stops_of(robot)
        if verb == Verb.RELEASE:
            return not stops.latched(theirs) and stops.covers(theirs, self.latch.stops)
        return bool(stops.latched(theirs)) and stops.covers(theirs, stops.latched(self.latch.stops))

    def _why_not(self, now: float, robot: int, verb: Verb) -> str:
        if verb == Verb.STOP:
            return "has not confirmed; the station repeats the stop until it does"
        if not (presence := self.present(now, robot)):
            return "cannot be heard; start it, with the same key and radio"
        if differs := self.difference(presence):
            return differs
        if verb == Verb.RELEASE and self.latch.stopped:
            return "there is a newer stop; release again"
        if verb == Verb.ARM and not self._may_arm(now):
            return f"waits for {', '.join(map(member_name, self.absent(now)))}, which cannot be heard"
        if verb == Verb.ARM and presence.asked and not presence.asks_if_armed:
            return f"cannot hear {', '.join(map(member_name, presence.asked))}; move them closer"
        if self.budget.used(now) > FREE:
            return "did not answer; the station's modem is near its duty limit, so try again later"
        return "did not answer; check that it is running and in range"

    def _may_arm(self, now: float) -> bool:
        """A robot would refuse while a teammate is still starting."""
        started = any(heard.presence.start_ms for heard in self.heard.values())
        return self._open_fleet or started or not self.absent(now)

    def _behind(self) -> list[int]:
        """The robots that a request waits for and that lack a stop or a release, which would disarm them."""
        asked = (each.waiting for each in self._requests if each.verb in (Verb.ARM, Verb.RELEASE))
        return [robot for robot in set().union(*asked) if not self._is_current(robot)]

    def _is_current(self, robot: int) -> bool:
        return stops.covers(self._stops_of(robot), self.latch.stops)

    def _lacking(self, now: float) -> list[int]:
        return self._behind() or super()._lacking(now)

    def _is_seeking(self, now: float) -> bool:
        return bool(self._requests) or super()._is_seeking(now)

    def _next_message(self, now: float) -> list[bytes]:
        for request in self._requests:
            if now < request.send_at or request.verb == Verb.STOP or self._session.rank == Rank.ALONE:
                continue
            request.send_at = now + self._repeat_s
            robots = [
                each for each in request.waiting if request.verb == Verb.DISARM or self._is_current(each)
            ]
            if request.verb == Verb.ARM and not self._may_arm(now):
                robots = []
            if request.verb == Verb.RELEASE or robots != request.waiting:
                self._answer(now)
            if request.verb != Verb.RELEASE and robots:
                command = Command(request.number, request.verb == Verb.ARM)
                addressed = tuple(self._random.sample(robots, min(len(robots), MOST_ADDRESSED)))
                body = AddressedCommand(self._digests, command, addressed).pack()
                return self._session.seal(now, Kind.COMMAND, body)
        return super()._next_message(now)

    def _on_newcomer(self, now: float) -> None:
        super()._on_newcomer(now)
        for request in self._requests:
            request.deadline = now + TRIES * self._repeat_s

    def _on_presence(self, now: float, sender: int, presence: Presence) -> None:
        for request in self._requests:
            if presence.answer and presence.answer.command == request.number:
                request.settle(sender, presence.answer.refusal)
        super()._on_presence(now, sender, presence)
        if presence.start_ms:  # with this it can open the robots' broadcasts
            self._session.rank, self._session.start_ms = Rank.WATCHING, presence.start_ms
