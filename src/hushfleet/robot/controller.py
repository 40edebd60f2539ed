"""Driving one straight lane at a time, and backing out of one that turns out to be taken."""

import math

import numpy as np

from hushfleet.config.scenario import Base
from hushfleet.robot.geometry import STOP, Point, Pose, Velocity, in_lane, wrapped
from hushfleet.robot.limits import Headroom, stoppable_speed

ARRIVED_M = 0.02
FACING_RAD = 0.05
DRIVING_RAD = 0.35  # with a greater error in its heading, a base turns on the spot
LOOKAHEAD_M = 0.25
CONTROL_LAG_S = 0.15
CAUTION = 0.8  # the share of its headroom and its brakes that the controller uses
CRAWL = 0.02  # metres a second; a way that allows less is blocked
MIN_HITS = 2  # one stray return blocks no lane
FOLLOWING_GAP = 2.5  # margins, to the robot ahead
PATIENCE_STEPS = 0.18  # the unit of `patience`


class Controller:
    """The base is on the lane between `home`, where it last stood, and `away`.

    A laser cannot see a turn signal, so two bases may set off for one place. Each then sees the other enter
    its lane, and halts. Their patience differs, so one backs out and the other goes on. A base that is sent
    after another does not halt for it, but keeps a gap.
    """

    def __init__(self, base: Base, home: Point, pose: Pose) -> None:
        self._base = base
        self._home = home
        self._away: Point | None = pose.point if math.dist(home, pose.point) > 2 * base.margin else None
        self._outbound = self._following = False
        self._next: Point | None = None
        self._facing: Point | None = None
        self._patience_s = 0.0
        self._blocked_at: float | None = None

    def place(self, pose: Pose) -> Point:
        """The end of the lane that the base counts as being at."""
        if self._away and self._outbound and self._blocked_at is None:
            return min(self._home, self._away, key=lambda end: math.dist(end, pose.point))
        return self._home

    def send(self, place: Point, to: Point, facing: Point | None, patience: int, following: bool) -> None:
        """Go to `place`, which the method of that name gave, on to `to`, and turn to face a point there."""
        self._facing, self._patience_s = facing, (1 + patience) * PATIENCE_STEPS * self._base.step_s
        self._following = following
        if following:  # the robot ahead may take all of the step to leave
            self._patience_s = max(self._patience_s, self._base.step_s)
        outbound = self._away in (place, to)
        if outbound != self._outbound:
            self._outbound, self._blocked_at = outbound, None
        self._next = None if to == (self._away if outbound else self._home) else to

    def steer(self, now: float, pose: Pose, hits: np.ndarray, room: Headroom) -> Velocity:
        while self._away or self._next:
            if self._away is None:
                self._away, self._next, self._outbound = self._next, None, True
                continue
            start, end = (self._home, self._away) if self._outbound else (self._away, self._home)
            lane = Pose(*start, math.atan2(end[1] - start[1], end[0] - start[0]))
            covered = lane.inverse().then(pose).x
            left = math.dist(start, end) - covered
            if left > ARRIVED_M:
                return self._drive(now, pose, lane.then(Pose(covered, 0.0, 0.0)), left, hits, room)
            self._home, self._away, self._blocked_at = end, None, None
        if self._facing is None:
            return STOP
        error = Pose(*self._home, pose.yaw).bearing(self._facing)
        return Velocity(0.0, self._turn(error)) if abs(error) > FACING_RAD else STOP

    def _drive(
        self, now: float, pose: Pose, on_lane: Pose, left: float, hits: np.ndarray, room: Headroom
    ) -> Velocity:
        base = self._base
        error, way = pose.bearing(on_lane.then(Pose(LOOKAHEAD_M, 0.0, 0.0)).point), 1
        if not self._outbound and abs(error) > math.pi / 2:
            error, way = wrapped(error + math.pi), -1
        if abs(error) > DRIVING_RAD:
            return Velocity(0.0, self._turn(error))
        end = on_lane.then(Pose(left, 0.0, 0.0)).point
        in_the_way = hits[in_lane(hits, on_lane.point, end, base.radius + base.margin)]
        allowed = room.along(way)
        if len(in_the_way) >= MIN_HITS:
            gap = on_lane.inverse().placed(in_the_way).real.min() - base.radius - FOLLOWING_GAP * base.margin
            behind = self._following and self._outbound
            allowed = min(allowed, stoppable_speed(gap, base.acceleration, CONTROL_LAG_S)) if behind else 0.0
        if allowed < CRAWL:
            self._wait(now)
            return STOP
        self._blocked_at = None
        if self._next and abs(on_lane.bearing(self._next)) < FACING_RAD and way > 0:
            left = math.dist(on_lane.point, self._next)  # a late base makes up time by not stopping
        speed = stoppable_speed(left, CAUTION * base.acceleration, CONTROL_LAG_S)
        return Velocity(way * min(speed, base.max_speed, CAUTION * allowed), self._turn(error) / 2)

    def _wait(self, now: float) -> None:
        if self._blocked_at is None:
            self._blocked_at = now
        elif now - self._blocked_at > self._patience_s:
            self._outbound, self._next, self._facing, self._blocked_at = not self._outbound, None, None, None

    def _turn(self, error: float) -> float:
        rate = stoppable_speed(abs(error), CAUTION * self._base.turn_acceleration, CONTROL_LAG_S)
        return math.copysign(min(rate, self._base.max_turn), error)
