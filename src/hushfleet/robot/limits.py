"""How fast a base may go. The driver stays inside these limits, and the safety node enforces them."""

import math
from typing import NamedTuple

import numpy as np

from hushfleet.config.scenario import Base, Scenario
from hushfleet.errors import InputError
from hushfleet.robot.geometry import Pose, Scan, Velocity

WATCHED_ANGLE = math.pi / 4  # to each side of the way that a base moves


def base_of(scenario: Scenario) -> Base:
    if scenario.base is None:
        raise InputError(f"{scenario.name}: base: describe the robots' bases; `base: {{}}` is a TurtleBot3")
    return scenario.base


def limited(wanted: Velocity, last: Velocity, seconds: float, base: Base) -> Velocity:
    """The velocity nearest to `wanted` that the limits allow so many seconds after `last`."""
    return Velocity(
        _approach(wanted.speed, last.speed, base.acceleration * seconds, base.max_speed),
        _approach(wanted.turn, last.turn, base.turn_acceleration * seconds, base.max_turn),
    )


def _approach(wanted: float, last: float, change: float, most: float) -> float:
    return min(max(wanted, last - change, -most), last + change, most)


def stoppable_speed(distance: float, deceleration: float, reaction_s: float) -> float:
    """The highest speed from which a body that is slow to react stops within a distance."""
    lag = deceleration * reaction_s
    return math.sqrt(lag * lag + 2 * deceleration * max(distance, 0.0)) - lag


class Headroom(NamedTuple):
    """The highest safe speed each way. Turning on the spot is always safe for a round base."""

    forward: float = 0.0
    backward: float = 0.0

    def along(self, speed: float) -> float:
        return self.forward if speed > 0 else self.backward


def headroom(scan: Scan, base: Base) -> Headroom:
    """A base may use half of the gap to anything that it nears: that thing may be a robot that nears it.

    It may not move the way that a gap in the scan lies. `ScanFilter` closes those that are clear.
    """
    if scan.is_unreadable:
        return Headroom()
    mount = Pose(*base.laser)
    hits, blind = scan.hits(mount), np.cos(scan.blind(mount))
    distances = np.maximum(abs(hits), 1e-6)
    gaps, closing = distances - base.radius - base.margin / 2, hits.real / distances
    speeds = []
    for way in (1, -1):
        nearing = way * closing > 0
        room = np.min(gaps[nearing] / (2 * way * closing[nearing]), initial=np.inf)
        watched = not np.any(way * blind > math.cos(WATCHED_ANGLE))
        speeds.append(stoppable_speed(float(room), base.acceleration, base.timeout) if watched else 0.0)
    return Headroom(*speeds)
