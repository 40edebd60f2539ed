"""How safety nodes check that they are one team, agree on a start, and share the emergency stop."""

import hashlib
import json
import math
from dataclasses import dataclass, replace

from hushfleet.config.loading import UNTRAINED_POLICIES
from hushfleet.config.scenario import Scenario
from hushfleet.learning.policy import load_policy
from hushfleet.robot import stops
from hushfleet.robot.limits import base_of
from hushfleet.robot.refusal import Cause, Refusal
from hushfleet.robot.stops import Stops

LEAD_NS = 1_500_000_000  # from the last robot's arming to step 0
CALL_S = 0.25
MEMORY_S = 3.0  # a robot that has not been heard for this long is absent
CLOCK_SHARE = 0.25  # of a step: how far apart two clocks may be
LOADED = ("scenario", "map", "policy")
_PRIVATE = {"name": True, "map": True, "policy": True, "perturbations": True, "processes": True}


@dataclass(slots=True)
class Presence:
    """The fields of the `hushfleet_msgs` message of this name, which explains them."""

    robot: int
    scenario: int
    map: int
    policy: int
    sent_ns: int = 0
    armed_ns: int = 0
    start_ns: int = 0
    stops: Stops = ()

    @property
    def stopped(self) -> bool:
        return stops.latched(self.stops)

    @property
    def under_way(self) -> bool:
        return bool(self.armed_ns and self.start_ns)


def presence_of(scenario: Scenario, robot: int) -> Presence:
    """Maps and policies count by their contents, wherever each robot keeps the files."""
    keys = scenario.model_dump(mode="json", exclude=_PRIVATE)
    keys["base"] = base_of(scenario).model_dump(exclude={"faults", "laser", "enable_stamped_cmd_vel"})
    policy = scenario.policy.encode()
    if scenario.policy not in UNTRAINED_POLICIES:
        policy = b"".join(part.tobytes() for layer in load_policy(scenario.policy).layers for part in layer)
    return Presence(
        robot,
        _digest(json.dumps(keys, sort_keys=True).encode()),
        _digest(_map_bytes(scenario)),
        _digest(policy),
    )


def _digest(data: bytes) -> int:
    return int.from_bytes(hashlib.sha256(data).digest()[:8])


def _map_bytes(scenario: Scenario) -> bytes:
    if scenario.world != "warehouse":
        return b""
    from hushfleet.worlds.warehouse.floor import floor_of
    from hushfleet.worlds.warehouse.scenario import warehouse_keys

    roadmap = floor_of(warehouse_keys(scenario)).roadmap
    return roadmap.neighbours.astype("<i4").tobytes() + (1000 * roadmap.xy).round().astype("<i8").tobytes()


class Arming:
    """Nobody leads: the start is the latest arming plus a lead, and every robot merges the others' stops."""

    def __init__(self, scenario: Scenario, robot: int) -> None:
        self.own = presence_of(scenario, robot)
        self._teammates = [other for other in range(scenario.agents) if other != robot]
        self.tolerance_ns = CLOCK_SHARE * scenario.step_ns
        self._heard: dict[int, tuple[float, Presence]] = {}
        self._mismatches: dict[int, tuple[float, str]] = {}
        self._asked_at = self._called_at = -math.inf

    def hear(self, now: float, wall_ns: int, other: Presence) -> None:
        own = self.own
        differing = [part for part in LOADED if getattr(other, part) != getattr(own, part)]
        if not other.under_way:
            self._asked_at = now
        if differing:
            self._mismatches[other.robot] = (
                now,
                f"has a different {' and '.join(differing)}; copy the same files to every robot",
            )
            if other.stopped and not own.stopped:  # a stranger may stop this robot, but not release it
                self.stop(wall_ns)
        elif other.robot in self._teammates:
            self._adopt(stops.merge(own.stops, other.stops, own.robot))
            offset_ns = other.sent_ns - wall_ns
            if abs(offset_ns) > self.tolerance_ns:
                mismatch = f"has a clock {offset_ns / 1e9:+.2f} s from this one; run chrony on every robot"
                self._mismatches[other.robot] = now, mismatch
            self._heard[other.robot] = now, other
            own.start_ns = own.start_ns or other.start_ns
            self._agree(now)

    def refusal(self, now: float) -> Refusal | None:
        """Why the team is not fit to start. Once it has started, robots may be absent."""
        if self.own.stopped:
            return Refusal(Cause.EMERGENCY_STOP, "the emergency stop is latched; call `release_estop`")
        for robot, (heard, mismatch) in self._mismatches.items():
            if now - heard < MEMORY_S:
                return Refusal(Cause.TEAMMATE_DIFFERS, f"robot_{robot} {mismatch}")
        absent = [f"robot_{robot}" for robot in self._teammates if self._present(now, robot) is None]
        if absent and not self.own.start_ns:
            return Refusal(
                Cause.TEAMMATE_ABSENT,
                f"{', '.join(absent)} cannot be heard; launch every robot, on one ROS_DOMAIN_ID",
            )
        return None

    def arm(self, now: float, wall_ns: int) -> None:
        self.own.armed_ns = self.own.armed_ns or wall_ns
        self._agree(now)

    def stop(self, wall_ns: int = 0) -> None:
        self._adopt(stops.stop(self.own.stops, self.own.robot, wall_ns / 1e9))

    def release(self) -> None:
        """Lift the stops that this robot has heard of."""
        self._adopt(stops.release(self.own.stops))

    def call(self, now: float, wall_ns: int) -> Presence | None:
        """What to publish now, if anything. A robot that is under way only answers those that are not."""
        if now - self._called_at < CALL_S or (self.own.under_way and self._asked_at < self._called_at):
            return None
        self._called_at = now
        return replace(self.own, sent_ns=wall_ns)

    def _adopt(self, known: Stops) -> None:
        if stops.latched(known) and not self.own.stopped:
            # Disarmed at once, since a release may come before the next output.
            self.own.armed_ns, self._called_at = 0, -math.inf
        self.own.stops = known

    def _present(self, now: float, robot: int) -> Presence | None:
        heard, presence = self._heard.get(robot, (-math.inf, None))
        return presence if now - heard < MEMORY_S else None

    def _agree(self, now: float) -> None:
        team = [self.own, *(self._present(now, robot) for robot in self._teammates)]
        armed = [presence.armed_ns if presence else 0 for presence in team]
        if all(armed) and not self.own.start_ns:
            self.own.start_ns = max(armed) + LEAD_NS
