"""The last word on a base's velocity."""

import math

from hushfleet.config.scenario import Scenario
from hushfleet.robot.arming import Arming
from hushfleet.robot.geometry import STOP, Pose, Scan, Velocity, all_finite
from hushfleet.robot.limits import Headroom, base_of, headroom, limited
from hushfleet.robot.ray_casting import Walls
from hushfleet.robot.refusal import Cause, Refusal
from hushfleet.robot.scan_filter import ScanFilter
from hushfleet.robot.watchdog import Clock, Watchdog
from hushfleet.robot.world_adapter import make_adapter

TICK_S = 0.05
DISARM_AFTER_S = 5.0  # by then somebody may be handling the robot, so it must not set off by itself
DISARMED = Refusal(Cause.DISARMED, "disarmed")
STOPPED = Refusal(Cause.EMERGENCY_STOP, "emergency stop")
OBSTACLE = Refusal(Cause.OBSTACLE, "an obstacle is within the stopping distance, or the laser is blind")


class Safety:
    """`now` is the time of a steady clock. A stop is a zero at once, whatever the acceleration limit."""

    def __init__(self, scenario: Scenario, robot: int, stamp_clock: Clock | None = None) -> None:
        self.arming = Arming(scenario, robot)
        self.reason: Refusal | None = DISARMED  # why the last output was a stop
        self.base = base_of(scenario)
        inputs = "pose", "scan", "agent's heartbeat", "command"
        self._watchdog = Watchdog(inputs, self.base.timeout, stamp_clock)
        self.scan_filter = ScanFilter(Walls(make_adapter(scenario, robot).walls()))
        self._pose: tuple[float, Pose] | None = None  # with its stamp
        self._mission_ns = scenario.steps * scenario.step_ns
        self._room = Headroom()
        self._wanted = self._output = STOP
        self._output_at = self._healthy_at = -math.inf

    @property
    def armed(self) -> bool:
        return bool(self.arming.own.armed_ns)

    def on_command(self, now: float, wanted: Velocity) -> None:
        self._watchdog.feed("command", now, valid=all_finite(wanted))
        self._wanted = wanted

    def on_heartbeat(self, now: float) -> None:
        self._watchdog.feed("agent's heartbeat", now)

    def on_pose(self, now: float, stamp: float, pose: Pose) -> None:
        if self._watchdog.feed("pose", now, stamp, all_finite(pose)):
            self._pose = stamp, pose

    def on_scan(self, now: float, stamp: float, scan: Scan) -> None:
        if self._watchdog.feed("scan", now, stamp, all_finite(scan[1:])):
            if laser := self._laser_at(stamp):
                scan = self.scan_filter.filter(scan, laser)
            self._room = headroom(scan, self.base)

    def _laser_at(self, stamp: float) -> Pose | None:
        """A pose is often a scan behind, and meanwhile the base has done as it was told."""
        if self._pose is None:
            return None
        posed_at, pose = self._pose
        if abs(lag := stamp - posed_at) > 2 * self.base.timeout:
            return None
        moved = Pose(lag * self._output.speed, 0.0, lag * self._output.turn)
        return pose.then(moved).then(Pose(*self.base.laser))

    def refusal(self, now: float, wall_ns: int) -> Refusal | None:
        """Why the robot cannot be armed."""
        if 0 < self.arming.own.start_ns < wall_ns - self._mission_ns:
            return Refusal(
                Cause.MISSION_OVER,
                "the team's mission is over; stop every robot's launch, then start them again",
            )
        return self.arming.refusal(now) or self._watchdog.fault(now)

    def arm(self, now: float, wall_ns: int) -> Refusal | None:
        """Returns the refusal, if there is one."""
        if not (refusal := self.refusal(now, wall_ns)):
            self.arming.arm(now, wall_ns)
            self._healthy_at = now
        return refusal

    def disarm(self) -> None:
        self.arming.own.armed_ns = 0

    def release(self) -> None:
        """Lift the emergency stop. Every robot stays disarmed."""
        self.arming.release()

    def output(self, now: float) -> Velocity:
        seconds, self._output_at = min(now - self._output_at, self.base.timeout), now
        fault, stopped = self._watchdog.fault(now), self.arming.own.stopped
        if stopped or now - self._healthy_at > DISARM_AFTER_S:
            self.disarm()
        if not fault:
            self._healthy_at = now
        self.reason = STOPPED if stopped else fault or (None if self.armed else DISARMED)
        stops = self.reason or self._wanted == STOP
        self._output = STOP if stops else limited(self._wanted, self._output, seconds, self.base)
        if abs(self._output.speed) > self._room.along(self._output.speed):
            self._output, self.reason = STOP, OBSTACLE
        return self._output
