"""Between a base and its robot: sensors become observations, and actions become velocities."""

import math
from dataclasses import replace

from hushfleet.config.scenario import Scenario
from hushfleet.messages.belief import Belief, Blueprint
from hushfleet.messages.records import Action, Observation
from hushfleet.robot.controller import Controller
from hushfleet.robot.geometry import STOP, Pose, Scan, Velocity, all_finite
from hushfleet.robot.limits import limited
from hushfleet.robot.pose_source import PoseSource
from hushfleet.robot.refusal import Cause, Refusal
from hushfleet.robot.step_clock import StepClock
from hushfleet.robot.surroundings import Surroundings, warm_up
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
        self._watchdog = Watchdog(("scan",), self._base.timeout, stamp_clock)
        self.surroundings = Surroundings(self._base, self._adapter.walls(), poses)
        self._poses, self._clock = poses, clock
        self._jumps = 0
        self._controller: Controller | None = None
        self._measurement: Measurement | None = None
        self._armed = False
        self._awaits_action = False
        self._last_action = IDLE
        self._blueprints: list[Blueprint] = []  # the newest may not be in force yet
        self._in_force = 0  # the short id of the blueprint that the robot last acted on
        self._command, self._commanded_at = STOP, -math.inf
        self.step = -1
        warm_up(self._base)

    @property
    def pose(self) -> Pose | None:
        """In the map frame, as of the last tick."""
        return self._measurement and self._measurement.pose

    def on_scan(self, now: float, stamp: float, scan: Scan) -> None:
        if self._watchdog.feed("scan", now, stamp, all_finite(scan[1:])):
            self.surroundings.on_scan(stamp, scan)

    def on_clearance(self, armed: bool) -> None:
        """From the safety node: whether the robot may move."""
        if not armed:
            self._controller = None
        self._armed = armed

    def on_belief(self, belief: Belief) -> None:
        self._blueprints = [*self._blueprints[-1:], belief.blueprint]

    def on_dispatch(self, told: Observation) -> None:
        self._adapter.on_dispatch(told)

    def on_action(self, action: Action) -> None:
        valid = IDLE <= action.action < self._adapter.world.action_count
        if valid and action.step == self.step and self._controller and self._awaits_action:
            self._controller.send(self._adapter.order(action.action))
            self._last_action, self._in_force, self._awaits_action = action.action, action.blueprint, False

    def tick(self, now: float) -> tuple[Velocity | None, Observation | None]:
        """The command, and the observation if a step begins. After a refusal's zero, there is neither."""
        seconds, self._commanded_at = min(now - self._commanded_at, self._base.timeout), now
        measurement = self._look(now)
        if measurement is None:
            moving, self._command = self._command != STOP, STOP
            return STOP if moving else None, None
        wanted, observation, steps = STOP, None, self._clock.steps_at(now)
        if self._armed and steps is not None:
            observation = self._begin_step(steps, measurement)
        if self._controller and steps is not None:
            # Until the agent answers, the last order's time is up.
            left_s = 0.0 if self._awaits_action else max(self.step + 1 - steps, 0.0) * self._base.step_s
            wanted = self._controller.steer(now, left_s, measurement, self.surroundings.headroom)
        self._command = limited(wanted, self._command, seconds, self._base)
        return self._command, observation

    def refusal(self, now: float) -> Refusal | None:
        """Why the driver gives no command."""
        if fault := self._poses.fault(now) or self._watchdog.fault(now) or self._adapter.refusal():
            return fault
        if self._measurement is None:
            return Refusal(Cause.NO_INPUT, "no pose yet")
        if self._controller is None and self._adapter.start_place(pose := self._measurement.pose) is None:
            return Refusal(
                Cause.OFF_THE_ROADMAP,
                f"({pose.x:.2f}, {pose.y:.2f}) is not near a place to start from; move the robot",
            )
        return None

    def _look(self, now: float) -> Measurement | None:
        self._measurement = self.surroundings.measure()
        if self._jumps != self.surroundings.jumps or (self._controller and self._controller.is_lost):
            self._jumps, self._controller = self.surroundings.jumps, None
        return None if self.refusal(now) else self._measurement

    def _begin_step(self, steps: float, measurement: Measurement) -> Observation | None:
        step = math.floor(steps)
        if steps < self.step - LATEST_START:  # the team has taken up another's clock
            self.step, self._blueprints = -1, []
        if not self.step < step < self._steps or steps - step > LATEST_START:
            return None
        if self._controller is None:
            start_place = self._adapter.free_place(measurement)
            assert start_place is not None
            self._controller = Controller(self._base, start_place, measurement.pose)
        last_action = self._last_action if step == self.step + 1 else IDLE
        self.step, self._last_action, self._awaits_action = step, IDLE, True
        place = self._controller.place(measurement)
        measurement = measurement._replace(blocked=self._controller.stopped)
        blueprint = next((each for each in self._blueprints if each.short_id == self._in_force), None)
        observation = self._adapter.observe(step, place, measurement, blueprint)
        return replace(observation, last_action=self._adapter.carried_out(last_action, observation))
