"""The last word on a base's velocity."""

import math
from collections.abc import Callable

from hushfleet.config.scenario import Scenario
from hushfleet.robot import stops
from hushfleet.robot.arming import Answer, Clearance, Team
from hushfleet.robot.geometry import STOP, Pose, Scan, Velocity, all_finite
from hushfleet.robot.limits import base_of, limited
from hushfleet.robot.pose_source import PoseFromTopics
from hushfleet.robot.refusal import Cause, Refusal
from hushfleet.robot.surroundings import Surroundings, warm_up
from hushfleet.robot.watchdog import Clock, Watchdog
from hushfleet.robot.world_adapter import make_adapter

TICK_S = 0.05
DISARM_AFTER_S = 5.0  # by then somebody may be handling the robot, so it must not set off by itself
RADIO_TIMEOUT_S = 2.0  # without its radio node, a robot could not hear the emergency stop
DISARMED = Refusal(Cause.DISARMED, "disarmed")
STOPPED = Refusal(Cause.EMERGENCY_STOP, "emergency stop")
OBSTACLE = Refusal(Cause.OBSTACLE, "an obstacle is within the stopping distance, or the laser is blind")


class Safety:
    """`now` is the time of a steady clock. A stop is a zero at once, whatever the acceleration limit."""

    def __init__(
        self,
        scenario: Scenario,
        robot: int,
        stamp_clock: Clock | None = None,
        topic_fault: Callable[[], Refusal | None] = lambda: None,
        poses: PoseFromTopics | None = None,
    ) -> None:
        self.armed = False
        self.latch = stops.Latch(robot)
        self._team, self._topic_fault = Team(), topic_fault
        self._answer: Answer | None = None
        self.reason: Refusal | None = DISARMED  # why the last output was a stop
        self.base = base_of(scenario)
        inputs = "scan", "agent's heartbeat", "command"
        self._watchdog = Watchdog(inputs, self.base.timeout, stamp_clock)
        self._radio_watchdog = Watchdog(["radio node's heartbeat"], max(RADIO_TIMEOUT_S, self.base.timeout))
        self._poses = poses or PoseFromTopics(self.base.timeout, stamp_clock)
        self.surroundings = Surroundings(self.base, make_adapter(scenario, robot).walls(), self._poses)
        warm_up(self.base)
        self._mission_s = scenario.steps * self.base.step_s
        self._wanted = self._output = STOP
        self._output_at = self._healthy_at = -math.inf

    @property
    def clearance(self) -> Clearance:
        return Clearance(self.armed, self._team.start, self.latch.stops, self._answer)

    def on_team(self, now: float, team: Team) -> None:
        self._radio_watchdog.feed("radio node's heartbeat", now)
        # A radio node that has been restarted has yet to hear of the start.
        self._team = team if team.start is not None else team._replace(start=self._team.start)
        if stops.missed(self.latch.stops, team.stops):
            self.disarm()
        self.latch.merge(team.stops)
        if (command := team.command) and not (self._answer and self._answer.command == command.number):
            if not command.arm:
                self.disarm()
            self._answer = Answer(command.number, str((command.arm and self.arm(now)) or ""))

    def on_command(self, now: float, wanted: Velocity) -> None:
        self._watchdog.feed("command", now, valid=all_finite(wanted))
        self._wanted = wanted

    def on_heartbeat(self, now: float) -> None:
        self._watchdog.feed("agent's heartbeat", now)

    def on_odometry(self, now: float, stamp: float, pose: Pose) -> None:
        self._poses.on_odometry(now, stamp, pose)

    def on_pose(self, now: float, stamp: float, pose: Pose) -> None:
        self._poses.on_pose(now, stamp, pose)

    def on_scan(self, now: float, stamp: float, scan: Scan) -> None:
        if self._watchdog.feed("scan", now, stamp, all_finite(scan[1:])):
            self.surroundings.on_scan(stamp, scan)

    def refusal(self, now: float) -> Refusal | None:
        """Why the robot cannot be armed."""
        if self._team.start is not None and now > self._team.start + self._mission_s:
            return Refusal(
                Cause.MISSION_OVER,
                "the team's mission is over; stop every robot's launch, then start them again",
            )
        if self.latch.stopped:
            return Refusal(Cause.EMERGENCY_STOP, "the emergency stop is latched; call `release_estop`")
        return self._team.refusal or self._fault(now) or self._topic_fault()

    def arm(self, now: float) -> Refusal | None:
        """Returns the refusal, if there is one."""
        if not (refusal := self.refusal(now)):
            self.armed, self._healthy_at = True, now
        return refusal

    def disarm(self) -> None:
        self.armed = False

    def stop(self, now: float, wall_s: float = 0.0) -> None:
        self.latch.press(now, wall_s)
        self.disarm()

    def release(self) -> None:
        """Lift the emergency stop. Every robot stays disarmed."""
        self.latch.release()

    def _fault(self, now: float) -> Refusal | None:
        return self._poses.fault(now) or self._watchdog.fault(now) or self._radio_watchdog.fault(now)

    def output(self, now: float) -> Velocity:
        seconds, self._output_at = min(now - self._output_at, self.base.timeout), now
        self.latch.tick(now)
        fault, stopped = self._fault(now), self.latch.stopped
        if stopped or now - self._healthy_at > DISARM_AFTER_S:
            self.disarm()
        if not fault:
            self._healthy_at = now
        self.reason = STOPPED if stopped else fault or (None if self.armed else DISARMED)
        halts = self.reason or self._wanted == STOP
        self._output = STOP if halts else limited(self._wanted, self._output, seconds, self.base)
        if not self.surroundings.allows(self._output):
            self._output, self.reason = STOP, OBSTACLE
        return self._output
