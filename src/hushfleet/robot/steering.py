"""Pure pursuit for a differential drive, which turns on the spot when it faces too far off."""

import cmath
import math

from hushfleet.config.base import Base
from hushfleet.robot.geometry import Velocity
from hushfleet.robot.lane_room import Lane
from hushfleet.robot.limits import stoppable_speed

LOOKAHEAD_S, LEAST_LOOKAHEAD_M = 0.9, 0.2  # stable with a delay of half this time
CAUTION = 0.85  # the share of its headroom and its brakes that the controller uses
DRIVE_LAG_S, TURN_LAG_S = 0.15, 0.25  # the delays that it allows for
OPEN_RAD, TIGHT_RAD = 1.2, 0.3  # a base drives at full speed within half of these, and not at all beyond


def lookahead(base: Base) -> float:
    return max(LOOKAHEAD_S * base.max_speed, LEAST_LOOKAHEAD_M)


def carrot(lane: Lane, offset: float, position: complex, distance: float) -> complex:
    """The point that far ahead on the lane's line, moved `offset` to the left."""
    local = lane.local(position)
    ahead = math.sqrt(max(distance**2 - (local.imag - offset) ** 2, distance**2 / 4))
    return lane.start + lane.direction * complex(local.real + ahead, offset)


def speed_to_stop(base: Base, metres: float) -> float:
    return stoppable_speed(metres, CAUTION * base.acceleration, DRIVE_LAG_S)


def spin(base: Base, error: float) -> float:
    rate = stoppable_speed(abs(error), CAUTION * base.turn_acceleration, TURN_LAG_S)
    return math.copysign(min(rate, base.max_turn), error)


def pursue(base: Base, target: complex, speed: float, tight: bool) -> Velocity:
    """Towards a target in the frame of the way that the base goes."""
    error = cmath.phase(target)
    driving = min(max(2 - 2 * abs(error) / (TIGHT_RAD if tight else OPEN_RAD), 0.0), 1.0)
    curvature = 2 * math.sin(error) / abs(target)
    if curvature:
        speed = min(speed, base.max_turn / abs(curvature))
    return Velocity(driving * speed, driving * speed * curvature + (1 - driving) * spin(base, error))
