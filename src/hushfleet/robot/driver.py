"""Between a base and its robot: sensors become observations, and actions become velocities."""

import math
from dataclasses import replace

from hushfleet.config.scenario import Scenario
from hushfleet.messages.belief import Belief, Blueprint
from hushfleet.messages.records import Action, Observation
from hushfleet.robot.controller import Controller
from hushfleet.robot.geometry import STOP, Point, Pose, Scan, Velocity, all_finite
from hushfleet.robot.limits import Headroom, headroom, limited
from hushfleet.robot.pose_source import PoseSource
from hushfleet.robot.ray_casting import Walls
from hushfleet.robot.refusal import Cause, Refusal
from hushfleet.robot.scan_filter import ScanFilter
from hushfleet.robot.step_clock import StepClock
from hushfleet.robot.watchdog import Clock, Watchdog
from hushfleet.robot.world_adapter import Measurement, make_adapter
from hushfleet.worlds.base import IDLE

LATEST_START = 0.5  # of a step; a step that could not begin by then is skipped


class BaseDriver:
    """`now` is the time of a steady clock, and a `stamp` is the one in a sensor's message."""

    def __init__(
        self,
        scenario: Scenario,
        robot: int,
        poses: PoseSource,
        clock: StepClock,
        stamp_clock: Clock | None = None,
    ) -> None:
        self._adapter = make_adapter(scenario, robot)
        self._base = self._adapter.base
        self._steps = scenario.steps
        self._mount = Pose(*self._base.laser)
        self._watchdog = Watchdog(("scan",), self._base.timeout, stamp_clock)
        self.scan_filter = ScanFilter(Walls(self._adapter.walls()))
        self._poses, self._clock = poses, clock
        self._jumps = poses.jumps
        self._controller: Controller | None = None
        self._scan: tuple[float, Scan] | None = None
        self._measurement: Measurement | None = None
        self._room = Headroom()
        self._armed = False
        self._place: Point | None = None  # of the observation that awaits its action
        self._last_action = IDLE
        self._blueprint: Blueprint | None = None
        self._in_force = 0  # the short id of the blueprint that the robot last acted on
        self._command, self._commanded_at = STOP, -math.inf
        self.step = -1

    def on_scan(self, now: float, stamp: float, scan: Scan) -> None:
        if self._watchdog.feed("scan", now, stamp, all_finite(scan[1:])):
            # It is placed at the next tick, when odometry has caught up with its stamp.
            self._scan = stamp, scan

    def on_clearance(self, armed: bool) -> None:
        """From the safety node: whether the robot may move."""
        if not armed:
            self._controller = self._place = None
        self._armed = armed

    def on_belief(self, belief: Belief) -> None:
        self._blueprint = belief.blueprint

    def on_action(self, action: Action) -> None:
        self._notice_jump()
        valid = IDLE <= action.action < self._adapter.world.action_count
        if valid and action.step == self.step and self._controller and self._place:
            self._controller.send(self._place, *self._adapter.order(action.action))
            self._last_action, self._in_force, self._place = action.action, action.blueprint, None

    def tick(self, now: float) -> tuple[Velocity | None, Observation | None]:
        """The command, and the observation if a step begins. After a refusal's zero, there is neither."""
        seconds, self._commanded_at = min(now - self._commanded_at, self._base.timeout), now
        self._notice_jump()
        measurement = self._look(now)
        if measurement is None:
            moving, self._command = self._command != STOP, STOP
            return STOP if moving else None, None
        observation = self._begin_step(now, measurement) if self._armed else None
        wanted = (
            self._controller.steer(now, measurement.pose, measurement.hits, self._room)
            if self._controller
            else STOP
        )
        self._command = limited(wanted, self._command, seconds, self._base)
        return self._command, observation

    def refusal(self, now: float) -> Refusal | None:
        """Why the driver gives no command."""
        if fault := self._poses.fault(now) or self._watchdog.fault(now):
            return fault
        if (pose := self._poses.pose()) is None:
            return Refusal(Cause.NO_INPUT, "no pose yet")
        if self._controller is None and self._adapter.start_place(pose) is None:
            return Refusal(
                Cause.OFF_THE_ROADMAP,
                f"({pose.x:.2f}, {pose.y:.2f}) is not near a place to start from; move the robot",
            )
        return None

    def _notice_jump(self) -> None:
        if self._jumps != self._poses.jumps:
            self._jumps = self._poses.jumps
            self._controller = self._place = self._measurement = None

    def _look(self, now: float) -> Measurement | None:
        if self.refusal(now) or (pose := self._poses.pose()) is None:
            return None
        if self._scan:
            stamp, scan = self._scan
            laser = (self._poses.pose(stamp) or pose).then(self._mount)
            scan = self.scan_filter.filter(scan, laser)
            self._scan, self._room = None, headroom(scan, self._base)
            self._measurement = Measurement(pose, laser, scan.hits(laser), scan.blind(laser))
        return self._measurement and self._measurement._replace(pose=pose)

    def _begin_step(self, now: float, measurement: Measurement) -> Observation | None:
        if (steps := self._clock.steps_at(now)) is None:
            return None
        whole, part = divmod(steps, 1)
        step = int(whole)
        if not self.step < step < self._steps or part > LATEST_START:
            return None
        if self._controller is None:
            start_place = self._adapter.start_place(measurement.pose)
            assert start_place is not None
            self._controller = Controller(self._base, start_place, measurement.pose)
        last_action = self._last_action if step == self.step + 1 else IDLE
        self.step, self._last_action, self._place = step, IDLE, self._controller.place(measurement.pose)
        blueprint = (
            self._blueprint if self._blueprint and self._blueprint.short_id == self._in_force else None
        )
        return replace(
            self._adapter.observe(step, self._place, measurement, blueprint), last_action=last_action
        )
