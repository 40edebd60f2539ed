"""Driving on through places without a halt, and backing out of a lane that turns out to be taken."""

import cmath
import math

import numpy as np

from hushfleet.config.base import Base
from hushfleet.robot.geometry import STOP, Point, Pose, Velocity
from hushfleet.robot.lane_room import Lane, free_length, sideways_room
from hushfleet.robot.limits import Headroom
from hushfleet.robot.steering import CAUTION, carrot, lookahead, pursue, speed_to_stop, spin
from hushfleet.robot.world_adapter import Measurement, Order

ARRIVED_M = 0.02
FACING_RAD, TURNED_AWAY_RAD = 0.05, 0.15
STRAIGHT_RAD, SHARP_RAD, ABOUT_RAD = (
    0.3,
    1.75,
    2.6,
)  # bends: hardly any, too sharp for an arc, and turns about
CRAWL = 0.05  # of the top speed; a way that allows less is blocked
PATIENCE_S, RANK_S = (
    0.5,
    0.9,
)  # the latter, for each unit of `Order.patience`, lets a rival be seen to back out
LEAD_S = 0.3  # when a step ends, a base that will go on is this long from having to brake
SLOWEST_PACE = 0.4  # of the top speed

# Shares of a lane. A base counts as at its end once it has covered so much of it.
UNDER_WAY, NEARER, ALMOST_THERE = 0.4, 0.55, 0.7
OFF_LANE = 0.25
CUT_SHARE = 0.28  # of the lookahead: how far inside a right angle's corner an arc passes

# In margins.
SIDESTEP = 2.0  # the farthest that a base leaves a lane's middle, to keep clear of its sides
TIGHT = 2.0  # with less room to its sides, it turns before it drives
PASSING, QUEUING = 0.75, 2.0  # its gap to a robot, and what it adds to that behind one
TURNS_SHORT = 1.4  # of a place where it only turns about
OFF_PLACE = 1.8  # a parked base that finds itself further off goes back


class Controller:
    """The base is on the lane from `start` to `end`, and counts as being at one of the two: its `place`.

    It trails the fleet's steps a little, so that it hears of its next move before it would have to brake.

    A laser cannot see a turn signal, so two bases may set off for one place. Each then sees the other enter
    its lane, and halts. The one without the right of way, or else the less patient, backs out.
    """

    def __init__(self, base: Base, home: Point, pose: Pose) -> None:
        self.stopped = False  # whether something has stood in the way since the last order
        self.is_lost = False  # the way to its first place is blocked
        self._base, self._lookahead = base, lookahead(base)
        self._half_width = base.half_width
        self._place = complex(*home)
        self._order = Order(home)
        self._next: complex | None = None  # where it may go after `end`
        self._offset = 0.0  # from the lane's middle, to the left
        self._turning = False
        self._join(complex(*pose.point))

    def place(self, measurement: Measurement) -> Point:
        """Call at the start of each step."""
        lane, end = self._lane, self._end
        covered = lane.local(complex(*measurement.pose.point)).real
        needed = NEARER if self._backing or self._order.exact else UNDER_WAY
        if self._blocked_at is not None or np.any(abs(measurement.robots - end) < UNDER_WAY * lane.length):
            needed = ALMOST_THERE
        if self._arrived or covered >= needed * lane.length:
            self._place = end
        return self._place.real, self._place.imag

    def send(self, order: Order) -> None:
        """Go to the place that was last given, and on from there."""
        to = complex(*order.to)
        if to == self._end != self._place:  # it goes on with a move, and who is near its end may be a rival
            order = order._replace(following=self._order.following)
        self._order, self.stopped = order, False
        if self._end not in (self._place, to):
            self._turn_back()
        self._next = None if to == self._end or (self._yielding and to == self._lane.start) else to

    def steer(self, now: float, step_ends_s: float, measurement: Measurement, room: Headroom) -> Velocity:
        """`step_ends_s` is the time until the next step."""
        pose = measurement.pose
        position, order = complex(pose.x, pose.y), self._order
        while True:
            onward = self._next if self._next is not None else order.facing and complex(*order.facing)
            beyond = None if onward is None or self._backing else Lane.between(self._end, onward)
            left, arc = self._way_to_end(position, beyond, measurement)
            if left > ARRIVED_M and not self._arrived:
                break
            if self._next is None:
                return self._stand(pose, beyond, room)
            self._enter(self._end, self._next)
            self._next = None
        speed = self._base.max_speed
        if self._next is None and arc:
            speed = min(speed, max(left / (step_ends_s + self._lead_s()), SLOWEST_PACE * speed))
        if self._next is None or not arc:
            speed = min(speed, speed_to_stop(self._base, left))
        return self._drive(now, measurement, room, speed, arc)

    def _join(self, position: complex) -> None:
        """Make for the place from wherever the base stands."""
        self._enter(position, self._place)
        self._joining, self._arrived = True, self._lane.length < OFF_PLACE * self._base.margin

    def _enter(self, start: complex, end: complex, backing: bool = False) -> None:
        self._lane, self._end, self._backing = Lane.between(start, end), end, backing
        self._joining = self._arrived = False
        self._yielding = False  # to a rival, who gets the whole of the next step to take the place
        self._blocked_at: float | None = None
        self._corner: tuple[Lane, bool] | None = None  # the lane beyond, and whether there is room for an arc

    def _turn_back(self) -> None:
        self._enter(self._end, self._lane.start, backing=not self._backing)

    def _lead_s(self) -> float:
        return LEAD_S + self._base.max_speed / self._base.acceleration / 2

    def _way_to_end(
        self, position: complex, beyond: Lane | None, measurement: Measurement
    ) -> tuple[float, Lane | None]:
        """Metres until the base is as near the lane's end as it gets; and the lane that it curves into."""
        local = self._lane.local(position)
        left = self._lane.length - local.real
        if beyond is None or self._joining:
            return left, None
        bend = cmath.phase(beyond.direction / self._lane.direction)
        if abs(bend) > ABOUT_RAD:
            return left - TURNS_SHORT * self._base.margin, None
        if abs(bend) > SHARP_RAD or not (
            abs(bend) < STRAIGHT_RAD or self._has_room_for_arc(beyond, measurement)
        ):
            return left, None
        return left - local.imag * math.tan(bend / 2), beyond

    def _has_room_for_arc(self, beyond: Lane, measurement: Measurement) -> bool:
        if self._corner is None or self._corner[0] != beyond:
            base, lane, reach = self._base, self._lane, self._lookahead
            inside = self._end + CUT_SHARE * reach * (beyond.direction - lane.direction) / math.sqrt(2)
            passed = np.array([inside, self._end + reach * beyond.direction])
            gap = abs(measurement.hits[:, None] - passed).min(initial=np.inf) - base.radius
            fits = gap > PASSING * base.margin * 2 and 1.5 * reach < min(lane.length, beyond.length)
            self._corner = beyond, bool(fits)
        return self._corner[1]

    def _stand(self, pose: Pose, beyond: Lane | None, room: Headroom) -> Velocity:
        """On its place, a base turns to where it will go next."""
        self._place, self._arrived, self._backing, self._blocked_at = self._end, True, False, None
        position, self._yielding = complex(pose.x, pose.y), False
        if beyond is None:
            if abs(position - self._end) > OFF_PLACE * self._base.margin + abs(self._offset):
                self._join(position)
            return STOP
        error = math.remainder(cmath.phase(beyond.direction) - pose.yaw, math.tau)
        self._turning = abs(error) > (FACING_RAD if self._turning else TURNED_AWAY_RAD)
        if not self._turning or (abs(error) > math.pi / 2 and not room.can_spin(pose)):
            return STOP
        return _within(room, pose, Velocity(0.0, spin(self._base, error)))

    def _drive(
        self, now: float, measurement: Measurement, room: Headroom, speed: float, arc: Lane | None
    ) -> Velocity:
        if measurement.disturbed:
            return STOP
        base, lane, pose = self._base, self._lane, measurement.pose
        position = complex(pose.x, pose.y)
        local = lane.local(position)
        tight = self._sidestep(local.real, measurement)
        free = self._free_length(local.real, measurement)
        if free < lane.length - local.real - ARRIVED_M:
            speed = min(speed, speed_to_stop(base, free))

        curving = arc is not None and abs(self._end - position) < self._lookahead
        offset = (
            self._offset if not (arc and curving) else self._offset * (arc.direction / lane.direction).real
        )
        target = carrot(arc if arc and curving else lane, offset, position, self._lookahead) - position
        target *= cmath.rect(1, -pose.yaw)
        way = 1
        if target.real < 0 and ((self._backing and room.is_watched(-1)) or not room.can_spin(pose)):
            way = -1
        wanted = pursue(base, way * target, speed, tight)
        wanted = Velocity(way * wanted.speed, wanted.turn)

        # Where the arc has no room, there may be some for one half of it.
        for attempt in (
            wanted,
            Velocity(0.0, spin(base, cmath.phase(way * target))),
            Velocity(wanted.speed, 0.0),
        ):
            allowed = _within(room, pose, attempt)
            turns = (
                abs(allowed.turn) > CRAWL * base.max_turn and abs(cmath.phase(way * target)) > TURNED_AWAY_RAD
            )
            if abs(allowed.speed) > CRAWL * base.max_speed:
                self._blocked_at = None
                return allowed
            if turns:
                return allowed
        self._wait(now, measurement.robots)
        return STOP

    def _sidestep(self, covered: float, measurement: Measurement) -> bool:
        """Choose the line that keeps clear of the lane's sides. Returns whether they are tight."""
        base, lane = self._base, self._lane
        last = min(covered + self._lookahead, lane.length) + base.radius
        core = max(self._half_width - base.margin, self._half_width / 2)
        right, left = sideways_room(lane, measurement.hits, covered - base.radius, last, core)
        least, most = (
            right + self._half_width + 1.5 * base.margin,
            left - self._half_width - 1.5 * base.margin,
        )
        offset = min(max(0.0, least), most) if least < most else (least + most) / 2
        self._offset = min(max(offset, -SIDESTEP * base.margin), SIDESTEP * base.margin)
        return min(self._offset - right, left - self._offset) < self._half_width + TIGHT * base.margin

    def _free_length(self, covered: float, measurement: Measurement) -> float:
        """How far the base may go before it waits for a robot, or for a thing that is not on the map."""
        base, lane, at = self._base, self._lane, complex(covered, self._offset)
        queue_gap = 0.0 if self._backing or self._joining else QUEUING * base.margin
        free = math.inf
        if len(robots := measurement.robots):
            free = free_length(
                lane, at, robots, measurement.radii, self._half_width + PASSING * base.margin, queue_gap
            )
        if len(foreign := measurement.foreign):
            free = min(
                free, free_length(lane, at, foreign, np.zeros(len(foreign)), self._half_width, queue_gap)
            )
        return free

    def _wait(self, now: float, robots: np.ndarray) -> None:
        order, self.stopped = self._order, True
        # The robot ahead may take all of a step to leave.
        patience_s = order.following * self._base.step_s + PATIENCE_S + order.patience * RANK_S
        if not order.following and self._meets_right_of_way(robots):
            patience_s = 0.0
        if self._blocked_at is None:
            self._blocked_at = now
        elif now - self._blocked_at > patience_s and not self._backing:
            if self._joining:
                self.is_lost = True
            else:
                self._turn_back()
                self._next, self._order, self._yielding = (
                    None,
                    order._replace(facing=None),
                    not order.following,
                )

    def _meets_right_of_way(self, robots: np.ndarray) -> bool:
        """Whether a robot is on a lane into the end of this one that has the right of way."""
        for start in self._order.yields_to:
            along = (robots - self._end) / (complex(*start) - self._end)
            if np.any((along.real > 0) & (along.real < ALMOST_THERE) & (abs(along.imag) < OFF_LANE)):
                return True
        return False


def _within(room: Headroom, pose: Pose, velocity: Velocity) -> Velocity:
    share = room.share(pose, Velocity(velocity.speed / CAUTION, velocity.turn / CAUTION))
    return Velocity(share * velocity.speed, share * velocity.turn)
